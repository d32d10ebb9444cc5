#include "client/cpp/replica/replica.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <random>
#include <thread>
#include <utility>

#include "client/cpp/mirror/server_clock.h"
#include "client/cpp/replica/acknowledger.h"
#include "client/cpp/replica/connection.h"
#include "client/cpp/replica/own_avatar.h"
#include "client/cpp/replica/rig_cache.h"
#include "client/cpp/replica/steady_clock.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"
#include "sim/base/random.h"

namespace orrery::client {
namespace {

using std::chrono::milliseconds;

constexpr uint32_t kDefaultWindow = 30;
constexpr milliseconds kFirstRetry(50);
constexpr milliseconds kSlowestRetry(2000);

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

v1::SubscribeRequest WithDefaults(v1::SubscribeRequest request, const ReplicaOptions& options) {
  if (request.max_unacknowledged() == 0) request.set_max_unacknowledged(kDefaultWindow);
  if (options.reconnect) request.set_resumable(true);
  request.add_features(v1::FEATURE_PARTIAL_CHANGES);
  request.add_features(v1::FEATURE_EXTENDED_CONTROLLERS);
  if (options.quiet_ticks) request.add_features(v1::FEATURE_QUIET_TICKS);
  return request;
}

}  // namespace

class Replica::Impl {
 public:
  Impl(const rpc::Caller& caller, v1::SubscribeRequest request, ReplicaOptions options)
      : options_(std::move(options)),
        connection_(caller),
        request_(WithDefaults(std::move(request), options_)),
        mirror_(options_.callbacks,
                [this](const std::string&, const std::string& hash) { return rigs_.Find(hash); }) {
    options_.download_rigs |= request_.encoding() == v1::ENCODING_PREDICTED;
  }

  void Start() {
    reader_ = std::thread([this] { KeepSubscribed(); });
  }

  void Close() {
    std::call_once(closed_, [&] {
      End(absl::OkStatus());
      connection_.Cancel();
      reader_.join();
      acknowledger_.Close();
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
    acknowledger_.Stop();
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
            // The lock is not held yet, so no reader waits for a download.
            if (options_.download_rigs) ORRERY_RETURN_IF_ERROR(rigs_.Fetch(update, mirror_));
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

  absl::Status Take(const v1::SessionUpdate& update) {
    const double now = SteadySeconds();
    const Lock lock(mutex_);
    if (outcome_) return absl::CancelledError();
    if (update.has_pace()) {
      clock_.Set(update.time(), update.pace(), now);
    } else {
      clock_.Observe(update.time(), now);
    }
    ResumeAt(update.replay() ? std::optional(update.time()) : std::nullopt);
    mirror_.SetInterpolation(2 * options_.delay_seconds * clock_.pace(),
                             SlowestRingSeconds(request_.view()));
    const absl::Status status = mirror_.Apply(update);
    avatar_.Take(update, mirror_);
    if (status.ok()) acknowledger_.Note(update);
    changed_.notify_all();
    return status;
  }

  ReplicaOptions options_;
  SessionConnection connection_;
  RigCache rigs_{connection_};

  // Recursive, so that a callback may use the replica.
  mutable std::recursive_mutex mutex_;
  mutable std::condition_variable_any changed_;
  v1::SubscribeRequest request_;
  Mirror mirror_;  // Only the reader changes it.
  ServerClock clock_;
  std::optional<absl::Status> outcome_;
  Acknowledger acknowledger_{connection_, request_};
  OwnAvatar avatar_{[this](const v1::Command& command) { return Apply(command); },
                    options_.on_steer_refused};

  std::once_flag closed_;
  std::thread reader_;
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
  return impl_->clock_.TimeAt(SteadySeconds());
}

double Replica::DisplayTime() const {
  const Impl::Lock lock(impl_->mutex_);
  return impl_->clock_.DelayedTimeAt(SteadySeconds(), impl_->options_.delay_seconds);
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
  const Mirror& mirror = impl_->mirror_;
  if (!mirror.replaying()) return impl_->avatar_.PredictTransform(mirror, ServerTime());
  // Steers act on the present, so a replay shows the avatar as it shows any other entity.
  const SeenEntity* const avatar = mirror.Find(mirror.avatar_id());
  if (avatar == nullptr) return std::nullopt;
  return mirror.TransformAt(*avatar, DisplayTime());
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
