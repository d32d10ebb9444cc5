#include "server/grpc/worlds/world_service.h"

#include "orrery/v1/world.grpc.pb.h"
#include "proto/wire/world/command.h"
#include "proto/wire/world/lighting.h"
#include "server/grpc/cluster/forward.h"
#include "server/grpc/common/quota.h"
#include "server/grpc/common/server_stream.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/worlds/across_pods.h"
#include "server/grpc/worlds/apply.h"
#include "server/grpc/worlds/apply_stream.h"
#include "server/host/common/paging.h"
#include "server/host/reads/entities.h"
#include "server/host/reads/events.h"
#include "server/host/reads/export.h"
#include "server/host/reads/pose.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {
namespace {

using Context = grpc::CallbackServerContext;
using Reactor = grpc::ServerUnaryReactor;

absl::Status Describe(const WorldSummary& summary, v1::World* out) {
  out->set_name(summary.name);
  out->set_tick(summary.tick);
  out->set_time(summary.time);
  out->set_entity_count(summary.entity_count);
  out->set_moving_count(summary.moving_count);
  out->set_tick_hz(summary.options.tick_hz);
  out->set_paused(summary.paused);
  out->set_pace(summary.pace);
  out->set_skipped_ticks(summary.skipped_ticks);
  out->set_revision(summary.revision);
  out->set_incarnation(summary.incarnation);
  out->mutable_octree()->set_leaf_size(summary.options.octree.leaf_size);
  out->mutable_octree()->set_max_depth(summary.options.octree.max_depth);
  wire::ToProto(summary.lighting, out->mutable_lighting());
  out->set_stored(summary.stored);
  out->set_load_error(summary.load_error);
  return absl::OkStatus();
}

// Answers a call that has changed a world with that world, once the change is durable.
void AnswerWhenDurable(WorldHost& host, v1::World* response, UnaryCall call) {
  host.WhenDurable([response, summary = host.Summary(),
                    call = std::move(call)](const absl::Status& status) mutable {
    call.Finish(status.ok() ? Describe(summary, response) : status);
  });
}

// The counts include what is hidden from a player.
absl::Status DescribeFor(const Grant& grant, WorldSummary summary, v1::World* out) {
  if (grant.is_player()) summary.entity_count = summary.moving_count = 0;
  return Describe(summary, out);
}

template <typename Request>
ClockPatch ClockOf(const Request& request) {
  ClockPatch patch;
  if (request.has_paused()) patch.paused = request.paused();
  if (request.has_pace()) patch.pace = request.pace();
  return patch;
}

class WorldService final : public v1::WorldService::CallbackService {
 public:
  WorldService(Worlds& worlds, Sessions& sessions)
      : worlds_(worlds), sessions_(sessions), exports_(worlds.options().max_exports) {}

  Reactor* CreateWorld(Context* context, const v1::CreateWorldRequest* request,
                       v1::World* response) override {
    absl::StatusOr<NewWorld> world = NewWorldOf(*request);
    if (!world.ok()) return Answer(context, world.status());
    if (CallContext& call = CallContext::Of(context); IsElsewhere(call, world->name)) {
      return CreateInCluster(call, *std::move(world), *request, *response);
    }
    if (const absl::Status status = worlds_.Create(*world); !status.ok()) {
      return Answer(context, status);
    }
    return StartOnWorld(context, request->name(), [=](WorldHost& host, UnaryCall call) {
      AnswerWhenDurable(host, response, std::move(call));
    });
  }

  Reactor* GetWorld(Context* context, const v1::GetWorldRequest* request,
                    v1::World* response) override {
    return OnWorld(context, request->name(), [=](WorldHost& host) {
      return DescribeFor(CallContext::Of(context).grant, host.Summary(), response);
    });
  }

  Reactor* ListWorlds(Context* context, const v1::ListWorldsRequest* request,
                      v1::ListWorldsResponse* response) override {
    const absl::StatusOr<size_t> size = PageSize(request->page_size());
    if (!size.ok()) return Answer(context, size.status());
    CallContext& call = CallContext::Of(context);
    if (call.cluster != nullptr) return ListInCluster(call, *size, *request, *response);
    return Answer(context, List(call.grant, *size, *request, response));
  }

  Reactor* DeleteWorld(Context* context, const v1::DeleteWorldRequest* request,
                       v1::DeleteWorldResponse* /*response*/) override {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    worlds_.RunBlocking([this, request, call = std::move(call)]() mutable {
      call.Finish(worlds_.Delete(request->name()));
    });
    return reactor;
  }

  Reactor* SetClock(Context* context, const v1::SetClockRequest* request,
                    v1::World* response) override {
    return StartOnWorld(context, request->world(), [=](WorldHost& host, UnaryCall call) {
      const ClockPatch patch = ClockOf(*request);
      absl::Status status = patch.Validate();
      status.Update(host.writable());
      if (!status.ok()) return call.Finish(status);
      host.SetClock(patch);
      AnswerWhenDurable(host, response, std::move(call));
    });
  }

  Reactor* Step(Context* context, const v1::StepRequest* request, v1::World* response) override {
    const uint64_t ticks = request->has_ticks() ? request->ticks() : 1;
    if (const uint64_t most = worlds_.options().max_step_ticks; ticks > most) {
      return Answer(context,
                    InvalidArgument("STEP_TOO_LONG", "ticks is %d, over %d; raise --max-step-ticks",
                                    ticks, most));
    }
    return StartOnWorld(context, request->world(), [=](WorldHost& host, UnaryCall call) {
      if (const absl::Status status = host.writable(); !status.ok()) return call.Finish(status);
      host.Step(ticks,
                [&host, response, call = std::move(call)](const absl::Status& status) mutable {
                  if (!status.ok()) return call.Finish(status);
                  AnswerWhenDurable(host, response, std::move(call));
                });
    });
  }

  Reactor* Apply(Context* context, const v1::ApplyRequest* request,
                 v1::ApplyResponse* response) override {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    ApplyBatch(
        worlds_, sessions_, *request,
        {.done = [response, call = std::move(call)](absl::StatusOr<Outcome> outcome) mutable {
          if (outcome.ok()) response->Swap(&outcome->response);
          call.Finish(outcome.status());
        }});
    return reactor;
  }

  grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* ApplyStream(
      Context* context) override {
    return NewApplyStream(worlds_, sessions_, CallContext::Of(context));
  }

  Reactor* GetEntity(Context* context, const v1::GetEntityRequest* request,
                     v1::Entity* response) override {
    return Read(context, server::GetEntity, request, response);
  }

  Reactor* GetPose(Context* context, const v1::GetPoseRequest* request,
                   v1::Pose* response) override {
    return StartOnWorld(context, request->world(), [=, this](WorldHost& host, UnaryCall call) {
      const absl::StatusOr<Observer> observer = sessions_.ObserverOf(host, request->session());
      if (!observer.ok()) return call.Finish(observer.status());
      absl::StatusOr<PoseSubject> subject = PoseSubject::Take(*observer, *request);
      if (!subject.ok()) return call.Finish(subject.status());
      worlds_.RunAside([response, subject = *std::move(subject), call = std::move(call)]() mutable {
        subject.Answer(response);
        call.Finish(absl::OkStatus());
      });
    });
  }

  Reactor* ListEntities(Context* context, const v1::ListEntitiesRequest* request,
                        v1::ListEntitiesResponse* response) override {
    return Read(context, server::ListEntities, request, response);
  }

  Reactor* Query(Context* context, const v1::QueryRequest* request,
                 v1::QueryResponse* response) override {
    return Read(context, server::Query, request, response);
  }

  Reactor* Raycast(Context* context, const v1::RaycastRequest* request,
                   v1::RaycastResponse* response) override {
    return Read(context, server::Raycast, request, response);
  }

  Reactor* Overlap(Context* context, const v1::OverlapRequest* request,
                   v1::OverlapResponse* response) override {
    return Read(context, server::Overlap, request, response);
  }

  grpc::ServerWriteReactor<v1::EventBatch>* WatchEvents(
      Context* context, const v1::WatchEventsRequest* request) override {
    const auto stream = ServerStream<v1::EventBatch>::Open(context);
    // The request is copied, because a cancelled call takes it along.
    worlds_.Visit(request->world(),
                  [stream, request = *request](const absl::StatusOr<WorldHost*>& host) {
                    const absl::Status status =
                        host.ok() ? server::WatchEvents(**host, request, stream) : host.status();
                    if (!status.ok()) stream->Close(status);
                  });
    return stream.get();
  }

  grpc::ServerWriteReactor<v1::ExportWorldResponse>* ExportWorld(
      Context* context, const v1::ExportWorldRequest* request) override {
    const auto stream = ServerStream<v1::ExportWorldResponse>::Open(context);
    if (const Quota::Slot slot = exports_.Take()) {
      worlds_.Visit(request->world(), [stream, slot](const absl::StatusOr<WorldHost*>& host) {
        if (!host.ok()) return stream->Close(host.status());
        server::ExportWorld(**host, stream, slot);
      });
    } else {
      stream->Close(ResourceExhausted(
          "TOO_MANY_EXPORTS", "%d exports are in progress; try again, or raise --max-exports",
          exports_.limit()));
    }
    return stream.get();
  }

 private:
  absl::StatusOr<NewWorld> NewWorldOf(const v1::CreateWorldRequest& request) const {
    NewWorld world{.name = request.name(),
                   .octree = worlds_.options().octree,
                   .clock = ClockOf(request),
                   .tick = request.tick()};
    if (request.has_tick_hz()) world.tick_hz = request.tick_hz();
    if (request.octree().has_leaf_size()) world.octree.leaf_size = request.octree().leaf_size();
    if (request.octree().has_max_depth()) world.octree.max_depth = request.octree().max_depth();
    ORRERY_ASSIGN_OR_RETURN(world.if_exists, wire::FromProto(request.if_exists()));
    return world;
  }

  absl::Status List(const Grant& grant, size_t size, const v1::ListWorldsRequest& request,
                    v1::ListWorldsResponse* response) const {
    std::vector<WorldSummary> summaries = worlds_.List(
        request.page_token(), grant.world.empty() ? size + 1 : worlds_.options().max_worlds);
    std::erase_if(summaries, [&](const WorldSummary& world) { return !grant.Covers(world.name); });
    if (summaries.size() > size) {
      summaries.pop_back();
      response->set_next_page_token(summaries.back().name);
    }
    for (const WorldSummary& summary : summaries) {
      ORRERY_RETURN_IF_ERROR(DescribeFor(grant, summary, response->add_worlds()));
    }
    return absl::OkStatus();
  }

  // Hands the call to `start`, on the world's strand.
  Reactor* StartOnWorld(Context* context, std::string_view world,
                        absl::AnyInvocable<void(WorldHost&, UnaryCall)> start) {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    worlds_.Visit(world, [call = std::move(call), start = std::move(start)](
                             const absl::StatusOr<WorldHost*>& host) mutable {
      if (!host.ok()) return call.Finish(host.status());
      start(**host, std::move(call));
    });
    return reactor;
  }

  // Answers the call with what `answer` returns, on the world's strand.
  Reactor* OnWorld(Context* context, std::string_view world,
                   absl::AnyInvocable<absl::Status(WorldHost&)> answer) {
    return StartOnWorld(context, world,
                        [answer = std::move(answer)](WorldHost& host, UnaryCall call) mutable {
                          call.Finish(answer(host));
                        });
  }

  template <typename Request, typename Response>
  Reactor* Read(Context* context, absl::Status (*read)(const Observer&, const Request&, Response*),
                const Request* request, Response* response) {
    return OnWorld(context, request->world(), [=, this](WorldHost& host) -> absl::Status {
      ORRERY_ASSIGN_OR_RETURN(const Observer observer,
                              sessions_.ObserverOf(host, request->session()));
      return read(observer, *request, response);
    });
  }

  Worlds& worlds_;
  Sessions& sessions_;
  Quota exports_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeWorldService(Worlds& worlds, Sessions& sessions) {
  return std::make_unique<WorldService>(worlds, sessions);
}

}  // namespace orrery::server
