#pragma once

#include <absl/container/node_hash_map.h>

#include <vector>

#include "render/annotate/annotation.h"
#include "render/frame/poses.h"

namespace orrery::render {

// Projects the joints of one list's instances, and says what hides each. It points into the list.
class KeypointFinder {
 public:
  explicit KeypointFinder(const DrawList& list) : list_(list), projector_(list), poses_(list) {}

  size_t CountOf(const Instance& instance) { return JointsOf(instance).size(); }
  // `ids` and `depth` are pictures of the list.
  std::vector<Keypoint> Find(const Instance& instance, const Frame& ids, const Frame& depth);

 private:
  struct Joint {
    int node = 0;
    int parent = kNone;  // Among the joints.
    // Of the body around it, in model space. A joint is under the surface, but no deeper than this.
    double thickness = 0;
  };

  const std::vector<Joint>& JointsOf(const Instance& instance);

  const DrawList& list_;
  const Projector projector_;
  InstancePoses poses_;
  absl::node_hash_map<const Model*, std::vector<Joint>> joints_;
};

}  // namespace orrery::render
