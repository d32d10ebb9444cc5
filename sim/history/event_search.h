#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "sim/history/history.h"

namespace orrery {

// An event's place in a list of a history's events.
struct EventKey {
  std::partial_ordering operator<=>(const EventKey&) const = default;

  double time = 0;
  EntityId entity_id = 0;
  bool kept = false;     // Markers and clip ends come first.
  uint64_t ordinal = 0;  // Among the events that are alike in the above.
};

// Finds one page of the events of all entities in a span of a history. Markers have to be worked
// out entity by entity, so it works in small steps, and the world may change between them.
class EventSearch {
 public:
  struct Options {
    double since = 0;  // The world times (since, until].
    double until = 0;
    std::optional<EventKey> first;  // Where the page starts, unless it is the first.
    size_t page_size = 1;
    // Without these two, it spares the work of finding what `wanted` would refuse.
    bool markers = true;
    bool clip_ends = true;
    std::function<bool(const Event&)> wanted = [](const Event&) { return true; };
  };

  struct Found {
    EventKey key;
    KeptEvent event;
  };

  // `history` outlives it.
  EventSearch(const History& history, Options options);

  // Does a bounded amount of work. Returns false once the page is complete.
  bool Step();

  const Options& options() const { return options_; }
  // The earliest time that it has still to read.
  double position() const { return window_start_.time; }
  // These two are for a complete page. It may be short although another follows.
  const std::vector<Found>& page() const { return found_; }
  const std::optional<EventKey>& next_page() const { return next_page_; }

 private:
  double WindowEnd() const;
  // Returns false if no entity is left.
  bool SearchMoreEntities(double from, double to);
  void Offer(std::vector<KeptEvent>& events, bool kept);
  bool FinishWindow();

  const History& history_;
  const Options options_;
  EventKey window_start_;  // The span is searched a few seconds at a time.
  EntityId last_id_ = 0;   // That this window has searched.
  size_t steps_ = 0;
  std::vector<Found> found_;  // In order, and at most one more than a page.
  std::optional<EventKey> next_page_;
};

}  // namespace orrery
