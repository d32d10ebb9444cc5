#include "sim/world/motion/placement.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/base/overloaded.h"
#include "sim/math/ranges.h"
#include "sim/math/time.h"

namespace orrery {
namespace {

constexpr double kSmallestScale = 1e-9;
constexpr double kTurnSeconds = 0.25;   // For a walker to face its way.
constexpr double kShortestWalk = 1e-6;  // In seconds, so that every walk ends in the future.

absl::Status CheckScale(const glm::dvec3& scale) {
  ORRERY_RETURN_IF_ERROR(CheckVector("scale", scale));
  if (-MaxComponent(-glm::abs(scale)) >= kSmallestScale) return absl::OkStatus();
  return InvalidArgument(
      "ZERO_SCALE", "scale is (%s, %s, %s); give x, y and z, none of them nearer to zero than %g",
      NumberText(scale.x), NumberText(scale.y), NumberText(scale.z), kSmallestScale);
}

bool IsOver(const Fade& fade, double now) { return fade.ProgressAt(now) == 1; }

void SetGlide(Placement& placement, const Glide& glide, double now) {
  const bool over =
      IsOver(glide.position, now) && IsOver(glide.rotation, now) && IsOver(glide.scale, now);
  if (over) {
    placement.glide = {};
  } else {
    placement.glide.Edit() = glide;
  }
}

// Whether it hides the entity's own rotation from its start on.
bool FacesForward(const Motion& motion) {
  const auto* path = std::get_if<Path>(&motion.kind);
  return path != nullptr && path->face_forward && path->turn_seconds == 0 &&
         path->route.length() > 0;
}

// Whether the command chose where in its cycle the motion starts.
bool HasOwnPhase(const NewMotion& motion) {
  return motion.start_time ||
         std::visit(Overloaded{[](const Linear&) { return false; },
                               [](const Path& path) { return path.start_distance != 0; },
                               [](const auto& cycle) { return cycle.phase_degrees != 0; }},
                    motion.kind);
}

// Starts the `wanted` motions, each from the phase of its like among the `running` ones, if any.
absl::StatusOr<SharedArray<Motion>> Successors(const SharedArray<Motion>& running,
                                               std::span<const NewMotion> wanted, double now) {
  std::vector<Motion> previous(running.begin(), running.end());
  std::vector<Motion> motions;
  motions.reserve(wanted.size());
  for (const NewMotion& next : wanted) {
    absl::StatusOr<Motion> motion = Start(next, now);
    if (!motion.ok())
      return Within(absl::StrFormat("motions[%d]", motions.size()), motion.status());
    if (!HasOwnPhase(next)) {
      const auto like = std::ranges::find_if(
          previous, [&](const Motion& earlier) { return CarryPhase(earlier, *motion); });
      if (like != previous.end()) previous.erase(like);
    }
    motions.push_back(*std::move(motion));
  }
  return SharedArray<Motion>(motions);
}

// Moves and turns the transform beneath the motions, glide and all, so that At(now) has the
// position and rotation of `local`.
void Shift(Placement& placement, const Transform& local, double now) {
  const auto adjust = [&](auto change) {
    change(placement.transform);
    if (placement.glide) change(placement.glide.Edit().from);
  };
  const glm::dquat rotation = placement.At(now).rotation;
  if (rotation != local.rotation && std::ranges::none_of(placement.motions, FacesForward)) {
    const glm::dquat turn = local.rotation * glm::conjugate(rotation);
    adjust([&](Transform& base) { base.rotation = glm::normalize(turn * base.rotation); });
  }
  const glm::dvec3 offset = local.position - placement.At(now).position;
  adjust([&](Transform& base) { base.position += offset; });
}

// Ends the linear motions and the paths, and leaves the entity where they have taken it.
void DropTravellingMotions(Placement& placement, double now) {
  const Transform local = placement.At(now);
  std::vector<Motion> kept(placement.motions.begin(), placement.motions.end());
  std::erase_if(kept, [](const Motion& motion) {
    return std::holds_alternative<Linear>(motion.kind) || std::holds_alternative<Path>(motion.kind);
  });
  placement.motions = SharedArray<Motion>(kept);
  Shift(placement, local, now);
}

// What an outside simulator does to thousands of entities in every tick.
absl::Status Jump(Transform& transform, const TransformPatch& patch) {
  if (patch.position) {
    ORRERY_RETURN_IF_ERROR(CheckVector("position", *patch.position));
    transform.position = *patch.position;
  }
  if (patch.rotation) {
    ORRERY_ASSIGN_OR_RETURN(transform.rotation, Normalized("rotation", *patch.rotation));
  }
  if (patch.scale) {
    ORRERY_RETURN_IF_ERROR(CheckScale(*patch.scale));
    transform.scale = *patch.scale;
  }
  return absl::OkStatus();
}

}  // namespace

Transform Placement::BaseAt(double time) const {
  Transform base = transform;
  if (!glide) return base;
  if (const double progress = glide->position.ProgressAt(time); progress < 1) {
    base.position = glide->from.position + (base.position - glide->from.position) * progress;
  }
  if (const double progress = glide->rotation.ProgressAt(time); progress < 1) {
    base.rotation = glm::normalize(glm::slerp(glide->from.rotation, base.rotation, progress));
  }
  if (const double progress = glide->scale.ProgressAt(time); progress < 1) {
    base.scale = glide->from.scale + (base.scale - glide->from.scale) * progress;
  }
  return base;
}

Transform Placement::At(double time) const {
  Transform local = BaseAt(time);
  for (const Motion& motion : motions) motion.Apply(time, local);
  return local;
}

double Placement::RestTime() const {
  double time = -kNever;
  if (glide) {
    time =
        std::max({glide->position.end_time(), glide->rotation.end_time(), glide->scale.end_time()});
  }
  for (const Motion& motion : motions) time = std::max(time, motion.EndTime());
  return time;
}

double Placement::NextArrival(double after) const {
  double next = kNever;
  const auto consider = [&](double time) {
    if (time > after) next = std::min(next, time);
  };
  if (glide && glide->arrives) consider(glide->position.end_time());
  for (const Motion& motion : motions) consider(motion.ArrivalTime());
  return next;
}

bool Placement::HasEvenScale() const {
  return transform.HasEvenScale() && (!glide || glide->from.HasEvenScale());
}

absl::Status SetTransformOf(Placement& placement, const TransformPatch& patch, double over_seconds,
                            double now) {
  if (over_seconds == 0 && !placement.glide) return Jump(placement.transform, patch);
  ORRERY_RETURN_IF_ERROR(CheckRange("overSeconds", over_seconds, 0));
  const Transform present = placement.BaseAt(now);
  ORRERY_RETURN_IF_ERROR(Jump(placement.transform, patch));

  const Fade fade{now, over_seconds};
  Glide glide = placement.glide ? *placement.glide : Glide{.from = present};
  if (patch.position) {
    glide.from.position = present.position;
    glide.position = fade;
    glide.arrives = false;
  }
  if (patch.rotation) {
    glide.from.rotation = present.rotation;
    glide.rotation = fade;
  }
  if (patch.scale) {
    if (over_seconds > 0 && glm::sign(*patch.scale) != glm::sign(present.scale)) {
      return InvalidArgument("ZERO_SCALE", "scale cannot glide through zero; mirror it at once");
    }
    glide.from.scale = over_seconds > 0 ? present.scale : *patch.scale;
    glide.scale = fade;
  }
  SetGlide(placement, glide, now);
  return absl::OkStatus();
}

absl::Status SetMotionsOf(Placement& placement, std::span<const NewMotion> motions, double now) {
  const Transform local = placement.At(now);
  ORRERY_ASSIGN_OR_RETURN(placement.motions, Successors(placement.motions, motions, now));
  Shift(placement, local, now);
  return absl::OkStatus();
}

absl::Status Restate(Placement& placement, const TransformPatch& patch,
                     const std::optional<std::vector<NewMotion>>& motions, double now) {
  const glm::dvec3 old_position = placement.transform.position;
  ORRERY_RETURN_IF_ERROR(Within("transform", SetTransformOf(placement, patch, 0, now)));
  if (!motions) return absl::OkStatus();

  const auto same = [&](const NewMotion& wanted, const Motion& running) {
    const absl::StatusOr<Motion> motion = Start(wanted, running.start_time);
    return motion.ok() && *motion == running;
  };
  if (placement.transform.position == old_position &&
      std::ranges::equal(*motions, placement.motions, same)) {
    return absl::OkStatus();
  }
  ORRERY_ASSIGN_OR_RETURN(placement.motions, Successors(placement.motions, *motions, now));
  return absl::OkStatus();
}

absl::Status ResumeGlide(Placement& placement, Glide glide) {
  ORRERY_RETURN_IF_ERROR(CheckVector("from.position", glide.from.position));
  ORRERY_ASSIGN_OR_RETURN(glide.from.rotation, Normalized("from.rotation", glide.from.rotation));
  ORRERY_RETURN_IF_ERROR(Within("from", CheckScale(glide.from.scale)));
  if (glm::sign(glide.from.scale) != glm::sign(placement.transform.scale)) {
    return InvalidArgument("ZERO_SCALE", "from.scale cannot glide through zero to the scale");
  }
  for (const Fade& fade : {glide.position, glide.rotation, glide.scale}) {
    ORRERY_RETURN_IF_ERROR(CheckRange("startTime", fade.start_time));
    ORRERY_RETURN_IF_ERROR(CheckRange("seconds", fade.seconds, 0));
  }
  placement.glide = glide;
  return absl::OkStatus();
}

absl::Status Walk(Placement& placement, const glm::dvec3& destination, double speed,
                  bool face_forward, double now) {
  ORRERY_RETURN_IF_ERROR(CheckVector("position", destination));
  ORRERY_RETURN_IF_ERROR(CheckPositive("speed", speed));
  DropTravellingMotions(placement, now);

  const glm::dvec3 way = destination - placement.BaseAt(now).position;
  const double seconds = std::max(glm::length(way) / speed, kShortestWalk);
  if (const glm::dvec3 level(way.x, 0, way.z); face_forward && LengthSquared(level) > 1e-12) {
    ORRERY_RETURN_IF_ERROR(SetTransformOf(placement, {.rotation = Facing(level)},
                                          std::min(seconds, kTurnSeconds), now));
  }
  ORRERY_RETURN_IF_ERROR(CheckPositive("the walk's length in seconds", seconds));
  ORRERY_RETURN_IF_ERROR(SetTransformOf(placement, {.position = destination}, seconds, now));
  if (placement.glide) placement.glide.Edit().arrives = true;
  return absl::OkStatus();
}

void Halt(Placement& placement, double now) {
  const Transform local = placement.At(now);
  placement.motions = {};
  Shift(placement, local, now);
  EndTravel(placement, now);
}

void EndTravel(Placement& placement, double now) {
  if (!placement.motions.empty()) DropTravellingMotions(placement, now);
  if (!placement.glide) return;
  placement.transform.position = placement.BaseAt(now).position;
  Glide glide = *placement.glide;
  glide.position = {now, 0};
  glide.arrives = false;
  SetGlide(placement, glide, now);
}

double DropFinishedGlide(Placement& placement, double now) {
  if (!placement.glide) return kNever;
  Glide glide = *placement.glide;
  // The scale that it came from would go on counting as uneven.
  if (IsOver(glide.scale, now)) glide.from.scale = placement.transform.scale;
  SetGlide(placement, glide, now);
  if (!placement.glide) return kNever;
  if (!IsOver(glide.scale, now)) return glide.scale.end_time();
  const auto end_of = [&](const Fade& fade) { return IsOver(fade, now) ? now : fade.end_time(); };
  return std::max(end_of(glide.position), end_of(glide.rotation));
}

void PlaceAt(Placement& placement, const Transform& local, double now) {
  placement.glide = {};
  placement.transform = local;
  Shift(placement, local, now);
}

Transform Attached(const Transform& parent, const glm::mat4& joint, const Transform& local) {
  Transform socket = Decompose(glm::dmat4(joint));
  socket.scale = glm::dvec3(1);
  return parent * socket * local;
}

}  // namespace orrery
