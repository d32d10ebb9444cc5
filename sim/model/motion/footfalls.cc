#include "sim/model/motion/footfalls.h"

#include <algorithm>
#include <complex>
#include <iterator>
#include <map>
#include <numbers>

#include "sim/model/motion/ground.h"

namespace orrery {
namespace {

// A foot is surely planted in the first of these lowest shares of the heights that it takes. In the
// second it may be, with its heel raised.
constexpr double kPlantedHeightShare = 0.15;
constexpr double kRaisedHeelHeightShare = 0.75;
// In a gait, at least this share of the planted time is near one speed, and no foot goes more than
// so many times as fast.
constexpr double kMinSteadyShare = 0.37;
constexpr double kMaxSwingToStanceSpeed = 6;
// A walk needs no steady speed if its feet take turns: one of them bears the body for at least the
// first of these shares of the clip, and most of them do for at most the second.
constexpr double kMinSupportedShare = 0.6;
constexpr double kMaxDoubleSupportShare = 0.2;

// A foot between two neighbouring points of its path, while it is planted.
struct PlantedSample {
  double phase = 0;
  glm::dvec3 velocity{0};  // That of the body over the foot.
};

// Those in the lowest `height_share` of the heights that the foot takes.
std::vector<PlantedSample> PlantedSamplesOf(const FootPath& path, double duration,
                                            double height_share) {
  const auto steps = static_cast<double>(path.drags.size());
  std::vector<double> heights;
  heights.reserve(path.drags.size());
  for (size_t i = 0; i < path.drags.size(); ++i) {
    heights.push_back((path.points[i].y + path.points[i + 1].y) / 2);
  }
  // A foot often dips through the floor for a moment, so its very lowest point is not the floor.
  std::vector<double> sorted = heights;
  std::ranges::sort(sorted);
  const double floor = sorted[sorted.size() / 8];
  const double limit = floor + height_share * (sorted.back() - floor);

  std::vector<PlantedSample> samples;
  for (size_t i = 0; i < heights.size(); ++i) {
    if (heights[i] > limit) continue;
    samples.push_back(
        {(static_cast<double>(i) + 0.5) / steps, -path.drags[i] * (steps / duration)});
  }
  return samples;
}

glm::dvec3 MedianVelocityOf(std::span<const PlantedSample> samples) {
  std::vector<glm::dvec3> velocities;
  for (const PlantedSample& sample : samples) velocities.push_back(sample.velocity);
  return MedianAlongGround(velocities);
}

double TopSpeedOf(const FootPath& path, double duration) {
  double longest = 0;
  for (size_t i = 1; i < path.points.size(); ++i) {
    longest = std::max(longest, glm::length(AlongGround(path.points[i] - path.points[i - 1])));
  }
  return longest * static_cast<double>(path.drags.size()) / duration;
}

// How many times a foot swings from the back of its range along `forward` to the front, if the path
// is played in a loop. It is 0 for a foot that ends far from where it began.
int CountSwings(const FootPath& path, const glm::dvec3& forward) {
  std::vector<double> reaches;
  reaches.reserve(path.points.size());
  for (const glm::dvec3& point : path.points) reaches.push_back(glm::dot(point, forward));
  const auto [back, front] = std::ranges::minmax(reaches);
  const double third = (front - back) / 3;
  if (std::abs(reaches.back() - reaches.front()) > 1.5 * third) return 0;

  std::ranges::rotate(reaches, std::ranges::min_element(reaches));
  int swings = 0;
  bool ahead = false;
  for (const double reach : reaches) {
    if (!ahead && reach > front - third) ++swings;
    ahead = ahead ? reach > back + third : reach > front - third;
  }
  return swings;
}

// The circular mean of the phases at which a foot bears the body along.
double StancePhaseOf(std::span<const PlantedSample> samples, const glm::dvec3& velocity,
                     int strides) {
  constexpr double kTurn = 2 * std::numbers::pi;
  std::complex<double> sum;
  for (const PlantedSample& sample : samples) {
    if (glm::dot(sample.velocity, velocity) < 0.5 * LengthSquared(velocity)) continue;
    sum += std::polar(1.0, kTurn * strides * sample.phase);
  }
  return std::fmod(std::arg(sum) / kTurn + 1, 1) / strides;
}

glm::dvec3 MeanVelocityOf(std::span<const PlantedSample> samples) {
  glm::dvec3 sum(0);
  for (const PlantedSample& sample : samples) sum += sample.velocity;
  return sum / static_cast<double>(samples.size());
}

// Feet that shuffle in a lunge or an idle are planted at no one speed, or dart back from a creep.
bool IsSteady(std::span<const PlantedSample> bearing, size_t planted_count,
              const glm::dvec3& velocity, double top_speed) {
  const double speed = glm::length(velocity);
  const auto steady = std::ranges::count_if(bearing, [&](const PlantedSample& sample) {
    return glm::distance(sample.velocity, velocity) < 0.5 * speed;
  });
  return static_cast<double>(steady) >= kMinSteadyShare * static_cast<double>(planted_count) &&
         top_speed <= kMaxSwingToStanceSpeed * speed;
}

// Whether one foot after another bears the body along, through most of the clip's `steps`. A
// stylised walk on legs of other proportions does that, though each foot rushes and then creeps.
bool TakeTurns(std::span<const PlantedSample> bearing, size_t foot_count, size_t steps) {
  std::map<double, size_t> feet_by_phase;
  for (const PlantedSample& sample : bearing) ++feet_by_phase[sample.phase];
  const auto share_with = [&](size_t feet) {
    const auto has_them = [&](const auto& entry) { return entry.second >= feet; };
    return static_cast<double>(std::ranges::count_if(feet_by_phase, has_them)) /
           static_cast<double>(steps);
  };
  return share_with(1) >= kMinSupportedShare &&
         share_with(foot_count / 2 + 1) <= kMaxDoubleSupportShare;
}

std::optional<Footfalls> FootfallsOf(std::span<const FootPath> feet, double duration) {
  std::vector<std::vector<PlantedSample>> planted;
  std::vector<glm::dvec3> velocities;
  glm::dvec3 sum(0);
  for (const FootPath& path : feet) {
    planted.push_back(PlantedSamplesOf(path, duration, kPlantedHeightShare));
    sum += velocities.emplace_back(MedianVelocityOf(planted.back()));
  }
  if (!(LengthSquared(sum) > 0)) return std::nullopt;
  const glm::dvec3 forward = glm::normalize(sum);
  const double mean_speed = glm::length(sum) / static_cast<double>(feet.size());

  // A dragged tail or a low hand may be among the feet, so only most of them have to agree.
  std::vector<size_t> walking;
  std::vector<PlantedSample> bearing;
  size_t planted_count = 0;
  for (size_t foot = 0; foot < feet.size(); ++foot) {
    const double speed = glm::dot(velocities[foot], forward);
    if (speed < 0.5 * mean_speed || speed < 0.9 * glm::length(velocities[foot]) ||
        CountSwings(feet[foot], forward) == 0) {
      continue;
    }
    walking.push_back(foot);
    planted_count += planted[foot].size();
    // A foot that skims the ground on its way forward is low, but bears nothing.
    std::ranges::copy_if(planted[foot], std::back_inserter(bearing), [&](const auto& sample) {
      return glm::dot(sample.velocity, forward) > 0;
    });
  }
  if (walking.size() < 2 || 3 * walking.size() < 2 * feet.size() || bearing.empty()) {
    return std::nullopt;
  }

  const size_t first = walking.front();
  Footfalls footfalls{MedianVelocityOf(bearing), CountSwings(feet[first], forward)};
  const double top_speed = TopSpeedOf(feet[first], duration);
  if (!IsSteady(bearing, planted_count, footfalls.velocity, top_speed)) {
    footfalls.velocity = MeanVelocityOf(bearing);
    if (!TakeTurns(bearing, walking.size(), feet[first].drags.size()) ||
        top_speed > kMaxSwingToStanceSpeed * glm::length(footfalls.velocity)) {
      return std::nullopt;
    }
  }
  const double speed = glm::length(footfalls.velocity);
  std::vector<double> slips;
  slips.reserve(bearing.size());
  for (const PlantedSample& sample : bearing) {
    slips.push_back(glm::distance(sample.velocity, footfalls.velocity) / speed);
  }
  footfalls.slip = MedianOf(std::move(slips));
  footfalls.stance_phase =
      StancePhaseOf(PlantedSamplesOf(feet[first], duration, kRaisedHeelHeightShare),
                    footfalls.velocity, footfalls.strides);
  return footfalls;
}

}  // namespace

// A foot that was captured, or animated with care, rolls on the floor. One that was only swung
// turns about nothing in particular, and then its joints are the better measure.
std::optional<Footfalls> FindFootfalls(std::span<const FootPath> feet, double duration) {
  std::vector<FootPath> joints(feet.begin(), feet.end());
  for (FootPath& path : joints) {
    for (size_t i = 0; i < path.drags.size(); ++i) {
      path.drags[i] = AlongGround(path.points[i + 1] - path.points[i]);
    }
  }
  const std::optional<Footfalls> by_joints = FootfallsOf(joints, duration);
  if (!by_joints) return std::nullopt;
  const std::optional<Footfalls> by_soles = FootfallsOf(feet, duration);
  return by_soles && by_soles->slip < 0.5 * by_joints->slip ? by_soles : by_joints;
}

}  // namespace orrery
