#include "render/proxy/proxy.h"

#include <absl/container/flat_hash_map.h>
#include <meshoptimizer.h>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "render/proxy/bake.h"
#include "render/proxy/base_color.h"
#include "render/proxy/rest_mesh.h"
#include "render/proxy/simplifier.h"
#include "render/proxy/surface.h"

namespace orrery::render {
namespace {

constexpr size_t kMostLevelFaces = 4000;
constexpr size_t kFewestLevelFaces = 12;
// Each level has this share of the faces of the one before. Small steps are hard to notice.
constexpr double kLevelRatio = 0.7;
// A face whose back shows from more than this share of directions gets a twin that faces that way.
constexpr float kLeastBackVisibility = 0.15F;

// The material without its maps and its base colour, which the vertices carry.
Material FinishOf(const Material& material, std::span<const Image> images) {
  const glm::vec3 mean = MeanTexel(material.metallic_roughness_texture, images);
  Material finish;
  finish.metallic = material.metallic * mean.b;
  finish.roughness = material.roughness * mean.g;
  finish.emissive = material.emissive;
  finish.unlit = material.unlit;
  return finish;
}

bool LookAlike(const Material& a, const Material& b) {
  constexpr float kTolerance = 0.1F;
  return a.unlit == b.unlit && a.emissive == b.emissive &&
         std::abs(a.metallic - b.metallic) < kTolerance &&
         std::abs(a.roughness - b.roughness) < kTolerance;
}

// Adds a material and a primitive for each finish, and returns the index of each part's.
std::vector<size_t> AddFinishes(std::span<const ProxyPart> parts, std::span<const Image> images,
                                Proxy& proxy) {
  absl::flat_hash_map<const Material*, size_t> known;
  std::vector<size_t> finishes;
  for (const ProxyPart& part : parts) {
    const auto [entry, added] = known.try_emplace(part.material);
    if (added) {
      const Material finish = FinishOf(*part.material, images);
      const auto alike = [&](const Material& other) { return LookAlike(finish, other); };
      entry->second = std::ranges::find_if(proxy.materials, alike) - proxy.materials.begin();
      if (entry->second == proxy.materials.size()) {
        proxy.materials.push_back(finish);
        proxy.primitives.push_back({.material = static_cast<int>(entry->second),
                                    .influences = proxy.skin.joints.size() > 1 ? 2 : 0});
      }
    }
    finishes.push_back(entry->second);
  }
  return finishes;
}

void AddVertex(const Surface::Point& point, const BakedLevel::Vertex& vertex, bool back,
               Primitive& primitive) {
  primitive.positions.push_back(point.position);
  primitive.normals.push_back(back ? -vertex.normal : vertex.normal);
  primitive.colors.emplace_back(vertex.color * vertex.color, 1);
  if (primitive.influences == 0) return;
  for (const auto& [joint, weight] : point.binding.influences) {
    primitive.joints.push_back(joint);
    primitive.weights.push_back(weight);
  }
}

void AddLevel(const Surface& surface, const SimplifiedSurface& simplified,
              std::span<const size_t> finishes, Proxy& proxy) {
  const BakedLevel baked = Bake(surface, simplified);
  for (Primitive& primitive : proxy.primitives) {
    const float finer_error = primitive.levels.empty() ? 0 : primitive.levels.back().error;
    primitive.levels.push_back({.error = std::max(baked.error, finer_error)});
  }
  absl::flat_hash_map<std::tuple<size_t, uint32_t, bool>, uint32_t> indices;
  const auto add_triangle = [&](size_t finish, const Corners& triangle, bool back) {
    Primitive& primitive = proxy.primitives[finish];
    for (const uint32_t corner : {triangle[0], triangle[back ? 2 : 1], triangle[back ? 1 : 2]}) {
      const auto [entry, added] =
          indices.try_emplace({finish, corner, back}, primitive.positions.size());
      const BakedLevel::Vertex& vertex = baked.vertices[corner];
      if (added) AddVertex(simplified.points[vertex.point], vertex, back, primitive);
      primitive.levels.back().indices.push_back(entry->second);
    }
  };
  for (size_t i = 0; i < simplified.faces.size(); ++i) {
    const auto& [points, original] = simplified.faces[i];
    const size_t finish = finishes[surface.faces[original].part];
    add_triangle(finish, baked.triangles[i], /*back=*/false);
    float back_visibility = 0;
    for (const uint32_t point : points) back_visibility += simplified.points[point].back_visibility;
    if (back_visibility / 3 > kLeastBackVisibility) {
      add_triangle(finish, baked.triangles[i], /*back=*/true);
    }
  }
  for (Primitive& primitive : proxy.primitives) {
    std::vector<uint32_t>& level = primitive.levels.back().indices;
    meshopt_optimizeVertexCache(level.data(), level.data(), level.size(),
                                primitive.positions.size());
  }
}

// The finest level becomes each primitive's own indices.
void PromoteFinestLevel(Proxy& proxy) {
  std::erase_if(proxy.primitives, [](const Primitive& each) { return each.positions.empty(); });
  for (Primitive& primitive : proxy.primitives) {
    proxy.error = primitive.levels.front().error;
    primitive.indices = std::move(primitive.levels.front().indices);
    primitive.levels.erase(primitive.levels.begin());
  }
}

}  // namespace

bool FitsInProxy(const ProxyPart& part, std::span<const glm::mat4> rest_matrices) {
  const Material& material = *part.material;
  return part.primitive->topology == Topology::kTriangles &&
         material.alpha_mode == AlphaMode::kOpaque && !material.Transmits() &&
         material.emissive_texture.image == kNone && material.emissive_texture.ktx2 == kNone &&
         MaxComponent(material.sheen.color) == 0 && CanRebindAtRest(part, rest_matrices);
}

Proxy BuildProxy(std::span<const ProxyPart> parts, std::span<const Image> images,
                 std::span<const glm::mat4> rest_matrices, Occluders occluders) {
  Proxy proxy;
  const RestMesh mesh = RestMesh::Of(parts, rest_matrices, proxy);
  if (mesh.triangles.empty()) return {};
  const Surface surface = Surface::Of(mesh, parts, images, occluders);
  const std::vector<size_t> finishes = AddFinishes(parts, images, proxy);

  proxy.closed = surface.closed;

  Simplifier simplifier(surface);
  size_t face_count = kMostLevelFaces;
  do {
    SimplifiedSurface simplified = simplifier.ReduceTo(face_count);
    if (simplified.faces.empty()) break;
    SinkHiddenPoints(surface, simplified);
    AddLevel(surface, simplified, finishes, proxy);
    face_count = static_cast<size_t>(std::min(face_count, simplified.faces.size()) * kLevelRatio);
  } while (face_count >= kFewestLevelFaces);
  PromoteFinestLevel(proxy);
  return proxy;
}

}  // namespace orrery::render
