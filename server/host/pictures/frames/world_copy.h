#pragma once

#include <absl/container/flat_hash_set.h>

#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "server/host/pictures/frames/frame_content.h"
#include "sim/world/observer.h"

namespace orrery::server {

// What one frame needs of a world's entities. Making it is all the work that a picture gives to the
// world's strand; it refers to no world afterwards.
class WorldCopy {
 public:
  // Takes those of `candidates` that have a model and touch the list's reach: the `limit` largest
  // on screen, if there are more. It evaluates the motions of at most twice as many roots.
  WorldCopy(const Observer& observer, std::span<const Slot> candidates,
            const render::DrawList& list, size_t limit, bool with_labels = false);

  // In the order of their ids.
  std::span<const render::Instance> instances() const { return instances_; }
  // Around each entity taken.
  std::span<const Sphere> bounds() const { return bounds_; }

  void MoveInto(FrameContent& content) &&;

 private:
  void Take(const Observer& observer, Slot slot, const Transform& transform);

  double time_;
  std::vector<render::Instance> instances_;
  std::vector<Color> tints_;
  std::vector<Sphere> bounds_;
  absl::flat_hash_set<ModelRef> models_;
  std::vector<FrameContent::Animation> animations_;
  std::vector<render::TextOverlay::Label> labels_;
  int left_out_ = 0;
};

}  // namespace orrery::server
