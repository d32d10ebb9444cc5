// How well one character does another's clip. It goes by joint names that the test gives and by the
// poses that entities get, so it shares nothing with the retargeter.

#pragma once

#include <array>
#include <memory>
#include <string>

#include "sim/model/model.h"

namespace orrery {

struct Performer {
  std::shared_ptr<const Model> model;
  std::string clip;
  // The three joints of the left arm, the right arm, the left leg and the right leg.
  std::array<std::array<std::string, 3>, 4> limbs;
  double yaw_degrees = 0;  // Which way it faces at rest; 0 is +Z.
};

// The worst of each over a clip. Lengths are shares of the performer's leg.
struct Likeness {
  double limb_degrees = 0;   // Between a bone and the same bone of the original.
  double trunk_degrees = 0;  // The same for the line from the hips to the shoulders.
  double travel = 0;         // Between how far the two pelvises have gone along the floor.
  // The least and the greatest height of the copy's lowest skinned vertex above y = 0.
  double lowest = 0;
  double highest = 0;
};

Likeness Compare(const Performer& original, const Performer& copy, int frames);

}  // namespace orrery
