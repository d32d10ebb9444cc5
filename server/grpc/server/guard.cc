#include "server/grpc/server/guard.h"

#include "orrery/v1/access.grpc.pb.h"
#include "orrery/v1/model.grpc.pb.h"
#include "orrery/v1/render.grpc.pb.h"
#include "orrery/v1/session.grpc.pb.h"
#include "orrery/v1/world.grpc.pb.h"
#include "server/access/authority.h"
#include "server/access/rules.h"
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

absl::Status Admit(const Authority& authority, bool loading, CallContext& context,
                   std::string_view method, const google::protobuf::Message* request) {
  ORRERY_RETURN_IF_ERROR(context.refusal);
  std::string_view authorization;
  const auto& metadata = context.client_metadata();
  if (const auto found = metadata.find("authorization"); found != metadata.end()) {
    authorization = {found->second.data(), found->second.size()};
  }
  // A world that is being seeded is neither whole nor stored, so a change to it could be lost.
  if (loading && Fingerprint(authorization) != Fingerprint(authority.own_authorization())) {
    return Unavailable("STARTING", "the server is still loading its worlds; retry");
  }
  ORRERY_ASSIGN_OR_RETURN(context.grant, authority.Identify(authorization));
  return Authorize(context.grant, method, request);
}

template <typename Api>
class Guard : public Api::CallbackService {
 public:
  using Service = typename Api::CallbackService;

  Guard(std::unique_ptr<Service> inner, const Authority& authority, std::function<bool()> loading)
      : inner_(std::move(inner)), authority_(authority), loading_(std::move(loading)) {}

 protected:
  // `serve` calls the method on the service that it is given.
  template <typename Serve>
  auto* Pass(Context* context, std::string_view method, const google::protobuf::Message* request,
             Serve serve) {
    using Reactor = std::remove_pointer_t<std::invoke_result_t<Serve, Service&>>;
    CallContext& call = CallContext::Of(context);
    const absl::Status status = Admit(authority_, loading_(), call, method, request);
    if (!status.ok()) {
      return static_cast<Reactor*>(new Refusal<Reactor>(ToGrpc(call, status)));
    }
    Reactor* const reactor = serve(*inner_);
    if constexpr (!std::is_same_v<Reactor, grpc::ServerUnaryReactor>) EndAtExpiry(call);
    return reactor;
  }

 private:
  std::unique_ptr<Service> inner_;
  const Authority& authority_;
  const std::function<bool()> loading_;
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
  ORRERY_PASS_UNARY(GetWorld, GetWorldRequest, World)
  ORRERY_PASS_UNARY(ListWorlds, ListWorldsRequest, ListWorldsResponse)
  ORRERY_PASS_UNARY(DeleteWorld, DeleteWorldRequest, DeleteWorldResponse)
  ORRERY_PASS_UNARY(SetClock, SetClockRequest, World)
  ORRERY_PASS_UNARY(Step, StepRequest, World)
  ORRERY_PASS_UNARY(Apply, ApplyRequest, ApplyResponse)
  ORRERY_PASS_UNARY(GetEntity, GetEntityRequest, Entity)
  ORRERY_PASS_UNARY(ListEntities, ListEntitiesRequest, ListEntitiesResponse)
  ORRERY_PASS_UNARY(GetPose, GetPoseRequest, Pose)
  ORRERY_PASS_UNARY(Query, QueryRequest, QueryResponse)
  ORRERY_PASS_UNARY(Raycast, RaycastRequest, RaycastResponse)
  ORRERY_PASS_UNARY(Overlap, OverlapRequest, OverlapResponse)
  ORRERY_PASS_STREAM(WatchEvents, WatchEventsRequest, EventBatch)
  ORRERY_PASS_STREAM(ExportWorld, ExportWorldRequest, ExportWorldResponse)
};

struct SessionGuard final : Guard<v1::SessionService> {
  using Guard::Guard;

  ORRERY_PASS_STREAM(Subscribe, SubscribeRequest, SessionUpdate)
  ORRERY_PASS_UNARY(UpdateView, UpdateViewRequest, UpdateViewResponse)
  ORRERY_PASS_UNARY(AnimatePrivately, AnimatePrivatelyRequest, AnimatePrivatelyResponse)
  ORRERY_PASS_UNARY(Acknowledge, AcknowledgeRequest, AcknowledgeResponse)
  ORRERY_PASS_UNARY(ListSessions, ListSessionsRequest, ListSessionsResponse)
  ORRERY_PASS_UNARY(CloseSession, CloseSessionRequest, CloseSessionResponse)
};

struct RenderGuard final : Guard<v1::RenderService> {
  using Guard::Guard;

  ORRERY_PASS_UNARY(Thumbnail, ThumbnailRequest, Picture)
  ORRERY_PASS_UNARY(Snapshot, SnapshotRequest, Picture)
  ORRERY_PASS_STREAM(StreamFrames, SnapshotRequest, Picture)
};

struct AccessGuard final : Guard<v1::AccessService> {
  using Guard::Guard;

  ORRERY_PASS_UNARY(MintToken, MintTokenRequest, MintTokenResponse)
  ORRERY_PASS_UNARY(SignUrl, SignUrlRequest, SignUrlResponse)
};

// Puts the first of the guards that fits in front of `service`. One has to.
template <typename First, typename... Rest>
std::unique_ptr<grpc::Service> GuardWith(std::unique_ptr<grpc::Service> service,
                                         const Authority& authority,
                                         std::function<bool()> loading) {
  using Service = typename First::Service;
  const bool fits = dynamic_cast<Service*>(service.get()) != nullptr;
  if constexpr (sizeof...(Rest) > 0) {
    if (!fits) return GuardWith<Rest...>(std::move(service), authority, std::move(loading));
  }
  ORRERY_CHECK(fits);
  return std::make_unique<First>(std::unique_ptr<Service>(static_cast<Service*>(service.release())),
                                 authority, std::move(loading));
}

}  // namespace

std::unique_ptr<grpc::Service> Guarded(std::unique_ptr<grpc::Service> service,
                                       const Authority& authority, std::function<bool()> loading) {
  return GuardWith<ModelGuard, WorldGuard, SessionGuard, RenderGuard, AccessGuard>(
      std::move(service), authority, std::move(loading));
}

}  // namespace orrery::server
