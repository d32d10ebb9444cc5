#include "assets/import/pipeline/clip_transfer.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "assets/import/pipeline/joint_match.h"
#include "assets/import/pipeline/key_copy.h"
#include "assets/retarget/retargeter.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"
#include "sim/model/naming.h"

namespace orrery::assets {
namespace {

using retarget::JointMap;
using retarget::Retargeter;

// As the compiled model will have them, which is what a user knows them by.
std::vector<std::string> UniqueNamesOf(const Asset& asset) {
  std::vector<std::string> names;
  names.reserve(asset.nodes.size());
  for (const Asset::Node& node : asset.nodes) names.push_back(node.name);
  MakeUnique(names, "node");
  return names;
}

// All of an asset that retargeting reads. Each node's source index is its index in the asset.
absl::StatusOr<std::shared_ptr<const Model>> CompileShape(const Asset& asset,
                                                          std::span<const Asset::Clip> clips) {
  Asset shape = {.nodes = asset.nodes, .clips = {clips.begin(), clips.end()}, .skins = asset.skins};
  for (int node = 0; node < std::ssize(shape.nodes); ++node) {
    shape.nodes[node].source_index = node;
    shape.nodes[node].morph_weights.clear();
  }
  for (Asset::Clip& clip : shape.clips) {
    std::erase_if(clip.tracks, [](const Track& track) {
      return track.property == Track::Property::kMorphWeights;
    });
  }
  for (const Mesh& mesh : asset.meshes) {
    Mesh& bare = shape.meshes.emplace_back(Mesh{.name = mesh.name});
    for (const Primitive& primitive : mesh.primitives) {
      bare.primitives.push_back({.topology = primitive.topology,
                                 .positions = primitive.positions,
                                 .influences = primitive.influences,
                                 .joints = primitive.joints,
                                 .weights = primitive.weights,
                                 .indices = primitive.indices});
    }
  }
  return CompileModel(std::move(shape));
}

int AssetNodeOf(const Model& shape, int node) {
  return shape.rig.skeleton.source_indices[node].value_or(kNone);
}

// The match, between the nodes of the two compiled shapes.
std::vector<int> PairsOf(const JointMatch& match, const Model& source, const Model& target) {
  std::vector<int> target_nodes(match.model_nodes.size(), kNone);
  for (int node = 0; node < target.rig.skeleton.size(); ++node) {
    target_nodes[AssetNodeOf(target, node)] = node;
  }
  std::vector<int> pairs;
  for (int node = 0; node < source.rig.skeleton.size(); ++node) {
    const int partner = match.nodes[AssetNodeOf(source, node)];
    pairs.push_back(partner == kNone ? kNone : target_nodes[partner]);
  }
  return pairs;
}

// Whether two humanoids differ only in fingers, props and the like.
bool HaveSameBody(const Retargeter& retargeter, const Model& source, const JointMatch& match,
                  std::span<const int> pairs) {
  const retarget::RoleNodes& theirs = retargeter.source_humanoid()->roles;
  const retarget::RoleNodes& ours = retargeter.target_humanoid()->roles;
  std::vector<int> roles = {retarget::kHead};
  for (const retarget::BodySide side : retarget::kBodySides) {
    for (int role = retarget::kUpperArm; role <= retarget::kFoot; ++role) {
      roles.push_back(OnSide(side, role));
    }
  }
  for (const int role : roles) {
    if ((theirs[role] == kNone ? kNone : pairs[theirs[role]]) != ours[role]) return false;
    for (int node = theirs[role]; node != kNone; node = source.rig.skeleton.parents[node]) {
      const int in_file = AssetNodeOf(source, node);
      if (match.unlike[in_file] || (match.nodes[in_file] == kNone && match.animated[in_file]))
        return false;
    }
  }
  return true;
}

absl::Status SkeletonMismatch(const Retargeter& retargeter, const std::string& joint) {
  const bool source = retargeter.source_humanoid() != nullptr;
  const bool target = retargeter.target_humanoid() != nullptr;
  return InvalidArgument("SKELETON_MISMATCH",
                         "the model has none of the joints that it animates, such as %s, and no "
                         "humanoid was found in %s; pair the joints with jointMap",
                         Quoted(joint),
                         source   ? "the model"
                         : target ? "the clip file"
                                  : "either");
}

std::vector<std::string> MorphNames(const Asset& asset, int node) {
  const int mesh = asset.nodes[node].mesh;
  if (mesh < 0 || mesh >= std::ssize(asset.meshes)) return {};
  return asset.meshes[mesh].morph_target_names;
}

// Puts each key's weights in the order of the model's targets, if both files name them.
void ReorderWeights(const std::vector<std::string>& from, const std::vector<std::string>& to,
                    Track& track) {
  if (from == to || from.empty() || from.front().empty()) return;
  std::vector<float> values;
  for (size_t key = 0; key + from.size() <= track.values.size(); key += from.size()) {
    for (const std::string& name : to) {
      const size_t target = std::ranges::find(from, name) - from.begin();
      values.push_back(target < from.size() ? track.values[key + target] : 0);
    }
  }
  track.values = std::move(values);
}

// A clip of `source` with other tracks for its joints, and its own for the morph targets that
// `model` has too.
Asset::Clip WithTracks(const Asset::Clip& clip, std::vector<Track> tracks, const Asset& source,
                       const JointMatch& match, const Asset& model) {
  for (const Track& track : clip.tracks) {
    const int node = match.nodes[track.node];
    if (track.property != Track::Property::kMorphWeights || node == kNone ||
        node >= std::ssize(model.nodes) || MorphNames(model, node).empty()) {
      continue;
    }
    Track& moved = tracks.emplace_back(track);
    ReorderWeights(MorphNames(source, track.node), MorphNames(model, node), moved);
    moved.node = node;
  }
  return {clip.name, std::move(tracks), clip.markers};
}

}  // namespace

absl::StatusOr<ClipTransfer::Result> ClipTransfer::From(
    const Asset& source, const std::map<std::string, std::string>& joint_map) {
  ORRERY_ASSIGN_OR_RETURN(const JointMap given, JointMap::Resolve(joint_map, UniqueNamesOf(source),
                                                                  UniqueNamesOf(model_)));
  const JointMatch match = MatchJoints(source, model_, given.pairs);
  Result result;
  const auto copy_keys = [&] {
    if (match.model_nodes.size() != model_.nodes.size()) compiled_.reset();
    model_.nodes = match.model_nodes;
    const KeyCopier copier(source, match);
    for (const Asset::Clip& clip : source.clips) {
      result.clips.push_back(WithTracks(clip, copier.TracksFor(clip), source, match, model_));
    }
    return std::move(result);
  };
  if (match.IsExact()) return copy_keys();

  ORRERY_ASSIGN_OR_RETURN(const auto theirs, CompileShape(source, source.clips));
  ORRERY_ASSIGN_OR_RETURN(const Model* const ours, CompiledModel());
  ORRERY_ASSIGN_OR_RETURN(
      const JointMap map,
      JointMap::Resolve(joint_map, theirs->rig.skeleton.names, ours->rig.skeleton.names));
  const std::vector<int> pairs = PairsOf(match, *theirs, *ours);
  const Retargeter retargeter(*theirs, *ours, pairs, map);
  if (retargeter.by_roles()) {
    if (HaveSameBody(retargeter, *theirs, match, pairs)) return copy_keys();
  } else {
    if (!match.missing.empty()) {
      const std::string& example = source.nodes[match.missing.front()].name;
      if (std::ssize(match.missing) == match.keyed_count)
        return SkeletonMismatch(retargeter, example);
      result.warnings.push_back(
          absl::StrFormat("the model lacks %d of the %d nodes that it animates, such as %s; their "
                          "keys were left out",
                          match.missing.size(), match.keyed_count, Quoted(example)));
    }
    if (match.is_close) return copy_keys();
  }

  for (std::string& doubt : retargeter.Doubts()) result.warnings.push_back(std::move(doubt));
  for (size_t i = 0; i < source.clips.size(); ++i) {
    std::vector<Track> tracks = retargeter.TracksFor(theirs->rig.clips[i]);
    for (Track& track : tracks) track.node = AssetNodeOf(*ours, track.node);
    result.clips.push_back(WithTracks(source.clips[i], std::move(tracks), source, match, model_));
  }
  return result;
}

// Its first clip shows how it stands, if its rest pose does not.
absl::StatusOr<const Model*> ClipTransfer::CompiledModel() {
  if (compiled_ == nullptr) {
    const auto first_clip = std::span(model_.clips).first(std::min<size_t>(own_clip_count_, 1));
    ORRERY_ASSIGN_OR_RETURN(compiled_, CompileShape(model_, first_clip));
  }
  return compiled_.get();
}

}  // namespace orrery::assets
