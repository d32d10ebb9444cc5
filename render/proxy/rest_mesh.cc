#include "render/proxy/rest_mesh.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <glm/matrix.hpp>
#include <limits>
#include <utility>

#include "sim/math/shapes.h"

namespace orrery::render {
namespace {

constexpr size_t kMostSourceTriangles = 2'000'000;
constexpr size_t kMostProxyJoints = 4096;
// Of a part's size: how far blending may move a vertex from where its heaviest joint puts it.
constexpr double kMostDisagreement = 0.1;

bool HasInverse(const glm::mat4& matrix) {
  return std::isnormal(glm::determinant(glm::mat3(matrix))) && IsFinite(matrix[3]);
}

// For each joint of the part's skin, or for its node alone: where the rest pose takes a vertex.
std::vector<glm::mat4> RestJoints(const ProxyPart& part, std::span<const glm::mat4> rest_matrices) {
  if (part.skin == nullptr) return {rest_matrices[part.node]};
  std::vector<glm::mat4> joints;
  joints.reserve(part.skin->joints.size());
  for (size_t i = 0; i < part.skin->joints.size(); ++i) {
    joints.push_back(rest_matrices[part.skin->joints[i]] * part.skin->inverse_bind_matrices[i]);
  }
  return joints;
}

// Calls `visit(joint, weight)` for those of RestJoints that move the vertex, the heaviest first.
template <typename Visit>
void ForEachInfluence(const ProxyPart& part, size_t vertex, const Visit& visit) {
  if (part.skin == nullptr) return visit(0, 1.0F);
  const Primitive& primitive = *part.primitive;
  for (size_t i = vertex * primitive.influences; i < (vertex + 1) * primitive.influences; ++i) {
    if (primitive.weights[i] > 0) visit(primitive.joints[i], primitive.weights[i]);
  }
}

class RestMeshBuilder {
 public:
  RestMeshBuilder(std::span<const glm::mat4> rest_matrices, Proxy& proxy)
      : rest_matrices_(rest_matrices), proxy_(proxy) {}

  void Add(const ProxyPart& part, uint32_t number) {
    const Primitive& primitive = *part.primitive;
    const std::vector<glm::mat4> joints = RestJoints(part, rest_matrices_);
    std::vector<uint32_t> added(primitive.positions.size(), kNotAdded);
    std::vector<bool> mirrored(primitive.positions.size());
    for (size_t i = 0; i < primitive.indices.size(); i += 3) {
      Corners triangle;
      for (int corner = 0; corner < 3; ++corner) {
        const uint32_t index = primitive.indices[i + corner];
        if (added[index] == kNotAdded) {
          added[index] = mesh_.vertices.size();
          mirrored[index] = AddVertex(part, number, index, joints);
        }
        triangle[corner] = added[index];
      }
      if (mirrored[primitive.indices[i]]) std::swap(triangle[1], triangle[2]);
      mesh_.triangles.push_back(triangle);
    }
  }

  RestMesh Finish() && {
    Box box;
    for (const RestMesh::Vertex& vertex : mesh_.vertices) box.Include(glm::dvec3(vertex.position));
    const glm::vec3 center = box.center();
    const auto radius = static_cast<float>(glm::length(box.size()) / 2);
    if (!std::isnormal(radius * radius) || proxy_.skin.joints.size() > kMostProxyJoints) return {};

    for (RestMesh::Vertex& vertex : mesh_.vertices) {
      vertex.position = (vertex.position - center) / radius;
    }
    std::erase_if(mesh_.triangles, [&](const Corners& triangle) {
      return !std::isnormal(LengthSquared(mesh_.AreaVector(triangle)));
    });
    const glm::dmat4 to_model = glm::scale(glm::translate(glm::mat4(1), center), glm::vec3(radius));
    for (const int node : proxy_.skin.joints) {
      proxy_.skin.inverse_bind_matrices.emplace_back(
          glm::inverse(glm::dmat4(rest_matrices_[node])) * to_model);
    }
    return std::move(mesh_);
  }

 private:
  static constexpr uint32_t kNotAdded = std::numeric_limits<uint32_t>::max();

  // Returns whether the rest pose mirrors it.
  bool AddVertex(const ProxyPart& part, uint32_t number, uint32_t index,
                 std::span<const glm::mat4> joints) {
    glm::mat4 matrix(0);
    std::array<Influence, kMaxInfluences> influences;
    size_t count = 0;
    ForEachInfluence(part, index, [&](int joint, float weight) {
      matrix += joints[joint] * weight;
      const int node = part.skin != nullptr ? part.skin->joints[joint] : part.node;
      influences[count++] = {JointFor(part.node, node), weight};
    });
    const Primitive& primitive = *part.primitive;
    glm::vec3 normal(0);
    if (!primitive.normals.empty()) {
      normal = glm::normalize(primitive.normals[index] * glm::inverse(glm::mat3(matrix)));
    }
    mesh_.vertices.push_back({.position = matrix * glm::vec4(primitive.positions[index], 1),
                              .normal = IsFinite(normal) ? normal : glm::vec3(0),
                              .binding = Binding::Of(std::span(influences).first(count)),
                              .part = number,
                              .index = index});
    return glm::determinant(glm::mat3(matrix)) < 0;
  }

  uint16_t JointFor(int mesh_node, int node) {
    const auto [entry, added] = joints_.try_emplace({mesh_node, node}, joints_.size());
    if (added) {
      proxy_.skin.joints.push_back(node);
      proxy_.mesh_nodes.push_back(mesh_node);
    }
    return entry->second;
  }

  std::span<const glm::mat4> rest_matrices_;
  Proxy& proxy_;
  absl::flat_hash_map<std::pair<int, int>, uint16_t> joints_;
  RestMesh mesh_;
};

}  // namespace

RestMesh RestMesh::Of(std::span<const ProxyPart> parts, std::span<const glm::mat4> rest_matrices,
                      Proxy& proxy) {
  size_t triangles = 0;
  for (const ProxyPart& part : parts) triangles += part.primitive->indices.size() / 3;
  if (triangles == 0 || triangles > kMostSourceTriangles) return {};
  RestMeshBuilder builder(rest_matrices, proxy);
  for (uint32_t part = 0; part < parts.size(); ++part) builder.Add(parts[part], part);
  return std::move(builder).Finish();
}

glm::vec3 RestMesh::AreaVector(const Corners& triangle) const {
  const glm::vec3& first = vertices[triangle[0]].position;
  return 0.5F *
         glm::cross(vertices[triangle[1]].position - first, vertices[triangle[2]].position - first);
}

bool CanRebindAtRest(const ProxyPart& part, std::span<const glm::mat4> rest_matrices) {
  const std::vector<glm::mat4> joints = RestJoints(part, rest_matrices);
  if (!std::ranges::all_of(joints, HasInverse)) return false;
  if (part.skin == nullptr) return true;

  Box box;
  float disagreement = 0;
  for (size_t vertex = 0; vertex < part.primitive->positions.size(); ++vertex) {
    const glm::vec4 position(part.primitive->positions[vertex], 1);
    glm::vec4 blended(0);
    ForEachInfluence(part, vertex, [&](int joint, float weight) {
      blended += joints[joint] * position * weight;
    });
    const int heaviest = part.primitive->joints[vertex * part.primitive->influences];
    disagreement = std::max(disagreement, glm::distance(blended, joints[heaviest] * position));
    box.Include(glm::dvec3(blended));
  }
  return disagreement <= kMostDisagreement * glm::length(box.size());
}

}  // namespace orrery::render
