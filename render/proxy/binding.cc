#include "render/proxy/binding.h"

#include <algorithm>
#include <utility>

namespace orrery::render {

Binding Binding::Of(std::span<Influence> influences) {
  Influence first;
  Influence second;
  for (size_t i = 0; i < influences.size(); ++i) {
    Influence sum = influences[i];
    for (Influence& later : influences.subspan(i + 1)) {
      if (later.joint == sum.joint) sum.weight += std::exchange(later.weight, 0);
    }
    if (sum.weight > first.weight) std::swap(sum, first);
    if (sum.weight > second.weight) second = sum;
  }
  if (second.weight == 0) second.joint = first.joint;
  first.weight /= first.weight + second.weight;
  second.weight = 1 - first.weight;
  return {{first, second}};
}

Binding Binding::Mix(const Binding& a, const Binding& b, float share_of_b) {
  std::array all = {a.influences[0], a.influences[1], b.influences[0], b.influences[1]};
  for (int i = 0; i < 4; ++i) all[i].weight *= i < 2 ? 1 - share_of_b : share_of_b;
  return Of(all);
}

float Binding::WeightOf(uint16_t joint) const {
  float weight = 0;
  for (const Influence& influence : influences) {
    if (influence.joint == joint) weight += influence.weight;
  }
  return weight;
}

float Binding::DistanceTo(const Binding& other) const {
  float distance = 0;
  for (const auto& [joint, weight] : influences) {
    distance += std::max(weight - other.WeightOf(joint), 0.0F);
  }
  return distance;
}

}  // namespace orrery::render
