#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/base/lazy.h"
#include "sim/math/vectors.h"

namespace orrery {

class TriangleBvh;

// An index that refers to nothing: a root's parent, a node without a mesh.
inline constexpr int kNone = -1;

// The most joints that move one vertex of a compiled model.
inline constexpr int kMaxInfluences = 8;

// Strips, fans and loops become lists at import.
enum class Topology : uint8_t { kTriangles, kLines, kPoints };

// Offsets for each vertex, added in proportion to a weight. Either list may be empty.
struct MorphTarget {
  std::vector<glm::vec3> positions;
  std::vector<glm::vec3> normals;
};

// Fewer triangles over the same vertices.
struct LevelOfDetail {
  std::vector<uint32_t> indices;
  float error = 0;  // How far the surface strays, in the units of the positions.
};

// Geometry with one material. Each vertex attribute is empty or as long as `positions`.
struct Primitive {
  // `variant` is one of the model's, or kNone.
  int MaterialIn(int variant) const {
    return variant == kNone || variant_materials.empty() ? material : variant_materials[variant];
  }

  Topology topology = Topology::kTriangles;
  int material = kNone;                // kNone: a default Material.
  std::vector<int> variant_materials;  // Empty, or the material in each of the model's variants.

  std::vector<glm::vec3> positions;
  std::vector<glm::vec3> normals;             // Empty: shaded flat.
  std::vector<glm::vec4> tangents;            // w is the handedness.
  std::array<std::vector<glm::vec2>, 2> uvs;  // (0, 0) is an image's top left.
  std::vector<glm::vec4> colors;              // Linear.

  // `influences` entries a vertex; `joints` index the Skin's. An Asset may have any number, with
  // any sum. A Model has 0, 4 or 8, heaviest first, which sum to 1.
  int influences = 0;
  std::vector<uint16_t> joints;
  std::vector<float> weights;

  std::vector<MorphTarget> morph_targets;  // As many as the mesh has names for.

  std::vector<uint32_t> indices;      // Always present. Triangles wind counter-clockwise.
  std::vector<LevelOfDetail> levels;  // Ever coarser.

  Lazy<TriangleBvh> bvh;  // For TriangleBvh::Of. It is never stored or sent.
};

struct Mesh {
  std::string name;
  std::vector<Primitive> primitives;
  std::vector<std::string> morph_target_names;  // One for each target; a name may be empty.
};

// A skinned vertex is the weighted sum of node matrix x inverse bind matrix x position, in model
// space: the transform of the node that holds the mesh plays no part.
struct Skin {
  std::vector<int> joints;                       // Nodes.
  std::vector<glm::mat4> inverse_bind_matrices;  // In an Asset, empty means identities.
};

enum class Skinning : uint8_t { kLinear, kDualQuaternion };

}  // namespace orrery
