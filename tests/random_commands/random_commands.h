#pragma once

#include <string>
#include <vector>

#include "sim/base/random.h"
#include "sim/world/commands/command.h"

namespace orrery {

// Commands of every kind on a few dozen names, in a space about 100 m wide. Between them they make
// every kind of envelope: tight and loose, permanent and temporary, upright and tumbling, in trees.
class RandomCommands {
 public:
  static constexpr int kNames = 60;

  // `random` outlives this. All that it makes is near `origin`.
  RandomCommands(Random& random, const glm::dvec3& origin) : random_(random), origin_(origin) {}

  Command Next(double now);
  Spawn NewSpawn(const std::string& name, double now);

  std::string Name() { return std::to_string(random_.Below(kNames)); }
  glm::dvec3 Vector(double size);
  glm::dvec3 Place() { return origin_ + Vector(40); }
  glm::dquat Rotation();

 private:
  double Speed();
  NewMotion NextMotion(double now);
  std::vector<NewMotion> Motions(double now);
  ControllerEdit Edit();

  Random& random_;
  glm::dvec3 origin_;
};

}  // namespace orrery
