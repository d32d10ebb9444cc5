#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "render/plan/plan.h"

namespace orrery::render {

// Finds the batches that stay the same from one picture to the next, as scenery does before a fixed
// camera. What these alone have drawn can be saved, and then only what moves need be drawn. A depth
// buffer keeps the nearest surface in any order of drawing, so the result is the same, except where
// a still and a moving surface have exactly the same depth. An object serves either the shadow maps
// or the view.
class StillBatches {
 public:
  struct Split {
    enum class Action : uint8_t {
      kNone,     // Nothing is still.
      kSave,     // Draw `still`, and save the buffers.
      kRestore,  // The saved buffers hold all but `moving`.
    };

    Action action = Action::kNone;
    // For each cascade. The view has only the first.
    std::array<std::vector<Batch>, kMaxCascades> still;
    std::array<std::vector<Batch>, kMaxCascades> moving;
  };

  // `generation` must change whenever a shape may have taken the address of an earlier one.
  Split SplitCasters(const Plan& plan, int64_t generation);

  // The same for the opaque batches of a colour picture that has no shadow maps.
  Split SplitView(const DrawList& list, const Plan& plan, int64_t generation);

 private:
  // The batches that one buffer gets, and a hash of all else that decides what they draw there.
  struct Group {
    std::span<const Batch> batches;
    size_t seed;
    bool proxies_move = false;
  };

  Split SplitGroups(const Plan& plan, std::span<const Group> groups);

  // Hashes of batches, each with all that decides what it draws.
  absl::flat_hash_set<size_t> previous_;
  absl::flat_hash_set<size_t> saved_;

  // The last view's, and how often it has changed.
  Environment environment_;
  int64_t environment_changes_ = 0;
};

}  // namespace orrery::render
