#include "assets/import/pipeline/joint_match.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "assets/bundle/paths.h"

namespace orrery::assets {
namespace {

std::vector<bool> JointsOf(const Asset& asset) {
  std::vector<bool> joints(asset.nodes.size());
  for (const Skin& skin : asset.skins) {
    for (const int joint : skin.joints) {
      if (joint >= 0 && joint < std::ssize(joints)) joints[joint] = true;
    }
  }
  return joints;
}

// What each node is matched by. A node whose key is empty is not matched.
struct NameKeys {
  std::vector<std::string> operator()(const Asset& asset) const {
    const std::vector<bool> joints = JointsOf(asset);
    const auto is_mesh = [&](size_t node) {
      return asset.nodes[node].mesh != kNone && !joints[node];
    };
    std::set<std::string_view> mesh_names;
    for (size_t node = 0; node < joints.size(); ++node) {
      if (is_mesh(node)) mesh_names.insert(asset.nodes[node].name);
    }
    std::vector<std::string> keys;
    for (size_t node = 0; node < joints.size(); ++node) {
      std::string key = asset.nodes[node].name;
      // An exporter may have made a joint's name unique, because a mesh had it first.
      if (bare && (key.ends_with(".1") || key.ends_with("_1")) &&
          mesh_names.contains(key.substr(0, key.size() - 2))) {
        key.resize(key.size() - 2);
      }
      if (bare) key = Folded(key.substr(key.find_last_of(":|") + 1));
      if (with_kind && !key.empty()) key += is_mesh(node) ? 'm' : 'j';
      keys.push_back(std::move(key));
    }
    return keys;
  }

  bool bare = false;
  bool with_kind = false;
};

// Nodes that share a name are paired in the order of their files.
void PairByName(const Asset& source, const Asset& model, NameKeys keys_of,
                const std::vector<bool>& settled, std::vector<int>& nodes) {
  const std::set<int> taken(nodes.begin(), nodes.end());
  std::vector<std::string> keys = keys_of(model);
  std::multimap<std::string, int> free;
  for (int node = 0; node < std::ssize(keys); ++node) {
    if (!taken.contains(node) && !keys[node].empty()) free.emplace(std::move(keys[node]), node);
  }
  keys = keys_of(source);
  for (size_t node = 0; node < nodes.size(); ++node) {
    const auto found = free.lower_bound(keys[node]);
    if (nodes[node] != kNone || settled[node] || found == free.end() || found->first != keys[node])
      continue;
    nodes[node] = found->second;
    free.erase(found);
  }
}

void InsertLinks(const Asset& source, const std::vector<bool>& settled, JointMatch& match) {
  std::vector<int>& nodes = match.nodes;
  std::vector<Asset::Node>& model = match.model_nodes;
  for (size_t node = 0; node < nodes.size(); ++node) {
    const int link = source.nodes[node].parent;
    if (nodes[node] == kNone || link == kNone || !match.animated[link] || settled[link]) continue;
    const int above = source.nodes[link].parent;
    if (above == kNone || nodes[above] == kNone || model[nodes[node]].parent != nodes[above])
      continue;
    if (nodes[link] == kNone) {
      nodes[link] = static_cast<int>(model.size());
      model.push_back({.name = source.nodes[link].name, .parent = nodes[above]});
    }
    if (model[nodes[link]].parent == nodes[above] && nodes[link] != nodes[node] &&
        model[nodes[link]].rest == NodeTransform()) {
      model[nodes[node]].parent = nodes[link];
    }
  }
}

// Whether every key of a track has the value that its node has at rest.
bool StaysAtRest(const Track& track, const NodeTransform& rest) {
  const std::vector<float>& v = track.values;
  const bool cubic = track.interpolation == Track::Interpolation::kCubic;
  const size_t width = track.property == Track::Property::kRotation ? 4 : 3;
  for (size_t i = cubic ? width : 0; i + width <= v.size(); i += cubic ? 3 * width : width) {
    const glm::vec3 xyz(v[i], v[i + 1], v[i + 2]);
    if (track.property == Track::Property::kRotation) {
      if (std::abs(glm::dot(glm::quat(v[i + 3], xyz), rest.rotation)) < 0.99999F) return false;
      continue;
    }
    const glm::vec3 held = track.property == Track::Property::kScale ? rest.scale : rest.position;
    if (glm::distance(xyz, held) > 1e-4F * glm::length(held) + 1e-7F) return false;
  }
  return true;
}

void FindTops(const Asset& source, const Asset& model, JointMatch& match) {
  const size_t size = source.nodes.size();
  std::vector<bool> moves(size);
  for (const Asset::Clip& clip : source.clips) {
    for (const Track& track : clip.tracks) {
      if (track.property == Track::Property::kMorphWeights || moves[track.node]) continue;
      moves[track.node] = !StaysAtRest(track, source.nodes[track.node].rest);
    }
  }
  std::vector<bool> bears_keys(size);
  for (size_t node = 0; node < size; ++node) {
    if (!match.animated[node]) continue;
    ForEachAncestor(source.nodes, static_cast<int>(node), [&](int above) {
      const bool known = bears_keys[above];
      bears_keys[above] = true;
      return !known;
    });
  }
  // A joint that is held still may be posed all the same, unless it is a root bone at the origin.
  std::vector<bool> joints = JointsOf(model);
  joints.resize(match.model_nodes.size());
  const auto only_holds = [&](int node) {
    return bears_keys[node] && !moves[node] &&
           (!joints[match.nodes[node]] || source.nodes[node].rest.position == glm::vec3(0));
  };
  for (int node = 0; node < static_cast<int>(size); ++node) {
    bool is_outermost = match.nodes[node] != kNone;
    ForEachAncestor(source.nodes, node, [&](int above) {
      return is_outermost = is_outermost && (match.nodes[above] == kNone || only_holds(above));
    });
    if (is_outermost) (only_holds(node) ? match.containers : match.tops)[node] = true;
  }
}

// The same skeleton may come in other units. A file that states no offsets has none to compare.
void CompareBones(const Asset& source, JointMatch& match) {
  struct Bone {
    int node;
    glm::vec3 theirs;
    glm::vec3 ours;
  };
  std::vector<Bone> bones;
  float their_longest = 0;
  float our_longest = 0;
  for (int node = 0; node < std::ssize(source.nodes); ++node) {
    if (match.nodes[node] == kNone || match.tops[node] || match.containers[node]) continue;
    const Asset::Node& theirs = source.nodes[node];
    const Asset::Node& ours = match.model_nodes[match.nodes[node]];
    if (match.nodes[theirs.parent] != ours.parent) {
      match.unlike[node] = true;
      match.is_close = match.is_close && !match.animated[node];
      continue;
    }
    bones.push_back({node, theirs.rest.position, ours.rest.position});
    their_longest = std::max(their_longest, glm::length(theirs.rest.position));
    our_longest = std::max(our_longest, glm::length(ours.rest.position));
  }
  // An offset that is all rounding has no length or direction to compare.
  std::erase_if(bones, [&](const Bone& bone) {
    return !(glm::length(bone.theirs) > 1e-4F * their_longest &&
             glm::length(bone.ours) > 1e-4F * our_longest);
  });
  std::vector<float> ratios;
  ratios.reserve(bones.size());
  for (const Bone& bone : bones)
    ratios.push_back(glm::length(bone.ours) / glm::length(bone.theirs));
  match.bone_count = static_cast<int>(bones.size());
  if (bones.empty()) return;

  std::ranges::sort(ratios);
  const float median = ratios[ratios.size() / 2];
  if (std::abs(median - 1) > 0.02F) match.unit_ratio = median;
  size_t turned = 0;
  size_t stretched = 0;
  for (const auto& [node, theirs, ours] : bones) {
    match.unlike[node] = glm::distance(theirs * median, ours) > 0.05F * glm::length(ours);
    turned += glm::dot(glm::normalize(ours), glm::normalize(theirs)) < 0.9F;
    stretched += std::abs(glm::length(ours) / glm::length(theirs) / median - 1) > 0.1F;
  }
  match.is_close = match.is_close && 4 * std::max(turned, stretched) <= bones.size();
}

}  // namespace

bool JointMatch::IsExact() const {
  return missing.empty() && std::ranges::find(unlike, true) == unlike.end();
}

JointMatch MatchJoints(const Asset& source, const Asset& model,
                       std::span<const std::pair<int, int>> given) {
  const std::vector<bool> none(source.nodes.size());
  JointMatch match = {.model_nodes = model.nodes,
                      .nodes = std::vector<int>(source.nodes.size(), kNone),
                      .animated = none,
                      .containers = none,
                      .tops = none,
                      .unlike = none};
  std::vector<bool> settled = none;
  for (const auto& [theirs, ours] : given) {
    match.nodes[theirs] = ours;
    settled[theirs] = true;
  }
  for (const bool with_kind : {true, false}) {
    for (const bool bare : {false, true}) {
      PairByName(source, model, {bare, with_kind}, settled, match.nodes);
    }
  }

  std::set<int> keyed;
  for (const Asset::Clip& clip : source.clips) {
    for (const Track& track : clip.tracks) {
      keyed.insert(track.node);
      if (track.property != Track::Property::kMorphWeights) match.animated[track.node] = true;
    }
  }
  match.keyed_count = static_cast<int>(keyed.size());
  InsertLinks(source, settled, match);
  for (const int node : keyed) {
    if (match.nodes[node] == kNone && !settled[node]) match.missing.push_back(node);
  }
  FindTops(source, model, match);
  CompareBones(source, match);
  return match;
}

}  // namespace orrery::assets
