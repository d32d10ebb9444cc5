#include "server/grpc/server/guard.h"

#include <absl/strings/str_replace.h>

#include <optional>
#include <string>

#include "orrery/v1/access.grpc.pb.h"
#include "orrery/v1/model.grpc.pb.h"
#include "orrery/v1/render.grpc.pb.h"
#include "orrery/v1/session.grpc.pb.h"
#include "orrery/v1/world.grpc.pb.h"
#include "proto/rpc/method_rules.h"
#include "proto/rpc/methods.h"
#include "server/access/authority.h"
#include "server/access/rules.h"
#include "server/grpc/cluster/forward.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/server/expiry.h"
#include "server/log/log.h"
#include "server/secrets/secrets.h"
#include "sim/base/check.h"

namespace orrery::server {
namespace {

using Context = grpc::CallbackServerContext;
using google::protobuf::Message;

template <typename Reactor>
class RefusedCall final : public Reactor {
 public:
  explicit RefusedCall(grpc::Status status) { this->Finish(std::move(status)); }

 private:
  void OnDone() override { delete this; }
};

// The first value of that key, or empty.
std::string_view MetadataOf(const CallContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

std::string ClientAddressOf(const CallContext& context, const TrustedProxies& proxies) {
  // A peer is "ipv4:192.0.2.1:80" or "ipv6:%5B::1%5D:80". The gateway's channel has no address, and
  // says whom it calls for.
  const std::string peer = absl::StrReplaceAll(context.peer(), {{"%5B", "["}, {"%5D", "]"}});
  if (!peer.starts_with("ipv")) return std::string(MetadataOf(context, "orrery-peer"));
  std::string forwarded_for;
  for (auto [entry, end] = context.client_metadata().equal_range("x-forwarded-for"); entry != end;
       ++entry) {
    forwarded_for.append(",").append(entry->second.data(), entry->second.size());
  }
  return proxies.ClientAddress(peer.substr(peer.find(':') + 1), forwarded_for);
}

absl::Status Admit(const GuardOptions& options, CallContext& context, std::string_view method,
                   const Message* request) {
  ORRERY_RETURN_IF_ERROR(context.refusal);
  const std::string_view authorization = MetadataOf(context, "authorization");
  // A world of --scene that is still loading is incomplete and not stored, so a change to it could
  // be lost.
  const bool loading = options.loading();
  if (loading && Fingerprint(authorization) != Fingerprint(options.authority.own_authorization())) {
    return Unavailable("STARTING", "the server is still loading its worlds; retry");
  }
  context.cluster = loading ? nullptr : options.cluster;
  context.forwarded = options.for_pods;
  ORRERY_ASSIGN_OR_RETURN(context.grant, options.authority.Identify(authorization));
  context.caller = options.for_pods ? std::string(MetadataOf(context, "orrery-peer"))
                                    : CallerName(context.grant,
                                                 ClientAddressOf(context, options.trusted_proxies));
  LogDebug("%s called by %s", method, context.caller);
  return Authorize(context.grant, method, request);
}

// The request's world, if the call has to be forwarded to another server that owns it.
std::optional<std::string> RemoteWorldOf(const CallContext& context, const rpc::Method& method,
                                         const Message& request) {
  if (context.cluster == nullptr ||
      rpc::RulesOf(method).routing() != v1::MethodRules::ROUTING_OWNER) {
    return std::nullopt;
  }
  std::string world = rpc::WorldOf(method, request);
  if (!IsElsewhere(context, world)) return std::nullopt;
  return world;
}

template <typename Api>
class Guard : public Api::CallbackService {
 public:
  using Service = typename Api::CallbackService;

  Guard(Service& inner, GuardOptions options) : inner_(inner), options_(std::move(options)) {}

 protected:
  // `serve` calls the method on the service that it is given.
  template <typename Serve>
  auto* IfAdmitted(Context* context, std::string_view method, const Message* request, Serve serve) {
    using Reactor = std::remove_pointer_t<std::invoke_result_t<Serve, Service&>>;
    CallContext& call = CallContext::Of(context);
    const absl::Status status = Admit(options_, call, method, request);
    if (!status.ok()) {
      return static_cast<Reactor*>(new RefusedCall<Reactor>(ToGrpc(call, status)));
    }
    Reactor* const reactor = serve(inner_);
    if constexpr (!std::is_same_v<Reactor, grpc::ServerUnaryReactor>) EndWithGrant(call);
    return reactor;
  }

  template <typename Serve>
  grpc::ServerUnaryReactor* GuardUnary(Context* context, const rpc::Method& method,
                                       const Message& request, Message& response, Serve serve) {
    return IfAdmitted(
        context, method.name(), &request, [&](Service& inner) -> grpc::ServerUnaryReactor* {
          CallContext& call = CallContext::Of(context);
          const std::optional<std::string> world = RemoteWorldOf(call, method, request);
          if (!world) return serve(inner);
          auto* const forwarded = new ForwardedCall(call, method.name(), response);
          forwarded->Send(*world, request);
          return forwarded;
        });
  }

  template <typename Response, typename Serve>
  grpc::ServerWriteReactor<Response>* GuardStream(Context* context, const rpc::Method& method,
                                                  const Message& request, Serve serve) {
    return IfAdmitted(context, method.name(), &request, [&](Service& inner) {
      CallContext& call = CallContext::Of(context);
      const std::optional<std::string> world = RemoteWorldOf(call, method, request);
      if (!world) return serve(inner);
      return ForwardedStream::Open<Response>(call, method.name(), *world, request);
    });
  }

 private:
  Service& inner_;
  const GuardOptions options_;
};

#define ORRERY_GUARD_UNARY(Method, Request, Response)                                            \
  grpc::ServerUnaryReactor* Method(Context* context, const v1::Request* request,                 \
                                   v1::Response* response) override {                            \
    static const auto& method = rpc::MethodNamed(#Method);                                       \
    return GuardUnary(context, method, *request, *response,                                      \
                      [=](Service& inner) { return inner.Method(context, request, response); }); \
  }

#define ORRERY_GUARD_STREAM(Method, Request, Response)                                         \
  grpc::ServerWriteReactor<v1::Response>* Method(Context* context, const v1::Request* request) \
      override {                                                                               \
    static const auto& method = rpc::MethodNamed(#Method);                                     \
    return GuardStream<v1::Response>(context, method, *request, [=](Service& inner) {          \
      return inner.Method(context, request);                                                   \
    });                                                                                        \
  }

struct ModelGuard final : Guard<v1::ModelService> {
  using Guard::Guard;

  grpc::ServerReadReactor<v1::UploadModelRequest>* UploadModel(Context* context,
                                                               v1::ModelInfo* response) override {
    return IfAdmitted(context, "UploadModel", nullptr,
                      [=](Service& inner) { return inner.UploadModel(context, response); });
  }

  ORRERY_GUARD_STREAM(DownloadModel, DownloadModelRequest, DownloadModelResponse)
  ORRERY_GUARD_UNARY(GetModel, GetModelRequest, ModelInfo)
  ORRERY_GUARD_UNARY(ListModels, ListModelsRequest, ListModelsResponse)
  ORRERY_GUARD_UNARY(DeleteModel, DeleteModelRequest, DeleteModelResponse)
};

struct WorldGuard final : Guard<v1::WorldService> {
  using Guard::Guard;

  grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* ApplyStream(
      Context* context) override {
    return IfAdmitted(context, "ApplyStream", nullptr,
                      [=](Service& inner) { return inner.ApplyStream(context); });
  }

  ORRERY_GUARD_UNARY(CreateWorld, CreateWorldRequest, World)
  ORRERY_GUARD_UNARY(GetWorld, GetWorldRequest, World)
  ORRERY_GUARD_UNARY(ListWorlds, ListWorldsRequest, ListWorldsResponse)
  ORRERY_GUARD_UNARY(DeleteWorld, DeleteWorldRequest, DeleteWorldResponse)
  ORRERY_GUARD_UNARY(SetClock, SetClockRequest, World)
  ORRERY_GUARD_UNARY(Step, StepRequest, World)
  ORRERY_GUARD_UNARY(Apply, ApplyRequest, ApplyResponse)
  ORRERY_GUARD_UNARY(GetEntity, GetEntityRequest, Entity)
  ORRERY_GUARD_UNARY(ListEntities, ListEntitiesRequest, ListEntitiesResponse)
  ORRERY_GUARD_UNARY(GetPose, GetPoseRequest, Pose)
  ORRERY_GUARD_UNARY(Query, QueryRequest, QueryResponse)
  ORRERY_GUARD_UNARY(Raycast, RaycastRequest, RaycastResponse)
  ORRERY_GUARD_UNARY(Overlap, OverlapRequest, OverlapResponse)
  ORRERY_GUARD_STREAM(WatchEvents, WatchEventsRequest, EventBatch)
  ORRERY_GUARD_STREAM(ExportWorld, ExportWorldRequest, ExportWorldResponse)
};

struct SessionGuard final : Guard<v1::SessionService> {
  using Guard::Guard;

  grpc::ServerReadReactor<v1::AcknowledgeRequest>* AcknowledgeStream(
      Context* context, v1::AcknowledgeResponse* response) override {
    return IfAdmitted(context, "AcknowledgeStream", nullptr,
                      [=](Service& inner) { return inner.AcknowledgeStream(context, response); });
  }

  ORRERY_GUARD_STREAM(Subscribe, SubscribeRequest, SessionUpdate)
  ORRERY_GUARD_UNARY(UpdateView, UpdateViewRequest, UpdateViewResponse)
  ORRERY_GUARD_UNARY(AnimatePrivately, AnimatePrivatelyRequest, AnimatePrivatelyResponse)
  ORRERY_GUARD_UNARY(Acknowledge, AcknowledgeRequest, AcknowledgeResponse)
  ORRERY_GUARD_UNARY(ListSessions, ListSessionsRequest, ListSessionsResponse)
  ORRERY_GUARD_UNARY(CloseSession, CloseSessionRequest, CloseSessionResponse)
};

struct RenderGuard final : Guard<v1::RenderService> {
  using Guard::Guard;

  ORRERY_GUARD_UNARY(Thumbnail, ThumbnailRequest, Picture)
  ORRERY_GUARD_UNARY(Snapshot, SnapshotRequest, Picture)
  ORRERY_GUARD_STREAM(StreamFrames, SnapshotRequest, Picture)
};

struct AccessGuard final : Guard<v1::AccessService> {
  using Guard::Guard;

  ORRERY_GUARD_UNARY(MintToken, MintTokenRequest, MintTokenResponse)
  ORRERY_GUARD_UNARY(SignUrl, SignUrlRequest, SignUrlResponse)
};

// Wraps `service` in whichever of the guards is for its type.
template <typename First, typename... Rest>
std::unique_ptr<grpc::Service> GuardWith(grpc::Service& service, const GuardOptions& options) {
  auto* const fitting = dynamic_cast<typename First::Service*>(&service);
  if constexpr (sizeof...(Rest) > 0) {
    if (fitting == nullptr) return GuardWith<Rest...>(service, options);
  }
  ORRERY_CHECK(fitting != nullptr);
  return std::make_unique<First>(*fitting, options);
}

}  // namespace

std::unique_ptr<grpc::Service> Guarded(grpc::Service& service, const GuardOptions& options) {
  return GuardWith<ModelGuard, WorldGuard, SessionGuard, RenderGuard, AccessGuard>(service,
                                                                                   options);
}

}  // namespace orrery::server
