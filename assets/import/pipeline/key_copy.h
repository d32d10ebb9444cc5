#pragma once

#include <optional>
#include <vector>

#include "assets/import/pipeline/joint_match.h"

namespace orrery::assets {

// Moves the keys of a clip file onto a model whose skeleton agrees with the file's. Only those of
// the top joints change, and only if the two skeletons hang from differently turned or scaled
// parents. The source and the match outlive it.
class KeyCopier {
 public:
  KeyCopier(const Asset& source, const JointMatch& match);

  // The clip's positions, rotations and scales, for the model's nodes.
  std::vector<Track> TracksFor(const Asset::Clip& clip) const;

 private:
  // What is done to the keys of one node.
  struct Conversion {
    Transform
        frame;  // From the space of its parent in the file to that of its parent in the model.
    float scale_ratio = 1;
  };

  const NodeTransform& TheirRest(int node) const { return source_.nodes[node].rest; }
  const NodeTransform& OurRest(int node) const {
    return match_.model_nodes[match_.nodes[node]].rest;
  }

  Conversion ConversionOfTop(int top, const std::optional<glm::dquat>& turn) const;
  std::optional<glm::dquat> ChooseTurn() const;
  std::vector<Track> WithHeldRotations(std::vector<Track> tracks) const;

  const Asset& source_;
  const JointMatch& match_;
  std::vector<Conversion> conversions_;
};

}  // namespace orrery::assets
