#pragma once

#include <string>
#include <vector>

#include "sim/base/random.h"
#include "sim/interest/view.h"
#include "sim/world/commands/command.h"

namespace orrery {

// Seeded commands and views, about a few dozen entities around `origin`. The names are few, so they
// are used again and again; and some commands are bound to fail.
class RandomInputs {
 public:
  RandomInputs(Random& random, const glm::dvec3& origin) : random_(random), origin_(origin) {}

  std::string AnyName();
  Spawn AnySpawn();
  Command AnyCommand();
  ControllerEdit AnyEdit();
  View AnyView();

 private:
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[random_.Below(choices.size())];
  }

  std::string AnyTag();
  std::string AnySocket();
  glm::dquat AnyRotation();
  std::vector<NewMotion> AnyMotions();
  Motion::Kind AnyMotion();
  TraitsPatch AnyTraits();
  Region AnyRegion(const glm::dvec3& center);

  Random& random_;
  glm::dvec3 origin_;
};

}  // namespace orrery
