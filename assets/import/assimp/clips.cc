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

}  // namespace

void AddClip(const aiAnimation& animation, const NodesByName& nodes, Asset& asset) {
  // Without a rate the times stay in ticks, for the format's own importer to judge.
  const double ticks_per_second = animation.mTicksPerSecond > 0 ? animation.mTicksPerSecond : 1;
  Asset::Clip clip = {.name = TextOf(animation.mName)};
  std::string unknown;
  const auto node_of = [&](const aiString& name) {
    const auto found = nodes.find(TextOf(name));
    if (found == nodes.end()) unknown = TextOf(name);
    return found == nodes.end() ? kNone : found->second;
  };
  const auto add = [&](int node, Track::Property property, const auto& keys, const auto& append) {
    if (node == kNone || keys.empty()) return;
    Track& track = clip.tracks.emplace_back(Track{.node = node, .property = property});
    for (const auto& key : keys) {
      track.times.push_back(static_cast<float>(key.mTime / ticks_per_second));
      append(key, track.values);
    }
  };

  for (const aiNodeAnim* channel : std::span(animation.mChannels, animation.mNumChannels)) {
    const int node = node_of(channel->mNodeName);
    const auto value = [](const auto& key, std::vector<float>& values) {
      Append(key.mValue, values);
    };
    add(node, Track::Property::kPosition,
        std::span(channel->mPositionKeys, channel->mNumPositionKeys), value);
    add(node, Track::Property::kRotation,
        std::span(channel->mRotationKeys, channel->mNumRotationKeys), value);
    add(node, Track::Property::kScale, std::span(channel->mScalingKeys, channel->mNumScalingKeys),
        value);
  }
  for (const aiMeshMorphAnim* channel :
       std::span(animation.mMorphMeshChannels, animation.mNumMorphMeshChannels)) {
    const int node = node_of(channel->mName);
    if (node == kNone || asset.nodes[node].morph_weights.empty()) continue;
    add(node, Track::Property::kMorphWeights, std::span(channel->mKeys, channel->mNumKeys),
        [&](const aiMeshMorphKey& key, std::vector<float>& values) {
          std::vector<float> weights = asset.nodes[node].morph_weights;
          for (unsigned i = 0; i < key.mNumValuesAndWeights; ++i) {
            if (key.mValues[i] < weights.size())
              weights[key.mValues[i]] = static_cast<float>(key.mWeights[i]);
          }
          values.insert(values.end(), weights.begin(), weights.end());
        });
  }

  if (!unknown.empty()) {
    asset.warnings.push_back(absl::StrFormat("clip %s animates %s, which is not in the file",
                                             Quoted(clip.name), Quoted(unknown)));
  }
  if (!clip.tracks.empty()) asset.clips.push_back(std::move(clip));
}

}  // namespace orrery::assets::assimp
