#pragma once

#include <span>
#include <vector>

#include "assets/retarget/humanoid/geometry.h"
#include "assets/retarget/humanoid/humanoid.h"
#include "sim/model/model.h"

namespace orrery::assets::retarget {

// A humanoid, measured: which way it faces, how long its legs are, and what it stands on. A pose is
// a matrix in model space for each node. The model outlives the figure.
class Figure {
 public:
  // How high the lowest point of the feet is above the floor, and that of the whole body.
  struct Clearance {
    double feet = 0;
    double body = 0;
  };

  Figure(const Model& model, Humanoid humanoid);

  const Model& model() const { return model_; }
  const Humanoid& humanoid() const { return humanoid_; }
  const RoleNodes& roles() const { return humanoid_.roles; }

  // The neutral pose, set upright if the model lies at rest and stands only in its clips.
  const std::vector<glm::dmat4>& neutral() const { return neutral_; }
  glm::dvec3 At(int node) const { return neutral_[node][3]; }

  // Turns +Y to the figure's up, and +Z to its forward.
  const glm::dquat& facing() const { return facing_; }
  glm::dvec3 up() const { return facing_ * glm::dvec3(0, 1, 0); }
  double leg_length() const { return leg_length_; }

  // Halfway between the hip joints. Rigs disagree about where the hips' own joint is.
  glm::dvec3 PelvisIn(std::span<const glm::dmat4> pose) const;
  Clearance ClearanceIn(std::span<const glm::dmat4> pose) const;
  // Whether the figure stands on its origin's level at rest, so that its floor is beyond doubt.
  bool has_known_floor() const { return has_known_floor_; }

 private:
  // One of the outermost points of the geometry that a node moves, in the node's space.
  struct Extreme {
    int node = 0;
    glm::dvec3 point{0};
    bool of_foot = false;
  };

  glm::dvec3 MiddleIn(std::span<const glm::dmat4> pose, int role) const;
  void FindFacing();
  void MeasureLegs();
  void FindExtremes();

  const Model& model_;
  Humanoid humanoid_;
  std::vector<glm::dmat4> neutral_;
  glm::dquat facing_ = kNoTurn;
  double leg_length_ = 0;
  std::vector<Extreme> extremes_;
  double floor_ = 0;
  bool has_known_floor_ = false;
};

}  // namespace orrery::assets::retarget
