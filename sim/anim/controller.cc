#include "sim/anim/controller.h"

#include <cmath>

#include "sim/anim/blend_playback.h"
#include "sim/math/time.h"

namespace orrery {
namespace {

double RestTime(const Fade& fade) { return fade.seconds > 0 ? fade.end_time() : -kNever; }

template <typename T>
double RestTime(const std::optional<Tween<T>>& tween) {
  return tween ? RestTime(tween->fade) : -kNever;
}

double RestTime(const Playback& playback, const Rig& rig) {
  if (playback.clip == kNone || playback.rate() == 0) return -kNever;
  const double duration = rig.clips[playback.clip].duration;
  return duration == 0 ? -kNever : playback.EndTime(duration);
}

double LastingRestTime(const Layer& layer, const Rig& rig) {
  if (!layer.blend) return RestTime(layer.clips[layer.lasting()], rig);
  double time = RestTime(layer.blend->parameter.fade);
  for (const Blend::Part& part : layer.blend->PartsAt(layer.blend->parameter.to)) {
    time = std::max(time, RestTime(SteadyPlayback(layer, *part.point, rig), rig));
  }
  return time;
}

double RestTime(const Constraint& constraint) {
  const double weighted = RestTime(constraint.weight.fade);
  if (constraint.weight.to == 0) return weighted;
  const Constraint::Aim& aim = constraint.aims.back();
  if (!aim.absent && !aim.target.model_space) return kNever;
  return std::max(weighted, RestTime(constraint.fade));
}

double RestTime(const Layer& layer, const Rig& rig) {
  const double weighted = RestTime(layer.weight->fade);
  if (layer.weight->to == 0) return weighted;
  const Fade back = layer.ReturnFade(rig);
  if (back.start_time != kNever) {
    return std::max({weighted, back.end_time(), LastingRestTime(layer, rig)});
  }
  return std::max(
      {weighted, RestTime(layer.fade),
       layer.one_shot ? RestTime(layer.clips.back(), rig) : LastingRestTime(layer, rig)});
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

double RestTime(const Controller& controller, const Rig& rig) {
  double time = -kNever;
  for (const Layer& layer : controller.layers) time = std::max(time, RestTime(layer, rig));
  for (const NodeOverride& node : *controller.nodes) {
    time = std::max({time, RestTime(node.position), RestTime(node.rotation), RestTime(node.scale)});
  }
  for (const MorphOverride& morph : *controller.morphs) {
    time = std::max(time, RestTime(morph.weight.fade));
  }
  for (const Constraint& constraint : *controller.constraints) {
    time = std::max(time, RestTime(constraint));
  }
  return time;
}

void ForEachTargetEntity(const Controller& controller,
                         absl::FunctionRef<void(const std::string& name)> visit) {
  for (const Constraint& constraint : *controller.constraints) {
    for (const Constraint::Aim& aim : constraint.aims) {
      if (!aim.target.entity.empty()) visit(aim.target.entity);
    }
  }
}

}  // namespace orrery
