#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "server/host/sessions/sessions.h"
#include "sim/history/past_world.h"
#include "sim/interest/clearance.h"
#include "sim/interest/view.h"
#include "sim/math/time.h"

namespace orrery::server {

// A moment of a world's past, as one caller may see it. Include what a read needs in past(), and
// then Observe. It belongs to the world's strand, but any thread may destroy it.
class PastView {
 public:
  // What it needs to know of the caller's session.
  struct Viewer {
    EntityId avatar = 0;
    View view;
    std::optional<Clearance> clearance;  // Only a player has one.
    double max_lookback_seconds = 0;     // Of a player.
  };

  // `history` outlives each call.
  PastView(const History& history, std::optional<Viewer> viewer)
      : past_(history), viewer_(std::move(viewer)) {}

  absl::Status Seek(const Moment& moment);
  // Call it first in each later task, because the history may have dropped the moment.
  absl::Status Check() const { return past_.history().Check(past_.moment()); }

  PastWorld& past() { return past_; }
  const World& world() const { return past_.world(); }
  const Moment& moment() const { return past_.moment(); }
  bool is_player() const { return viewer_ && viewer_->clearance; }
  double max_lookback_seconds() const {
    return is_player() ? viewer_->max_lookback_seconds : kNever;
  }

  // What has been included; for a player, only what it was allowed to see. It is valid until more
  // is included, or this is called again.
  Observer Observe();

  // Includes all that a player was allowed to see, or as much of that as touches `region`.
  void IncludeReach(const std::optional<Region>& region);

  // These choose many entities, which IncludeSome then includes a slice at a time.
  void Queue(const Region& region);
  void QueueAll();
  // What the session's present view would have held.
  void QueueView();
  // Returns true once nothing is left.
  bool IncludeSome();

  // After QueueView has been worked off.
  VisibleSet Survey();

 private:
  VisibleSet SurveyIncluded() const;
  TargetFilter HiddenTargets() const;

  PastWorld past_;
  const std::optional<Viewer> viewer_;
  std::vector<Slot> permitted_;

  std::optional<Region> queued_region_;
  std::vector<EntityId> queued_;
  size_t included_ = 0;  // Of `queued_`.
};

}  // namespace orrery::server
