#include "server/host/reads/events.h"

#include <algorithm>

#include "proto/wire/world/entity.h"
#include "server/host/common/paging.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

class EventReader : public WorldWatcher, public std::enable_shared_from_this<EventReader> {
 public:
  EventReader(std::shared_ptr<StreamWriter<v1::EventBatch>> writer, uint32_t kinds, uint64_t next)
      : writer_(std::move(writer)), kinds_(kinds), next_(next) {}

  void Start(WorldHost& host, bool reset) {
    const auto on_strand = [&](auto action) {
      return [host = host.shared_from_this(), self = shared_from_this(), action] {
        host->Post([&world = *host, self, action] { action(world, *self); });
      };
    };
    host.Watch(shared_from_this());
    writer_->Listen(
        {.ready =
             on_strand([](WorldHost& world, EventReader& self) { self.OnWorldChanged(world); }),
         .gone = on_strand([](WorldHost& world, EventReader& self) { world.Unwatch(&self); })});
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
  v1::EventBatch NextBatch(const WorldHost& host) {
    const EventLog& log = host.world().events();
    v1::EventBatch batch;
    if (next_ < log.begin()) batch.set_missed(log.begin() - std::exchange(next_, log.begin()));
    for (size_t bytes = 0; next_ < log.end() && bytes < kMaxPageBytes; ++next_) {
      v1::Event event;
      wire::ToProto(log[next_], &event);
      if ((kinds_ >> event.kind() & 1) == 0) continue;
      bytes += event.ByteSizeLong();
      *batch.add_events() = std::move(event);
    }
    batch.set_last_number(next_ - 1);
    batch.set_incarnation(host.incarnation());
    return batch;
  }

  std::shared_ptr<StreamWriter<v1::EventBatch>> writer_;
  uint32_t kinds_;  // A bit for each v1::Event::Kind.
  uint64_t next_;
};

}  // namespace

absl::Status WatchEvents(WorldHost& host, const v1::WatchEventsRequest& request,
                         std::shared_ptr<StreamWriter<v1::EventBatch>> writer) {
  uint32_t kinds = request.kinds().empty() ? UINT32_MAX : 0;
  for (const int kind : request.kinds()) {
    if (kind == v1::Event::KIND_UNSPECIFIED || !v1::Event::Kind_IsValid(kind)) {
      return InvalidArgument("INVALID_ENUM", "kinds holds %d, which is no kind of event", kind);
    }
    kinds |= 1U << kind;
  }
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
  std::make_shared<EventReader>(std::move(writer), kinds, after + 1)->Start(host, reset);
  return absl::OkStatus();
}

}  // namespace orrery::server
