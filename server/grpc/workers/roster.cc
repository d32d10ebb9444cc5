#include "server/grpc/workers/roster.h"

#include <absl/strings/match.h>
#include <grpcpp/channel.h>

#include <algorithm>
#include <tuple>

#include "assets/compiled/compiled.h"
#include "server/channel/pod_channel.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr std::chrono::seconds kLookupPeriod(2);
constexpr std::chrono::milliseconds kQuestionPeriod(500);
// For a silent worker to answer, and for some worker to come back when the last has gone.
constexpr std::chrono::seconds kPatience(3);
constexpr int kMostWorkerThreads = 256;

absl::StatusOr<draw::WorkerInfo> IfUsable(const draw::WorkerInfo& info) {
  if (info.model_version() == assets::kCompiledModelVersion && info.threads() >= 1 &&
      info.threads() <= kMostWorkerThreads) {
    return info;
  }
  return FailedPrecondition("WORKER_VERSION",
                            "it is of another version of Orrery, which reads other models");
}

}  // namespace

absl::Status OutcomeOf(const grpc::Status& status, const grpc::ClientContext& context) {
  if (status.ok()) return absl::OkStatus();
  const auto& metadata = context.GetServerTrailingMetadata();
  if (const auto reason = metadata.find("orrery-reason"); reason != metadata.end()) {
    return MakeError(static_cast<absl::StatusCode>(status.error_code()),
                     {reason->second.data(), reason->second.size()}, status.error_message());
  }
  const std::string& message = status.error_message();
  if (absl::StrContains(message, "Ssl handshake failed")) {
    return absl::UnavailableError("TLS failed; is it a worker, with this server's --render-key?");
  }
  if (status.error_code() == grpc::DEADLINE_EXCEEDED || absl::StrContains(message, "keepalive")) {
    return absl::UnavailableError("it does not answer");
  }
  // gRPC's message ends with the cause, after the worker's address.
  const size_t cause = message.rfind(": ");
  return absl::UnavailableError(cause == std::string::npos ? message : message.substr(cause + 2));
}

Roster::Roster(WorkerPoolOptions options)
    : options_(std::move(options)),
      follower_([this](const std::stop_token& stop) { FollowNames(stop); }),
      asker_([this](const std::stop_token& stop) { KeepAsking(stop); }) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kPatience, [&] {
    return lookup_ &&
           std::ranges::all_of(members_, [](const auto& entry) { return entry.second.heard; });
  });
}

Roster::~Roster() {
  asker_ = {};
  follower_ = {};
  std::unique_lock lock(mutex_);
  for (auto& [address, member] : members_) member.listed = false;
  for (auto& entry : members_) {
    if (const std::shared_ptr<Question> question = entry.second.question) {
      lock.unlock();
      question->context.TryCancel();
      lock.lock();
    }
    changed_.wait(lock, [&] { return !entry.second.question; });
  }
}

absl::StatusOr<Roster::Lease> Roster::Take(const std::set<std::string>& avoided,
                                           const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Member* member = nullptr;
  bool any_ready = false;
  changed_.wait_until(lock, stop, ready_ > 0 ? Clock::now() + kPatience : awaited_until_, [&] {
    member = LeastBusy(avoided, any_ready);
    return any_ready;
  });
  if (!any_ready) return NoWorker();
  if (member == nullptr) return nullptr;
  ++member->leases;
  member->last_turn = ++turns_;
  return Lease(&member->link, [this, member](const Link* /*link*/) {
    const std::lock_guard held(mutex_);
    --member->leases;
  });
}

void Roster::Doubt(const Link& link, const absl::Status& failure) {
  const std::lock_guard lock(mutex_);
  Hear(members_.at(link.address), failure);
}

int Roster::capacity() const {
  const std::lock_guard lock(mutex_);
  int frames = 0;
  for (const auto& [address, member] : members_) {
    // One more is on its way there or back.
    if (member.ready()) frames += member.info->threads() + 1;
  }
  return frames;
}

absl::Status Roster::Health() const {
  const std::lock_guard lock(mutex_);
  return ready_ > 0 ? absl::OkStatus() : NoWorker();
}

absl::StatusOr<render::Device> Roster::device() const {
  const std::lock_guard lock(mutex_);
  if (device_ && (ready_ > 0 || Clock::now() < awaited_until_)) return *device_;
  return NoWorker();
}

// A name that fails to resolve keeps its addresses, so that workers outlast trouble with DNS.
void Roster::FollowNames(const std::stop_token& stop) {
  std::map<std::string, std::vector<std::string>> known;
  while (!stop.stop_requested()) {
    absl::Status lookup;
    std::set<std::string> addresses;
    for (const std::string& name : options_.names) {
      const absl::StatusOr<std::vector<std::string>> found = options_.resolve(name);
      lookup.Update(found.status());
      if (found.ok()) known[name] = *found;
      addresses.insert(known[name].begin(), known[name].end());
    }
    std::unique_lock lock(mutex_);
    if (!lookup.ok() && lookup != lookup_) LogWarning("--render-workers: %s", lookup.message());
    lookup_ = lookup;
    List(addresses);
    changed_.wait_for(lock, stop, kLookupPeriod, [] { return false; });
  }
}

// It alone removes members, so no channel ends in a gRPC callback.
void Roster::KeepAsking(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::vector<Member*> due;
    std::vector<Link> gone;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, stop, kQuestionPeriod,
                      [&] { return std::exchange(newcomers_, false); });
    for (auto entry = members_.begin(); entry != members_.end();) {
      Member& member = (entry++)->second;
      if (member.question) continue;
      if (member.listed) {
        member.question = std::make_shared<Question>();
        due.push_back(&member);
      } else if (member.leases == 0) {
        members_.erase(gone.emplace_back(std::move(member.link)).address);
      }
    }
    lock.unlock();
    for (Member* member : due) Ask(*member);
  }
}

void Roster::Ask(Member& member) {
  Question& question = *member.question;
  question.context.set_deadline(std::chrono::system_clock::now() + kPatience);
  member.link.stub->async()->Describe(
      &question.context, &question.request, &question.answer,
      [this, &member, &question](const grpc::Status& status) {
        const absl::Status outcome = OutcomeOf(status, question.context);
        const std::lock_guard lock(mutex_);
        Hear(member, outcome.ok() ? IfUsable(question.answer) : outcome);
        member.question.reset();
      });
}

void Roster::List(const std::set<std::string>& addresses) {
  for (auto& [address, member] : members_) {
    if (member.listed && !addresses.contains(address)) {
      LogInfo("render worker %s is no longer listed", address);
    }
    member.listed = addresses.contains(address);
  }
  for (const std::string& address : addresses) {
    if (members_.contains(address)) continue;
    const auto channel = OpenPodChannel(address, options_.tls, kPatience);
    members_[address] = {.link = {address, channel, draw::DrawService::NewStub(channel)},
                         .info = absl::UnavailableError("it has not answered yet")};
    newcomers_ = true;
  }
  TakeStock();
}

void Roster::Hear(Member& member, absl::StatusOr<draw::WorkerInfo> info) {
  const std::string& address = member.link.address;
  if (member.listed && (!member.heard || member.info.ok() != info.ok())) {
    info.ok() ? LogInfo("render worker %s draws on %s", address, info->device_name())
              : LogWarning("render worker %s is passed over: %s", address, info.status().message());
  }
  member.heard = true;
  member.info = std::move(info);
  TakeStock();
}

void Roster::TakeStock() {
  const auto rank = [](const draw::WorkerInfo& info) {
    return std::tuple_cat(std::tuple(!info.software()),
                          std::tie(info.device_name(), info.device_version()));
  };
  const draw::WorkerInfo* first = nullptr;
  int ready = 0;
  for (const auto& [address, member] : members_) {
    if (!member.ready()) continue;
    ++ready;
    if (first == nullptr || rank(*member.info) < rank(*first)) first = &*member.info;
  }
  if (first != nullptr) {
    device_ = {.name = first->device_name(),
               .version = first->device_version(),
               .software = first->software()};
  }
  if (ready == 0 && ready_ > 0) awaited_until_ = Clock::now() + kPatience;
  ready_ = ready;
  Metrics().render_workers.Set(ready);
  changed_.notify_all();
}

// Of equals, the one that has waited longest for its turn.
Roster::Member* Roster::LeastBusy(const std::set<std::string>& avoided, bool& any_ready) {
  const auto rank = [](const Member& member) {
    const double load = static_cast<double>(member.leases) / member.info->threads();
    return std::tuple(member.info->draining(), load, member.last_turn);
  };
  Member* best = nullptr;
  for (auto& [address, member] : members_) {
    // The channel knows of a closed connection before the next question does.
    if (!member.ready() || member.link.channel->GetState(false) != GRPC_CHANNEL_READY) continue;
    any_ready = true;
    if (avoided.contains(address)) continue;
    if (best == nullptr || rank(member) < rank(*best)) best = &member;
  }
  return best;
}

// Callers see this, so it names no worker's address. The log does.
absl::Status Roster::NoWorker() const {
  absl::Status cause = lookup_.value_or(absl::UnavailableError("DNS does not answer"));
  for (const auto& [address, member] : members_) {
    if (member.listed) cause.Update(member.info.status());
  }
  return Unavailable("NO_RENDER_WORKER", "no render worker can draw (--render-workers): %s",
                     cause.ok() ? "none is connected" : cause.message());
}

}  // namespace orrery::server
