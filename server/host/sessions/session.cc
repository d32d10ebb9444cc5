#include "server/host/sessions/session.h"

#include <algorithm>
#include <vector>

#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// With what may come on top of it, this stays under the 4 MiB that a gRPC client takes by default.
constexpr size_t kMaxUpdateBytes = 2 << 20;
// In a running world, so that a large initial state does not make the next tick late.
constexpr size_t kMaxDescriptionsPerTick = 4096;
// Sessions that one thread takes at a time.
constexpr size_t kSessionGrain = 4;

}  // namespace

void Session::Publish(const Moment& moment, Digest& digest, std::span<Session* const> sessions) {
  thread_local std::vector<Session*> of_this_thread;
  std::vector<Session*>& due = of_this_thread;
  due.clear();
  bool predicted = false;
  uint64_t first_event = UINT64_MAX;
  for (Session* session : sessions) {
    if (!session->IsOwedUpdate(moment) || !session->CanSend()) continue;
    if (!session->HasBudgetAt(moment.wall_seconds)) continue;
    due.push_back(session);
    predicted |= session->feed_.options().encoding == v1::ENCODING_PREDICTED;
    first_event = std::min(first_event, session->feed_.next_event());
  }
  if (due.empty()) return;

  const auto for_each_due = [&](auto work) {
    moment.world.workers().ForEachRange(due.size(), kSessionGrain, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) work(*due[i]);
    });
  };
  digest.Begin(moment.world);
  for_each_due([&](Session& session) { session.feed_.Survey(moment.world); });
  for (const Session* session : due) session->feed_.Declare(digest);
  digest.Refresh(moment.world, predicted, first_event);
  for_each_due([&](Session& session) { session.WriteUpdate(moment, digest); });
  // Only now, because each send wakes other threads, which would take turns with the work above.
  // If a stream has just ended, so has all that its feed remembers.
  for_each_due([](Session& session) { session.stream_.writer->Send(std::move(session.update_)); });
}

void Session::Attach(Stream stream) {
  stream_ = std::move(stream);
  feed_.Restart(stream_.feed, stream_.next_event);
  told_.reset();
  acknowledged_ = sequence_;
}

void Session::Detach() {
  stream_.writer = nullptr;
  feed_.Restart(stream_.feed, feed_.next_event());
}

void Session::SetView(View view) {
  budget_.SetRate(view.max_bytes_per_second);
  feed_.SetView(std::move(view));
  ++edits_;
}

absl::Status Session::Animate(const World& world, Slot slot, std::span<const ControllerEdit> edits,
                              size_t max_controllers) {
  feed_.animations().CatchUp(world);
  ORRERY_RETURN_IF_ERROR(feed_.animations().Animate(world, slot, edits, max_controllers));
  ++edits_;
  return absl::OkStatus();
}

void Session::Release(const World& world, EntityId id) {
  feed_.animations().CatchUp(world);
  feed_.animations().Release(id);
  ++edits_;
}

absl::Status Session::Acknowledge(uint64_t sequence) {
  if (sequence > sequence_) {
    return InvalidArgument("INVALID_SEQUENCE", "sequence is %d, but the last update was %d",
                           sequence, sequence_);
  }
  acknowledged_ = std::max(acknowledged_, sequence);
  return absl::OkStatus();
}

bool Session::IsOwedUpdate(const Moment& moment) const {
  return stream_.writer &&
         (has_backlog_ || told_ != Told{moment.world.revision(), edits_, moment.pace});
}

bool Session::CanSend() const {
  const uint32_t window = stream_.max_unacknowledged;
  return stream_.writer && (window == 0 || sequence_ - acknowledged_ < window) &&
         stream_.writer->ready();
}

const PrivateControllers& Session::Controllers(const World& world) {
  feed_.animations().CatchUp(world);
  return feed_.animations().controllers();
}

const Interest& Session::Look(const World& world) {
  feed_.Survey(world);
  return feed_.interest();
}

Observer Session::Observe(const World& world) {
  Observer observer(world, &Controllers(world));
  if (!clearance()) return observer;
  observed_ = Look(world).SlotsInView();
  std::ranges::sort(observed_);
  observer.ConfineTo(observed_);
  return observer;
}

void Session::WriteUpdate(const Moment& moment, Digest& digest) {
  const bool running = moment.pace > 0;
  const Allowance allowance{
      .bytes = std::min(budget_.AllowanceAt(moment.wall_seconds), kMaxUpdateBytes),
      .descriptions = running ? kMaxDescriptionsPerTick : SIZE_MAX,
      .rings = running};
  update_.Clear();
  WriteHeader(moment, update_);
  feed_.Write(moment.world, digest, allowance, update_);

  told_ = {moment.world.revision(), edits_, moment.pace};
  has_backlog_ = update_.backlog() > 0 || feed_.next_event() < moment.world.events().end();
  const size_t bytes = update_.ByteSizeLong();
  budget_.Spend(bytes);
  bytes_sent_ += bytes;
  Metrics().session_updates.Increment();
  Metrics().session_bytes.Increment(static_cast<double>(bytes));
}

void Session::WriteHeader(const Moment& moment, v1::SessionUpdate& update) {
  update.set_sequence(++sequence_);
  update.set_tick(moment.world.tick());
  update.set_time(moment.world.time());
  update.set_revision(moment.world.revision());
  update.set_incarnation(moment.incarnation);
  if (!told_ || told_->pace != moment.pace) update.set_pace(moment.pace);
  if (told_) return;
  update.set_session(identity_.secret);
  update.set_reset(stream_.reset);
  update.set_avatar(identity_.avatar);
  update.set_avatar_id(identity_.avatar_id);
  update.set_tick_hz(moment.world.options().tick_hz);
}

}  // namespace orrery::server
