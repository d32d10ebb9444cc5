#include <cmath>

#include "sim/anim/blend_playback.h"
#include "sim/anim/patching.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

namespace orrery {
namespace {

constexpr double kOneShotFadeSeconds = 0.2;

absl::Status CheckPatch(const AnimationPatch& patch) {
  ORRERY_RETURN_IF_ERROR(CheckRange("layer", patch.layer, 0, kMaxLayers - 1));
  ORRERY_RETURN_IF_ERROR(CheckRange("time", patch.time.value_or(0)));
  ORRERY_RETURN_IF_ERROR(CheckRange("advance", patch.advance.value_or(0)));
  ORRERY_RETURN_IF_ERROR(CheckRange("startTime", patch.start_time.value_or(0)));
  ORRERY_RETURN_IF_ERROR(CheckRange("speed", patch.speed.value_or(1), -kMaxSpeed, kMaxSpeed));
  ORRERY_RETURN_IF_ERROR(CheckRange("fadeSeconds", patch.fade_seconds.value_or(0), 0));
  ORRERY_RETURN_IF_ERROR(CheckRange("weight", patch.weight.value_or(1), 0, 1));
  if (patch.loop > LoopMode::kPingPong) {
    return InvalidArgument("INVALID_ANIMATION",
                           "loop must be LOOP_REPEAT, LOOP_ONCE or LOOP_PING_PONG");
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("parameter", patch.parameter.value_or(0)));
  if (patch.root_motion > RootMotion::kMovesEntity) {
    return InvalidArgument("INVALID_ANIMATION",
                           "rootMotion must be ROOT_MOTION_AUTHORED, ROOT_MOTION_IN_PLACE or "
                           "ROOT_MOTION_MOVES_ENTITY");
  }
  if (patch.clip ? patch.blend_space || patch.locomotion : patch.blend_space && patch.locomotion) {
    return InvalidArgument("INVALID_ANIMATION", "give only one of clip, blendSpace and locomotion");
  }
  if (patch.one_shot && patch.clip.value_or("").empty()) {
    return InvalidArgument("INVALID_ANIMATION", "oneShot needs a clip to play");
  }
  if (patch.one_shot && patch.loop.value_or(LoopMode::kOnce) != LoopMode::kOnce) {
    return InvalidArgument("INVALID_ANIMATION", "a oneShot plays once; leave out loop");
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int>> FindMask(const std::vector<std::string>& names, const Rig& rig) {
  if (names.size() > kMaxMaskNodes) {
    return InvalidArgument("INVALID_ANIMATION",
                           "mask has %d nodes, and the most is %d; each includes its descendants",
                           names.size(), kMaxMaskNodes);
  }
  std::vector<int> mask;
  for (const std::string& name : names) {
    const absl::StatusOr<int> node = rig.FindNode(name);
    if (!node.ok()) return Within("mask", node.status());
    mask.push_back(*node);
  }
  std::ranges::sort(mask);
  mask.erase(std::unique(mask.begin(), mask.end()), mask.end());
  return mask;
}

double DurationOf(const Playback& playback, const Rig& rig) {
  return playback.clip == kNone ? 0 : rig.clips[playback.clip].duration;
}

// Makes the present shares the ones that the next fade starts from.
void FreezeShares(Layer& layer, const Rig& rig, double now) {
  const std::array<float, kMaxLayerClips> shares = layer.SharesAt(rig, now);
  for (size_t i = 0; i < layer.clips.size(); ++i) layer.clips[i].start_share = shares[i];
}

void ScaleSharesToOne(Layer& layer) {
  float sum = 0;
  for (const Playback& playback : layer.clips) sum += playback.start_share;
  for (Playback& playback : layer.clips) playback.start_share /= sum;
}

// Turns the layer's blend into the ordinary playbacks that show the same at `now`, so that they can
// fade out while the layer plays another. The shares are frozen.
void DissolveBlend(Layer& layer, const Rig& rig, double now) {
  Blend& blend = layer.blend.Edit();
  const size_t index = layer.lasting();
  blend.Restart(layer.clips[index].PhaseAt(now));
  blend.SetRate(blend.RateAt(blend.start));

  absl::InlinedVector<Playback, 2> playbacks;
  for (const Blend::Part& part : blend.PartsAt(ValueAt(blend.parameter, now))) {
    playbacks.push_back(SteadyPlayback(layer, *part.point, rig));
    playbacks.back().start_share *= part.share;
  }
  layer.clips.insert(layer.clips.erase(layer.clips.begin() + index), playbacks.begin(),
                     playbacks.end());
  layer.blend = {};

  // A blend plays its layer in place, which has to last while a clip that travels fades out.
  const auto travels = [&](const Playback& playback) {
    return playback.clip != kNone && rig.clips[playback.clip].motion.travels();
  };
  if (!layer.plays_in_place() && std::ranges::any_of(layer.clips, travels)) {
    layer.root_motion = RootMotion::kInPlace;
  }
}

// Makes `next` the playing clip, with no jump unless there is no room for it or no time to fade.
void FadeTo(Layer& layer, const Playback& next, bool one_shot, const Fade& fade, const Rig& rig,
            double now) {
  FreezeShares(layer, rig, now);
  if (layer.blend && !one_shot) DissolveBlend(layer, rig, now);
  auto& clips = layer.clips;
  // A one-shot that interrupts another goes back to the same clip, which stays last.
  if (layer.one_shot && one_shot) std::swap(clips.back(), clips[clips.size() - 2]);
  const ptrdiff_t kept = one_shot ? 1 : 0;

  const auto is_spent = [&](const Playback& old) {
    return old.start_share == 0 || fade.seconds == 0;
  };
  clips.erase(std::remove_if(clips.begin(), clips.end() - kept, is_spent), clips.end() - kept);
  while (clips.size() >= kMaxLayerClips) {
    clips.erase(
        std::ranges::min_element(clips.begin(), clips.end() - kept, {}, &Playback::start_share));
    ScaleSharesToOne(layer);
  }
  clips.push_back(next);
  if (fade.seconds == 0) {
    for (Playback& playback : clips) playback.start_share = &playback == &clips.back() ? 1 : 0;
  }
  layer.fade = fade;
  layer.one_shot = one_shot;
}

// The phase to go on from at `now`, under the loop mode `loop`.
double PresentPhase(const Playback& playback, double duration, double now, LoopMode loop) {
  const double phase = playback.PhaseAt(now);
  // A phase of exactly the beginning would cue the markers there, and the end of an instant clip,
  // a second time.
  if (duration == 0) return phase;
  if (loop != playback.loop || loop == LoopMode::kOnce) return playback.ClipTimeAt(now, duration);
  if (phase >= 0 && phase <= duration) return phase;
  const double period = loop == LoopMode::kPingPong ? 2 * duration : duration;
  const double folded = phase - period * std::floor(phase / period);
  return folded == 0 ? 2 * period : folded;
}

// A duration that has been through a float or through text still means the last frame.
double SnapToEnd(double time, double duration) {
  return std::abs(time - duration) <= 1e-6 * duration ? duration : time;
}

void PatchPlayback(Playback& playback, const AnimationPatch& patch, bool is_new, double duration,
                   double now) {
  Playback next = playback;
  next.speed = patch.speed.value_or(next.speed);
  next.paused = patch.paused.value_or(next.paused);
  next.loop = patch.loop.value_or(next.loop);
  const bool restarts = is_new || patch.start_time;
  if (next == playback && !restarts && !patch.time && !patch.advance) return;

  if (patch.time) {
    next.start_phase = *patch.time;
  } else if (restarts) {
    next.start_phase = next.loop == LoopMode::kOnce && next.speed < 0 ? duration : 0;
  } else {
    next.start_phase = PresentPhase(playback, duration, now, next.loop);
  }
  if (patch.time || patch.advance) {
    next.start_phase = SnapToEnd(next.start_phase + patch.advance.value_or(0), duration);
    if (next.loop == LoopMode::kOnce) {
      next.start_phase = std::clamp(next.start_phase, 0.0, duration);
    }
  }
  next.start_time = patch.start_time.value_or(now);
  playback = next;
}

// Returns whether the patch starts a clip.
bool StartClip(Layer& layer, int clip, const AnimationPatch& patch, const Fade& fade,
               const Rig& rig, double now) {
  const bool plays_blend = layer.blend && !layer.one_shot;
  if (!patch.one_shot && !plays_blend && clip == layer.clips.back().clip) return false;
  // A clip that follows a one-shot takes its settings from the clip that the one-shot covered.
  const Playback& base = layer.clips[layer.lasting()];
  Playback next = patch.one_shot ? Playback{.loop = LoopMode::kOnce} : base;
  next.clip = static_cast<int16_t>(clip);
  next.start_share = 0;
  FadeTo(layer, next, patch.one_shot, fade, rig, now);
  return true;
}

// Returns whether the patch starts a blend. Naming the one that plays does not restart it.
absl::StatusOr<bool> StartBlend(Layer& layer, const AnimationPatch& patch, const Fade& fade,
                                const Rig& rig, double now) {
  absl::StatusOr<Blend> blend =
      patch.locomotion ? MakeBlend(*patch.locomotion, rig) : MakeBlend(*patch.blend_space, rig);
  if (!blend.ok()) return Within(patch.locomotion ? "locomotion" : "blendSpace", blend.status());
  if (layer.blend->points == blend->points &&
      layer.blend->gait.has_value() == blend->gait.has_value()) {
    if (blend->gait) layer.blend.Edit().gait->transition_seconds = blend->gait->transition_seconds;
    return false;
  }
  // The feet of a locomotion would slide at the speed that an earlier clip left behind.
  const Playback& base = layer.clips[layer.lasting()];
  const Playback clock =
      blend->gait ? Playback() : Playback{.speed = base.speed, .paused = base.paused};
  FadeTo(layer, clock, /*one_shot=*/false, fade, rig, now);
  layer.blend = *std::move(blend);
  return true;
}

// For a layer whose playback has been patched already.
absl::Status PatchBlend(Layer& layer, const AnimationPatch& patch, bool is_new, const Fade& fade,
                        const Rig& rig, double now) {
  if (patch.parameter && (!layer.blend || layer.blend->gait)) {
    return InvalidArgument("INVALID_ANIMATION", "parameter needs a blendSpace; layer %d plays %s",
                           layer.index, layer.blend ? "a locomotion, which sets its own" : "none");
  }
  if (!layer.blend) return absl::OkStatus();
  const Playback& clock = layer.clips[layer.lasting()];
  if (clock.loop != LoopMode::kRepeat) {
    return InvalidArgument("INVALID_ANIMATION", "a blend space always repeats; leave out loop");
  }
  Blend& blend = layer.blend.Edit();
  // A locomotion stands still at first, so `time` would not otherwise choose its first step.
  if (is_new && blend.gait) blend.phase = clock.start_phase;
  if (patch.parameter) MoveParameter(layer, *patch.parameter, is_new ? Fade() : fade, rig, now);
  if (clock.rate() < 0) blend.SetRate(blend.rate);
  return absl::OkStatus();
}

absl::Status PatchLayer(const AnimationPatch& patch, const Rig& rig, double now, bool is_new,
                        Layer& layer) {
  Settle(layer, rig, now);
  const Fade fade =
      FadeFrom(now, patch.fade_seconds.value_or(patch.one_shot ? kOneShotFadeSeconds : 0));
  bool started = false;
  if (patch.clip) {
    const absl::StatusOr<int> clip = patch.clip->empty() ? kNone : rig.FindClip(*patch.clip);
    if (!clip.ok()) return Within("clip", clip.status());
    started = StartClip(layer, *clip, patch, fade, rig, now);
  } else if (patch.blend_space || patch.locomotion) {
    ORRERY_ASSIGN_OR_RETURN(started, StartBlend(layer, patch, fade, rig, now));
  }
  Playback& playing = layer.clips.back();
  PatchPlayback(playing, patch, started, DurationOf(playing, rig), now);
  ORRERY_RETURN_IF_ERROR(PatchBlend(layer, patch, started && !patch.clip, fade, rig, now));

  if (patch.weight && *patch.weight != layer.weight->to) {
    const bool glides = fade.seconds > 0 && !is_new;
    layer.weight = glides ? Tween<double>{layer.WeightAt(now), *patch.weight, fade}
                          : Tween<double>{*patch.weight, *patch.weight};
  }
  if (patch.mask) {
    ORRERY_ASSIGN_OR_RETURN(layer.mask, FindMask(*patch.mask, rig));
  }
  layer.additive = patch.additive.value_or(layer.additive);
  layer.root_motion = patch.root_motion.value_or(layer.root_motion);
  return absl::OkStatus();
}

}  // namespace

void Settle(Layer& layer, const Rig& rig, double now) {
  if (const Fade back = layer.ReturnFade(rig); now >= back.start_time) {
    FreezeShares(layer, rig, now);
    std::swap(layer.clips.back(), layer.clips[layer.clips.size() - 2]);
    layer.fade = FadeFrom(now, back.end_time() - now);
    layer.one_shot = false;
  }
  if (layer.fade.ProgressAt(now) == 1 && !layer.one_shot) {
    layer.clips.erase(layer.clips.begin(), layer.clips.end() - 1);
    layer.clips[0].start_share = 1;
    layer.fade = {};
  }
  if (layer.weight->fade.ProgressAt(now) == 1) {
    layer.weight = Tween<double>{layer.weight->to, layer.weight->to};
  }
  if (layer.blend && layer.blend->ramp_seconds > 0) {
    layer.blend.Edit().Restart(layer.clips[layer.lasting()].PhaseAt(now));
  }
}

absl::Status Apply(const AnimationPatch& patch, const Rig& rig, double now,
                   Controller& controller) {
  ORRERY_RETURN_IF_ERROR(CheckPatch(patch));
  auto* const place = std::ranges::lower_bound(controller.layers, patch.layer, {}, &Layer::index);
  const bool is_new = place == controller.layers.end() || place->index != patch.layer;
  const Layer blank{.clips = {Playback{.start_share = 1}},
                    .index = static_cast<uint8_t>(patch.layer)};
  Layer layer = is_new ? blank : *place;
  ORRERY_RETURN_IF_ERROR(PatchLayer(patch, rig, now, is_new, layer));

  // A layer that plays nothing has no phase, and one that also has no settings need not be kept.
  if (Playback& playing = layer.clips.back(); playing.clip == kNone && !layer.blend) {
    playing.start_time = playing.start_phase = 0;
  }
  if (layer == blank) {
    if (!is_new) controller.layers.erase(place);
  } else if (is_new) {
    controller.layers.insert(place, std::move(layer));
  } else {
    *place = std::move(layer);
  }
  return absl::OkStatus();
}

}  // namespace orrery
