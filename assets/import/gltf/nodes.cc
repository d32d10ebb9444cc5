#include "assets/import/gltf/nodes.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>
#include <map>
#include <utility>

#include "assets/import/gltf/elements.h"

namespace orrery::assets::gltf {
namespace {

// How far, as a share of its length, an axis may stray before shear is worth a warning.
constexpr double kShearTolerance = 1e-3;
constexpr size_t kMaxInstances = 65'536;

enum class Role { kLeftOut, kTransformOnly, kShown };

absl::StatusOr<std::vector<int>> FindParents(const tinygltf::Model& gltf) {
  std::vector<int> parents(gltf.nodes.size(), kNone);
  for (int node = 0; node < std::ssize(gltf.nodes); ++node) {
    for (const int child : gltf.nodes[node].children) {
      if (parents[child] != kNone && parents[child] != node) {
        return Invalid("nodes[%d] is a child of both nodes[%d] and nodes[%d]", child,
                       parents[child], node);
      }
      parents[child] = node;
    }
  }
  return parents;
}

// A file with no scene, or an empty one, is a library of nodes: it shows them all.
std::vector<Role> RolesInScene(const tinygltf::Model& gltf, std::vector<std::string>& warnings) {
  const size_t scene = std::max(gltf.defaultScene, 0);
  const bool has_scene = scene < gltf.scenes.size() && !gltf.scenes[scene].nodes.empty();
  std::vector<Role> roles(gltf.nodes.size(), has_scene ? Role::kLeftOut : Role::kShown);
  if (!has_scene) return roles;
  if (gltf.scenes.size() > 1) {
    warnings.push_back(absl::StrFormat(
        "the file has %d scenes; only its default, scene %d, is used", gltf.scenes.size(), scene));
  }
  std::vector<int> pending = gltf.scenes[scene].nodes;
  while (!pending.empty()) {
    const int node = pending.back();
    pending.pop_back();
    if (std::exchange(roles[node], Role::kShown) == Role::kShown) continue;
    pending.insert(pending.end(), gltf.nodes[node].children.begin(),
                   gltf.nodes[node].children.end());
  }
  return roles;
}

// Brings in the ancestors and joints on which the shown nodes depend.
void AddSupports(const tinygltf::Model& gltf, const std::vector<int>& parents,
                 std::vector<Role>& roles) {
  const auto keep_with_ancestors = [&](int node) {
    for (; node != kNone && roles[node] == Role::kLeftOut; node = parents[node]) {
      roles[node] = Role::kTransformOnly;
    }
  };
  for (size_t node = 0; node < roles.size(); ++node) {
    if (roles[node] != Role::kShown) continue;
    keep_with_ancestors(parents[node]);
    if (const int skin = gltf.nodes[node].skin; skin >= 0) {
      for (const int joint : gltf.skins[skin].joints) keep_with_ancestors(joint);
    }
  }
}

glm::quat ToRotation(const glm::vec4& xyzw) { return {xyzw.w, xyzw.x, xyzw.y, xyzw.z}; }

bool Shears(const glm::dmat4& matrix, const Transform& nearest) {
  const glm::dmat4 kept = nearest.ToMatrix();
  for (int axis = 0; axis < 3; ++axis) {
    if (glm::distance(kept[axis], matrix[axis]) > kShearTolerance * glm::length(matrix[axis])) {
      return true;
    }
  }
  return false;
}

NodeTransform RestOf(const tinygltf::Node& node, std::vector<std::string>& warnings) {
  if (!node.matrix.empty()) {
    const glm::dmat4 matrix = glm::make_mat4(node.matrix.data());
    const Transform nearest = Decompose(matrix);
    if (Shears(matrix, nearest)) {
      warnings.push_back(
          absl::StrFormat("the matrix of node %s shears, which glTF forbids; the shear is dropped",
                          Quoted(node.name)));
    }
    return {nearest.position, glm::quat(nearest.rotation), nearest.scale};
  }
  NodeTransform rest;
  if (!node.translation.empty()) rest.position = glm::make_vec3(node.translation.data());
  if (!node.rotation.empty()) rest.rotation = ToRotation(glm::make_vec4(node.rotation.data()));
  if (!node.scale.empty()) rest.scale = glm::make_vec3(node.scale.data());
  return rest;
}

// `places` has the asset's index for each of the document's nodes.
absl::StatusOr<Skin> ReadSkin(const Document& document, const tinygltf::Skin& source,
                              const std::vector<int>& places) {
  Skin skin;
  for (const int joint : source.joints) skin.joints.push_back(places[joint]);
  if (source.inverseBindMatrices < 0) return skin;

  ORRERY_ASSIGN_OR_RETURN(const Elements matrices,
                          ReadAccessor(document, source.inverseBindMatrices));
  if (matrices.count() < skin.joints.size()) {
    return Invalid("it has %d joints but only %d inverse bind matrices", skin.joints.size(),
                   matrices.count());
  }
  ORRERY_ASSIGN_OR_RETURN(skin.inverse_bind_matrices, matrices.As<glm::mat4>());
  skin.inverse_bind_matrices.resize(skin.joints.size());
  return skin;
}

absl::Status ReadSkins(const Document& document, const std::vector<int>& places, Asset& asset) {
  std::map<int, int> skins;  // From the document's indices to the asset's.
  for (Asset::Node& node : asset.nodes) {
    if (node.skin == kNone) continue;
    const auto [entry, is_new] = skins.try_emplace(node.skin, asset.skins.size());
    if (is_new) {
      absl::StatusOr<Skin> skin = ReadSkin(document, document.gltf.skins[node.skin], places);
      ORRERY_RETURN_IF_ERROR(Within(absl::StrCat("skins[", node.skin, "]"), skin.status()));
      asset.skins.push_back(*std::move(skin));
    }
    node.skin = entry->second;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<NodeTransform>> ReadInstances(const Document& document,
                                                         const tinygltf::Value& attributes) {
  std::vector<NodeTransform> instances;
  for (const std::string name : {"TRANSLATION", "ROTATION", "SCALE"}) {
    if (!attributes.Has(name)) continue;
    ORRERY_ASSIGN_OR_RETURN(const Elements elements,
                            ReadAccessor(document, attributes.Get(name).Get<int>()));
    ORRERY_RETURN_IF_ERROR(elements.CheckWidth(name == "ROTATION" ? 4 : 3));
    if (elements.count() > kMaxInstances) {
      return Invalid("it has %d instances, and %d is the most", elements.count(), kMaxInstances);
    }
    if (!instances.empty() && instances.size() != elements.count()) {
      return Invalid("the attributes of its instances differ in length");
    }
    instances.resize(elements.count());
    const std::vector<float> values = elements.Floats();
    for (size_t i = 0; i < instances.size(); ++i) {
      const float* value = &values[i * elements.width];
      if (name == "TRANSLATION") instances[i].position = glm::make_vec3(value);
      if (name == "ROTATION") instances[i].rotation = ToRotation(glm::make_vec4(value));
      if (name == "SCALE") instances[i].scale = glm::make_vec3(value);
    }
  }
  return instances;
}

// Moves the mesh of a node with EXT_mesh_gpu_instancing to a child for each instance.
absl::Status ExpandInstances(const Document& document, int place, Asset& asset) {
  const Asset::Node holder = asset.nodes[place];
  const tinygltf::Value& extension =
      Member(document.gltf.nodes[*holder.source_index].extensions, "EXT_mesh_gpu_instancing");
  const auto instances = ReadInstances(document, Member(extension, "attributes"));
  ORRERY_RETURN_IF_ERROR(
      Within(absl::StrCat("nodes[", *holder.source_index, "]"), instances.status()));
  if (instances->empty()) return absl::OkStatus();

  const std::string stem =
      holder.name.empty() ? absl::StrCat("node", *holder.source_index) : holder.name;
  for (size_t i = 0; i < instances->size(); ++i) {
    asset.nodes.push_back({.name = absl::StrCat(stem, "_instance", i),
                           .parent = place,
                           .rest = (*instances)[i],
                           .mesh = holder.mesh,
                           .skin = holder.skin,
                           .morph_weights = holder.morph_weights});
  }
  asset.nodes[place] = {holder.name, holder.parent, holder.source_index, holder.rest};
  asset.nodes[place].hidden = holder.hidden;
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadNodes(const Document& document, Asset& asset) {
  const tinygltf::Model& gltf = document.gltf;
  ORRERY_ASSIGN_OR_RETURN(const std::vector<int> parents, FindParents(gltf));
  std::vector<Role> roles = RolesInScene(gltf, asset.warnings);
  AddSupports(gltf, parents, roles);

  std::vector<int> places(gltf.nodes.size(), kNone);
  for (int index = 0; index < std::ssize(gltf.nodes); ++index) {
    if (roles[index] == Role::kLeftOut) continue;
    const tinygltf::Node& source = gltf.nodes[index];
    places[index] = static_cast<int>(asset.nodes.size());
    Asset::Node& node = asset.nodes.emplace_back(Asset::Node{
        .name = source.name, .source_index = index, .rest = RestOf(source, asset.warnings)});
    const tinygltf::Value& visible =
        Member(Member(source.extensions, "KHR_node_visibility"), "visible");
    node.hidden = visible.IsBool() && !visible.Get<bool>();
    if (roles[index] != Role::kShown || source.mesh < 0) continue;
    node.mesh = source.mesh;
    node.skin = source.skin;
    const auto& weights = source.weights.empty() ? gltf.meshes[node.mesh].weights : source.weights;
    node.morph_weights.assign(weights.begin(), weights.end());
  }
  for (Asset::Node& node : asset.nodes) {
    if (const int parent = parents[*node.source_index]; parent != kNone) {
      node.parent = places[parent];
    }
  }

  ORRERY_RETURN_IF_ERROR(ReadSkins(document, places, asset));
  for (const int place : places) {
    if (place == kNone || asset.nodes[place].mesh == kNone) continue;
    ORRERY_RETURN_IF_ERROR(ExpandInstances(document, place, asset));
  }
  return absl::OkStatus();
}

}  // namespace orrery::assets::gltf
