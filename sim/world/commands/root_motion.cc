#include "sim/world/commands/root_motion.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/anim/blend_playback.h"
#include "sim/math/time.h"

namespace orrery {
namespace {

// Collects the motions that match the travel of a layer's clips.
class ClipTravel {
 public:
  // `basis` takes a velocity from model space into the parent's.
  ClipTravel(const Rig& rig, const glm::dmat3& basis, std::vector<NewMotion>& motions)
      : rig_(rig), basis_(basis), motions_(motions) {}

  void AddLayer(const Layer& layer, double now) {
    const double lasting_from =
        layer.one_shot ? std::max(layer.ReturnFade(rig_).start_time, now) : now;
    if (layer.one_shot) AddPlayback(layer.clips.back(), now);
    if (lasting_from == kNever) return;
    if (layer.blend) return AddBlend(layer, lasting_from);
    AddPlayback(layer.clips[layer.lasting()], lasting_from);
  }

 private:
  void AddPlayback(const Playback& playback, double from) {
    if (playback.clip == kNone) return;
    const Clip& clip = rig_.clips[playback.clip];
    const glm::dvec3 velocity = basis_ * clip.motion.velocity;
    const double speed = glm::length(velocity) * std::abs(playback.rate());
    if (speed == 0 || clip.duration == 0) return;
    if (playback.loop == LoopMode::kRepeat) {
      motions_.push_back({Linear{velocity * playback.rate()}, from});
    } else if (playback.loop == LoopMode::kPingPong) {
      const std::array points = {glm::dvec3(0), velocity * clip.duration};
      Path path = Path::Through(points, speed, LoopMode::kPingPong);
      const double rounds =
          playback.PhaseAt(from) / std::copysign(2 * clip.duration, playback.rate());
      path.start_distance = (rounds - std::floor(rounds)) * 2 * path.route.length();
      motions_.push_back({std::move(path), from});
    } else if (const double end = playback.EndTime(clip.duration); end > from) {
      const double start = std::max(from, end - clip.duration / std::abs(playback.rate()));
      const std::array points = {glm::dvec3(0), velocity * playback.rate() * (end - start)};
      motions_.push_back({Path::Through(points, speed, LoopMode::kOnce), start});
    }
  }

  // A locomotion follows its entity, and so cannot lead it.
  void AddBlend(const Layer& layer, double from) {
    if (layer.blend->gait) return;
    glm::dvec3 velocity(0);
    for (const auto& [point, share] : layer.blend->PartsAt(layer.blend->parameter.to)) {
      velocity += rig_.clips[point->clip].motion.velocity *
                  (share * SteadyPlayback(layer, *point, rig_).rate());
    }
    if (velocity != glm::dvec3(0)) motions_.push_back({Linear{basis_ * velocity}, from});
  }

  const Rig& rig_;
  const glm::dmat3 basis_;
  std::vector<NewMotion>& motions_;
};

void AppendClipTravel(const Entity& entity, double now, std::vector<NewMotion>& motions) {
  const Layer* mover = nullptr;
  for (const Layer& layer : entity.controller.layers) {
    if (layer.root_motion == RootMotion::kMovesEntity && layer.weight->to > 0) mover = &layer;
  }
  if (mover == nullptr) return;
  // An entity that is turning sets off in the direction that it is turning to.
  const Placement& placement = entity.placement;
  Transform transform = placement.transform;
  if (placement.glide->rotation.ProgressAt(now) == 1)
    transform.rotation = placement.At(now).rotation;
  const glm::dmat3 basis = glm::dmat3(transform.ToMatrix()) * mover->weight->to;
  ClipTravel(entity.model->rig(), basis, motions).AddLayer(*mover, now);
}

}  // namespace

bool IsMovedByClips(const Entity& entity, double now) {
  std::vector<NewMotion> motions;
  AppendClipTravel(entity, now, motions);
  return !motions.empty();
}

std::vector<NewMotion> MotionsWithRootMotion(const Entity& entity, double now) {
  std::vector<NewMotion> motions;
  for (const Motion& motion : entity.placement.motions) {
    if (std::holds_alternative<Spin>(motion.kind) ||
        std::holds_alternative<Oscillate>(motion.kind)) {
      motions.push_back({motion.kind, motion.start_time});
    }
  }
  AppendClipTravel(entity, now, motions);
  return motions;
}

void EndRootMotion(Transaction& transaction, Slot slot) {
  if (!HasRootMotion(transaction.entities()[slot].controller)) return;
  for (Layer& layer : transaction.EditController(slot).layers) {
    if (layer.root_motion == RootMotion::kMovesEntity) layer.root_motion = RootMotion::kInPlace;
  }
}

}  // namespace orrery
