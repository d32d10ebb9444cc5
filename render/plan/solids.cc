#include "render/plan/solids.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <vector>

namespace orrery::render {
namespace {

// Past this, looking takes long, and triangles are so small that their vertices cost the most.
constexpr size_t kMostTrianglesToSearch = 100'000;

template <typename T>
void AppendBytes(const std::vector<T>& array, size_t vertex, size_t count, std::string& out) {
  if (array.empty()) return;
  out.append(reinterpret_cast<const char*>(&array[vertex * count]), count * sizeof(T));
}

// `indices`, with one vertex for all that are in the same place in every pose.
std::vector<uint32_t> Welded(const Primitive& primitive, std::span<const uint32_t> indices) {
  absl::flat_hash_map<std::string, uint32_t> vertices;
  std::vector<uint32_t> welded;
  std::string key;
  for (const uint32_t vertex : indices) {
    key.clear();
    AppendBytes(primitive.positions, vertex, 1, key);
    AppendBytes(primitive.joints, vertex, primitive.influences, key);
    AppendBytes(primitive.weights, vertex, primitive.influences, key);
    welded.push_back(vertices.try_emplace(key, vertex).first->second);
  }
  return welded;
}

// Groups triangles that share edges. A surface goes by the number of one of its triangles.
class Surfaces {
 public:
  explicit Surfaces(std::span<const uint32_t> corners)
      : leaders_(corners.size() / 3), open_(leaders_.size()) {
    const auto ends_of = [&](uint32_t i) {
      return std::pair(corners[i], corners[i % 3 == 2 ? i - 2 : i + 1]);
    };
    struct Edge {
      uint32_t triangle = 0;
      int uses = 0;
    };
    absl::flat_hash_map<std::pair<uint32_t, uint32_t>, Edge> edges;
    // A triangle with two corners in one place, as at a sphere's pole, belongs to no surface.
    std::vector<uint32_t> sides;
    for (uint32_t i = 0; i < corners.size(); i += 3) {
      const uint32_t* const at = &corners[i];
      if (at[0] != at[1] && at[1] != at[2] && at[2] != at[0])
        sides.insert(sides.end(), {i, i + 1, i + 2});
    }
    for (const uint32_t i : sides) {
      Edge& edge = edges[ends_of(i)];
      edge = {i / 3, edge.uses + 1};
    }
    std::iota(leaders_.begin(), leaders_.end(), 0);
    std::vector<uint32_t> loose;
    for (const uint32_t i : sides) {
      const std::pair ends = ends_of(i);
      const auto back = edges.find({ends.second, ends.first});
      if (back != edges.end() && back->second.uses == 1 && edges[ends].uses == 1) {
        leaders_[Of(i / 3)] = Of(back->second.triangle);
      } else {
        loose.push_back(i / 3);
      }
    }
    for (const uint32_t triangle : loose) open_[Of(triangle)] = true;
  }

  uint32_t Of(uint32_t triangle) {
    while (leaders_[triangle] != triangle) {
      triangle = leaders_[triangle] = leaders_[leaders_[triangle]];
    }
    return triangle;
  }

  // Whether each of its edges is run along once in each direction.
  bool IsClosed(uint32_t surface) const { return !open_[surface]; }

 private:
  std::vector<uint32_t> leaders_;
  std::vector<bool> open_;
};

}  // namespace

size_t PutSolidsFirst(const Primitive& primitive, std::span<uint32_t> indices) {
  const size_t triangles = indices.size() / 3;
  if (primitive.topology != Topology::kTriangles || !primitive.morph_targets.empty() ||
      triangles > kMostTrianglesToSearch) {
    return 0;
  }
  Surfaces surfaces(Welded(primitive, indices));
  std::vector<double> volumes(triangles);  // Negative for a surface that is inside out.
  for (size_t i = 0; i < triangles; ++i) {
    const uint32_t surface = surfaces.Of(i);
    const glm::dvec3 origin = primitive.positions[indices[3 * size_t{surface}]];
    const auto corner = [&](int k) {
      return glm::dvec3(primitive.positions[indices[3 * i + k]]) - origin;
    };
    volumes[surface] += glm::dot(corner(0), glm::cross(corner(1), corner(2)));
  }

  std::vector<uint32_t> solid;
  std::vector<uint32_t> rest;
  for (size_t i = 0; i < triangles; ++i) {
    const uint32_t surface = surfaces.Of(i);
    std::vector<uint32_t>& kind = surfaces.IsClosed(surface) && volumes[surface] > 0 ? solid : rest;
    kind.insert(kind.end(), &indices[3 * i], &indices[3 * i] + 3);
  }
  std::ranges::copy(rest, std::ranges::copy(solid, indices.begin()).out);
  return solid.size();
}

}  // namespace orrery::render
