#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>
#include <absl/functional/function_ref.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/nav/mesh/planar.h"
#include "sim/world/entities/agent.h"

namespace orrery::nav {

// What an agent shows to others, as of its last turn. It fills one cache line.
struct alignas(64) CrowdMember {
  enum class Role : uint8_t {
    kWalking,   // It does its half of avoiding.
    kSteered,   // It avoids nobody.
    kStanding,  // It is at its goal.
  };

  glm::dvec2 PositionAt(double now) const {
    return position + glm::dvec2(velocity * std::min(static_cast<float>(now - time), seconds_left));
  }

  glm::dvec2 position{0};
  double time = 0;
  glm::vec2 velocity{0};
  float seconds_left = 0;  // At that velocity.
  float height = 0;
  // The way that it is pushing, as a unit vector; zero unless it is held up. Those of a lower
  // priority make room.
  glm::vec2 push{0};
  uint32_t priority = 0;
  glm::vec2 to_goal{0};  // Of one that stands.
  Role role = Role::kStanding;
  uint8_t skipped_turns = 0;  // How many of its next regular turns it has room to leave out.
  bool asleep = false;        // It walks on unattended, so the rest is out of date.
};

struct Neighbor {
  uint32_t index = 0;
  float distance = 0;
  glm::vec2 offset{0};
  const CrowdMember* member = nullptr;
};

struct Surroundings {
  static constexpr size_t kMaxNeighbors = 6;

  absl::InlinedVector<Neighbor, kMaxNeighbors> neighbors;  // Nearest first.
  absl::InlinedVector<uint32_t, 4> sleepers;               // That may be near.
  float clearance = 0;                                     // Nobody who is awake is nearer.
  bool empty = true;  // There is nobody else in the cells around, on any floor.
};

// Which agents are near each other, in a hashed grid. Members are numbered by the caller.
//
// A walker with nobody near sleeps: it enters itself in the cells of its next several metres, and
// needs no attention until it has crossed them, or another member finds it there.
class Crowd {
 public:
  explicit Crowd(const NavigationSettings& settings)
      : cell_size_(kCellRadii * settings.agent_radius), agent_height_(settings.agent_height) {}

  // Adds it, or replaces what is known of it.
  void Put(uint32_t index, const CrowdMember& member);
  void Remove(uint32_t index);

  // Has a member that was just put sleep while it walks, as far as nobody is near its way. Returns
  // for how many metres. `position_after` gives where it is after some metres.
  double Sleep(uint32_t index, absl::FunctionRef<glm::dvec2(double)> position_after);

  // Any number of threads may call it between changes. It looks no further than `range`, and no
  // further than a cell is wide.
  Surroundings Around(uint32_t index, const glm::dvec3& position, double now, float range) const;

 private:
  // Members see each other as far as a cell is wide.
  static constexpr double kCellRadii = 8;

  using CellKey = std::pair<int64_t, int64_t>;
  using Cell = absl::InlinedVector<uint32_t, 6>;

  class Search;

  CellKey KeyAt(const glm::dvec2& position) const;
  void Enter(uint32_t index, const CellKey& key);
  bool HasOthersAround(const CellKey& key, uint32_t index) const;

  double cell_size_;
  double agent_height_;
  std::vector<CrowdMember> members_;
  std::vector<absl::InlinedVector<CellKey, 1>> cells_of_;  // By member.
  absl::flat_hash_map<CellKey, Cell> cells_;               // None is empty.
};

}  // namespace orrery::nav
