#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "sim/world/observer.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery {

inline constexpr glm::dvec3 kX(1, 0, 0);
inline constexpr glm::dvec3 kY(0, 1, 0);
inline constexpr glm::dvec3 kZ(0, 0, 1);

inline glm::dquat Turned(double degrees, const glm::dvec3& axis) {
  return glm::angleAxis(glm::radians(degrees), axis);
}

inline auto IsAt(double x, double y, double z, double distance = 1e-9) {
  return IsNear(glm::dvec3(x, y, z), distance);
}

inline std::vector<EntityId> RebindAll(World& world, const ModelRef& model) {
  std::vector<EntityId> all;
  for (const auto& [id, slot] : world.entities().by_id()) all.push_back(id);
  return world.Rebind(model, all);
}

inline std::vector<NewMotion> Motions(std::initializer_list<Motion::Kind> kinds) {
  std::vector<NewMotion> motions;
  for (const Motion::Kind& kind : kinds) motions.push_back({kind});
  return motions;
}

// Knows only "arm".
inline absl::StatusOr<ModelRef> FindArm(std::string_view name) {
  static const ModelRef kArm = NamedArm();
  if (name == "arm") return kArm;
  return NotFound("MODEL_NOT_FOUND", "there is no model %s", Quoted(name));
}

// A world at 30 Hz that is validated after every change.
class WorldTest : public testing::Test {
 protected:
  absl::Status Try(const std::vector<Command>& commands) {
    const absl::Status status = world_.Apply(commands, FindArm).status();
    EXPECT_OK(world_.Validate());
    return status;
  }

  void Do(const std::vector<Command>& commands) { EXPECT_OK(Try(commands)); }

  void Wait(double seconds) {
    world_.Advance(std::lround(seconds * 30));
    EXPECT_OK(world_.Validate());
  }

  Slot SlotOf(const std::string& name) const { return world_.entities().Find(name).value(); }
  bool Exists(const std::string& name) const { return world_.entities().SlotOf(name) != kNoSlot; }
  const Entity& EntityOf(const std::string& name) const { return world_.entity(SlotOf(name)); }
  Transform TransformOf(const std::string& name) const {
    return Observer(world_).TransformOf(SlotOf(name));
  }
  glm::dvec3 PositionOf(const std::string& name) const { return TransformOf(name).position; }

  // As "entity kind time".
  std::vector<std::string> Events() const {
    std::vector<std::string> lines;
    for (uint64_t n = world_.events().begin(); n < world_.events().end(); ++n) {
      const Event event = world_.events()[n];
      const std::string_view kind = event.kind == Event::Kind::kMarker    ? event.marker
                                    : event.kind == Event::Kind::kClipEnd ? "end"
                                                                          : "arrival";
      lines.push_back(absl::StrFormat("%s %s %.3g", event.entity, kind, event.time));
    }
    return lines;
  }

  World world_;
};

}  // namespace orrery
