#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace orrery {

struct Model;
struct Rig;

// The nodes of one model whose meshes an instance does not show. It is cheap to copy, and costs
// nothing when it is empty.
class HiddenNodes {
 public:
  HiddenNodes() = default;
  // Hides these nodes of `rig` with their descendants.
  HiddenNodes(const Rig& rig, std::span<const int> nodes);
  // Hides the nodes that are named in `hidden`, and those that the model hides by itself unless
  // they are named in `shown`. A name that the model lacks does nothing.
  static HiddenNodes Of(const Model& model, std::span<const std::string> hidden,
                        std::span<const std::string> shown);

  bool empty() const { return hidden_ == nullptr; }
  bool Hides(int node) const { return hidden_ != nullptr && (*hidden_)[node]; }

  // The fewest nodes that give the same set.
  std::vector<int> Outermost(const Rig& rig) const;
  // For each node, whether its part box holds nothing that shows. A hidden joint's box still counts
  // while its skin shows. The list is empty if nothing is hidden.
  std::vector<bool> HiddenBoxes(const Model& model) const;

 private:
  std::shared_ptr<const std::vector<bool>> hidden_;
};

}  // namespace orrery
