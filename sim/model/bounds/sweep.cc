#include "sim/model/bounds/sweep.h"

#include <algorithm>
#include <cmath>

#include "sim/model/baked.h"
#include "sim/model/sampling.h"
#include "sim/model/time_grid.h"

namespace orrery {
namespace {

using Locals = std::vector<NodeTransform>;

// Upper bounds on the sizes of a node's model-space basis and origin, and of their derivatives,
// while every local transform moves steadily from one frame to the next. A point strays from the
// straight line between its two ends by at most an eighth of its second derivative.
struct DerivativeBounds {
  float StrayAt(float distance) const { return (origin_bend + basis_bend * distance) / 8; }

  float basis = 1;
  float basis_rate = 0;
  float basis_bend = 0;
  float origin_bend = 0;
};

// The product rule, applied to parent x local.
DerivativeBounds DerivativeBoundsOf(const DerivativeBounds& parent, const NodeTransform& from,
                                    const NodeTransform& to) {
  const float chord =
      glm::length(glm::dot(from.rotation, to.rotation) < 0 ? from.rotation + to.rotation
                                                           : from.rotation - to.rotation);
  const float turn = 2 * chord * (1 + chord * chord / 8);  // No less than the angle.
  const float scale = MaxComponent(glm::max(glm::abs(from.scale), glm::abs(to.scale)));
  const float growth = MaxComponent(glm::abs(to.scale - from.scale));
  const float rate = turn * scale + growth;
  const float bend = turn * turn * scale + 2 * turn * growth;
  const float bone = std::sqrt(std::max(LengthSquared(from.position), LengthSquared(to.position)));
  return {
      .basis = parent.basis * scale,
      .basis_rate = parent.basis_rate * scale + parent.basis * rate,
      .basis_bend = parent.basis_bend * scale + 2 * parent.basis_rate * rate + parent.basis * bend,
      .origin_bend = parent.origin_bend + parent.basis_bend * bone +
                     2 * parent.basis_rate * glm::distance(from.position, to.position)};
}

Cursor Locate(const TimeGrid& grid, float time, Side side) {
  const auto first = std::ranges::lower_bound(grid.times(), time);
  if (side == Side::kAfter || first >= grid.times().end() - 1 || *first != time) {
    return grid.Locate(time);
  }
  return {static_cast<uint32_t>(first - grid.times().begin()), 0};
}

Locals LocalsAt(const Rig& rig, const Clip& clip, float time, Side side) {
  const BakedClip& baked = *clip.baked;
  std::vector<Cursor> cursors;
  cursors.reserve(baked.grids.size());
  for (const TimeGrid& grid : baked.grids) cursors.push_back(Locate(grid, time, side));

  Locals locals = rig.skeleton.rest;
  for (const Track& track : clip.tracks) {
    if (track.property == Track::Property::kMorphWeights) continue;
    const auto& channel = baked.channels[NodeChannel(track.node / kGroupSize, track.property)];
    const Cursor cursor = cursors[channel.grid];
    const Row* const rows = &baked.rows[channel.first_row + cursor.frame * channel.stride];
    const auto at = [&, lane = track.node % kGroupSize](int row) {
      return glm::mix(rows[row].lanes[lane], rows[row + channel.stride].lanes[lane], cursor.amount);
    };
    NodeTransform& local = locals[track.node];
    if (track.property == Track::Property::kRotation) {
      local.rotation = glm::normalize(glm::quat(at(3), at(0), at(1), at(2)));
    } else {
      (track.property == Track::Property::kScale ? local.scale : local.position) = {at(0), at(1),
                                                                                    at(2)};
    }
  }
  return locals;
}

std::vector<float> AllFrameTimes(const BakedClip& clip) {
  std::vector<const std::vector<float>*> lists;
  lists.reserve(clip.grids.size());
  for (const TimeGrid& grid : clip.grids) lists.push_back(&grid.times());
  std::vector<float> times = MergeFrameTimes(lists);
  for (float& time : times) time = std::max(time, 0.0F);  // Nothing plays before 0.
  return times;
}

class Sweeper {
 public:
  Sweeper(const Rig& rig, std::span<const Hull> hulls, double slack, int max_steps, Extent& extent)
      : rig_(rig),
        hulls_(hulls),
        slack_(slack),
        max_steps_(max_steps),
        extent_(extent),
        hull_reaches_(rig.skeleton.size()) {
    for (const Hull& hull : hulls) {
      float& reach = hull_reaches_[hull.node];
      reach = std::max(reach, glm::length(glm::abs(hull.center) + hull.half_size));
    }
  }

  // Each node's hulls are widened by its margin, in model space.
  void IncludePose(const Locals& locals, std::span<const float> margins) {
    const std::vector<glm::mat4> matrices = MatricesOf(rig_.skeleton, locals);
    const glm::vec3 middle = extent_.sphere.center;
    glm::vec3 low = extent_.box.min;
    glm::vec3 high = extent_.box.max;
    float farthest_squared = 0;
    for (const Hull& hull : hulls_) {
      const glm::mat4& matrix = matrices[hull.node];
      const glm::vec3 center = matrix * glm::vec4(hull.center, 1);
      const glm::vec3 half_size = glm::abs(matrix[0]) * hull.half_size.x +
                                  glm::abs(matrix[1]) * hull.half_size.y +
                                  glm::abs(matrix[2]) * hull.half_size.z + margins[hull.node];
      low = glm::min(low, center - half_size);
      high = glm::max(high, center + half_size);
      farthest_squared =
          std::max(farthest_squared, LengthSquared(glm::abs(center - middle) + half_size));
    }
    extent_.box.Include(Box{low, high});
    extent_.sphere.radius = std::max<double>(extent_.sphere.radius, std::sqrt(farthest_squared));
  }

  void IncludeClip(const Clip& clip) {
    const std::vector<float> times = AllFrameTimes(*clip.baked);
    Locals from = LocalsAt(rig_, clip, times[0], Side::kBefore);
    // A frame is included once, with the larger of the margins on its two sides.
    std::vector<float> margins_before(from.size());
    for (size_t frame = 1; frame < times.size(); ++frame) {
      const bool jump = times[frame] == times[frame - 1];
      Locals to = LocalsAt(rig_, clip, times[frame], jump ? Side::kAfter : Side::kBefore);
      std::vector<float> margins =
          jump ? std::vector<float>(from.size()) : IncludeBetween(from, to);
      for (size_t i = 0; i < margins.size(); ++i) {
        margins_before[i] = std::max(margins_before[i], margins[i]);
      }
      IncludePose(from, margins_before);
      from = std::move(to);
      margins_before = std::move(margins);
    }
    IncludePose(from, margins_before);
  }

 private:
  // Includes poses strictly between two frames, and returns the margins that the frames need.
  std::vector<float> IncludeBetween(const Locals& from, const Locals& to) {
    std::vector<DerivativeBounds> derivatives(from.size());
    std::vector<float> margins(from.size());
    for (size_t node = 0; node < from.size(); ++node) {
      const int parent = rig_.skeleton.parents[node];
      derivatives[node] = DerivativeBoundsOf(
          parent == kNone ? DerivativeBounds() : derivatives[parent], from[node], to[node]);
      if (hull_reaches_[node] > 0) margins[node] = derivatives[node].StrayAt(hull_reaches_[node]);
    }
    const double wanted = std::ceil(std::sqrt(std::ranges::max(margins) / slack_));
    const int steps = wanted > 1 ? static_cast<int>(std::min<double>(wanted, max_steps_)) : 1;
    for (float& margin : margins) margin /= static_cast<float>(steps * steps);

    for (int step = 1; step < steps; ++step) {
      const float amount = static_cast<float>(step) / static_cast<float>(steps);
      Locals locals(from.size());
      for (size_t i = 0; i < locals.size(); ++i) locals[i] = Mix(from[i], to[i], amount);
      IncludePose(locals, margins);
    }
    return margins;
  }

  const Rig& rig_;
  std::span<const Hull> hulls_;
  double slack_;
  int max_steps_;
  Extent& extent_;
  std::vector<float> hull_reaches_;  // For each node.
};

}  // namespace

std::vector<glm::mat4> MatricesOf(const Skeleton& skeleton, std::span<const NodeTransform> locals) {
  std::vector<glm::mat4> matrices(locals.size());
  for (size_t node = 0; node < locals.size(); ++node) {
    const int parent = skeleton.parents[node];
    const glm::mat4 local = locals[node].ToMatrix();
    matrices[node] = parent == kNone ? local : matrices[parent] * local;
  }
  return matrices;
}

size_t CountFrames(const Rig& rig) {
  size_t frames = 1;
  for (const Clip& clip : rig.clips) frames += AllFrameTimes(*clip.baked).size();
  return frames;
}

void Sweep(const Rig& rig, std::span<const Hull> hulls, double slack, int max_steps,
           Extent& extent) {
  Sweeper sweeper(rig, hulls, slack, max_steps, extent);
  sweeper.IncludePose(rig.skeleton.rest, std::vector<float>(rig.skeleton.size()));
  for (const Clip& clip : rig.clips) sweeper.IncludeClip(clip);
}

}  // namespace orrery
