#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "sim/anim/controller.h"

namespace orrery {

// A controller that refers to clips, nodes and morph targets by name, and so belongs to no rig. The
// lists name what `controller` refers to, in its order; its own indices mean nothing.
struct NamedController {
  struct Morph {
    std::string node;
    std::string target;
  };

  Controller controller;
  std::vector<std::string>
      clips;  // For each layer: its playbacks' (empty: none), then its blend's.
  // For each mask entry of each layer, then for each override, then for each constraint's nodes.
  std::vector<std::string> nodes;
  std::vector<Morph> morphs;
};

// Looks the names up in `rig`, and checks the result against it.
absl::StatusOr<Controller> Bind(const NamedController& named, const Rig& rig);

}  // namespace orrery
