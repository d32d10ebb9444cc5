// How the server chooses a blend's rate, and a locomotion's parameter. Clients are sent the
// results, so none of this is part of the wire contract.

#pragma once

#include "sim/anim/controller.h"

namespace orrery {

// A locomotion plays its clips at most this many times as fast as they were made to play.
inline constexpr double kMaxGaitSpeedup = 8;

// The cycles a second of a blend space at a value of its parameter: a cycle lasts the weighted mean
// of the cycles of the clips that show. It is above 0.
double NaturalRate(const Blend& blend, double parameter, const Rig& rig);

struct GaitSetting {
  double parameter = 0;
  double rate = 0;
};

// What keeps a locomotion's planted feet still at `speed`.
GaitSetting GaitSettingFor(const Blend& blend, double speed, const Rig& rig);

// The most cycles a second that the blend can come to, at any parameter or speed.
double HighestRate(const Blend& blend, const Rig& rig);

}  // namespace orrery
