#include "sim/model/motion/measure_motion.h"

#include <algorithm>
#include <glm/gtc/matrix_inverse.hpp>
#include <span>
#include <tuple>
#include <vector>

#include "sim/model/baked.h"
#include "sim/model/clip_sampler.h"
#include "sim/model/motion/footfalls.h"
#include "sim/model/motion/ground.h"

namespace orrery {
namespace {

// The whole body is posed in a few steps to find the feet, and then only they are posed finely.
// The first number is prime, so that it does not meet each stride at the same phase.
constexpr int kCoarseSteps = 13;
constexpr double kFineStepsPerSecond = 60;
constexpr double kMinFineSteps = 60;
constexpr double kMaxFineSteps = 1200;
constexpr size_t kMaxFeet = 64;
// In poses of one node, for all of a rig's clips.
constexpr int64_t kMaxMotionWork = 50'000'000;

// As a share of the body's size: the least that counts as travel.
constexpr double kMinTravelShare = 0.05;
// As shares of the skeleton's height: how near a foot comes to the floor, and how far it swings.
constexpr double kFootHeightShare = 0.15;
constexpr double kMinSwingShare = 0.08;

class MotionFinder {
 public:
  // `body` lists the nodes that carry geometry, in order, and is not empty.
  MotionFinder(const Rig& rig, const Clip& clip, std::span<const int> body)
      : rig_(rig), clip_(clip), body_(body), sampler_(rig.skeleton, clip) {}

  ClipMotion Find() {
    FindTravel();
    by_tips_ = HasNoFootJoints();
    const std::vector<int> feet = FindFeet();
    if (feet.size() < 2) return motion_;
    if (const std::optional<Footfalls> gait = FindFootfalls(PathsOf(feet), clip_.duration)) {
      if (!motion_.travels()) motion_.velocity = gait->velocity;
      motion_.strides = gait->strides;
      motion_.stance_phase = gait->stance_phase;
    }
    return motion_;
  }

  int64_t work() const { return int64_t{steps_} * rig_.skeleton.size(); }

 private:
  void FindTravel() {
    std::vector<glm::dvec3> shifts;
    for (const glm::dmat4& matrix : sampler_.MatricesAt(0)) shifts.emplace_back(matrix[3]);
    const std::span<const glm::dmat4> last = sampler_.MatricesAt(clip_.duration);
    for (size_t node = 0; node < shifts.size(); ++node) {
      shifts[node] = AlongGround(glm::dvec3(last[node][3]) - shifts[node]);
    }
    Box box;
    std::vector<glm::dvec3> body_shifts;
    for (const int node : body_) {
      body_shifts.push_back(shifts[node]);
      box.Include(glm::dvec3(last[node][3]));
      box.Include(last[node] * rig_.part_boxes[node]);
    }
    // Someone who falls or sits down moves too, but their head goes much farther than their feet.
    const glm::dvec3 shift = MedianAlongGround(body_shifts);
    const auto goes_along = [&](const glm::dvec3& other) {
      return glm::distance(other, shift) < 0.3 * glm::length(shift);
    };
    const bool moves_whole = IsMostOfBody(std::ranges::count_if(body_shifts, goes_along));

    int most_descendants = 0;
    for (const Track& track : clip_.tracks) {
      const int node = track.node;
      const int descendants = rig_.baked->subtree_ends[node] - node;
      if (track.property == Track::Property::kPosition && descendants > most_descendants &&
          glm::length(shifts[node]) > kMinTravelShare * MaxComponent(box.size()) &&
          ((moves_whole && goes_along(shifts[node])) || IsRootBone(node)) && EndsElsewhere(track)) {
        most_descendants = descendants;
        motion_.root = node;
      }
    }
    if (!motion_.travels()) return;
    motion_.displacement = shifts[motion_.root];
    motion_.velocity = motion_.displacement / clip_.duration;
  }

  bool IsMostOfBody(ptrdiff_t count) const { return 5 * count >= 4 * std::ssize(body_); }

  // A node that bears the body and is no part of it. An animator moves it only to make a clip
  // travel, whatever pose the clip ends in.
  bool IsRootBone(int node) const {
    return !std::ranges::binary_search(body_, node) &&
           IsMostOfBody(std::ranges::lower_bound(body_, rig_.baked->subtree_ends[node]) -
                        std::ranges::lower_bound(body_, node));
  }

  static bool EndsElsewhere(const Track& track) {
    const Keys keys(track);
    return !std::ranges::equal(keys.value(0), keys.value(keys.size() - 1));
  }

  // In the node's space, where its bone ends if its geometry lies evenly along it.
  glm::dvec4 TipOf(int node) const {
    const Box& box = rig_.part_boxes[node];
    return {box.empty() ? glm::dvec3(0) : 2.0 * box.center(), 1};
  }

  glm::dvec4 PointOf(int node) const { return by_tips_ ? TipOf(node) : glm::dvec4(0, 0, 0, 1); }

  // Whether the legs end in shins, as those of blocky figures do, far below their last joints.
  bool HasNoFootJoints() {
    const std::span<const glm::dmat4> matrices = sampler_.MatricesAt(0);
    Box joints;
    Box tips;
    for (const int node : body_) {
      joints.Include(glm::dvec3(matrices[node][3]));
      if (rig_.baked->node_ranges[node].animated) {
        tips.Include(glm::dvec3(matrices[node] * TipOf(node)));
      }
    }
    return joints.min.y - tips.min.y > 0.25 * joints.size().y &&
           joints.min.y > std::abs(tips.min.y);
  }

  // The nodes that come near the floor and swing. Those on the left come first, hindmost first.
  std::vector<int> FindFeet() {
    std::vector<Box> ranges(rig_.skeleton.size());
    Box whole;
    for (int step = 0; step < kCoarseSteps; ++step) {
      const double phase = static_cast<double>(step) / kCoarseSteps;
      const std::span<const glm::dmat4> matrices = sampler_.MatricesAt(phase * clip_.duration);
      for (const int node : body_) {
        const glm::dvec3 point = InPlace(matrices[node] * PointOf(node), phase);
        ranges[node].Include(point);
        whole.Include(point);
      }
    }
    const double height = whole.size().y;
    // Most models stand at y = 0, a little below their lowest joint.
    floor_ = std::abs(whole.min.y) < kFootHeightShare * height ? 0 : whole.min.y;
    std::vector<int> feet;
    for (const int node : body_) {
      if (feet.size() < kMaxFeet && ranges[node].min.y < whole.min.y + kFootHeightShare * height &&
          glm::length(AlongGround(ranges[node].size())) > kMinSwingShare * height) {
        feet.push_back(node);
      }
    }
    // A knee may come near the floor too, but its foot comes nearer.
    const std::vector<int> low = feet;
    std::erase_if(feet, [&](int node) {
      return std::ranges::any_of(low, [&](int other) {
        return other > node && other < rig_.baked->subtree_ends[node] &&
               ranges[other].min.y < ranges[node].min.y - 0.75 * kFootHeightShare * height;
      });
    });
    if (feet.empty()) return feet;

    // The rest pose gives the order, so that every clip goes by the same foot.
    const Clip still;
    ClipSampler rest_sampler(rig_.skeleton, still, feet);
    const std::span<const glm::dmat4> rest = rest_sampler.MatricesAt(0);
    Box stand;
    for (const int foot : feet) stand.Include(glm::dvec3(rest[foot][3]));
    std::ranges::stable_sort(feet, {}, [&](int foot) {
      return std::tuple(rest[foot][3].x < stand.center().x, rest[foot][3].z);
    });
    return feet;
  }

  std::vector<FootPath> PathsOf(std::span<const int> feet) {
    const auto steps = static_cast<int>(
        std::clamp(clip_.duration * kFineStepsPerSecond, kMinFineSteps, kMaxFineSteps));
    steps_ += steps;
    ClipSampler sampler(rig_.skeleton, clip_, feet);
    std::vector<FootPath> paths(feet.size());
    std::vector<glm::dvec4> beneath(
        feet.size());  // The floor under each foot, in the foot's space.
    for (int step = 0; step <= steps; ++step) {
      const double phase = static_cast<double>(step) / steps;
      const std::span<const glm::dmat4> matrices = sampler.MatricesAt(phase * clip_.duration);
      for (size_t i = 0; i < feet.size(); ++i) {
        const glm::dmat4& matrix = matrices[feet[i]];
        FootPath& path = paths[i];
        if (step > 0) {
          const glm::dvec3 drag = InPlace(matrix * beneath[i], phase) - path.points.back();
          path.drags.push_back(IsFinite(drag) ? AlongGround(drag) : glm::dvec3(0));
        }
        const glm::dvec4 point = matrix * PointOf(feet[i]);
        path.points.push_back(InPlace(point, phase));
        beneath[i] = glm::affineInverse(matrix) * glm::dvec4(point.x, floor_, point.z, 1);
      }
    }
    return paths;
  }

  glm::dvec3 InPlace(const glm::dvec4& point, double phase) const {
    return glm::dvec3(point) - phase * motion_.displacement;
  }

  const Rig& rig_;
  const Clip& clip_;
  std::span<const int> body_;
  ClipSampler sampler_;
  ClipMotion motion_;
  bool by_tips_ = false;
  double floor_ = 0;
  int steps_ = kCoarseSteps;
};

}  // namespace

void MeasureMotions(Rig& rig) {
  std::vector<int> body;
  for (int node = 0; node < rig.skeleton.size(); ++node) {
    // A bare skeleton's body is all of it below its roots.
    if (rig.box.empty() ? rig.skeleton.parents[node] != kNone : !rig.part_boxes[node].empty()) {
      body.push_back(node);
    }
  }
  int64_t work = 0;
  for (Clip& clip : rig.clips) {
    clip.motion = {};
    if (body.empty() || clip.duration == 0 || work > kMaxMotionWork) continue;
    MotionFinder finder(rig, clip, body);
    if (const ClipMotion motion = finder.Find(); IsValidMotion(motion, rig.skeleton.size())) {
      clip.motion = motion;
    }
    work += finder.work();
  }
}

bool IsValidMotion(const ClipMotion& motion, int node_count) {
  constexpr double kLongest = 1e12;
  return motion.root >= kNone && motion.root < node_count &&
         glm::length(motion.displacement) <= kLongest && motion.speed() <= kLongest &&
         motion.strides >= 0 && motion.stance_phase >= 0 && motion.stance_phase < 1;
}

}  // namespace orrery
