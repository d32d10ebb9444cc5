#include "server/grpc/sessions/session_service.h"

#include "orrery/v1/session.grpc.pb.h"
#include "server/grpc/common/server_stream.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/sessions/acknowledge_stream.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/worlds.h"

namespace orrery::server {
namespace {

std::optional<Player> PlayerOf(const Grant& grant) {
  if (!grant.is_player()) return std::nullopt;
  return Player{grant.SessionPrefix(), grant.subject, grant.audiences};
}

class SessionService final : public v1::SessionService::CallbackService {
 public:
  using Context = grpc::CallbackServerContext;

  SessionService(Worlds& worlds, Sessions& sessions) : worlds_(worlds), sessions_(sessions) {}

  grpc::ServerWriteReactor<v1::SessionUpdate>* Subscribe(
      Context* context, const v1::SubscribeRequest* request) override {
    const auto stream = ServerStream<v1::SessionUpdate>::Open(context);
    // The request is copied, because gRPC frees it as soon as a cancelled stream ends.
    worlds_.Visit(request->world(), {request->avatar().model()},
                  [&sessions = sessions_, stream, player = PlayerOf(CallContext::Of(context).grant),
                   request = *request](const absl::StatusOr<WorldHost*>& host) {
                    const absl::Status status =
                        host.ok() ? sessions.Subscribe(**host, request, stream, player)
                                  : host.status();
                    if (!status.ok()) stream->Close(status);
                  });
    return stream.get();
  }

  grpc::ServerUnaryReactor* UpdateView(Context* context, const v1::UpdateViewRequest* request,
                                       v1::UpdateViewResponse* response) override {
    return InWorld(&Sessions::UpdateView, context, request, response);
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

  grpc::ServerReadReactor<v1::AcknowledgeRequest>* AcknowledgeStream(
      Context* context, v1::AcknowledgeResponse* /*response*/) override {
    return NewAcknowledgeStream(worlds_, sessions_, CallContext::Of(context));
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
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSessionService(Worlds& worlds, Sessions& sessions) {
  return std::make_unique<SessionService>(worlds, sessions);
}

}  // namespace orrery::server
