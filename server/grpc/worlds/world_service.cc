#include "server/grpc/worlds/world_service.h"

#include <absl/functional/function_ref.h>

#include <functional>

#include "orrery/v1/world.grpc.pb.h"
#include "server/grpc/cluster/forward.h"
#include "server/grpc/common/concurrency_limit.h"
#include "server/grpc/common/server_stream.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/worlds/apply_stream.h"
#include "server/grpc/worlds/cluster_methods.h"
#include "server/host/common/paging.h"
#include "server/host/reads/event_pages.h"
#include "server/host/reads/events.h"
#include "server/host/reads/export.h"
#include "server/host/reads/summaries.h"
#include "server/host/reads/world_reads.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"
#include "server/host/writes/apply_batch.h"
#include "server/host/writes/world_requests.h"

namespace orrery::server {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

// Calls `start` with the callback that finishes the call.
Reactor* StartCall(Context* context, absl::FunctionRef<void(WorldHost::Done)> start) {
  UnaryCall call(context);
  Reactor* const reactor = call.reactor();
  start(std::bind_front(&UnaryCall::Finish, std::move(call)));
  return reactor;
}

Requester RequesterOf(Context* context) {
  return {.name = CallContext::Of(context).caller,
          .has_gone = [context] { return context->IsCancelled(); }};
}

class WorldService final : public v1::WorldService::CallbackService,
                           public BidiStreamingMethod<v1::ApplyRequest, v1::ApplyStreamResponse> {
 public:
  WorldService(Worlds& worlds, Sessions& sessions)
      : worlds_(worlds),
        sessions_(sessions),
        reads_(worlds, sessions),
        exports_(worlds.options().max_exports) {}

  Reactor* CreateWorld(Context* context, const v1::CreateWorldRequest* request,
                       v1::World* response) override {
    absl::StatusOr<NewWorld> world = NewWorldOf(*request, worlds_.options());
    if (!world.ok()) return Answer(context, world.status());
    if (CallContext& call = CallContext::Of(context); IsElsewhere(call, world->name)) {
      return CreateInCluster(call, *std::move(world), *request, *response);
    }
    return StartCall(context, [&](WorldHost::Done done) {
      server::CreateWorld(worlds_, *world, response, std::move(done));
    });
  }

  Reactor* GetWorld(Context* context, const v1::GetWorldRequest* request,
                    v1::World* response) override {
    return StartCall(context, [&](WorldHost::Done done) {
      server::GetWorld(worlds_, CallContext::Of(context).grant, *request, response,
                       std::move(done));
    });
  }

  Reactor* ListWorlds(Context* context, const v1::ListWorldsRequest* request,
                      v1::ListWorldsResponse* response) override {
    const absl::StatusOr<size_t> size = PageSize(request->page_size());
    if (!size.ok()) return Answer(context, size.status());
    CallContext& call = CallContext::Of(context);
    if (call.cluster != nullptr) return ListInCluster(call, *size, *request, *response);
    server::ListWorlds(worlds_, call.grant, *size, *request, response);
    return Answer(context, absl::OkStatus());
  }

  Reactor* DeleteWorld(Context* context, const v1::DeleteWorldRequest* request,
                       v1::DeleteWorldResponse* /*response*/) override {
    return StartCall(context, [&](WorldHost::Done done) {
      worlds_.threads().RunBlocking([this, request, done = std::move(done)]() mutable {
        done(worlds_.Delete(request->name()));
      });
    });
  }

  Reactor* SetClock(Context* context, const v1::SetClockRequest* request,
                    v1::World* response) override {
    return StartCall(context, [&](WorldHost::Done done) {
      server::SetClock(worlds_, *request, response, std::move(done));
    });
  }

  Reactor* GetClock(Context* context, const v1::GetClockRequest* request,
                    v1::Clock* response) override {
    return StartCall(context, [&](WorldHost::Done done) {
      server::GetClock(worlds_, *request, response, std::move(done));
    });
  }

  Reactor* Step(Context* context, const v1::StepRequest* request, v1::World* response) override {
    return StartCall(context, [&](WorldHost::Done done) {
      server::Step(worlds_, *request, response, RequesterOf(context), std::move(done));
    });
  }

  Reactor* Apply(Context* context, const v1::ApplyRequest* request,
                 v1::ApplyResponse* response) override {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    ApplyBatch(
        worlds_, sessions_, *request,
        {.done = [response, call = std::move(call)](absl::StatusOr<BatchResult> outcome) mutable {
          if (outcome.ok()) response->Swap(&outcome->response);
          call.Finish(outcome.status());
        }});
    return reactor;
  }

  // ApplyStream.
  grpc::ServerBidiReactor<Unparsed<v1::ApplyRequest>, v1::ApplyStreamResponse>* Open(
      CallContext& call) override {
    return NewApplyStream(worlds_, sessions_, call);
  }

  Reactor* GetEntity(Context* context, const v1::GetEntityRequest* request,
                     v1::Entity* response) override {
    return Read(context, &WorldReads::GetEntity, request, response);
  }

  Reactor* GetPose(Context* context, const v1::GetPoseRequest* request,
                   v1::Pose* response) override {
    return Read(context, &WorldReads::GetPose, request, response);
  }

  Reactor* ListEntities(Context* context, const v1::ListEntitiesRequest* request,
                        v1::ListEntitiesResponse* response) override {
    return Read(context, &WorldReads::ListEntities, request, response);
  }

  Reactor* Query(Context* context, const v1::QueryRequest* request,
                 v1::QueryResponse* response) override {
    return Read(context, &WorldReads::Query, request, response);
  }

  Reactor* Raycast(Context* context, const v1::RaycastRequest* request,
                   v1::RaycastResponse* response) override {
    return Read(context, &WorldReads::Raycast, request, response);
  }

  Reactor* Overlap(Context* context, const v1::OverlapRequest* request,
                   v1::OverlapResponse* response) override {
    return Read(context, &WorldReads::Overlap, request, response);
  }

  Reactor* FindPath(Context* context, const v1::FindPathRequest* request,
                    v1::FindPathResponse* response) override {
    return Read(context, &WorldReads::FindPath, request, response);
  }

  grpc::ServerWriteReactor<v1::EventBatch>* WatchEvents(
      Context* context, const v1::WatchEventsRequest* request) override {
    const auto stream = ServerStream<v1::EventBatch>::Open(context);
    // The request is copied, because gRPC frees it when the call is cancelled.
    worlds_.Visit(request->world(),
                  [stream, request = *request](const absl::StatusOr<WorldHost*>& host) {
                    const absl::Status status =
                        host.ok() ? server::WatchEvents(**host, request, stream) : host.status();
                    if (!status.ok()) stream->Close(status);
                  });
    return stream.get();
  }

  Reactor* ListEvents(Context* context, const v1::ListEventsRequest* request,
                      v1::ListEventsResponse* response) override {
    return StartCall(context, [&](WorldHost::Done done) {
      worlds_.Visit(request->world(), [=, done = std::move(done)](
                                          const absl::StatusOr<WorldHost*>& host) mutable {
        if (!host.ok()) return done(host.status());
        server::ListEvents(**host, *request, response, RequesterOf(context), std::move(done));
      });
    });
  }

  grpc::ServerWriteReactor<v1::ExportWorldResponse>* ExportWorld(
      Context* context, const v1::ExportWorldRequest* request) override {
    const auto stream = ServerStream<v1::ExportWorldResponse>::Open(context);
    if (const Permit permit = exports_.Take()) {
      worlds_.Visit(request->world(), [this, stream, permit,
                                       request = *request](const absl::StatusOr<WorldHost*>& host) {
        if (!host.ok()) return stream->Close(host.status());
        server::ExportWorld(**host, request, worlds_.threads().heavy_reads(), stream, permit);
      });
    } else {
      stream->Close(ResourceExhausted(
          "TOO_MANY_EXPORTS", "%d exports are in progress; try again, or raise --max-exports",
          exports_.limit()));
    }
    return stream.get();
  }

 private:
  template <typename Request, typename Response>
  Reactor* Read(Context* context,
                void (WorldReads::*read)(const Request&, Response*, Requester, WorldHost::Done),
                const Request* request, Response* response) {
    return StartCall(context, [&](WorldHost::Done done) {
      (reads_.*read)(*request, response, RequesterOf(context), std::move(done));
    });
  }

  Worlds& worlds_;
  Sessions& sessions_;
  WorldReads reads_;
  ConcurrencyLimit exports_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorldService(Worlds& worlds, Sessions& sessions) {
  return std::make_unique<WorldService>(worlds, sessions);
}

}  // namespace orrery::server
