// Generated humanoids, in the naming conventions of the usual tools.

#pragma once

#include <array>
#include <string>

#include "sim/base/random.h"
#include "sim/model/compile/asset.h"

namespace orrery::assets {

enum class Convention : uint8_t {
  kMixamo,
  kReadyPlayerMe,
  kVrm,
  kUnreal,
  kRigify,  // Its limbs hang from the root and are cut into segments, as an export leaves them.
  kKayKit,
  kCmu,
  kAcclaim,
  kBiped,
  kNumbered,  // Its names say nothing.
  kCount,
};

struct GeneratedPerson {
  // It stands on y = 0. Its one clip, "dance", turns every joint and travels; at each key its
  // lowest point is on the floor.
  Asset asset;
  // The three joints of the left arm, the right arm, the left leg and the right leg.
  std::array<std::array<std::string, 3>, 4> limbs;
  std::string hips;
  std::string head;
  double yaw_degrees = 0;
};

// The proportions, rest pose, unit, facing, armature and the axes of each joint are random.
GeneratedPerson GeneratePerson(Convention convention, Random& random);

}  // namespace orrery::assets
