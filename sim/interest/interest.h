#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/interest/clearance.h"
#include "sim/interest/view.h"
#include "sim/world/world.h"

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

  const View& view() const { return view_; }
  void SetView(View view) { view_ = std::move(view); }
  // Only a player has one.
  const std::optional<Clearance>& clearance() const { return clearance_; }
  void SetClearance(Clearance clearance) { clearance_ = std::move(clearance); }

  // Brings all below up to date. It changes nothing that the client knows, so it may be repeated.
  void Survey(const World& world);

  // In world space.
  const Region& region() const { return region_; }
  Slot followed() const { return followed_; }
  // The member list: Admit appends to it, and Dismiss puts its last member in a leaver's place.
  std::span<const Member> members() const { return members_; }
  std::span<const Slot> entering() const { return entering_; }
  size_t leaving_count() const { return leaving_.size(); }
  // The members that stay, and those entering.
  std::vector<Slot> SlotsInView() const;

  // From 1/4 at the region's edge to 1 at its focus.
  float Nearness(const World& world, Slot slot) const;
  // Whether the rings let an entity that was last updated at the world time `since` be again.
  bool RingIsDue(const World& world, Slot slot, double since) const;

  // These record what the client is told. An entity's parent must be a member by then.
  void Admit(const World& world, Slot slot);
  void Redescribe(const World& world, uint32_t index);
  // Removes up to `most` leaving members, children first, calling `leave` just before each goes.
  // One stays for as long as the client believes that it has a child.
  void Dismiss(size_t most, absl::FunctionRef<void(uint32_t index)> leave);
  // The client holds nothing.
  void Clear();

 private:
  class Selection;

  void Aim(const World& world);
  bool IsHidden(const World& world, Slot slot) const;
  bool IsWithheld(const World& world, Slot slot) const;
  void SelectFromRegion(const World& world, Selection& selection);
  void KeepNearest(const World& world, Selection& selection) const;
  void SelectWherever(const World& world, Selection& selection) const;
  void SetParent(Member& member, EntityId parent);

  EntityId avatar_;
  View view_;
  std::optional<Clearance> clearance_;
  std::optional<Sphere> reach_;  // The clearance's, while there is an avatar to carry it.
  Transform carrier_;            // Of what the view follows, when it was last there.
  Slot followed_ = kNoSlot;
  Region region_;
  glm::dvec3 focus_{0};
  uint64_t surveyed_ = 0;  // The world's revision.

  std::vector<Member> members_;
  absl::flat_hash_map<EntityId, uint32_t> child_counts_;  // As the client knows them; none is 0.
  std::vector<Slot> entering_;
  std::vector<uint32_t> leaving_;
};

}  // namespace orrery
