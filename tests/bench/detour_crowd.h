#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <vector>

#include "tests/walking/blocks.h"

namespace orrery::bench {

// A crowd on its way, whichever engine moves it.
class CrowdEngine {
 public:
  static constexpr double kUpdateSeconds = 0.1;

  virtual ~CrowdEngine() = default;

  virtual void Update() = 0;
  virtual std::vector<glm::dvec3> Positions() const = 0;
};

// DetourCrowd, with the settings of Recast's own demo and its medium quality of avoidance.
absl::StatusOr<std::unique_ptr<CrowdEngine>> MakeDetourCrowd(const CrowdScenario& scenario,
                                                             double speed);

}  // namespace orrery::bench
