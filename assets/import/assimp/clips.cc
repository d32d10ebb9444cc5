#include <algorithm>

#include "assets/import/assimp/convert.h"
#include "sim/base/error.h"

namespace orrery::assets::assimp {
namespace {

void Append(const aiVector3D& v, std::vector<float>& values) {
  values.insert(values.end(), {v.x, v.y, v.z});
}

void Append(const aiQuaternion& q, std::vector<float>& values) {
  values.insert(values.end(), {q.x, q.y, q.z, q.w});
}

// Assimp gives a property that has no keys one, from the first node of the channel's name. That may
// be a mesh that shares it with the joint.
bool OnlyHolds(const Track& track, const NodeTransform& transform) {
  if (track.times.size() != 1) return false;
  const std::vector<float>& v = track.values;
  const glm::vec3 xyz(v[0], v[1], v[2]);
  if (track.property == Track::Property::kRotation) {
    return std::abs(glm::dot(glm::quat(v[3], xyz), transform.rotation)) > 0.99999F;
  }
  const bool scales = track.property == Track::Property::kScale;
  return glm::distance(xyz, scales ? transform.scale : transform.position) < 1e-5F;
}

}  // namespace

void AddClip(const aiAnimation& animation, const NodesByName& nodes, const NodesByName& mesh_nodes,
             Asset& asset) {
  // Without a rate the times stay in ticks, for the format's own importer to judge.
  const double ticks_per_second = animation.mTicksPerSecond > 0 ? animation.mTicksPerSecond : 1;
  Asset::Clip clip = {.name = TextOf(animation.mName)};
  std::string unknown;
  const auto node_of = [&](const NodesByName& among, const aiString& name) {
    const auto found = among.find(TextOf(name));
    if (found == among.end()) unknown = TextOf(name);
    return found == among.end() ? kNone : found->second;
  };
  const auto add = [&](int node, Track::Property property, const auto& keys) {
    if (node == kNone || keys.empty()) return;
    Track& track = clip.tracks.emplace_back(Track{.node = node, .property = property});
    for (const auto& key : keys) {
      track.times.push_back(static_cast<float>(key.mTime / ticks_per_second));
      Append(key.mValue, track.values);
    }
  };

  for (const aiNodeAnim* channel : std::span(animation.mChannels, animation.mNumChannels)) {
    const int node = node_of(nodes, channel->mNodeName);
    const size_t first_track = clip.tracks.size();
    add(node, Track::Property::kPosition,
        std::span(channel->mPositionKeys, channel->mNumPositionKeys));
    add(node, Track::Property::kRotation,
        std::span(channel->mRotationKeys, channel->mNumRotationKeys));
    add(node, Track::Property::kScale, std::span(channel->mScalingKeys, channel->mNumScalingKeys));
    if (const int namesake = node_of(mesh_nodes, channel->mNodeName); namesake != node) {
      const auto dropped = std::ranges::remove_if(
          clip.tracks.begin() + static_cast<ptrdiff_t>(first_track), clip.tracks.end(),
          [&](const Track& track) { return OnlyHolds(track, asset.nodes[namesake].rest); });
      clip.tracks.erase(dropped.begin(), dropped.end());
    }
  }
  if (!unknown.empty()) {
    asset.warnings.push_back(absl::StrFormat("clip %s animates %s, which is not in the file",
                                             Quoted(clip.name), Quoted(unknown)));
  }
  if (!clip.tracks.empty()) asset.clips.push_back(std::move(clip));
}

}  // namespace orrery::assets::assimp
