#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/interest/clearance.h"
#include "sim/interest/neighbor_list.h"
#include "sim/interest/view.h"
#include "sim/world/observer.h"

namespace orrery {

// Which entities one client holds, and which it should. Survey finds the difference; the sender
// then settles as much of it as the client can take. Interests in one world may work in parallel.
class Interest {
 public:
  // An entity that the client holds.
  struct Member {
    EntityId id = 0;
    EntityId parent = 0;  // As the client knows it.
    Slot slot = kNoSlot;  // kNoSlot once it has despawned.
    bool leaving = false;
  };

  // `avatar` is always in view; 0 is none.
  explicit Interest(EntityId avatar = 0) : avatar_(avatar) {}
  Interest(Interest&&) = default;
  ~Interest() { Clear(); }

  const View& view() const { return view_; }
  void SetView(View view);
  // Only a player has one.
  const std::optional<Clearance>& clearance() const { return clearance_; }
  void SetClearance(Clearance clearance);
  // The targets of constraints that are hidden from a player, as of the last survey. It is null for
  // any other client, and refers to this interest.
  TargetFilter HiddenTargets() const;

  // Brings all below up to date. It changes nothing that the client knows, so it may be repeated.
  // While the view and the world change gently, it evaluates only entities near the view's border.
  void Survey(const Observer& observer);

  // Many interests can share their evaluations. Each one's Plan finds what its Survey will
  // evaluate, and Declare adds that to a cache. Survey then gets an observer that reads the cache.
  void Plan(const World& world);
  void Declare(const World& world, TransformCache& cache) const {
    for (const Slot slot : planned_) cache.PrefetchRef(slot);
    for (const Slot slot : planned_) cache.Want(world, slot);
  }

  // Holds all that a survey would take from the view's region now. Nothing, if it sees nothing.
  std::optional<Region> SearchRegionIn(const World& world);

  // In world space.
  const Region& region() const { return zone_.region; }
  Slot followed() const { return followed_; }
  // The member list: Admit appends to it, and Dismiss puts its last member in a leaver's place.
  std::span<const Member> members() const { return members_; }
  std::span<const Slot> entering() const { return entering_; }
  size_t leaving_count() const { return leaving_.size(); }
  // The members that stay, and those entering.
  std::vector<Slot> SlotsInView() const;

  // From 1/4 at the region's edge to 1 at its focus.
  float Nearness(const Observer& observer, Slot slot) const;
  // Whether the rings let an entity that was last updated at the world time `since` be again.
  bool RingIsDue(const Observer& observer, Slot slot, double since) const;

  // These record what the client is told. An entity's parent must be a member by then.
  void Admit(const World& world, Slot slot);
  void Redescribe(const World& world, uint32_t index);
  // Removes up to `most` leaving members, children first, calling `leave` just before each goes.
  // One stays for as long as the client believes that it has a child.
  void Dismiss(size_t most, absl::FunctionRef<void(uint32_t index)> leave);
  // The client holds nothing.
  void Clear();
  // Whether the client is sent markers. Set it only while the client holds nothing.
  void SetTakesMarkers(bool takes_markers) { takes_markers_ = takes_markers; }

 private:
  class Selection;

  void Aim(const Observer& observer);
  void ForgetDespawned(const World& world);
  void MarkMembersAmongNeighbors(const World& world);
  bool Admits(const World& world, Slot slot) const;
  bool IsHidden(const World& world, Slot slot) const;
  bool IsWithheld(const Observer& observer, Slot slot) const;
  bool IsOutdated(const World& world) const;
  void Select(const Observer& observer);
  void SelectNeighbors(Selection& selection) const;
  void SelectFromRegion(const Observer& observer, Selection& selection) const;
  void KeepNearest(const Observer& observer, Selection& selection);
  void SelectWherever(const Observer& observer, Selection& selection) const;
  void SetParent(Member& member, EntityId parent);

  EntityId avatar_;
  View view_;
  std::optional<Clearance> clearance_;
  Transform followed_transform_;  // When it was last there.
  Slot followed_ = kNoSlot;
  Zone zone_;
  bool sees_nothing_ = false;  // A player without its avatar.
  glm::dvec3 focus_{0};

  NeighborList neighbors_;
  bool tracked_ = false;           // Whether the neighbour list is in use.
  std::vector<Slot> planned_;      // What the next survey evaluates.
  uint64_t planned_revision_ = 0;  // The world's, at the last plan.
  bool has_plan_ = false;

  uint64_t selected_revision_ = 0;  // The world's, at the last selection; 0 if that is outdated.
  bool ranked_ = false;             // Whether it had more than the view's `nearest` to choose from.
  size_t admitted_ = 0;             // Of `entering_`.
  std::shared_ptr<WatchedSet> watched_;  // Holds the members, if the world has such a set.
  bool takes_markers_ = true;

  std::vector<Member> members_;
  absl::flat_hash_map<EntityId, uint32_t> child_counts_;  // As the client knows them; none is 0.
  std::vector<Slot> entering_;
  std::vector<uint32_t> leaving_;
};

}  // namespace orrery
