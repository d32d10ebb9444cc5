#include "client/cpp/replica/replica.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "client/cpp/mirror/server_clock.h"
#include "client/cpp/replica/connection.h"
#include "client/cpp/replica/own_avatar.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"
#include "sim/base/random.h"

namespace orrery::client {
namespace {

using std::chrono::milliseconds;

constexpr uint32_t kDefaultWindow = 30;
constexpr milliseconds kFirstRetry(50);
constexpr milliseconds kSlowestRetry(2000);
// A streamed acknowledgement is not answered. If it was lost the server stops sending, so after
// this long without an update it is repeated in a call. It is longer than the server's heartbeat.
constexpr milliseconds kSilenceBeforeRepeating(2000);
// Beyond this many, rigs that no entity uses are forgotten.
constexpr size_t kRigsToKeep = 64;

double WallSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

bool IsTransient(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsCancelled(status) || absl::IsUnknown(status) ||
         absl::IsInternal(status) || absl::IsDeadlineExceeded(status) ||
         absl::IsResourceExhausted(status);
}

// A server that has restarted may not have been given its worlds yet, and a session whose first
// update was lost holds the avatar's name until its grace period ends.
bool MayBeTemporary(const absl::Status& refusal) {
  return absl::IsNotFound(refusal) || absl::IsAlreadyExists(refusal);
}

// The server is there, and will have the world soon: it is starting, or the world is moving.
bool AsksToWait(const absl::Status& status) {
  return absl::IsUnavailable(status) && ReasonOf(status) != rpc::kUnreachableReason;
}

double SlowestRingSeconds(const v1::View& view) {
  double seconds = 0;
  for (const v1::View::Ring& ring : view.rings()) seconds = std::max(seconds, 1 / ring.rate_hz());
  return seconds;
}

}  // namespace

// One thread reads the stream. Another acknowledges, so that reading never waits for a round trip.
class Replica::Impl {
 public:
  Impl(const rpc::Caller& caller, v1::SubscribeRequest request, ReplicaOptions options)
      : options_(std::move(options)),
        connection_(caller),
        request_(std::move(request)),
        mirror_(options_.callbacks,
                [this](const std::string&, const std::string& hash) { return RigOf(hash); }) {
    if (request_.max_unacknowledged() == 0) request_.set_max_unacknowledged(kDefaultWindow);
    if (options_.reconnect) request_.set_resumable(true);
    options_.download_rigs |= request_.encoding() == v1::ENCODING_PREDICTED;
    request_.add_features(v1::FEATURE_PARTIAL_CHANGES);
    request_.add_features(v1::FEATURE_EXTENDED_CONTROLLERS);
    if (options_.quiet_ticks) request_.add_features(v1::FEATURE_QUIET_TICKS);
  }

  void Start() {
    reader_ = std::thread([this] { KeepSubscribed(); });
    acknowledger_ = std::thread([this] { KeepAcknowledging(); });
  }

  void Close() {
    std::call_once(closed_, [&] {
      End(absl::OkStatus());
      connection_.Cancel();
      reader_.join();
      acknowledger_.join();
      avatar_.Close();
      // A session that another stream has resumed is no longer ours to end.
      if (mirror_.session().empty() || absl::IsAborted(*outcome_)) return;
      connection_.CloseSession(WithSession(v1::CloseSessionRequest())).IgnoreError();
    });
  }

 private:
  friend class Replica;

  using Lock = std::unique_lock<std::recursive_mutex>;

  template <typename Request>
  Request WithSession(Request request) const {
    const Lock lock(mutex_);
    request.set_world(request_.world());
    request.set_session(mirror_.session());
    return request;
  }

  absl::StatusOr<v1::ApplyResponse> Apply(const v1::Command& command) {
    auto request = WithSession(v1::ApplyRequest());
    // Without a session, an admin's command would be applied as the backend's.
    if (request.session().empty()) {
      return FailedPrecondition("SESSION_REQUIRED", "the replica has had no update yet");
    }
    *request.add_commands() = command;
    return connection_.Apply(request);
  }

  absl::StatusOr<uint64_t> ControlReplay(const v1::ControlReplayRequest& request) {
    ORRERY_ASSIGN_OR_RETURN(const v1::ControlReplayResponse answer,
                            connection_.ControlReplay(WithSession(request)));
    const Lock lock(mutex_);
    if (request.has_pace()) request_.set_pace(request.pace());
    if (request.live()) request_.clear_pace();
    ResumeAt(request.live() ? std::nullopt : std::optional(answer.time()));
    return answer.sequence();
  }

  // Makes the next stream replay from a world time, or follow the present.
  void ResumeAt(std::optional<double> time) {
    request_.clear_at();
    if (time) request_.mutable_at()->set_time(*time);
  }

  void End(const absl::Status& outcome) {
    const Lock lock(mutex_);
    if (!outcome_) outcome_ = outcome;
    changed_.notify_all();
    acknowledgement_due_.notify_all();
  }

  // Returns whether the replica goes on.
  bool Pause(milliseconds time) const {
    Lock lock(mutex_);
    return !changed_.wait_for(lock, time, [&] { return outcome_.has_value(); });
  }

  void KeepSubscribed() {
    Random random(std::random_device{}());
    for (milliseconds retry = kFirstRetry;; retry = std::min(2 * retry, kSlowestRetry)) {
      bool started = false;
      const absl::Status status =
          connection_.Subscribe(NextRequest(), [&](const v1::SessionUpdate& update) {
            ORRERY_RETURN_IF_ERROR(FetchRigs(update));
            started = true;
            return Take(update);
          });
      const bool retryable = mirror_.session().empty()
                                 ? AsksToWait(status)
                                 : IsTransient(status) || (!started && MayBeTemporary(status));
      if (!options_.reconnect || !retryable || !Pause({})) return End(status);
      if (options_.on_disconnect) options_.on_disconnect(status);
      if (started) retry = kFirstRetry;
      // The delay is random, so that a server's clients do not all come back at once.
      if (!Pause(retry / 2 + milliseconds(random.Below(retry.count() / 2)))) return;
    }
  }

  v1::SubscribeRequest NextRequest() const {
    const Lock lock(mutex_);
    v1::SubscribeRequest request = request_;
    if (!mirror_.session().empty()) {
      request.set_session(mirror_.session());
      request.set_after_event(mirror_.last_event());
      if (!request.has_at()) request.clear_pace();
      if (request.has_avatar() && !mirror_.replaying()) PlaceAsLastSeen(*request.mutable_avatar());
    }
    return request;
  }

  // If the session has ended, the new avatar starts where the old one was. One with a parent or
  // motions is left alone, because those would move it a second time.
  void PlaceAsLastSeen(v1::Spawn& avatar) const {
    const SeenEntity* const seen = mirror_.Find(mirror_.avatar_id());
    if (seen == nullptr || !avatar.parent().empty() || !avatar.motions().empty()) return;
    const Transform last = mirror_.TransformOf(*seen);
    wire::ToProto(last.position, avatar.mutable_transform()->mutable_position());
    wire::ToProto(last.rotation, avatar.mutable_transform()->mutable_rotation());
  }

  // This runs before the lock is taken, so that no reader waits for a download.
  absl::Status FetchRigs(const v1::SessionUpdate& update) {
    if (!options_.download_rigs) return absl::OkStatus();
    if (rigs_.size() > kRigsToKeep) {
      absl::erase_if(rigs_, [](const auto& entry) { return entry.second.use_count() == 1; });
    }
    for (const v1::Entity& entity : update.entered()) ORRERY_RETURN_IF_ERROR(FetchRig(entity));
    for (const v1::Entity& entity : update.changed()) ORRERY_RETURN_IF_ERROR(FetchRig(entity));
    ORRERY_ASSIGN_OR_RETURN(const std::vector<v1::Entity> patched, mirror_.Patched(update));
    for (const v1::Entity& entity : patched) ORRERY_RETURN_IF_ERROR(FetchRig(entity));
    return absl::OkStatus();
  }

  absl::Status FetchRig(const v1::Entity& entity) {
    if (entity.model().empty() || rigs_.contains(entity.model_hash())) return absl::OkStatus();
    absl::StatusOr<Rig> rig = connection_.DownloadRig(entity.model(), entity.model_hash());
    if (IsTransient(rig.status())) return rig.status();
    // Any other failure means that the model has just been replaced, and a change will follow.
    rigs_[entity.model_hash()] = rig.ok() ? std::make_shared<Rig>(*std::move(rig)) : nullptr;
    return absl::OkStatus();
  }

  std::shared_ptr<const Rig> RigOf(const std::string& hash) const {
    const auto found = rigs_.find(hash);
    return found == rigs_.end() ? nullptr : found->second;
  }

  absl::Status Take(const v1::SessionUpdate& update) {
    const double now = WallSeconds();
    const Lock lock(mutex_);
    if (outcome_) return absl::CancelledError();
    if (update.has_pace()) {
      clock_.Set(update.time(), update.pace(), now);
    } else {
      clock_.Observe(update.time(), now);
    }
    if (!update.session().empty()) {
      acknowledged_ = update.sequence() - 1;
      // A server that knows no features has no AcknowledgeStream either.
      can_stream_acknowledgements_ = !update.features().empty();
    }
    ResumeAt(update.replay() ? std::optional(update.time()) : std::nullopt);
    mirror_.SetInterpolation(2 * options_.delay_seconds * clock_.pace(),
                             SlowestRingSeconds(request_.view()));
    const absl::Status status = mirror_.Apply(update);
    avatar_.Take(update, mirror_);
    absl::erase_if(rigs_, [](const auto& entry) { return entry.second == nullptr; });
    changed_.notify_all();
    if (IsAcknowledgementDue()) acknowledgement_due_.notify_one();
    return status;
  }

  // It is due at half the window, which leaves the other half for the round trip.
  bool IsAcknowledgementDue() const {
    return mirror_.sequence() >= acknowledged_ + std::max(request_.max_unacknowledged() / 2, 1U);
  }

  // Returns false if an acknowledgement is `unanswered` and updates have stopped before one is due.
  bool AwaitAcknowledgementDue(Lock& lock, bool unanswered) {
    const auto is_due = [&] { return outcome_ || IsAcknowledgementDue(); };
    if (!unanswered) acknowledgement_due_.wait(lock, is_due);
    for (uint64_t seen = 0; std::exchange(seen, mirror_.sequence()) != mirror_.sequence();) {
      if (acknowledgement_due_.wait_for(lock, kSilenceBeforeRepeating, is_due)) return true;
    }
    return false;
  }

  void KeepAcknowledging() {
    bool unanswered = false;
    for (Lock lock(mutex_);;) {
      const bool may_stream =
          AwaitAcknowledgementDue(lock, unanswered) && can_stream_acknowledgements_;
      if (outcome_) return;
      auto request = WithSession(v1::AcknowledgeRequest());
      request.set_sequence(mirror_.sequence());
      lock.unlock();
      const bool streamed = may_stream && connection_.StreamAcknowledgement(request);
      const bool done = streamed || connection_.Acknowledge(request).ok();
      if (!done) Pause(4 * kFirstRetry);
      if (done) unanswered = streamed;
      lock.lock();
      if (done && request.session() == mirror_.session()) {
        acknowledged_ = std::max(acknowledged_, request.sequence());
      }
    }
  }

  ReplicaOptions options_;
  SessionConnection connection_;
  absl::flat_hash_map<std::string, std::shared_ptr<const Rig>> rigs_;  // The reader's, by hash.

  // Recursive, so that a callback may use the replica.
  mutable std::recursive_mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::condition_variable_any acknowledgement_due_;
  v1::SubscribeRequest request_;
  Mirror mirror_;  // Only the reader changes it.
  ServerClock clock_;
  uint64_t acknowledged_ = 0;
  bool can_stream_acknowledgements_ = false;
  std::optional<absl::Status> outcome_;
  OwnAvatar avatar_{[this](const v1::Command& command) { return Apply(command); },
                    options_.on_steer_refused};

  std::once_flag closed_;
  std::thread reader_;
  std::thread acknowledger_;
};

Replica::Replica(const rpc::Caller& caller, v1::SubscribeRequest request, ReplicaOptions options)
    : impl_(std::make_unique<Impl>(caller, std::move(request), std::move(options))) {
  impl_->Start();
}

Replica::~Replica() { Close(); }

void Replica::Close() { impl_->Close(); }

void Replica::Read(absl::FunctionRef<void(const Mirror&)> read) const {
  const Impl::Lock lock(impl_->mutex_);
  read(impl_->mirror_);
}

absl::Status Replica::WaitUntil(absl::FunctionRef<bool(const Mirror&)> condition,
                                milliseconds timeout) const {
  Impl::Lock lock(impl_->mutex_);
  bool met = false;
  impl_->changed_.wait_for(lock, timeout, [&] {
    met = condition(impl_->mirror_);
    return met || impl_->outcome_;
  });
  if (met) return absl::OkStatus();
  if (!impl_->outcome_) {
    return DeadlineExceeded("TIMED_OUT", "the replica waited %d ms in vain", timeout.count());
  }
  return impl_->outcome_->ok() ? Cancelled("SESSION_CLOSED", "the session has been closed")
                               : *impl_->outcome_;
}

absl::Status Replica::WaitUntilSynced(milliseconds timeout) const {
  return WaitUntil([](const Mirror& mirror) { return mirror.synced(); }, timeout);
}

absl::Status Replica::Wait() const {
  Impl::Lock lock(impl_->mutex_);
  impl_->changed_.wait(lock, [&] { return impl_->outcome_.has_value(); });
  return *impl_->outcome_;
}

double Replica::ServerTime() const {
  const Impl::Lock lock(impl_->mutex_);
  return impl_->clock_.TimeAt(WallSeconds());
}

double Replica::DisplayTime() const {
  const Impl::Lock lock(impl_->mutex_);
  return impl_->clock_.DelayedTimeAt(WallSeconds(), impl_->options_.delay_seconds);
}

v1::Moment Replica::DisplayMoment() const {
  const double time = DisplayTime();
  const Impl::Lock lock(impl_->mutex_);
  return impl_->mirror_.MomentAt(time);
}

std::string Replica::session() const {
  const Impl::Lock lock(impl_->mutex_);
  return impl_->mirror_.session();
}

void Replica::Steer(const glm::dvec3& velocity) { impl_->avatar_.Steer(velocity); }

std::optional<Transform> Replica::AvatarTransform() const {
  const Impl::Lock lock(impl_->mutex_);
  return impl_->avatar_.PredictTransform(impl_->mirror_, ServerTime());
}

absl::StatusOr<v1::ApplyResponse> Replica::Apply(const v1::Command& command) {
  const bool moves = command.has_navigate() || command.has_steer() || command.has_move_to() ||
                     command.has_set_motions() ||
                     command.set_transform().transform().has_position();
  if (moves) impl_->avatar_.ForgetSteer();
  return impl_->Apply(command);
}

absl::Status Replica::UpdateView(const v1::View& view) {
  auto request = impl_->WithSession(v1::UpdateViewRequest());
  *request.mutable_view() = view;
  ORRERY_RETURN_IF_ERROR(impl_->connection_.UpdateView(request));
  const Impl::Lock lock(impl_->mutex_);
  *impl_->request_.mutable_view() = view;
  return absl::OkStatus();
}

absl::StatusOr<uint64_t> Replica::Seek(const v1::Moment& at, std::optional<double> pace) {
  v1::ControlReplayRequest request;
  *request.mutable_at() = at;
  if (pace) request.set_pace(*pace);
  return impl_->ControlReplay(request);
}

absl::StatusOr<uint64_t> Replica::SetPace(double pace) {
  v1::ControlReplayRequest request;
  request.set_pace(pace);
  return impl_->ControlReplay(request);
}

absl::StatusOr<uint64_t> Replica::GoLive() {
  v1::ControlReplayRequest request;
  request.set_live(true);
  return impl_->ControlReplay(request);
}

absl::Status Replica::AnimatePrivately(v1::AnimatePrivatelyRequest request) {
  return impl_->connection_.AnimatePrivately(impl_->WithSession(std::move(request)));
}

}  // namespace orrery::client
