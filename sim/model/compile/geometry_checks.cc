#include <algorithm>
#include <numeric>
#include <span>

#include "sim/model/compile/checks.h"

namespace orrery {
namespace {

template <typename Vector>
bool AllFinite(const std::vector<Vector>& vectors) {
  return std::ranges::all_of(vectors, IsFinite<Vector>);
}

absl::Status CheckIndices(const std::vector<uint32_t>& indices, const Primitive& primitive) {
  if (primitive.topology > Topology::kPoints) return InvalidModel("its topology is unknown");
  if (indices.size() % (3 - static_cast<int>(primitive.topology)) != 0) {
    return InvalidModel("its last triangle or line is not complete");
  }
  const auto largest = std::ranges::max_element(indices);
  if (largest != indices.end() && *largest >= primitive.positions.size()) {
    return InvalidModel("an index is %d, but there are %d vertices", *largest,
                        primitive.positions.size());
  }
  return absl::OkStatus();
}

absl::Status CheckWeights(const Primitive& primitive) {
  const size_t count = primitive.influences;
  if (count != 0 && count != 4 && count != kMaxInfluences) {
    return InvalidModel("it has %d influences a vertex", count);
  }
  for (size_t first = 0; first < primitive.weights.size(); first += count) {
    const auto weights = std::span(primitive.weights).subspan(first, count);
    if (!(std::abs(std::accumulate(weights.begin(), weights.end(), 0.0) - 1) < 1e-3) ||
        std::ranges::min(weights) < 0) {
      return InvalidModel("the weights of vertex %d do not sum to 1", first / count);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPrimitive(const Primitive& primitive, const Mesh& mesh, const Model& model) {
  ORRERY_RETURN_IF_ERROR(CheckAttributeSizes(primitive));
  if (!IsIndexOrNone(primitive.material, model.materials.size())) {
    return InvalidModel("it uses material %d, which does not exist", primitive.material);
  }
  const std::vector<int>& choices = primitive.variant_materials;
  const auto exists = [&](int material) { return IsIndexOrNone(material, model.materials.size()); };
  if ((!choices.empty() && choices.size() != model.variants.size()) ||
      !std::ranges::all_of(choices, exists)) {
    return InvalidModel("it uses a variant or a material that does not exist");
  }
  if (!AllFinite(primitive.positions)) return InvalidModel("a position is not finite");
  if (!AllFinite(primitive.normals) || !AllFinite(primitive.tangents) ||
      !AllFinite(primitive.uvs[0]) || !AllFinite(primitive.uvs[1]) ||
      !AllFinite(primitive.colors)) {
    return InvalidModel("a vertex attribute is not finite");
  }
  if (primitive.morph_targets.size() != mesh.morph_target_names.size()) {
    return InvalidModel("its morph targets do not match their names");
  }
  for (const MorphTarget& target : primitive.morph_targets) {
    if (!AllFinite(target.positions) || !AllFinite(target.normals)) {
      return InvalidModel("an offset of a morph target is not finite");
    }
  }
  ORRERY_RETURN_IF_ERROR(CheckIndices(primitive.indices, primitive));
  for (const LevelOfDetail& level : primitive.levels) {
    ORRERY_RETURN_IF_ERROR(CheckIndices(level.indices, primitive));
    if (!std::isfinite(level.error)) return InvalidModel("a level's error is not finite");
  }
  return CheckWeights(primitive);
}

absl::Status CheckSkin(const Skin& skin, const Skeleton& skeleton) {
  if (skin.inverse_bind_matrices.size() != skin.joints.size()) {
    return InvalidModel("a skin has %d joints, but %d inverse bind matrices", skin.joints.size(),
                        skin.inverse_bind_matrices.size());
  }
  for (size_t i = 0; i < skin.joints.size(); ++i) {
    if (!IsIndex(skin.joints[i], skeleton.size())) {
      return InvalidModel("a skin uses node %d, which does not exist", skin.joints[i]);
    }
    const glm::mat4& matrix = skin.inverse_bind_matrices[i];
    if (!IsFinite(matrix[0] + matrix[1] + matrix[2] + matrix[3])) {
      return InvalidModel("the inverse bind matrix of %s is not finite",
                          Quoted(skeleton.names[skin.joints[i]]));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckPart(const Part& part, const Model& model) {
  const Skeleton& skeleton = model.rig.skeleton;
  if (!IsIndex(part.node, skeleton.size()) || !IsIndex(part.mesh, model.meshes.size()) ||
      !IsIndexOrNone(part.skin, model.skins.size())) {
    return InvalidModel("a part uses a node, mesh or skin that does not exist");
  }
  const Mesh& mesh = model.meshes[part.mesh];
  if (static_cast<int>(mesh.morph_target_names.size()) != skeleton.morph_ranges[part.node].count) {
    return InvalidModel("the morph targets of mesh %s do not match its node's", Quoted(mesh.name));
  }
  if (part.skin == kNone) return absl::OkStatus();
  const size_t joints = model.skins[part.skin].joints.size();
  for (const Primitive& primitive : mesh.primitives) {
    const auto largest = std::ranges::max_element(primitive.joints);
    if (largest != primitive.joints.end() && *largest >= joints) {
      return InvalidModel("mesh %s is weighted to joint %d, but its skin has %d joints",
                          Quoted(mesh.name), *largest, joints);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckMaterial(const Material& material, const Model& model) {
  bool finite = IsFinite(material.base_color) && IsFinite(material.emissive) &&
                std::isfinite(material.metallic + material.roughness + material.normal_scale +
                              material.occlusion_strength + material.alpha_cutoff);
  finite &= IsFinite(material.specular.color + material.volume.attenuation_color +
                     material.sheen.color) &&
            std::isfinite(material.ior + material.specular.factor + material.transmission.factor +
                          material.volume.thickness + material.volume.attenuation_distance +
                          material.clearcoat.factor + material.clearcoat.roughness +
                          material.clearcoat.normal_scale + material.sheen.roughness);
  for (const Texture* texture : TexturesOf(material)) {
    if (!IsIndexOrNone(texture->image, model.images.size()) || !IsIndex(texture->uv_set, 2) ||
        !IsIndexOrNone(texture->ktx2, model.ktx2_images.size()) ||
        std::max(texture->wrap_u, texture->wrap_v) > Wrap::kMirror) {
      return InvalidModel("material %s uses an image, UV set or wrap mode that does not exist",
                          Quoted(material.name));
    }
    finite &= IsFinite(texture->offset + texture->scale + texture->rotation_radians);
  }
  if (!finite || material.alpha_mode > AlphaMode::kBlend) {
    return InvalidModel("material %s has a value that is not finite", Quoted(material.name));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckAttributeSizes(const Primitive& primitive) {
  const size_t vertices = primitive.positions.size();
  const auto fits = [&](const auto& list) { return list.empty() || list.size() == vertices; };
  bool all_fit = fits(primitive.normals) && fits(primitive.tangents) && fits(primitive.uvs[0]) &&
                 fits(primitive.uvs[1]) && fits(primitive.colors) && primitive.influences >= 0 &&
                 primitive.joints.size() == vertices * primitive.influences &&
                 primitive.weights.size() == primitive.joints.size();
  for (const MorphTarget& target : primitive.morph_targets) {
    all_fit &= fits(target.positions) && fits(target.normals);
  }
  if (all_fit) return absl::OkStatus();
  return InvalidModel("it has %d positions, but another number of some other attribute", vertices);
}

absl::Status CheckGeometry(const Model& model) {
  if (model.skinning > Skinning::kDualQuaternion) return InvalidModel("its skinning is unknown");
  for (const Mesh& mesh : model.meshes) {
    for (const Primitive& primitive : mesh.primitives) {
      ORRERY_RETURN_IF_ERROR(
          Within("mesh " + Quoted(mesh.name), CheckPrimitive(primitive, mesh, model)));
    }
  }
  for (const Skin& skin : model.skins) ORRERY_RETURN_IF_ERROR(CheckSkin(skin, model.rig.skeleton));
  for (const Part& part : model.parts) ORRERY_RETURN_IF_ERROR(CheckPart(part, model));
  for (const int node : model.hidden_nodes) {
    if (IsIndex(node, model.rig.skeleton.size())) continue;
    return InvalidModel("it hides node %d, which does not exist", node);
  }
  for (const Material& material : model.materials) {
    ORRERY_RETURN_IF_ERROR(CheckMaterial(material, model));
  }
  for (const Image& image : model.images) {
    if (image.width <= 0 || image.height <= 0 ||
        image.rgba.size() != size_t{4} * image.width * image.height) {
      return InvalidModel("an image of %d x %d pixels has %d bytes", image.width, image.height,
                          image.rgba.size());
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery
