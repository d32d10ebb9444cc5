#include "assets/import/convert/weld.h"

#include <absl/container/flat_hash_map.h>

#include <string>

namespace orrery::assets {
namespace {

// Calls `visit(list, entries_per_vertex)` for each attribute that is present.
void ForEachAttribute(Primitive& primitive, const auto& visit) {
  const auto each = [&](size_t width, auto&... lists) {
    ((lists.empty() ? void() : visit(lists, width)), ...);
  };
  each(1, primitive.positions, primitive.normals, primitive.tangents, primitive.uvs[0],
       primitive.uvs[1], primitive.colors);
  each(primitive.influences, primitive.joints, primitive.weights);
  for (MorphTarget& target : primitive.morph_targets) each(1, target.positions, target.normals);
}

}  // namespace

void Weld(Primitive& primitive) {
  absl::flat_hash_map<std::string, uint32_t> known;
  std::vector<uint32_t> kept;
  std::string bytes;
  for (uint32_t& index : primitive.indices) {
    bytes.clear();
    ForEachAttribute(primitive, [&](const auto& list, size_t width) {
      bytes.append(reinterpret_cast<const char*>(&list[index * width]), width * sizeof list[0]);
    });
    const auto [place, is_new] = known.try_emplace(bytes, kept.size());
    if (is_new) kept.push_back(index);
    index = place->second;
  }

  ForEachAttribute(primitive, [&]<typename T>(std::vector<T>& list, size_t width) {
    std::vector<T> welded;
    welded.reserve(kept.size() * width);
    for (const uint32_t index : kept) {
      welded.insert(welded.end(), list.data() + index * width, list.data() + (index + 1) * width);
    }
    list = std::move(welded);
  });
}

}  // namespace orrery::assets
