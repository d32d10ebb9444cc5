#include "server/grpc/server/guard.h"

#include "orrery/v1/access.grpc.pb.h"
#include "orrery/v1/model.grpc.pb.h"
#include "orrery/v1/render.grpc.pb.h"
#include "orrery/v1/session.grpc.pb.h"
#include "orrery/v1/world.grpc.pb.h"
#include "server/access/authority.h"
#include "server/access/rules.h"
#include "server/grpc/cluster/forward.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/server/expiry.h"
#include "server/secrets/secrets.h"
#include "sim/base/check.h"

namespace orrery::server {
namespace {

using Context = grpc::CallbackServerContext;

template <typename Reactor>
class Refusal final : public Reactor {
 public:
  explicit Refusal(grpc::Status status) { this->Finish(std::move(status)); }

 private:
  void OnDone() override { delete this; }
};

absl::Status Admit(const Gate& gate, CallContext& context, std::string_view method,
                   const google::protobuf::Message* request) {
  ORRERY_RETURN_IF_ERROR(context.refusal);
  std::string_view authorization;
  const auto& metadata = context.client_metadata();
  if (const auto found = metadata.find("authorization"); found != metadata.end()) {
    authorization = {found->second.data(), found->second.size()};
  }
  // A world that is being seeded is neither whole nor stored, so a change to it could be lost.
  const bool loading = gate.loading();
  if (loading && Fingerprint(authorization) != Fingerprint(gate.authority.own_authorization())) {
    return Unavailable("STARTING", "the server is still loading its worlds; retry");
  }
  context.cluster = loading ? nullptr : gate.cluster;
  context.forwarded = gate.for_pods;
  ORRERY_ASSIGN_OR_RETURN(context.grant, gate.authority.Identify(authorization));
  return Authorize(context.grant, method, request);
}

template <typename Api>
class Guard : public Api::CallbackService {
 public:
  using Service = typename Api::CallbackService;

  Guard(Service& inner, Gate gate) : inner_(inner), gate_(std::move(gate)) {}

 protected:
  // `serve` calls the method on the service that it is given.
  template <typename Serve>
  auto* Pass(Context* context, std::string_view method, const google::protobuf::Message* request,
             Serve serve) {
    using Reactor = std::remove_pointer_t<std::invoke_result_t<Serve, Service&>>;
    CallContext& call = CallContext::Of(context);
    const absl::Status status = Admit(gate_, call, method, request);
    if (!status.ok()) {
      return static_cast<Reactor*>(new Refusal<Reactor>(ToGrpc(call, status)));
    }
    Reactor* const reactor = serve(inner_);
    if constexpr (!std::is_same_v<Reactor, grpc::ServerUnaryReactor>) EndAtExpiry(call);
    return reactor;
  }

 private:
  Service& inner_;
  const Gate gate_;
};

#define ORRERY_PASS_UNARY(Method, Request, Response)                                 \
  grpc::ServerUnaryReactor* Method(Context* context, const v1::Request* request,     \
                                   v1::Response* response) override {                \
    return Pass(context, #Method, request,                                           \
                [=](Service& to) { return to.Method(context, request, response); }); \
  }

#define ORRERY_PASS_STREAM(Method, Request, Response)                                          \
  grpc::ServerWriteReactor<v1::Response>* Method(Context* context, const v1::Request* request) \
      override {                                                                               \
    return Pass(context, #Method, request,                                                     \
                [=](Service& to) { return to.Method(context, request); });                     \
  }

// These two are for methods that the pod which serves the world in the field `key` must answer.
#define ORRERY_ROUTE_UNARY(Method, Request, Response, key)                                  \
  grpc::ServerUnaryReactor* Method(Context* context, const v1::Request* request,            \
                                   v1::Response* response) override {                       \
    return Pass(context, #Method, request, [=](Service& to) -> grpc::ServerUnaryReactor* {  \
      CallContext& call = CallContext::Of(context);                                         \
      if (!IsElsewhere(call, request->key())) return to.Method(context, request, response); \
      auto* const forwarded = new ForwardedCall(call, #Method, *response);                  \
      forwarded->Send(request->key(), *request);                                            \
      return forwarded;                                                                     \
    });                                                                                     \
  }

#define ORRERY_ROUTE_STREAM(Method, Request, Response, key)                                    \
  grpc::ServerWriteReactor<v1::Response>* Method(Context* context, const v1::Request* request) \
      override {                                                                               \
    return Pass(context, #Method, request, [=](Service& to) {                                  \
      CallContext& call = CallContext::Of(context);                                            \
      if (!IsElsewhere(call, request->key())) return to.Method(context, request);              \
      return ForwardedStream::Open<v1::Response>(call, #Method, request->key(), *request);     \
    });                                                                                        \
  }

struct ModelGuard final : Guard<v1::ModelService> {
  using Guard::Guard;

  grpc::ServerReadReactor<v1::UploadModelRequest>* UploadModel(Context* context,
                                                               v1::ModelInfo* response) override {
    return Pass(context, "UploadModel", nullptr,
                [=](Service& to) { return to.UploadModel(context, response); });
  }

  ORRERY_PASS_STREAM(DownloadModel, DownloadModelRequest, DownloadModelResponse)
  ORRERY_PASS_UNARY(GetModel, GetModelRequest, ModelInfo)
  ORRERY_PASS_UNARY(ListModels, ListModelsRequest, ListModelsResponse)
  ORRERY_PASS_UNARY(DeleteModel, DeleteModelRequest, DeleteModelResponse)
};

struct WorldGuard final : Guard<v1::WorldService> {
  using Guard::Guard;

  grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* ApplyStream(
      Context* context) override {
    return Pass(context, "ApplyStream", nullptr,
                [=](Service& to) { return to.ApplyStream(context); });
  }

  ORRERY_PASS_UNARY(CreateWorld, CreateWorldRequest, World)
  ORRERY_ROUTE_UNARY(GetWorld, GetWorldRequest, World, name)
  ORRERY_PASS_UNARY(ListWorlds, ListWorldsRequest, ListWorldsResponse)
  ORRERY_ROUTE_UNARY(DeleteWorld, DeleteWorldRequest, DeleteWorldResponse, name)
  ORRERY_ROUTE_UNARY(SetClock, SetClockRequest, World, world)
  ORRERY_ROUTE_UNARY(Step, StepRequest, World, world)
  ORRERY_ROUTE_UNARY(Apply, ApplyRequest, ApplyResponse, world)
  ORRERY_ROUTE_UNARY(GetEntity, GetEntityRequest, Entity, world)
  ORRERY_ROUTE_UNARY(ListEntities, ListEntitiesRequest, ListEntitiesResponse, world)
  ORRERY_ROUTE_UNARY(GetPose, GetPoseRequest, Pose, world)
  ORRERY_ROUTE_UNARY(Query, QueryRequest, QueryResponse, world)
  ORRERY_ROUTE_UNARY(Raycast, RaycastRequest, RaycastResponse, world)
  ORRERY_ROUTE_UNARY(Overlap, OverlapRequest, OverlapResponse, world)
  ORRERY_ROUTE_STREAM(WatchEvents, WatchEventsRequest, EventBatch, world)
  ORRERY_ROUTE_STREAM(ExportWorld, ExportWorldRequest, ExportWorldResponse, world)
};

struct SessionGuard final : Guard<v1::SessionService> {
  using Guard::Guard;

  ORRERY_ROUTE_STREAM(Subscribe, SubscribeRequest, SessionUpdate, world)
  ORRERY_ROUTE_UNARY(UpdateView, UpdateViewRequest, UpdateViewResponse, world)
  ORRERY_ROUTE_UNARY(AnimatePrivately, AnimatePrivatelyRequest, AnimatePrivatelyResponse, world)
  ORRERY_ROUTE_UNARY(Acknowledge, AcknowledgeRequest, AcknowledgeResponse, world)
  ORRERY_ROUTE_UNARY(ListSessions, ListSessionsRequest, ListSessionsResponse, world)
  ORRERY_ROUTE_UNARY(CloseSession, CloseSessionRequest, CloseSessionResponse, world)
};

struct RenderGuard final : Guard<v1::RenderService> {
  using Guard::Guard;

  ORRERY_PASS_UNARY(Thumbnail, ThumbnailRequest, Picture)
  ORRERY_ROUTE_UNARY(Snapshot, SnapshotRequest, Picture, world)
  ORRERY_ROUTE_STREAM(StreamFrames, SnapshotRequest, Picture, world)
};

struct AccessGuard final : Guard<v1::AccessService> {
  using Guard::Guard;

  ORRERY_PASS_UNARY(MintToken, MintTokenRequest, MintTokenResponse)
  ORRERY_PASS_UNARY(SignUrl, SignUrlRequest, SignUrlResponse)
};

// Puts the first of the guards that fits in front of `service`. One has to.
template <typename First, typename... Rest>
std::unique_ptr<grpc::Service> GuardWith(grpc::Service& service, const Gate& gate) {
  auto* const fitting = dynamic_cast<typename First::Service*>(&service);
  if constexpr (sizeof...(Rest) > 0) {
    if (fitting == nullptr) return GuardWith<Rest...>(service, gate);
  }
  ORRERY_CHECK(fitting != nullptr);
  return std::make_unique<First>(*fitting, gate);
}

}  // namespace

std::unique_ptr<grpc::Service> Guarded(grpc::Service& service, const Gate& gate) {
  return GuardWith<ModelGuard, WorldGuard, SessionGuard, RenderGuard, AccessGuard>(service, gate);
}

}  // namespace orrery::server
