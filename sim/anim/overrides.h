// What overrides make of the animated values beneath them.

#pragma once

#include "sim/anim/controller.h"

namespace orrery {

inline glm::quat RotationOf(const Turn& turn) {
  return turn.base * glm::angleAxis(glm::radians(std::fmod(turn.degrees, 720.0F)), turn.axis);
}

// Of a tween that is not being released. Both its ends have one axis.
inline Turn TurnAt(const Tween<Turn>& tween, double time) {
  const auto progress = static_cast<float>(tween.fade.ProgressAt(time));
  if (progress == 1) return tween.to;
  return {glm::normalize(glm::slerp(tween.from.base, tween.to.base, progress)), tween.to.axis,
          glm::mix(tween.from.degrees, tween.to.degrees, progress)};
}

template <typename T>
T Overridden(const T& animated, const Tween<T>& tween, double time) {
  return glm::mix(tween.from, tween.releasing ? animated : tween.to, tween.fade.ProgressAt(time));
}

inline glm::quat Overridden(const glm::quat& animated, const Tween<Turn>& tween, double time) {
  if (!tween.releasing) return RotationOf(TurnAt(tween, time));
  const auto progress = static_cast<float>(tween.fade.ProgressAt(time));
  return glm::normalize(glm::slerp(RotationOf(tween.from), animated, progress));
}

inline NodeTransform Overridden(NodeTransform local, const NodeOverride& node, double time) {
  if (node.position) local.position = Overridden(local.position, *node.position, time);
  if (node.rotation) local.rotation = Overridden(local.rotation, *node.rotation, time);
  if (node.scale) local.scale = Overridden(local.scale, *node.scale, time);
  return local;
}

}  // namespace orrery
