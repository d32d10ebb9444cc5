#include "assets/import/convert/influences.h"

#include <algorithm>
#include <functional>

namespace orrery::assets {

void SetInfluences(std::span<const std::vector<Influence>> by_vertex, uint16_t fallback_joint,
                   Primitive& primitive) {
  // More than a model keeps, so that CompileModel sees what is lost and says so.
  constexpr size_t kMaxKept = size_t{2} * kMaxInfluences;
  size_t count = 1;
  for (const auto& influences : by_vertex) count = std::max(count, influences.size());
  count = std::min(count, kMaxKept);

  primitive.influences = static_cast<int>(count);
  for (std::vector<Influence> influences : by_vertex) {
    if (influences.empty()) influences.push_back({fallback_joint, 1});
    std::ranges::stable_sort(influences, std::greater(), &Influence::weight);
    influences.resize(count);
    for (const Influence& influence : influences) {
      primitive.joints.push_back(influence.joint);
      primitive.weights.push_back(influence.weight);
    }
  }
}

}  // namespace orrery::assets
