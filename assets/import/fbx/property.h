#pragma once

#include <string_view>
#include <vector>

#include "assets/import/fbx/take.h"

namespace orrery::assets::fbx {

// Angles in degrees. The order is FBX's RotationOrder, in which 0 turns about X, then Y, then Z.
glm::dquat FromEuler(const glm::dvec3& degrees, int order = 0);

// One property of one object through a take, with its layers blended. It points into the take.
class Property {
 public:
  Property(const Take& take, const Object& object, std::string_view name, double fallback = 0);

  bool animated() const { return !sources_.empty(); }
  bool Changes() const;

  // Adds the times between which it is smooth.
  void AddCorners(std::vector<double>& times) const;

  glm::dvec3 Vector(double time) const;
  glm::dvec3 Scale(double time) const;
  glm::dquat Rotation(double time, int order) const;

 private:
  struct Source {
    const Layer* layer;
    const Channels* channels;
  };

  // What a layer gives at one time.
  struct Contribution {
    // On top of `below`, number by number.
    glm::dvec3 Over(const glm::dvec3& below) const;

    glm::dvec3 value;
    double weight;
    bool additive;
  };

  Contribution Evaluate(const Source& source, double time) const;

  const Take* take_;
  glm::dvec3 rest_;
  std::vector<Source> sources_;
};

}  // namespace orrery::assets::fbx
