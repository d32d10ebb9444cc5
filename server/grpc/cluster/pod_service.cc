#include "server/grpc/cluster/pod_service.h"

#include <functional>

#include "orrery/pod/pod.grpc.pb.h"
#include "server/cluster/cluster.h"
#include "server/cluster/shared_models.h"
#include "server/grpc/common/unary_call.h"

namespace orrery::server {
namespace {

class PodService final : public pod::PodService::CallbackService {
 public:
  using Context = grpc::CallbackServerContext;
  using Reactor = grpc::ServerUnaryReactor;

  explicit PodService(Cluster& cluster) : cluster_(cluster) {}

  Reactor* Nudge(Context* context, const pod::NudgeRequest* /*request*/,
                 pod::Done* /*response*/) override {
    cluster_.Wake();
    return Answer(context, absl::OkStatus());
  }

  Reactor* CheckUnused(Context* context, const pod::CheckUnusedRequest* request,
                       pod::CheckUnusedResponse* response) override {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    cluster_.models().Answer(*request, response,
                             std::bind_front(&UnaryCall::Finish, std::move(call)));
    return reactor;
  }

  Reactor* Preserve(Context* context, const pod::PreserveRequest* request,
                    pod::Done* /*response*/) override {
    return AnswerAboutModel(context, *request);
  }

  Reactor* Announce(Context* context, const pod::AnnounceRequest* request,
                    pod::Done* /*response*/) override {
    return AnswerAboutModel(context, *request);
  }

 private:
  template <typename Request>
  Reactor* AnswerAboutModel(Context* context, const Request& request) {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    cluster_.models().Answer(request, std::bind_front(&UnaryCall::Finish, std::move(call)));
    return reactor;
  }

  Cluster& cluster_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakePodService(Cluster& cluster) {
  return std::make_unique<PodService>(cluster);
}

}  // namespace orrery::server
