#include "server/host/reads/events.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "proto/wire/world/entity.h"
#include "server/host/common/paging.h"
#include "server/host/reads/event_filter.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Building a batch holds up the world for about a millisecond for each 2,000 events.
constexpr int kMaxEventsPerBatch = 8192;
// How long a reader that has gone still counts as a listener, so that it can resume without a gap.
constexpr std::chrono::seconds kResumeGrace(30);

class EventReader : public WorldWatcher, public std::enable_shared_from_this<EventReader> {
 public:
  EventReader(std::shared_ptr<StreamWriter<v1::EventBatch>> writer, EventFilter filter,
              uint64_t next)
      : writer_(std::move(writer)), filter_(std::move(filter)), next_(next) {}

  void Start(WorldHost& host, bool reset) {
    const auto on_strand = [&](auto action) {
      return [host = host.shared_from_this(), self = shared_from_this(), action] {
        host->Post([&world = *host, self, action] { action(world, *self); });
      };
    };
    host.Watch(shared_from_this());
    if (filter_.Takes(Event::Kind::kMarker)) watched_ = host.world().watched();
    if (watched_) watched_->AddListener();
    writer_->Listen(
        {.ready =
             on_strand([](WorldHost& world, EventReader& self) { self.OnWorldChanged(world); }),
         .gone = on_strand([](WorldHost& world, EventReader& self) { self.Stop(world); })});
    v1::EventBatch first = NextBatch(host);
    first.set_reset(reset);
    writer_->Send(std::move(first));
  }

  void OnWorldChanged(WorldHost& host) override {
    if (next_ == host.world().events().end() || !writer_->ready()) return;
    v1::EventBatch batch = NextBatch(host);
    if (!batch.events().empty() || batch.missed() > 0) writer_->Send(std::move(batch));
  }

  void OnWorldClosed(const absl::Status& why) override { writer_->Close(why); }

 private:
  void Stop(WorldHost& host) {
    host.Unwatch(this);
    if (!watched_) return;
    host.PostAfter(kResumeGrace, [watched = std::move(watched_)] { watched->RemoveListener(); });
  }

  v1::EventBatch NextBatch(const WorldHost& host) {
    const EventLog& log = host.world().events();
    v1::EventBatch batch;
    if (next_ < log.begin()) {
      batch.set_missed(log.begin() - std::exchange(next_, log.begin()));
      filter_.ForgetDespawned(host.world().entities());
    }
    for (size_t bytes = 0; next_ < log.end() && bytes < kMaxPageBytes; ++next_) {
      if (batch.events_size() == kMaxEventsPerBatch) break;
      const Event event = log[next_];
      if (!filter_.Admits(event, host.world().entities())) continue;
      v1::Event* const message = batch.add_events();
      wire::ToProto(event, message);
      bytes += message->ByteSizeLong();
    }
    batch.set_last_number(next_ - 1);
    batch.set_incarnation(host.incarnation());
    return batch;
  }

  std::shared_ptr<StreamWriter<v1::EventBatch>> writer_;
  EventFilter filter_;
  uint64_t next_;
  std::shared_ptr<WatchedSet> watched_;  // Null unless this is one of its listeners.
};

}  // namespace

absl::Status WatchEvents(WorldHost& host, const v1::WatchEventsRequest& request,
                         std::shared_ptr<StreamWriter<v1::EventBatch>> writer) {
  ORRERY_ASSIGN_OR_RETURN(EventFilter filter, EventFilter::Of(request));
  const uint64_t last = host.world().events().end() - 1;
  const bool reset = request.has_incarnation() && request.incarnation() != host.incarnation();
  uint64_t after = request.has_after() ? request.after() : last;
  if (reset) after = 0;
  if (after > last) {
    return FailedPrecondition("UNKNOWN_EVENT",
                              "after is %d, but the last event is %d; if the world is a new "
                              "incarnation, start from 0, or give incarnation",
                              after, last);
  }
  std::make_shared<EventReader>(std::move(writer), std::move(filter), after + 1)
      ->Start(host, reset);
  return absl::OkStatus();
}

}  // namespace orrery::server
