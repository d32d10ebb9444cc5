#include "sim/model/hidden_nodes.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "sim/model/baked.h"
#include "sim/model/model.h"

namespace orrery {
namespace {

std::vector<int> NodesNamed(const Rig& rig, std::span<const std::string> names) {
  std::vector<int> nodes;
  for (const std::string& name : names) {
    const auto found = rig.baked->nodes_by_name.find(name);
    if (found != rig.baked->nodes_by_name.end()) nodes.push_back(found->second);
  }
  return nodes;
}

}  // namespace

HiddenNodes::HiddenNodes(const Rig& rig, std::span<const int> nodes) {
  if (nodes.empty()) return;
  std::vector<bool> hidden(rig.skeleton.size());
  for (const int node : nodes) {
    if (hidden[node]) continue;
    std::fill(hidden.begin() + node, hidden.begin() + rig.baked->subtree_ends[node], true);
  }
  hidden_ = std::make_shared<const std::vector<bool>>(std::move(hidden));
}

HiddenNodes HiddenNodes::Of(const Model& model, std::span<const std::string> hidden,
                            std::span<const std::string> shown) {
  std::vector<int> nodes = NodesNamed(model.rig, hidden);
  std::vector<int> shown_nodes = NodesNamed(model.rig, shown);
  std::ranges::sort(shown_nodes);
  std::ranges::set_difference(model.hidden_nodes, shown_nodes, std::back_inserter(nodes));
  return {model.rig, nodes};
}

std::vector<int> HiddenNodes::Outermost(const Rig& rig) const {
  std::vector<int> nodes;
  for (int node = 0; !empty() && node < rig.skeleton.size();) {
    if (Hides(node)) nodes.push_back(node);
    node = Hides(node) ? rig.baked->subtree_ends[node] : node + 1;
  }
  return nodes;
}

std::vector<bool> HiddenNodes::HiddenBoxes(const Model& model) const {
  if (empty()) return {};
  std::vector<bool> boxes(model.rig.skeleton.size(), true);
  std::vector<bool> shown_skins(model.skins.size());
  for (const Part& part : model.parts) {
    if (Hides(part.node)) continue;
    boxes[part.node] = false;
    if (part.skin == kNone || shown_skins[part.skin]) continue;
    shown_skins[part.skin] = true;
    for (const int joint : model.skins[part.skin].joints) boxes[joint] = false;
  }
  return boxes;
}

}  // namespace orrery
