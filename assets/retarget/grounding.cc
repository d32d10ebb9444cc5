#include "assets/retarget/grounding.h"

#include <algorithm>
#include <vector>

#include "sim/model/clip_sampler.h"

namespace orrery::assets::retarget {

Grounding::Grounding(const Figure& source, const Figure& target, const Mapping& mapping,
                     const Clip& clip, std::span<const KeyTime> times)
    : source_(source),
      target_(target),
      mapping_(mapping),
      start_(source.PelvisIn(source.neutral())) {
  ClipSampler sampler(source.model().rig.skeleton, clip);
  const double leg = source.leg_length();

  // A capture takes place anywhere in its studio, and an entity should be where it was put.
  const auto is_far = [&](const glm::dvec3& pelvis) {
    return glm::length(Across(pelvis - start_, source.up())) > leg;
  };
  const glm::dvec3 first = source.PelvisIn(sampler.MatricesAt(0));
  if (is_far(first) && is_far(source.PelvisIn(sampler.MatricesAt(clip.duration)))) start_ = first;

  // The feet are on the floor at their lowest, but for the few frames in which they dip through it.
  constexpr size_t kMaxSamples = 200;
  std::vector<double> heights;
  for (size_t i = 0; i < times.size(); i += 1 + times.size() / kMaxSamples) {
    heights.push_back(source.ClearanceIn(sampler.MatricesAt(times[i].time)).feet);
  }
  std::ranges::sort(heights);
  const double lowest = heights[heights.size() / 10];
  if (!source.has_known_floor() || (lowest > 0 && lowest < 0.1 * leg)) floor_ = lowest;
  goes_below_ = lowest - floor_ < -0.3 * leg;
}

glm::dvec3 Grounding::ShiftFor(std::span<const glm::dmat4> source_pose,
                               std::span<const glm::dmat4> target_pose) const {
  const glm::dvec3 travel =
      mapping_.turn * (source_.PelvisIn(source_pose) - start_) * mapping_.scale;
  const glm::dvec3 wanted = target_.PelvisIn(target_.neutral()) + travel;
  const glm::dvec3 along_floor = Across(wanted - target_.PelvisIn(target_pose), target_.up());

  const Figure::Clearance theirs = source_.ClearanceIn(source_pose);
  const Figure::Clearance ours = target_.ClearanceIn(target_pose);
  const auto scaled = [&](double height) {
    return (goes_below_ ? height - floor_ : std::max(height - floor_, 0.0)) * mapping_.scale;
  };
  // In a handstand or a roll, something other than the feet bears the body.
  const double off_feet =
      glm::smoothstep(0.0, 0.25 * source_.leg_length(), theirs.feet - theirs.body);
  const double rise =
      glm::mix(scaled(theirs.feet) - ours.feet, scaled(theirs.body) - ours.body, off_feet);
  return along_floor + target_.up() * rise;
}

}  // namespace orrery::assets::retarget
