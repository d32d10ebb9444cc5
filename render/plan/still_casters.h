#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstdint>
#include <vector>

#include "render/plan/plan.h"

namespace orrery::render {

// Finds the shadow casters that stay put from one picture to the next, as scenery does before a
// fixed camera. Maps of these alone can be saved, and then only what moves need be drawn. The
// picture is the same either way, because a map keeps the nearest depth in any order of drawing.
class StillCasters {
 public:
  struct Split {
    enum class Action : uint8_t {
      kNone,     // Nothing is still.
      kSave,     // Draw `still` and save the maps.
      kRestore,  // The saved maps hold all but `moving`.
    };
    Action action = Action::kNone;
    // For each cascade.
    std::array<std::vector<Batch>, kMaxCascades> still;
    std::array<std::vector<Batch>, kMaxCascades> moving;
  };

  // `generation` must change whenever a shape may have taken the address of an earlier one.
  Split Sort(const Plan& plan, int64_t generation);

 private:
  // Hashes of batches, each with all that decides which texels it covers.
  absl::flat_hash_set<size_t> previous_;
  absl::flat_hash_set<size_t> saved_;
};

}  // namespace orrery::render
