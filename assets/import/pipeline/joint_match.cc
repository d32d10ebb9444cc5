#include "assets/import/pipeline/joint_match.h"

#include <algorithm>
#include <map>
#include <set>

#include "assets/bundle/paths.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

std::string WholeName(const std::string& name) { return name; }

std::string BareName(const std::string& name) {
  return Folded(name.substr(name.find_last_of(":|") + 1));
}

// Nodes that share a name are paired in the order of their files.
void PairByName(const Asset& source, const Asset& model, std::string (*key)(const std::string&),
                std::vector<int>& nodes) {
  const std::set<int> taken(nodes.begin(), nodes.end());
  std::multimap<std::string, int> free;
  for (int node = 0; node < std::ssize(model.nodes); ++node) {
    if (!taken.contains(node)) free.emplace(key(model.nodes[node].name), node);
  }
  for (size_t node = 0; node < nodes.size(); ++node) {
    const std::string name = key(source.nodes[node].name);
    const auto found = free.lower_bound(name);
    if (nodes[node] != kNone || name.empty() || found == free.end() || found->first != name)
      continue;
    nodes[node] = found->second;
    free.erase(found);
  }
}

void InsertLinks(const Asset& source, const std::set<int>& animated, Asset& model,
                 std::vector<int>& nodes) {
  for (size_t node = 0; node < nodes.size(); ++node) {
    const int link = source.nodes[node].parent;
    if (nodes[node] == kNone || !animated.contains(link)) continue;
    const int above = source.nodes[link].parent;
    if (above == kNone || nodes[above] == kNone ||
        model.nodes[nodes[node]].parent != nodes[above]) {
      continue;
    }
    if (nodes[link] == kNone) {
      nodes[link] = static_cast<int>(model.nodes.size());
      model.nodes.push_back({.name = source.nodes[link].name, .parent = nodes[above]});
    }
    if (model.nodes[nodes[link]].parent == nodes[above] && nodes[link] != nodes[node] &&
        model.nodes[nodes[link]].rest == NodeTransform()) {
      model.nodes[nodes[node]].parent = nodes[link];
    }
  }
}

// The nearest ancestor for which `counts` holds. A cycle is left for CompileModel to refuse.
int Ancestor(const Asset& asset, int node, const auto& counts) {
  for (size_t steps = 0; steps < asset.nodes.size(); ++steps) {
    node = asset.nodes[node].parent;
    if (node == kNone || counts(node)) return node;
  }
  return kNone;
}

void CompareHierarchies(const Asset& source, const Asset& model, const std::set<int>& animated,
                        JointMatch& match) {
  const std::set<int> paired(match.nodes.begin(), match.nodes.end());
  for (const int node : animated) {
    if (match.nodes[node] == kNone) continue;
    const int above = Ancestor(source, node, [&](int n) { return match.nodes[n] != kNone; });
    const int in_model =
        Ancestor(model, match.nodes[node], [&](int n) { return paired.contains(n); });
    if (above != kNone && match.nodes[above] != in_model) {
      match.warnings.push_back(
          absl::StrFormat("joint %s has another parent than in the model, so poses may be wrong",
                          Quoted(source.nodes[node].name)));
      return;
    }
  }
}

// The same skeleton may come in other units. Bones that differ in any other way get a warning.
void CompareBones(const Asset& source, const Asset& model, const std::set<int>& animated,
                  JointMatch& match) {
  std::vector<float> ratios;
  size_t turned = 0;
  for (int node = 0; node < std::ssize(source.nodes); ++node) {
    // Only beneath a moving joint is an offset a bone; a root's says where the character stands.
    if (match.nodes[node] == kNone || !animated.contains(source.nodes[node].parent)) continue;
    const glm::vec3 theirs = source.nodes[node].rest.position;
    const glm::vec3 ours = model.nodes[match.nodes[node]].rest.position;
    const float ratio = glm::length(ours) / glm::length(theirs);
    if (!(ratio > 1e-4F && ratio < 1e4F)) continue;
    ratios.push_back(ratio);
    turned += glm::dot(glm::normalize(ours), glm::normalize(theirs)) < 0.9F;
  }
  if (ratios.empty()) return;

  std::ranges::sort(ratios);
  const float median = ratios[ratios.size() / 2];
  const size_t unlike = std::ranges::count_if(
      ratios, [&](float ratio) { return std::abs(ratio / median - 1) > 0.1F; });
  if (4 * std::max(turned, unlike) > ratios.size()) {
    match.warnings.emplace_back(
        "its bones differ from the model's in length or direction, so poses may be wrong");
  } else if (median < 0.5F || median > 2) {
    match.warnings.push_back(absl::StrFormat(
        "its skeleton has another size than the model's; its positions were multiplied by %.4g",
        median));
    match.unit_ratio = median;
  }
}

}  // namespace

absl::StatusOr<JointMatch> MatchJoints(const Asset& source, Asset& model) {
  JointMatch match = {.nodes = std::vector<int>(source.nodes.size(), kNone)};
  PairByName(source, model, WholeName, match.nodes);
  PairByName(source, model, BareName, match.nodes);

  std::set<int> animated;
  for (const Asset::Clip& clip : source.clips) {
    for (const Track& track : clip.tracks) animated.insert(track.node);
  }
  if (animated.empty()) return InvalidArgument("NO_CLIPS", "its clips animate nothing");
  InsertLinks(source, animated, model, match.nodes);

  std::vector<int> missing(animated.begin(), animated.end());
  std::erase_if(missing, [&](int node) { return match.nodes[node] != kNone; });
  if (missing.size() == animated.size()) {
    return InvalidArgument("SKELETON_MISMATCH",
                           "the model has none of the joints that it animates, such as %s; clips "
                           "are matched by joint name",
                           Quoted(source.nodes[missing.front()].name));
  }
  if (!missing.empty()) {
    match.warnings.push_back(absl::StrFormat(
        "the model lacks %d of the %d nodes that it animates, such as %s; their keys were left out",
        missing.size(), animated.size(), Quoted(source.nodes[missing.front()].name)));
  }
  CompareHierarchies(source, model, animated, match);
  CompareBones(source, model, animated, match);
  return match;
}

}  // namespace orrery::assets
