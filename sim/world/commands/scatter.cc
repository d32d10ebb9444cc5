#include "sim/world/commands/scatter.h"

#include <absl/strings/str_cat.h>

#include <numbers>

#include "sim/base/error.h"
#include "sim/base/overloaded.h"
#include "sim/base/random.h"
#include "sim/math/ranges.h"

namespace orrery {
namespace {

using Area = std::variant<Box, Sphere>;

constexpr double kTurn = 2 * std::numbers::pi;
// Each copy has a path of its own, so a scatter's paths are kept short.
constexpr size_t kMaxWanderPoints = 64;

absl::Status CheckArea(const Box& box) {
  ORRERY_RETURN_IF_ERROR(CheckVector("box.min", box.min));
  ORRERY_RETURN_IF_ERROR(CheckVector("box.max", box.max));
  if (glm::min(box.min, box.max) == box.min) return absl::OkStatus();
  return InvalidArgument("INVALID_REGION", "box.min must not be above box.max on any axis");
}

absl::Status CheckArea(const Sphere& disc) {
  ORRERY_RETURN_IF_ERROR(CheckVector("disc.center", disc.center));
  return CheckRange("disc.radius", disc.radius, 0);
}

absl::Status Check(const Scatter& scatter, const WorldLimits& limits) {
  if (scatter.entity.name.empty()) {
    return InvalidArgument("INVALID_NAME",
                           "entity.name is required: the copies are named after it");
  }
  if (scatter.count == 0) return InvalidArgument("INVALID_NUMBER", "count must be at least 1");
  ORRERY_RETURN_IF_ERROR(
      std::visit([](const auto& area) { return CheckArea(area); }, scatter.area));
  ORRERY_RETURN_IF_ERROR(CheckPositive("scale.min", scatter.min_scale));
  ORRERY_RETURN_IF_ERROR(CheckRange("scale.max", scatter.max_scale, scatter.min_scale));
  for (const Color& tint : scatter.tints) ORRERY_RETURN_IF_ERROR(CheckColor("tints", tint));
  if (!scatter.wander) return absl::OkStatus();

  const Scatter::Wander& wander = *scatter.wander;
  const size_t max_points = std::min(kMaxWanderPoints, limits.max_path_points);
  ORRERY_RETURN_IF_ERROR(CheckRange("paths.points", wander.points, 3, max_points));
  ORRERY_RETURN_IF_ERROR(CheckPositive("paths.radius", wander.radius));
  ORRERY_RETURN_IF_ERROR(CheckRange("paths.speed.min", wander.min_speed, 0));
  return CheckRange("paths.speed.max", wander.max_speed, wander.min_speed);
}

glm::dvec3 Level(double angle, double distance) {
  return glm::dvec3(std::sin(angle), 0, std::cos(angle)) * distance;
}

glm::dvec3 PlaceIn(const Area& area, Random& random) {
  if (const auto* box = std::get_if<Box>(&area)) {
    return {random.Between(box->min.x, box->max.x), random.Between(box->min.y, box->max.y),
            random.Between(box->min.z, box->max.z)};
  }
  const auto& disc = std::get<Sphere>(area);
  const double angle = random.Between(0, kTurn);
  return disc.center + Level(angle, disc.radius * std::sqrt(random.Between(0, 1)));
}

glm::dvec3 NearestIn(const Area& area, const glm::dvec3& point) {
  if (const auto* box = std::get_if<Box>(&area)) return glm::clamp(point, box->min, box->max);
  const auto& disc = std::get<Sphere>(area);
  const double distance = glm::distance(point, disc.center);
  return distance <= disc.radius ? point
                                 : disc.center + (point - disc.center) * (disc.radius / distance);
}

// An uneven ring around `place`, walked in either direction from anywhere on it.
Path LoopAround(const glm::dvec3& place, const Scatter::Wander& wander, const Area& area,
                Random& random) {
  const double start = random.Between(0, kTurn);
  const double step = (random.Chance(0.5) ? kTurn : -kTurn) / wander.points;
  std::vector<glm::dvec3> points;
  points.reserve(wander.points);
  for (int i = 0; i < wander.points; ++i) {
    const double angle = start + step * (i + random.Between(-0.25, 0.25));
    const glm::dvec3 offset = Level(angle, wander.radius * random.Between(0.5, 1));
    points.push_back(NearestIn(area, place + offset) - place);
  }
  Path path = Path::Through(points, random.Between(wander.min_speed, wander.max_speed),
                            LoopMode::kRepeat, /*smooth=*/true, /*face_forward=*/true);
  path.start_distance = random.Between(0, path.route.length());
  return path;
}

void RandomizePhases(Spawn& spawn, const Rig* rig, Random& random) {
  constexpr double kBlendPhaseSeconds = 60;  // Longer than any idle, and many cycles of a gait.
  for (ControllerEdit& edit : spawn.animation) {
    auto* patch = std::get_if<AnimationPatch>(&edit);
    if (patch == nullptr || rig == nullptr) continue;
    if (patch->blend_space || patch->locomotion)
      patch->time = random.Between(0, kBlendPhaseSeconds);
    if (!patch->clip) continue;
    if (const absl::StatusOr<int> clip = rig->FindClip(*patch->clip); clip.ok()) {
      patch->time = random.Between(0, rig->clips[*clip].duration);
    }
  }
  if (!spawn.motions) return;
  for (NewMotion& motion : *spawn.motions) {
    std::visit(Overloaded{[](Linear&) {},
                          [&](Path& path) {
                            path.start_distance = random.Between(0, path.route.length());
                          },
                          [&](auto& cycle) { cycle.phase_degrees = random.Between(0, 360); }},
               motion.kind);
  }
}

// The copy goes round the points of `loop` as an agent, or is only put on the ground.
Agent OnGround(const glm::dvec3& position, const std::optional<Path>& loop) {
  if (!loop || loop->route.size() < 2 || loop->speed == 0) return {.task = Agent::Task::kPlace};
  std::vector<glm::dvec3> points(loop->route.size());
  for (size_t i = 0; i < points.size(); ++i) points[i] = position + loop->route.point(i);
  return {.task = Agent::Task::kWander,
          .avoid = true,
          .speed = loop->speed,
          .patrol = SharedArray<glm::dvec3>(points)};
}

Spawn CopyOf(const Scatter& scatter, uint32_t index, const Rig* rig, Random& random) {
  Spawn spawn = scatter.entity;
  absl::StrAppend(&spawn.name, "-", index);

  TransformPatch& transform = spawn.transform;
  const glm::dvec3 place = PlaceIn(scatter.area, random);
  transform.position = place + transform.position.value_or(glm::dvec3(0));
  transform.scale = random.Between(scatter.min_scale, scatter.max_scale) *
                    transform.scale.value_or(glm::dvec3(1));
  if (scatter.random_yaw) {
    transform.rotation = glm::angleAxis(random.Between(0, kTurn), glm::dvec3(0, 1, 0)) *
                         transform.rotation.value_or(Transform().rotation);
  }
  if (!scatter.tints.empty()) spawn.traits.tint = scatter.tints[random.Below(scatter.tints.size())];
  if (scatter.random_phase) RandomizePhases(spawn, rig, random);
  std::optional<Path> loop;
  if (scatter.wander) loop = LoopAround(place, *scatter.wander, scatter.area, random);
  if (scatter.on_ground) {
    spawn.agent = std::make_shared<const Agent>(OnGround(*transform.position, loop));
  } else if (loop) {
    if (!spawn.motions) spawn.motions.emplace();
    spawn.motions->insert(spawn.motions->begin(), {*std::move(loop)});
  }
  return spawn;
}

}  // namespace

absl::Status Expand(const Scatter& scatter, const Rig* rig, const WorldLimits& limits,
                    absl::FunctionRef<absl::Status(const Spawn&)> spawn) {
  ORRERY_RETURN_IF_ERROR(Check(scatter, limits));
  Random random(scatter.seed);
  for (uint32_t index = 0; index < scatter.count; ++index) {
    ORRERY_RETURN_IF_ERROR(Within("entity", spawn(CopyOf(scatter, index, rig, random))));
  }
  return absl::OkStatus();
}

}  // namespace orrery
