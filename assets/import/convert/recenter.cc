#include "assets/import/convert/recenter.h"

#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>
#include <glm/gtc/matrix_inverse.hpp>
#include <vector>

namespace orrery::assets {
namespace {

constexpr double kFarMetres = 1e5;

void MoveVertices(const glm::dvec3& offset, Mesh& mesh) {
  if (offset == glm::dvec3(0)) return;
  for (Primitive& primitive : mesh.primitives) {
    for (glm::vec3& position : primitive.positions) position = glm::dvec3(position) + offset;
  }
}

Box BoxOf(const Mesh& mesh) {
  Box box;
  for (const Primitive& primitive : mesh.primitives) {
    for (const glm::vec3& position : primitive.positions) box.Include(glm::dvec3(position));
  }
  return box;
}

// The nodes at rest, in doubles.
struct ExactNodes {
  ExactNodes(const Asset& asset, const ExactPlaces& places) : in_model(asset.nodes.size()) {
    std::vector<std::vector<int>> children(asset.nodes.size());
    for (int node = 0; node < std::ssize(asset.nodes); ++node) {
      const auto& [position, rotation, scale] = asset.nodes[node].rest;
      const auto exact = places.node_positions.find(node);
      locals.push_back({exact != places.node_positions.end() ? exact->second : glm::dvec3(position),
                        glm::normalize(glm::dquat(rotation)), scale});
      const int parent = asset.nodes[node].parent;
      (parent == kNone ? order : children[parent]).push_back(node);
    }
    for (size_t i = 0; i < order.size(); ++i) {
      const int node = order[i];
      const int parent = asset.nodes[node].parent;
      in_model[node] =
          (parent == kNone ? glm::dmat4(1) : in_model[parent]) * locals[node].ToMatrix();
      order.insert(order.end(), children[node].begin(), children[node].end());
    }
  }

  std::vector<int> order;  // Parents first. Nodes in a cycle are left for CompileModel to refuse.
  std::vector<Transform> locals;
  std::vector<glm::dmat4> in_model;
};

}  // namespace

glm::dvec3 LocalOriginOf(const Box& box, double metres_per_unit) {
  const double distance = glm::length(box.center());
  const double size = MaxComponent(box.size());
  if (!(distance * metres_per_unit > kFarMetres && distance > 10 * size) || std::isinf(distance)) {
    return glm::dvec3(0);
  }
  const double step = std::pow(10, std::floor(std::log10(std::max(size, 1.0))));
  return glm::round(box.center() / step) * step + 0.0;  // Adding 0 turns -0 into 0.
}

glm::dvec3 LocalOriginOf(std::span<const glm::dvec3> points, double metres_per_unit) {
  Box box;
  for (const glm::dvec3& point : points) box.Include(point);
  return LocalOriginOf(box, metres_per_unit);
}

void Recenter(ExactPlaces places, Asset& asset, const glm::dmat3& to_metres) {
  std::map<int, glm::dvec3>& origins = places.mesh_origins;
  if (!asset.skins.empty() || !asset.clips.empty()) {
    for (const auto& [mesh, origin] : origins) MoveVertices(origin, asset.meshes[mesh]);
    return;
  }

  const double unit = glm::length(to_metres[0]);
  std::vector<Box> boxes;  // With the numbers that the file has.
  for (int mesh = 0; mesh < std::ssize(asset.meshes); ++mesh) {
    const Box box = BoxOf(asset.meshes[mesh]);
    boxes.push_back({box.min + origins[mesh], box.max + origins[mesh]});
    // Vertices that the file has as floats can at least be spared more rounding.
    const glm::dvec3 rest = LocalOriginOf(box, unit);
    MoveVertices(-rest, asset.meshes[mesh]);
    origins[mesh] += rest;
  }
  const ExactNodes nodes(asset, places);
  Box whole;
  for (const int node : nodes.order) {
    const int mesh = asset.nodes[node].mesh;
    if (mesh != kNone) whole.Include(glm::dmat4(to_metres) * nodes.in_model[node] * boxes[mesh]);
  }
  const glm::dvec3 metres = LocalOriginOf(whole);
  const auto is_zero = [](const auto& entry) { return entry.second == glm::dvec3(0); };
  if (metres == glm::dvec3(0) && std::ranges::all_of(origins, is_zero)) return;

  // Each node that is far from the model gets a new origin in its own space, near the model.
  const glm::dvec3 center = glm::inverse(to_metres) * metres;
  std::vector<glm::dvec3> anchors(asset.nodes.size(), glm::dvec3(0));
  for (const int index : nodes.order) {
    Asset::Node& node = asset.nodes[index];
    const glm::dmat4& matrix = nodes.in_model[index];
    if (node.mesh != kNone) {
      anchors[index] = origins[node.mesh];
    } else if (glm::distance(glm::dvec3(matrix[3]), center) * unit > kFarMetres / 10) {
      const glm::dvec3 anchor = glm::affineInverse(matrix) * glm::dvec4(center, 1);
      if (IsFinite(anchor)) anchors[index] = anchor;
    }
    node.rest.position = nodes.locals[index].Apply(anchors[index]) -
                         (node.parent == kNone ? center : anchors[node.parent]);
  }
  if (metres == glm::dvec3(0)) return;
  asset.warnings.push_back(absl::StrFormat(
      "the model lies far from the origin, so it was moved there to keep its shape; an entity at "
      "(%.15g, %.15g, %.15g) shows it where the file has it",
      metres.x, metres.y, metres.z));
}

}  // namespace orrery::assets
