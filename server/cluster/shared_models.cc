#include "server/cluster/shared_models.h"

#include <future>
#include <set>

#include "orrery/pod/pod.pb.h"
#include "server/cluster/pod_requests.h"
#include "server/host/worlds/world_errors.h"
#include "server/host/worlds/worlds.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr int kModelThreads = 2;
// A deletion asks the pods twice, and both must fit in the time for which it hides the model.
constexpr double kAskSeconds = 10;

absl::Status UsersUnknown(const std::string& model, const std::string& world) {
  return Unavailable(kWorldMovedReason, "world %s is between servers, and may use model %s; retry",
                     Quoted(world), Quoted(model));
}

PodAnswers AskAll(const RoutingTable& routes, const google::protobuf::Message& request) {
  std::promise<PodAnswers> promise;
  std::future<PodAnswers> answers = promise.get_future();
  SendToEach(routes.connections, PodServiceRequest(request, kAskSeconds),
             [promise = std::move(promise)](PodAnswers all) mutable {
               promise.set_value(std::move(all));
             });
  return answers.get();
}

// Waits for the pods that can be reached, and ignores their answers.
void TellAll(WorldDirectory& directory, const google::protobuf::Message& request) {
  if (const absl::StatusOr<RoutingTableRef> routes = directory.AwaitNextRoutes(); routes.ok()) {
    AskAll(**routes, request);
  }
}

}  // namespace

SharedModels::SharedModels(ModelLibrary& library, const Worlds& worlds, LeaseTable& lease_table,
                           WorldDirectory& directory, uint64_t changes)
    : library_(library),
      worlds_(worlds),
      lease_table_(lease_table),
      directory_(directory),
      seen_(changes),
      loop_(EventLoop::Start(kModelThreads)) {}

// The model counts as unused only if every world was searched, and none has moved since.
absl::Status SharedModels::CheckUnused(const std::string& name, DeletionId deletion) {
  pod::CheckUnusedRequest request;
  request.set_model(name);
  request.set_deletion(deletion);
  ORRERY_ASSIGN_OR_RETURN(const RoutingTableRef before, directory_.AwaitNextRoutes());
  std::map<PodId, std::set<std::string>> searched;
  for (const auto& [id, answer] : AskAll(*before, request)) {
    if (absl::IsFailedPrecondition(answer.status())) return answer.status();
    if (pod::CheckUnusedResponse response; answer.ok() && response.ParseFromString(*answer)) {
      searched[id] = {response.worlds().begin(), response.worlds().end()};
    }
  }

  ORRERY_ASSIGN_OR_RETURN(const RoutingTableRef after, directory_.AwaitNextRoutes());
  for (const auto& [world, lease] : after->state.leases) {
    const auto earlier = before->state.leases.find(world);
    const bool stayed = earlier != before->state.leases.end() && earlier->second.serving &&
                        earlier->second.world == lease.world;
    if (!stayed || !searched[lease.owner].contains(world)) return UsersUnknown(name, world);
  }
  return absl::OkStatus();
}

void SharedModels::Preserve(const std::string& name) {
  pod::PreserveRequest request;
  request.set_model(name);
  TellAll(directory_, request);
}

void SharedModels::Announce(const std::string& name, DeletionId deletion) {
  pod::AnnounceRequest request;
  request.set_model(name);
  request.set_deletion(deletion);
  TellAll(directory_, request);
}

absl::Status SharedModels::CatchUp() {
  const std::lock_guard lock(catching_up_);
  ORRERY_ASSIGN_OR_RETURN(const auto changes, lease_table_.ModelChanges(seen_));
  for (const auto& [change, name] : changes) {
    // A model that is damaged must not keep every later change out.
    const absl::Status status = library_.Refresh(name);
    if (absl::IsUnavailable(status)) return status;
    if (!status.ok()) LogWarning("cannot take in a change: %s", status.message());
    seen_ = change;
  }
  return absl::OkStatus();
}

void SharedModels::CatchUpInBackground(uint64_t changes) {
  if (changes <= seen_ || catch_up_posted_.exchange(true)) return;
  loop_->Post([this] {
    CatchUp().IgnoreError();  // The next round tries again.
    catch_up_posted_ = false;
  });
}

void SharedModels::Answer(const pod::CheckUnusedRequest& request,
                          pod::CheckUnusedResponse* response, Done done) {
  loop_->Post([this, &request, response, done = std::move(done)]() mutable {
    // A world that is here both before and after the check was here for all of it.
    std::set<uint64_t> incarnations;
    for (const WorldSummary& world : worlds_.List("", SIZE_MAX))
      incarnations.insert(world.incarnation);
    const absl::Status status = library_.CheckUnused(request.model(), request.deletion());
    for (const WorldSummary& world : worlds_.List("", SIZE_MAX)) {
      if (incarnations.contains(world.incarnation)) response->add_worlds(world.name);
    }
    done(status);
  });
}

void SharedModels::Answer(const pod::PreserveRequest& request, Done done) {
  loop_->Post([this, &request, done = std::move(done)]() mutable {
    library_.Preserve(request.model());
    done(absl::OkStatus());
  });
}

void SharedModels::Answer(const pod::AnnounceRequest& request, Done done) {
  loop_->Post([this, &request, done = std::move(done)]() mutable {
    done(library_.Reveal(request.model(), request.deletion()));
  });
}

}  // namespace orrery::server
