#include "server/host/replication/target_table.h"

#include <cmath>
#include <utility>

#include "sim/anim/targets.h"
#include "sim/math/time.h"

namespace orrery::server {
namespace {

// A point that stands for a moving target is sent again when it is off by this share of its
// distance, which is 0.3 degrees.
constexpr double kPointTolerance = 0.005;

// Whether `sent` still tells enough of where the targets of the entity in `slot` are. Both it and
// `present` are that entity's controller as disclosed.
bool IsCloseEnough(const Observer& observer, Slot slot, const Controller& sent,
                   const Controller& present) {
  const std::vector<Constraint>& real = *observer.ControllerOf(slot).constraints;
  if (sent.constraints->size() != real.size()) return false;
  for (size_t i = 0; i < real.size(); ++i) {
    const auto& sent_aims = (*sent.constraints)[i].aims;
    if (sent_aims.size() != real[i].aims.size()) return false;
    for (size_t j = 0; j < sent_aims.size(); ++j) {
      const Constraint::Aim& was = sent_aims[j];
      const Constraint::Aim& is = (*present.constraints)[i].aims[j];
      if (was == is || real[i].IsSpent(j, observer.time())) continue;
      if (was.absent != is.absent || was.target.entity != is.target.entity) return false;
      const ConstraintTarget& target = real[i].aims[j].target;
      const Slot other = observer.world().entities().SlotOf(target.entity);
      if (other == kNoSlot || (target.node.empty() && !observer.world().IsMoving(other)))
        return false;
      const double distance = glm::distance(is.target.position, observer.BoundsOf(slot).center);
      if (glm::distance(was.target.position, is.target.position) > kPointTolerance * distance) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

void TargetTable::Refresh(const Observer& observer, const Interest& interest,
                          const ReplicationOptions& options, MemberTable& members) {
  const World& world = observer.world();
  const bool edited = world.last_edit() > std::exchange(revision_, world.revision());
  entering_.reset();
  any_private_ = false;
  for (auto next = sent_.begin(); next != sent_.end();) {
    const auto entry = next++;
    const auto& [id, sent] = *entry;
    const std::optional<uint32_t> index = members.IndexOf(id);
    const Slot slot = index ? interest.members()[*index].slot : kNoSlot;
    if (slot == kNoSlot || observer.ControllerOf(slot).constraints->empty()) {
      sent_.erase(entry);
      continue;
    }
    MemberState& state = members[*index];
    // A command may have moved the member or its target while the clock stood still.
    if (options.posed_joints && edited) state.time = std::nextafter(state.time, -kNever);

    const Controller& real = observer.ControllerOf(slot);
    if (!AimsAtEntities(real, observer.time())) {
      if (!options.posed_joints) sent_.erase(entry);
      continue;
    }
    any_private_ |= observer.IsPrivatelyPosed(slot);
    if (!options.extended_controllers) continue;
    const std::optional<Controller> present = Disclose(observer, interest, members, slot);
    if ((sent || present) &&
        !IsCloseEnough(observer, slot, sent ? *sent : real, present ? *present : real)) {
      state.description_version = UINT64_MAX;
      members.Wake(id);
    }
  }
}

const Controller* TargetTable::Describe(const Observer& observer, const Interest& interest,
                                        const ReplicationOptions& options,
                                        const MemberTable& members, Slot slot) {
  if (observer.ControllerOf(slot).constraints->empty()) return nullptr;
  std::optional<Controller>& sent = sent_[observer.world().entity(slot).id];
  if (options.extended_controllers) sent = Disclose(observer, interest, members, slot);
  return sent ? &*sent : nullptr;
}

// A target that is still to enter counts as held. It comes in this update, or in one of the next.
std::optional<Controller> TargetTable::Disclose(const Observer& observer, const Interest& interest,
                                                const MemberTable& members, Slot slot) {
  return observer.DisclosedControllerOf(slot, [&](Slot target) {
    if (const std::optional<uint32_t> index = members.IndexOf(observer.world().stamps(target).id)) {
      return !interest.members()[*index].leaving;
    }
    if (!entering_) entering_.emplace(interest.entering().begin(), interest.entering().end());
    return entering_->contains(target);
  });
}

}  // namespace orrery::server
