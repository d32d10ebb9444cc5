#include "server/grpc/sessions/session_service.h"

#include "orrery/v1/session.grpc.pb.h"
#include "server/grpc/common/server_stream.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/sessions/acknowledge_stream.h"
#include "server/host/models/model_library.h"
#include "server/host/sessions/player_rules.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Gives `request` the avatar that the player's rules allow.
absl::StatusOr<std::optional<Player>> AdmitPlayer(const Grant& grant,
                                                  v1::SubscribeRequest& request) {
  if (!grant.is_player()) return std::nullopt;
  Player player{grant.SessionPrefix(), grant.subject, grant.audiences};
  if (grant.rules.empty()) return player;
  ORRERY_ASSIGN_OR_RETURN(PlayerRules rules, PlayerRules::Of(grant));
  if (rules.has_avatar() || request.has_avatar()) {
    *request.mutable_avatar() = rules.AvatarFor(request.avatar());
  }
  player.rules = std::make_shared<const PlayerRules>(std::move(rules));
  return player;
}

TakeSessionPermit SessionPermitOf(const CallContext& call) {
  if (call.quotas == nullptr) return nullptr;
  return [quotas = call.quotas, caller = call.caller] {
    return quotas->Take(caller, Resource::kSessions);
  };
}

class SessionService final
    : public v1::SessionService::CallbackService,
      public ClientStreamingMethod<v1::AcknowledgeRequest, v1::AcknowledgeResponse> {
 public:
  using Context = grpc::CallbackServerContext;

  SessionService(Worlds& worlds, Sessions& sessions, const ModelLibrary& models)
      : worlds_(worlds), sessions_(sessions), models_(models) {}

  grpc::ServerWriteReactor<v1::SessionUpdate>* Subscribe(
      Context* context, const v1::SubscribeRequest* request) override {
    const auto stream = ServerStream<v1::SessionUpdate>::Open(context);
    const CallContext& call = CallContext::Of(context);
    // The request is copied, because gRPC frees it as soon as a cancelled stream ends.
    v1::SubscribeRequest copy = *request;
    absl::StatusOr<std::optional<Player>> admitted = AdmitPlayer(call.grant, copy);
    if (!admitted.ok()) {
      stream->Close(admitted.status());
      return stream.get();
    }
    const std::string model = copy.avatar().model();
    worlds_.Visit(request->world(), {model},
                  [&sessions = sessions_, &models = models_, stream, player = *std::move(admitted),
                   take_permit = SessionPermitOf(call),
                   request = std::move(copy)](const absl::StatusOr<WorldHost*>& host) mutable {
                    if (!host.ok()) return stream->Close(host.status());
                    if (player) {
                      player->avatar_model =
                          models.Find(request.avatar().model()).value_or(nullptr);
                    }
                    const absl::Status status =
                        sessions.Subscribe(**host, request, stream, player, take_permit);
                    if (!status.ok()) stream->Close(status);
                  });
    return stream.get();
  }

  grpc::ServerUnaryReactor* UpdateView(Context* context, const v1::UpdateViewRequest* request,
                                       v1::UpdateViewResponse* response) override {
    return InWorld(&Sessions::UpdateView, context, request, response);
  }

  grpc::ServerUnaryReactor* ControlReplay(Context* context, const v1::ControlReplayRequest* request,
                                          v1::ControlReplayResponse* response) override {
    return InWorld(&Sessions::ControlReplay, context, request, response);
  }

  grpc::ServerUnaryReactor* AnimatePrivately(Context* context,
                                             const v1::AnimatePrivatelyRequest* request,
                                             v1::AnimatePrivatelyResponse* response) override {
    return InWorld(&Sessions::AnimatePrivately, context, request, response);
  }

  grpc::ServerUnaryReactor* Acknowledge(Context* context, const v1::AcknowledgeRequest* request,
                                        v1::AcknowledgeResponse* response) override {
    return InWorld(&Sessions::Acknowledge, context, request, response);
  }

  // AcknowledgeStream.
  grpc::ServerReadReactor<Unparsed<v1::AcknowledgeRequest>>* Open(
      CallContext& call, v1::AcknowledgeResponse* /*response*/) override {
    return NewAcknowledgeStream(worlds_, sessions_, call);
  }

  grpc::ServerUnaryReactor* ListSessions(Context* context, const v1::ListSessionsRequest* request,
                                         v1::ListSessionsResponse* response) override {
    return InWorld(&Sessions::List, context, request, response);
  }

  grpc::ServerUnaryReactor* CloseSession(Context* context, const v1::CloseSessionRequest* request,
                                         v1::CloseSessionResponse* response) override {
    return InWorld(&Sessions::Close, context, request, response);
  }

 private:
  template <typename Method, typename Request, typename Response>
  grpc::ServerUnaryReactor* InWorld(Method method, Context* context, const Request* request,
                                    Response* response) {
    UnaryCall call(context);
    grpc::ServerUnaryReactor* const reactor = call.reactor();
    worlds_.Visit(
        request->world(), [&sessions = sessions_, method, request, response,
                           call = std::move(call)](const absl::StatusOr<WorldHost*>& host) mutable {
          call.Finish(host.ok() ? (sessions.*method)(**host, *request, response) : host.status());
        });
    return reactor;
  }

  Worlds& worlds_;
  Sessions& sessions_;
  const ModelLibrary& models_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSessionService(Worlds& worlds, Sessions& sessions,
                                                  const ModelLibrary& models) {
  return std::make_unique<SessionService>(worlds, sessions, models);
}

}  // namespace orrery::server
