#include "assets/import/fbx/property.h"

#include <algorithm>
#include <optional>

namespace orrery::assets::fbx {

glm::dquat FromEuler(const glm::dvec3& degrees, int order) {
  constexpr int kAxes[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};
  glm::dquat rotation(1, 0, 0, 0);
  for (const int axis : kAxes[order]) {
    rotation = glm::angleAxis(glm::radians(degrees[axis]), glm::dmat3(1)[axis]) * rotation;
  }
  return rotation;
}

Property::Property(const Take& take, const Object& object, std::string_view name, double fallback)
    : take_(&take), rest_(object.Vector(name, glm::dvec3(fallback))) {
  for (const Layer& layer : take.layers) {
    if (const Channels* channels = layer.Find(object, name)) sources_.push_back({&layer, channels});
  }
}

bool Property::Changes() const {
  return std::ranges::any_of(sources_, [](const Source& source) {
    return !std::ranges::all_of(source.channels->curves, &Curve::IsConstant);
  });
}

void Property::AddCorners(std::vector<double>& times) const {
  for (const Source& source : sources_) {
    source.layer->percent_channels.curves[0].AddCorners(take_->start, take_->stop, times);
    for (const Curve& curve : source.channels->curves) {
      curve.AddCorners(take_->start, take_->stop, times);
    }
  }
}

glm::dvec3 Property::Contribution::Over(const glm::dvec3& below) const {
  return additive ? below + value * weight : glm::mix(below, value, weight);
}

Property::Contribution Property::Evaluate(const Source& source, double time) const {
  const glm::dvec3 value = source.channels->Evaluate(time, rest_);
  const Layer& layer = *source.layer;
  // The first layer sets the value, whatever it says of itself.
  if (&layer == &take_->layers.front()) return {value, 1, false};
  const double percent = layer.percent_channels.Evaluate(time, glm::dvec3(layer.percent)).x;
  return {value, std::clamp(percent / 100, 0.0, 1.0), layer.additive};
}

glm::dvec3 Property::Vector(double time) const {
  glm::dvec3 vector = rest_;
  for (const Source& source : sources_) vector = Evaluate(source, time).Over(vector);
  return vector;
}

glm::dvec3 Property::Scale(double time) const {
  const auto raised = [](const glm::dvec3& scale, double power) {
    return glm::sign(scale) * glm::pow(glm::abs(scale), glm::dvec3(power));
  };
  glm::dvec3 scale = rest_;
  for (const Source& source : sources_) {
    const Contribution layer = Evaluate(source, time);
    if (layer.weight == 0) continue;
    if (!source.layer->multiplies_scales || (!layer.additive && layer.weight == 1)) {
      scale = layer.Over(scale);
    } else {
      scale =
          raised(scale, layer.additive ? 1 : 1 - layer.weight) * raised(layer.value, layer.weight);
    }
  }
  return scale;
}

glm::dquat Property::Rotation(double time, int order) const {
  // Layers work on the angles until one composes whole rotations; from there on all do.
  glm::dvec3 degrees = rest_;
  std::optional<glm::dquat> composed;
  for (const Source& source : sources_) {
    const Contribution layer = Evaluate(source, time);
    const bool replaces = !layer.additive && layer.weight == 1;
    if (replaces || (!composed && !source.layer->composes_rotations)) {
      degrees = layer.Over(degrees);
      composed.reset();
      continue;
    }
    const glm::dquat below = composed.value_or(FromEuler(degrees, order));
    const glm::dquat own = FromEuler(layer.value, order);
    composed = glm::slerp(below, layer.additive ? below * own : own, layer.weight);
  }
  return composed ? glm::normalize(*composed) : FromEuler(degrees, order);
}

}  // namespace orrery::assets::fbx
