#include "sim/model/compile/compile.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "sim/base/text.h"
#include "sim/model/bounds/measure.h"
#include "sim/model/compile/bake.h"
#include "sim/model/compile/checks.h"
#include "sim/model/compile/mend.h"
#include "sim/model/motion/measure_motion.h"
#include "sim/model/naming.h"
#include "sim/model/sampling.h"

namespace orrery {
namespace {

constexpr size_t kMaxWarnings = 100;

template <typename Named>
void GiveUniqueNames(std::vector<Named>& items, const char* kind,
                     std::vector<std::string>& warnings) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const Named& item : items) names.push_back(item.name);
  if (const int repeats = MakeUnique(names, kind); repeats > 0) {
    warnings.push_back(
        absl::StrFormat(R"(%d %s names were used before, and have been given endings such as ".1")",
                        repeats, kind));
  }
  for (size_t i = 0; i < items.size(); ++i) items[i].name = std::move(names[i]);
}

absl::Status CheckReferences(const Asset& asset) {
  for (const Asset::Node& node : asset.nodes) {
    if (!IsIndexOrNone(node.parent, asset.nodes.size()) ||
        !IsIndexOrNone(node.mesh, asset.meshes.size()) ||
        !IsIndexOrNone(node.skin, asset.skins.size())) {
      return InvalidModel("node %s has a parent, mesh or skin that does not exist",
                          Quoted(node.name));
    }
  }
  for (const Skin& skin : asset.skins) {
    for (const int joint : skin.joints) {
      if (IsIndex(joint, asset.nodes.size())) continue;
      return InvalidModel("a skin uses node %d, which does not exist", joint);
    }
  }
  for (const Asset::Clip& clip : asset.clips) {
    for (const Track& track : clip.tracks) {
      if (IsIndex(track.node, asset.nodes.size())) continue;
      return InvalidModel("clip %s animates node %d, which does not exist", Quoted(clip.name),
                          track.node);
    }
  }
  return absl::OkStatus();
}

// For each node, its place in depth-first order. Siblings keep their order.
absl::StatusOr<std::vector<int>> DepthFirstPlaces(const std::vector<Asset::Node>& nodes) {
  std::vector<std::vector<int>> children(nodes.size());  // Last first, as a stack wants them.
  std::vector<int> pending;
  for (int node = static_cast<int>(nodes.size()) - 1; node >= 0; --node) {
    (nodes[node].parent == kNone ? pending : children[nodes[node].parent]).push_back(node);
  }
  std::vector<int> places(nodes.size(), kNone);
  for (int next = 0; !pending.empty(); ++next) {
    const int node = pending.back();
    pending.pop_back();
    places[node] = next;
    pending.insert(pending.end(), children[node].begin(), children[node].end());
  }
  if (const auto missed = std::ranges::find(places, kNone); missed != places.end()) {
    return InvalidModel("the parents of node %s form a cycle",
                        Quoted(nodes[missed - places.begin()].name));
  }
  return places;
}

absl::Status Flatten(Asset& asset) {
  ORRERY_ASSIGN_OR_RETURN(const std::vector<int> places, DepthFirstPlaces(asset.nodes));
  std::vector<Asset::Node> nodes(asset.nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    Asset::Node& node = nodes[places[i]] = std::move(asset.nodes[i]);
    if (node.parent != kNone) node.parent = places[node.parent];
  }
  asset.nodes = std::move(nodes);
  for (Skin& skin : asset.skins) {
    for (int& joint : skin.joints) joint = places[joint];
  }
  for (Asset::Clip& clip : asset.clips) {
    for (Track& track : clip.tracks) track.node = places[track.node];
  }
  return absl::OkStatus();
}

void AddNode(Asset::Node node, Model& model) {
  Skeleton& skeleton = model.rig.skeleton;
  MorphRange morphs{.first = static_cast<int>(skeleton.morph_names.size())};
  if (node.hidden) model.hidden_nodes.push_back(skeleton.size());
  if (node.mesh != kNone) {
    model.parts.push_back({skeleton.size(), node.mesh, node.skin});
    const std::vector<std::string>& names = model.meshes[node.mesh].morph_target_names;
    morphs.count = static_cast<int>(names.size());
    node.morph_weights.resize(names.size());
    std::ranges::copy(names, std::back_inserter(skeleton.morph_names));
    std::ranges::copy(node.morph_weights, std::back_inserter(skeleton.rest_morph_weights));
  }
  glm::quat& rotation = node.rest.rotation;
  std::array xyzw = {rotation.x, rotation.y, rotation.z, rotation.w};
  NormalizeRotation(xyzw);
  rotation = {xyzw[3], xyzw[0], xyzw[1], xyzw[2]};

  skeleton.parents.push_back(node.parent);
  skeleton.names.push_back(std::move(node.name));
  skeleton.source_indices.push_back(node.source_index);
  skeleton.rest.push_back(node.rest);
  skeleton.morph_ranges.push_back(morphs);
}

absl::Status TakeGeometry(Asset& asset, Model& model) {
  model.meshes = std::move(asset.meshes);
  model.skins = std::move(asset.skins);
  model.materials = std::move(asset.materials);
  model.images = std::move(asset.images);
  model.ktx2_images = std::move(asset.ktx2_images);
  model.variants = std::move(asset.variants);
  MakeUnique(model.variants, "variant");
  model.skinning = asset.skinning;
  for (Mesh& mesh : model.meshes) {
    const absl::Status status = MendMesh(mesh, model.warnings);
    ORRERY_RETURN_IF_ERROR(Within("mesh " + Quoted(mesh.name), status));
  }
  for (Skin& skin : model.skins) MendSkin(skin);
  for (Material& material : model.materials) material.name = ValidUtf8(material.name);
  return absl::OkStatus();
}

absl::Status TakeClips(Asset& asset, Model& model) {
  for (Asset::Clip& source : asset.clips) {
    const std::string context = "clip " + Quoted(source.name);
    absl::StatusOr<Clip> clip = MendClip(std::move(source), model.rig.skeleton, model.warnings);
    if (!clip.ok()) return Within(context, clip.status());
    model.rig.clips.push_back(*std::move(clip));
  }
  return absl::OkStatus();
}

void TidyWarnings(std::vector<std::string>& warnings) {
  if (warnings.size() > kMaxWarnings) {
    const size_t more = warnings.size() - kMaxWarnings + 1;
    warnings.resize(kMaxWarnings);
    warnings.back() = absl::StrFormat("and %d more warnings", more);
  }
  for (std::string& warning : warnings) warning = ValidUtf8(warning);
}

// The skeleton is checked already.
absl::Status CheckAndBakeClips(Rig& rig) {
  ORRERY_RETURN_IF_ERROR(CheckClips(rig));
  ORRERY_RETURN_IF_ERROR(Bake(rig));
  return CheckMagnitudes(rig);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Model>> CompileModel(Asset asset) {
  Model model{.warnings = std::move(asset.warnings)};
  GiveUniqueNames(asset.nodes, "node", model.warnings);
  GiveUniqueNames(asset.clips, "clip", model.warnings);
  ORRERY_RETURN_IF_ERROR(CheckReferences(asset));
  ORRERY_RETURN_IF_ERROR(Flatten(asset));

  ORRERY_RETURN_IF_ERROR(TakeGeometry(asset, model));
  for (Asset::Node& node : asset.nodes) AddNode(std::move(node), model);
  ORRERY_RETURN_IF_ERROR(CheckSkeleton(model.rig.skeleton));
  ORRERY_RETURN_IF_ERROR(CheckGeometry(model));

  ORRERY_RETURN_IF_ERROR(TakeClips(asset, model));
  ORRERY_RETURN_IF_ERROR(CheckAndBakeClips(model.rig));

  Measure(model);
  ORRERY_RETURN_IF_ERROR(CheckBounds(model.rig));
  MeasureMotions(model.rig);
  TidyWarnings(model.warnings);
  return std::make_shared<const Model>(std::move(model));
}

absl::Status RestoreRig(Rig& rig) {
  ORRERY_RETURN_IF_ERROR(CheckSkeleton(rig.skeleton));
  ORRERY_RETURN_IF_ERROR(CheckBounds(rig));
  return CheckAndBakeClips(rig);
}

absl::Status RestoreModel(Model& model) {
  ORRERY_RETURN_IF_ERROR(RestoreRig(model.rig));
  MeasureMotions(model.rig);
  return CheckGeometry(model);
}

}  // namespace orrery
