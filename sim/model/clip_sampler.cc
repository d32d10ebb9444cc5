#include "sim/model/clip_sampler.h"

#include <array>

namespace orrery {

ClipSampler::ClipSampler(const Skeleton& skeleton, const Clip& clip) : skeleton_(skeleton) {
  Select(clip, std::vector<bool>(skeleton.size(), true));
}

ClipSampler::ClipSampler(const Skeleton& skeleton, const Clip& clip, std::span<const int> nodes)
    : skeleton_(skeleton) {
  std::vector<bool> posed(skeleton.size());
  for (int node : nodes) {
    for (; node != kNone && !posed[node]; node = skeleton.parents[node]) posed[node] = true;
  }
  Select(clip, posed);
}

void ClipSampler::Select(const Clip& clip, const std::vector<bool>& posed) {
  locals_ = skeleton_.rest;
  matrices_.assign(skeleton_.size(), glm::dmat4(1));
  for (int node = 0; node < skeleton_.size(); ++node) {
    if (posed[node]) nodes_.push_back(node);
  }
  for (const Track& track : clip.tracks) {
    if (posed[track.node] && track.property != Track::Property::kMorphWeights) {
      tracks_.push_back(&track);
    }
  }
}

std::span<const glm::dmat4> ClipSampler::MatricesAt(double time, Side side) {
  for (const Track* track : tracks_) {
    const Keys keys(*track);
    std::array<float, 4> value{};
    keys.Sample(static_cast<float>(time), side, 0, std::span(value).first(keys.width()));
    NodeTransform& local = locals_[track->node];
    if (track->property == Track::Property::kRotation) {
      local.rotation = {value[3], value[0], value[1], value[2]};
    } else {
      glm::vec3& vector =
          track->property == Track::Property::kPosition ? local.position : local.scale;
      vector = {value[0], value[1], value[2]};
    }
  }
  for (const int node : nodes_) {
    const int parent = skeleton_.parents[node];
    const glm::dmat4 local(locals_[node].ToMatrix());
    matrices_[node] = parent == kNone ? local : matrices_[parent] * local;
  }
  return matrices_;
}

}  // namespace orrery
