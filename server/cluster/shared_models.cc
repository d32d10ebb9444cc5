#include "server/cluster/shared_models.h"

#include <future>
#include <set>

#include "orrery/pod/pod.pb.h"
#include "server/cluster/errand.h"
#include "server/host/worlds/tenure.h"
#include "server/log/log.h"

namespace orrery::server {
namespace {

constexpr int kModelThreads = 2;
// Twice this is less than a model stays hidden for.
constexpr double kAskSeconds = 10;

absl::Status UsersUnknown(const std::string& model, const std::string& world) {
  return Unavailable(kWorldMovedReason, "world %s is between servers, and may use model %s; retry",
                     Quoted(world), Quoted(model));
}

Answers AskAll(const Chart& chart, const google::protobuf::Message& request) {
  std::promise<Answers> promise;
  std::future<Answers> answers = promise.get_future();
  SendToEach(
      chart.peers, PodErrand(request, kAskSeconds),
      [promise = std::move(promise)](Answers all) mutable { promise.set_value(std::move(all)); });
  return answers.get();
}

}  // namespace

SharedModels::SharedModels(ModelLibrary& library, Ledger& ledger, Directory& directory,
                           uint64_t changes)
    : library_(library),
      ledger_(ledger),
      directory_(directory),
      seen_(changes),
      loop_(EventLoop::Start(kModelThreads)) {}

// The answers count only if every world was looked through, and has stayed where it was since.
absl::Status SharedModels::CheckUnused(const std::string& name, DeletionId deletion) {
  pod::CheckUnusedRequest request;
  request.set_model(name);
  request.set_deletion(deletion);
  ORRERY_ASSIGN_OR_RETURN(const ChartRef before, directory_.AwaitNextChart());
  std::map<PodId, std::set<std::string>> searched;
  for (const auto& [id, answer] : AskAll(*before, request)) {
    if (absl::IsFailedPrecondition(answer.status())) return answer.status();
    if (pod::CheckUnusedResponse response; answer.ok() && response.ParseFromString(*answer)) {
      searched[id] = {response.worlds().begin(), response.worlds().end()};
    }
  }

  ORRERY_ASSIGN_OR_RETURN(const ChartRef after, directory_.AwaitNextChart());
  for (const auto& [world, lease] : after->roster.leases) {
    const auto earlier = before->roster.leases.find(world);
    const bool stayed = earlier != before->roster.leases.end() && earlier->second.serving &&
                        earlier->second.world == lease.world;
    if (!stayed || !searched[lease.owner].contains(world)) return UsersUnknown(name, world);
  }
  return absl::OkStatus();
}

void SharedModels::Announce(const std::string& name, DeletionId deletion) {
  pod::AnnounceRequest request;
  request.set_model(name);
  request.set_deletion(deletion);
  if (const absl::StatusOr<ChartRef> chart = directory_.AwaitNextChart(); chart.ok()) {
    AskAll(**chart, request);
  }
}

absl::Status SharedModels::CatchUp() {
  const std::lock_guard lock(catching_up_);
  ORRERY_ASSIGN_OR_RETURN(const auto changes, ledger_.ModelChanges(seen_));
  for (const auto& [change, name] : changes) {
    // A model that is damaged must not keep every later change out.
    const absl::Status status = library_.Refresh(name);
    if (absl::IsUnavailable(status)) return status;
    if (!status.ok()) LogWarning("cannot take in a change: %s", status.message());
    seen_ = change;
  }
  return absl::OkStatus();
}

void SharedModels::Notice(uint64_t changes) {
  if (changes <= seen_ || noticed_.exchange(true)) return;
  loop_->Post([this] {
    CatchUp().IgnoreError();  // The next round notices again.
    noticed_ = false;
  });
}

void SharedModels::Post(absl::AnyInvocable<void(ModelLibrary&)> work) {
  loop_->Post([this, work = std::move(work)]() mutable { work(library_); });
}

}  // namespace orrery::server
