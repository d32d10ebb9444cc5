#pragma once

#include <span>
#include <vector>

#include "sim/model/baked.h"
#include "sim/model/track.h"

namespace orrery {

// The times at which to sample a track so that straight lines follow it: its keys, more between
// them where it curves, and a time twice where it jumps. Empty if its value never changes.
std::vector<float> FrameTimes(const Track& track);

// One grid with all the frames of several lists of frame times.
TimeGrid MergeFrameTimes(std::span<const std::vector<float>* const> lists);

}  // namespace orrery
