#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "sim/base/text.h"
#include "sim/model/compile/checks.h"
#include "sim/model/compile/mend.h"
#include "sim/model/naming.h"

namespace orrery {
namespace {

// What was wrong with a mesh, counted in vertices.
struct Faults {
  size_t too_many_influences = 0;
  size_t wrong_sum = 0;
  size_t weightless = 0;
  size_t not_finite = 0;
};

struct Influence {
  uint16_t joint = 0;
  double weight = 0;
};

using Influences = absl::InlinedVector<Influence, 2 * kMaxInfluences>;

// From 1 to kMaxInfluences different joints, heaviest first, whose weights sum to 1.
Influences MendedInfluences(const Primitive& primitive, size_t vertex, Faults& faults) {
  const size_t first = vertex * primitive.influences;
  Influences influences;
  double sum = 0;
  for (size_t i = first; i < first + primitive.influences; ++i) {
    const float weight = primitive.weights[i];
    if (!std::isfinite(weight) || weight <= 0) continue;
    sum += weight;
    auto* const same = std::ranges::find(influences, primitive.joints[i], &Influence::joint);
    if (same != influences.end()) {
      same->weight += weight;
    } else {
      influences.push_back({primitive.joints[i], weight});
    }
  }
  if (influences.empty()) {
    ++faults.weightless;
    return {{primitive.joints[first], 1}};
  }
  // Quantised weights are a little off as a matter of course.
  if (std::abs(sum - 1) > 0.02) ++faults.wrong_sum;

  std::ranges::sort(influences, [](const Influence& a, const Influence& b) {
    return a.weight != b.weight ? a.weight > b.weight : a.joint < b.joint;
  });
  if (influences.size() > kMaxInfluences) {
    ++faults.too_many_influences;
    for (; influences.size() > kMaxInfluences; influences.pop_back()) {
      sum -= influences.back().weight;
    }
  }
  for (Influence& influence : influences) influence.weight /= sum;
  return influences;
}

void MendWeights(Primitive& primitive, Faults& faults) {
  if (primitive.influences == 0) return;
  const size_t vertices = primitive.positions.size();
  Faults counted_below;
  size_t width = 4;
  for (size_t vertex = 0; vertex < vertices && width == 4 && primitive.influences > 4; ++vertex) {
    if (MendedInfluences(primitive, vertex, counted_below).size() > 4) width = kMaxInfluences;
  }

  std::vector<uint16_t> joints(vertices * width);
  std::vector<float> weights(vertices * width);
  for (size_t vertex = 0; vertex < vertices; ++vertex) {
    size_t slot = vertex * width;
    for (const Influence& influence : MendedInfluences(primitive, vertex, faults)) {
      joints[slot] = influence.joint;
      weights[slot++] = static_cast<float>(influence.weight);
    }
  }
  primitive.influences = static_cast<int>(width);
  primitive.joints = std::move(joints);
  primitive.weights = std::move(weights);
}

// Exporters write NaN for the normals and tangents of triangles that have no area.
template <typename Vector>
void ReplaceNotFinite(std::vector<Vector>& attribute, const Vector& instead, Faults& faults) {
  for (Vector& value : attribute) {
    if (IsFinite(value)) continue;
    value = instead;
    ++faults.not_finite;
  }
}

void MendAttributes(Primitive& primitive, Faults& faults) {
  ReplaceNotFinite(primitive.normals, {0, 1, 0}, faults);
  ReplaceNotFinite(primitive.tangents, {1, 0, 0, 1}, faults);
  ReplaceNotFinite(primitive.colors, glm::vec4(1), faults);
  for (std::vector<glm::vec2>& uvs : primitive.uvs) ReplaceNotFinite(uvs, glm::vec2(0), faults);
  for (MorphTarget& target : primitive.morph_targets) {
    ReplaceNotFinite(target.normals, glm::vec3(0), faults);
  }
}

void DropIncompleteShape(Primitive& primitive) {
  const size_t corners = primitive.topology == Topology::kTriangles ? 3
                         : primitive.topology == Topology::kLines   ? 2
                                                                    : 1;
  primitive.indices.resize(primitive.indices.size() / corners * corners);
}

// Gives every primitive the same number of targets, and each target a name.
void MendMorphTargets(Mesh& mesh) {
  size_t count = mesh.morph_target_names.size();
  for (const Primitive& primitive : mesh.primitives) {
    count = std::max(count, primitive.morph_targets.size());
  }
  for (Primitive& primitive : mesh.primitives) primitive.morph_targets.resize(count);
  mesh.morph_target_names.resize(count);
  MakeUnique(mesh.morph_target_names, "target");
}

}  // namespace

absl::Status MendMesh(Mesh& mesh, std::vector<std::string>& warnings) {
  mesh.name = ValidUtf8(mesh.name);
  MendMorphTargets(mesh);
  Faults faults;
  for (Primitive& primitive : mesh.primitives) {
    ORRERY_RETURN_IF_ERROR(CheckAttributeSizes(primitive));
    DropIncompleteShape(primitive);
    MendAttributes(primitive, faults);
    MendWeights(primitive, faults);
  }
  std::erase_if(mesh.primitives, [](const Primitive& each) { return each.indices.empty(); });

  const auto warn = [&](size_t count, const char* text) {
    if (count == 0) return;
    warnings.push_back(absl::StrFormat("mesh %s: %d %s", Quoted(mesh.name), count, text));
  };
  warn(faults.too_many_influences, "vertices had more than 8 influences; the heaviest are kept");
  warn(faults.wrong_sum, "vertices had weights that did not sum to 1; they have been scaled");
  warn(faults.weightless, "vertices had no weight; each follows its first joint");
  warn(faults.not_finite, "normals, tangents, UVs or colours were not finite, and were replaced");
  return absl::OkStatus();
}

void MendSkin(Skin& skin) {
  std::vector<glm::mat4>& matrices = skin.inverse_bind_matrices;
  if (matrices.empty() || matrices.size() > skin.joints.size()) {
    matrices.resize(skin.joints.size(), glm::mat4(1));
  }
  for (glm::mat4& matrix : matrices) {
    for (int column = 0; column < 4; ++column) matrix[column].w = column == 3 ? 1 : 0;
  }
}

}  // namespace orrery
