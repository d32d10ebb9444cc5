#include "server/grpc/server/guard.h"

#include <absl/strings/str_replace.h>

#include <optional>
#include <string>
#include <type_traits>

#include "orrery/v1/access.grpc.pb.h"
#include "orrery/v1/environment.grpc.pb.h"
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
#include "server/grpc/common/unparsed.h"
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

// Takes one of `resource` from the caller's quota, until the call ends.
absl::Status Hold(CallContext& context, Resource resource, const std::string& key = "") {
  if (context.quotas == nullptr) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(Permit permit, context.quotas->Take(context.caller, resource, key));
  context.permits.push_back(std::move(permit));
  return absl::OkStatus();
}

// The checks that need only the call's metadata.
absl::Status AdmitCaller(const GuardOptions& options, CallContext& context,
                         std::string_view method) {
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
  context.request_limits = options.request_limits;
  if (context.grant.role != Role::kAdmin) context.quotas = options.quotas;
  // A session stops when its acknowledgements do, and its updates set their rate.
  if (method != "Acknowledge") ORRERY_RETURN_IF_ERROR(context.CountRequest());
  ORRERY_RETURN_IF_ERROR(AuthorizeMethod(context.grant, method));
  return Hold(context, Resource::kCalls);
}

// Takes the quotas of a stream that this server will serve. A session can outlive its stream, so
// SessionService takes that quota.
absl::Status HoldStreamResources(CallContext& context, std::string_view method,
                                 const Message& request) {
  if (method == "ExportWorld") return Hold(context, Resource::kExports);
  if (method == "DownloadModel") return Hold(context, Resource::kDownloads);
  if (method != "StreamFrames") return absl::OkStatus();
  ORRERY_RETURN_IF_ERROR(Hold(context, Resource::kStreamViewers));
  // Viewers share a stream if they ask for the same picture of the same models, unless it replays.
  if (static_cast<const v1::SnapshotRequest&>(request).has_at()) {
    return Hold(context, Resource::kStreams);
  }
  return Hold(context, Resource::kStreams,
              PictureFingerprint(method, request) + context.grant.models.Key());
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

template <typename Reactor>
Reactor* Refuse(CallContext& context, const absl::Status& why) {
  return new RefusedCall<Reactor>(ToGrpc(context, why));
}

// Serves the methods of the generated class `Api`. Each overload of Add takes one kind of method.
template <typename Api>
class Guard final : public Api::Service {
 public:
  using Inner = typename Api::CallbackService;

  Guard(Inner& inner, GuardOptions options) : inner_(inner), options_(std::move(options)) {}

  template <typename Base, typename Request, typename Response>
  void Add(const rpc::Method& method,
           grpc::ServerUnaryReactor* (Base::*serve)(Context*, const Request*, Response*)) {
    using Reactor = grpc::ServerUnaryReactor;
    const auto handle = [this, &method, serve](Context* context, const Unparsed<Request>* request,
                                               Response* response) -> Reactor* {
      CallContext& call = CallContext::Of(context);
      const absl::Status status = Admit(call, method, *request);
      if (!status.ok()) return Refuse<Reactor>(call, status);
      const std::optional<std::string> world = RemoteWorldOf(call, method, request->message);
      if (!world) return (inner_.*serve)(context, &request->message, response);
      auto* const forwarded = new ForwardedCall(call, method.name(), *response);
      forwarded->Send(*world, request->message);
      return forwarded;
    };
    this->MarkMethodCallback(
        method.index(),
        new grpc::internal::CallbackUnaryHandler<Unparsed<Request>, Response>(handle));
  }

  template <typename Base, typename Request, typename Response>
  void Add(const rpc::Method& method,
           grpc::ServerWriteReactor<Response>* (Base::*serve)(Context*, const Request*)) {
    using Reactor = grpc::ServerWriteReactor<Response>;
    const auto handle = [this, &method, serve](Context* context,
                                               const Unparsed<Request>* request) -> Reactor* {
      CallContext& call = CallContext::Of(context);
      absl::Status status = Admit(call, method, *request);
      if (!status.ok()) return Refuse<Reactor>(call, status);
      const std::optional<std::string> world = RemoteWorldOf(call, method, request->message);
      if (!world) status = HoldStreamResources(call, method.name(), request->message);
      if (!status.ok()) return Refuse<Reactor>(call, status);
      Reactor* const reactor =
          world ? ForwardedStream::Open<Response>(call, method.name(), *world, request->message)
                : (inner_.*serve)(context, &request->message);
      EndWithGrant(call);
      return reactor;
    };
    this->MarkMethodCallback(
        method.index(),
        new grpc::internal::CallbackServerStreamingHandler<Unparsed<Request>, Response>(handle));
  }

  template <typename Base, typename Request, typename Response>
  void Add(const rpc::Method& method,
           grpc::ServerReadReactor<Request>* (Base::* /*generated*/)(Context*, Response*)) {
    auto* const inner = &dynamic_cast<ClientStreamingMethod<Request, Response>&>(inner_);
    const auto handle = [this, &method, inner](Context* context, Response* response) {
      return OpenRequestStream(CallContext::Of(context), method, *inner, response);
    };
    this->MarkMethodCallback(
        method.index(),
        new grpc::internal::CallbackClientStreamingHandler<Unparsed<Request>, Response>(handle));
  }

  template <typename Base, typename Request, typename Response>
  void Add(const rpc::Method& method,
           grpc::ServerBidiReactor<Request, Response>* (Base::* /*generated*/)(Context*)) {
    auto* const inner = &dynamic_cast<BidiStreamingMethod<Request, Response>&>(inner_);
    const auto handle = [this, &method, inner](Context* context) {
      return OpenRequestStream(CallContext::Of(context), method, *inner);
    };
    this->MarkMethodCallback(
        method.index(),
        new grpc::internal::CallbackBidiHandler<Unparsed<Request>, Response>(handle));
  }

 private:
  template <typename Request>
  absl::Status Admit(CallContext& call, const rpc::Method& method,
                     const Unparsed<Request>& request) const {
    ORRERY_RETURN_IF_ERROR(AdmitCaller(options_, call, method.name()));
    ORRERY_RETURN_IF_ERROR(request.Parse(call));
    return Authorize(call.grant, method.name(), &request.message);
  }

  // The stream itself parses and authorises each request.
  template <typename Method, typename... Arguments>
  auto* OpenRequestStream(CallContext& call, const rpc::Method& method, Method& inner,
                          Arguments... arguments) const {
    using Reactor = std::remove_pointer_t<decltype(inner.Open(call, arguments...))>;
    absl::Status status = AdmitCaller(options_, call, method.name());
    if (status.ok()) status = Authorize(call.grant, method.name());
    if (!status.ok()) return Refuse<Reactor>(call, status);
    Reactor* const reactor = inner.Open(call, arguments...);
    EndWithGrant(call);
    return reactor;
  }

  Inner& inner_;
  const GuardOptions options_;
};

#define ORRERY_GUARD(Method) \
  guard.Add(rpc::MethodNamed(#Method), &std::remove_reference_t<decltype(guard)>::Inner::Method)

void AddMethods(Guard<v1::ModelService>& guard) {
  ORRERY_GUARD(UploadModel);
  ORRERY_GUARD(DownloadModel);
  ORRERY_GUARD(GetModel);
  ORRERY_GUARD(ListModels);
  ORRERY_GUARD(DeleteModel);
}

void AddMethods(Guard<v1::EnvironmentService>& guard) {
  ORRERY_GUARD(UploadEnvironment);
  ORRERY_GUARD(DownloadEnvironment);
  ORRERY_GUARD(GetEnvironment);
  ORRERY_GUARD(ListEnvironments);
  ORRERY_GUARD(DeleteEnvironment);
}

void AddMethods(Guard<v1::WorldService>& guard) {
  ORRERY_GUARD(CreateWorld);
  ORRERY_GUARD(GetWorld);
  ORRERY_GUARD(ListWorlds);
  ORRERY_GUARD(DeleteWorld);
  ORRERY_GUARD(SetClock);
  ORRERY_GUARD(GetClock);
  ORRERY_GUARD(Step);
  ORRERY_GUARD(Apply);
  ORRERY_GUARD(ApplyStream);
  ORRERY_GUARD(GetEntity);
  ORRERY_GUARD(ListEntities);
  ORRERY_GUARD(GetPose);
  ORRERY_GUARD(Query);
  ORRERY_GUARD(Raycast);
  ORRERY_GUARD(Overlap);
  ORRERY_GUARD(FindPath);
  ORRERY_GUARD(WatchEvents);
  ORRERY_GUARD(ListEvents);
  ORRERY_GUARD(ExportWorld);
}

void AddMethods(Guard<v1::SessionService>& guard) {
  ORRERY_GUARD(Subscribe);
  ORRERY_GUARD(UpdateView);
  ORRERY_GUARD(ControlReplay);
  ORRERY_GUARD(AnimatePrivately);
  ORRERY_GUARD(Acknowledge);
  ORRERY_GUARD(AcknowledgeStream);
  ORRERY_GUARD(ListSessions);
  ORRERY_GUARD(CloseSession);
}

void AddMethods(Guard<v1::RenderService>& guard) {
  ORRERY_GUARD(Thumbnail);
  ORRERY_GUARD(Snapshot);
  ORRERY_GUARD(Capture);
  ORRERY_GUARD(StreamFrames);
  ORRERY_GUARD(RecordClip);
  ORRERY_GUARD(RecordPreview);
}

void AddMethods(Guard<v1::AccessService>& guard) {
  ORRERY_GUARD(MintToken);
  ORRERY_GUARD(SignUrl);
  ORRERY_GUARD(DescribeToken);
}

// Wraps `service` in the guard of whichever API it implements.
template <typename Api, typename... Others>
std::unique_ptr<grpc::Service> GuardAs(grpc::Service& service, const GuardOptions& options) {
  auto* const inner = dynamic_cast<typename Api::CallbackService*>(&service);
  if constexpr (sizeof...(Others) > 0) {
    if (inner == nullptr) return GuardAs<Others...>(service, options);
  }
  ORRERY_CHECK(inner != nullptr);
  auto guard = std::make_unique<Guard<Api>>(*inner, options);
  AddMethods(*guard);
  // A method that AddMethods leaves out stays synchronous.
  ORRERY_CHECK(!guard->has_synchronous_methods());
  return guard;
}

}  // namespace

std::unique_ptr<grpc::Service> Guarded(grpc::Service& service, const GuardOptions& options) {
  return GuardAs<v1::ModelService, v1::EnvironmentService, v1::WorldService, v1::SessionService,
                 v1::RenderService, v1::AccessService>(service, options);
}

}  // namespace orrery::server
