#include "assets/export/meshes.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "assets/export/materials.h"

namespace orrery::assets::glb {
namespace {

constexpr int kInfluencesInSet = 4;

int ModeCode(Topology topology) {
  if (topology == Topology::kPoints) return 0;
  return topology == Topology::kLines ? 1 : 4;
}

glm::vec3 UnitOr(const glm::dvec3& vector, const glm::vec3& otherwise) {
  return LengthSquared(vector) > 0 ? glm::vec3(glm::normalize(vector)) : otherwise;
}

// Writes a vertex attribute, with each value made one that glTF allows.
template <typename Vector, typename Mend>
int WriteMended(std::vector<Vector> values, Mend mend, Writer& writer) {
  for (Vector& value : values) value = mend(value);
  return writer.AddFloats(FloatsOf(values), Vector::length(), Target::kVertices);
}

glm::vec3 MendNormal(const glm::vec3& normal) { return UnitOr(normal, {0, 1, 0}); }

glm::vec4 MendTangent(const glm::vec4& tangent) {
  return {UnitOr(glm::vec3(tangent), {1, 0, 0}), tangent.w < 0 ? -1 : 1};
}

glm::vec4 MendColor(const glm::vec4& color) { return glm::clamp(color, 0.0F, 1.0F); }

}  // namespace

int MeshWriter::Write(int mesh, Selection selection) {
  const auto [entry, is_new] = meshes_.try_emplace({mesh, selection}, kNone);
  if (!is_new) return entry->second;

  const Mesh& source = model_.meshes[mesh];
  Json json = {{"name", source.name}};
  for (const Primitive& primitive : source.primitives) {
    const bool skinned = primitive.influences > 0 && selection != Selection::kAllAsRigid;
    if (skinned != (selection == Selection::kSkinned)) continue;
    json["primitives"].push_back(WritePrimitive(primitive, skinned));
  }
  if (!source.morph_target_names.empty()) json["extras"]["targetNames"] = source.morph_target_names;
  if (json.contains("primitives")) entry->second = writer_.Add("meshes", std::move(json));
  return entry->second;
}

Json MeshWriter::WritePrimitive(const Primitive& primitive, bool skinned) {
  Json json = {{"mode", ModeCode(primitive.topology)},
               {"indices", writer_.AddIndices(primitive.indices)},
               {"attributes", WriteAttributes(primitive)}};
  PutMaterials(primitive, model_, json);
  if (skinned) WriteInfluences(primitive, json["attributes"]);
  for (const MorphTarget& target : primitive.morph_targets) {
    json["targets"].push_back(WriteMorphTarget(primitive, target));
  }
  return json;
}

Json MeshWriter::WriteAttributes(const Primitive& primitive) {
  Json json;
  json["POSITION"] = writer_.AddBoundedFloats(FloatsOf(primitive.positions), 3, Target::kVertices);
  if (!primitive.normals.empty()) {
    json["NORMAL"] = WriteMended(primitive.normals, MendNormal, writer_);
    if (!primitive.tangents.empty()) {
      json["TANGENT"] = WriteMended(primitive.tangents, MendTangent, writer_);
    }
  }
  if (!primitive.colors.empty())
    json["COLOR_0"] = WriteMended(primitive.colors, MendColor, writer_);

  // Sets are numbered without a gap, and every one that the material reads must be there.
  int sets = UvSetsNeeded(primitive, model_);
  for (int set = sets; set < std::ssize(primitive.uvs); ++set) {
    if (!primitive.uvs[set].empty()) sets = set + 1;
  }
  for (int set = 0; set < sets; ++set) {
    const std::vector<glm::vec2>& uvs = primitive.uvs[set];
    json[absl::StrCat("TEXCOORD_", set)] =
        uvs.empty() ? Zeros(primitive.positions.size(), 2)
                    : writer_.AddFloats(FloatsOf(uvs), 2, Target::kVertices);
  }
  return json;
}

void MeshWriter::WriteInfluences(const Primitive& primitive, Json& attributes) {
  for (int set = 0; set * kInfluencesInSet < primitive.influences; ++set) {
    std::vector<uint16_t> joints;
    std::vector<float> weights;
    for (size_t vertex = 0; vertex < primitive.positions.size(); ++vertex) {
      const size_t first = vertex * primitive.influences + set * kInfluencesInSet;
      std::copy_n(&primitive.joints[first], kInfluencesInSet, std::back_inserter(joints));
      std::copy_n(&primitive.weights[first], kInfluencesInSet, std::back_inserter(weights));
    }
    attributes[absl::StrCat("JOINTS_", set)] =
        writer_.AddShorts(joints, kInfluencesInSet, Target::kVertices);
    attributes[absl::StrCat("WEIGHTS_", set)] =
        writer_.AddFloats(weights, kInfluencesInSet, Target::kVertices);
  }
}

Json MeshWriter::WriteMorphTarget(const Primitive& primitive, const MorphTarget& target) {
  Json json;
  json["POSITION"] = target.positions.empty() ? Zeros(primitive.positions.size(), 3)
                                              : writer_.AddBoundedFloats(FloatsOf(target.positions),
                                                                         3, Target::kVertices);
  if (!target.normals.empty() && !primitive.normals.empty()) {
    json["NORMAL"] = writer_.AddFloats(FloatsOf(target.normals), 3, Target::kVertices);
  }
  return json;
}

int MeshWriter::Zeros(size_t count, int width) {
  const auto [entry, is_new] = zeros_.try_emplace({count, width});
  if (is_new) {
    entry->second =
        writer_.AddBoundedFloats(std::vector<float>(count * width), width, Target::kVertices);
  }
  return entry->second;
}

}  // namespace orrery::assets::glb
