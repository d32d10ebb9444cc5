#include "server/grpc/cluster/pod_service.h"

#include <set>

#include "orrery/pod/pod.grpc.pb.h"
#include "server/cluster/cluster.h"
#include "server/cluster/shared_models.h"
#include "server/grpc/common/unary_call.h"
#include "server/host/worlds/worlds.h"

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
    return WithLibrary(context, [=, this](ModelLibrary& library) {
      // A world that is here both before and after was here for the check.
      std::set<uint64_t> incarnations;
      for (const WorldSummary& world : AllWorlds()) incarnations.insert(world.incarnation);
      ORRERY_RETURN_IF_ERROR(library.CheckUnused(request->model(), request->deletion()));
      for (const WorldSummary& world : AllWorlds()) {
        if (incarnations.contains(world.incarnation)) response->add_worlds(world.name);
      }
      return absl::OkStatus();
    });
  }

  Reactor* Announce(Context* context, const pod::AnnounceRequest* request,
                    pod::Done* /*response*/) override {
    return WithLibrary(context, [request](ModelLibrary& library) {
      return library.Reveal(request->model(), request->deletion());
    });
  }

 private:
  std::vector<WorldSummary> AllWorlds() const { return cluster_.worlds().List("", SIZE_MAX); }

  Reactor* WithLibrary(Context* context, std::function<absl::Status(ModelLibrary&)> work) {
    UnaryCall call(context);
    Reactor* const reactor = call.reactor();
    cluster_.models().Post([call = std::move(call), work = std::move(work)](
                               ModelLibrary& library) mutable { call.Finish(work(library)); });
    return reactor;
  }

  Cluster& cluster_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakePodService(Cluster& cluster) {
  return std::make_unique<PodService>(cluster);
}

}  // namespace orrery::server
