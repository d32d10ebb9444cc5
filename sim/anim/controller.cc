#include "sim/anim/controller.h"

#include <cmath>

#include "sim/math/time.h"

namespace orrery {
namespace {

bool IsSettled(const Fade& fade, double time) { return fade.ProgressAt(time) == 1; }

template <typename T>
bool IsSettled(const std::optional<Tween<T>>& tween, double time) {
  return !tween || IsSettled(tween->fade, time);
}

bool IsStill(const Playback& playback, const Rig& rig, double time) {
  if (playback.clip == kNone || playback.rate() == 0) return true;
  const double duration = rig.clips[playback.clip].duration;
  return duration == 0 || time >= playback.EndTime(duration);
}

bool IsStill(const Layer& layer, const Rig& rig, double time) {
  if (!IsSettled(layer.weight->fade, time)) return false;
  if (layer.weight->to == 0) return true;
  const Fade back = layer.ReturnFade(rig);
  if (back.start_time != kNever) {
    return time >= back.end_time() && IsStill(layer.clips[layer.clips.size() - 2], rig, time);
  }
  return IsSettled(layer.fade, time) && IsStill(layer.clips.back(), rig, time);
}

}  // namespace

double Playback::ClipTimeAt(double time, double duration) const {
  const double phase = PhaseAt(time);
  if (loop == LoopMode::kOnce || duration == 0 || (phase >= 0 && phase <= duration)) {
    return std::clamp(phase, 0.0, duration);
  }
  const double period = loop == LoopMode::kPingPong ? 2 * duration : duration;
  const double folded = std::clamp(phase - period * std::floor(phase / period), 0.0, period);
  return folded > duration ? period - folded : folded;
}

double Playback::EndTime(double duration) const {
  if (loop != LoopMode::kOnce || rate() == 0) return kNever;
  return start_time + ((rate() > 0 ? duration : 0) - start_phase) / rate();
}

Fade Layer::ReturnFade(const Rig& rig) const {
  if (!one_shot) return {kNever, 0};
  return {clips.back().EndTime(rig.clips[clips.back().clip].duration), fade.seconds};
}

std::array<float, kMaxLayerClips> Layer::SharesAt(const Rig& rig, double time) const {
  std::array<float, kMaxLayerClips> shares{};
  const auto progress = static_cast<float>(fade.ProgressAt(time));
  for (size_t i = 0; i < clips.size(); ++i) shares[i] = clips[i].start_share * (1 - progress);
  shares[clips.size() - 1] += progress;

  if (const Fade back = ReturnFade(rig); time >= back.start_time) {
    const auto returned = static_cast<float>(back.ProgressAt(time));
    for (float& share : shares) share *= 1 - returned;
    shares[clips.size() - 2] += returned;
  }
  return shares;
}

bool IsStill(const Controller& controller, const Rig& rig, double time) {
  const auto layer_is_still = [&](const Layer& layer) { return IsStill(layer, rig, time); };
  const auto node_is_still = [&](const NodeOverride& node) {
    return IsSettled(node.position, time) && IsSettled(node.rotation, time) &&
           IsSettled(node.scale, time);
  };
  const auto morph_is_still = [&](const MorphOverride& morph) {
    return IsSettled(morph.weight.fade, time);
  };
  return std::ranges::all_of(controller.layers, layer_is_still) &&
         std::ranges::all_of(*controller.nodes, node_is_still) &&
         std::ranges::all_of(*controller.morphs, morph_is_still);
}

}  // namespace orrery
