// A floating windmill in three models, each the parent of the next.

#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::server {

// Where each part stands in its parent's space.
inline const glm::dvec3 kTowerOnFoundation(0, 1.1, 0);
inline const glm::dvec3 kBladesOnTower(0, 9.7, 2.75);

// How far the tower can slide each way along x before it leaves the rails.
inline constexpr double kTowerTravel = 1.5;

Asset MakeWindmillFoundation();  // A raft with its waterline at the origin, and rails along x.
Asset MakeWindmillTower();
Asset MakeWindmillBlades();  // They turn about z.

}  // namespace orrery::server
