#include "sim/anim/basic_controller.h"

#include <algorithm>

#include "sim/anim/blend_playback.h"
#include "sim/model/sampling.h"

namespace orrery {
namespace {

// Where the parameter glides from one leading clip to another, the two cross-fade meanwhile.
void ReplaceBlendByLeader(Layer& layer, const Rig& rig) {
  const Blend& blend = *layer.blend;
  const Blend::Point& former = blend.LeaderAt(blend.parameter.from);
  const Blend::Point& leader = blend.LeaderAt(blend.parameter.to);
  Playback playing = SteadyPlayback(layer, leader, rig);
  if (&former != &leader && layer.clips.size() == 1) {
    const Playback fading = SteadyPlayback(layer, former, rig);
    playing.start_share = 0;
    layer.clips = {fading, playing};
    layer.fade = blend.parameter.fade;
  } else {
    layer.clips[layer.lasting()] = playing;
  }
  layer.blend = {};
}

void HoldRoot(const Clip& clip, Controller& controller) {
  const auto track = std::ranges::find_if(clip.tracks, [&](const Track& each) {
    return each.node == clip.motion.root && each.property == Track::Property::kPosition;
  });
  if (track == clip.tracks.end()) return;
  std::vector<NodeOverride>& nodes = controller.nodes.Edit();
  auto own = std::ranges::lower_bound(nodes, track->node, {}, &NodeOverride::node);
  if (own == nodes.end() || own->node != track->node) {
    own = nodes.insert(own, {.node = track->node});
  }
  if (own->position) return;
  const std::span<const float> key = Keys(*track).value(0);
  const glm::vec3 first(key[0], key[1], key[2]);
  own->position = Tween<glm::vec3>{first, first};
}

}  // namespace

bool IsBasic(const Controller& controller) {
  return controller.constraints->empty() &&
         std::ranges::none_of(controller.layers, &Layer::plays_in_place);
}

Controller NearestBasic(Controller controller, const Rig& rig) {
  controller.constraints = {};
  for (Layer& layer : controller.layers) {
    if (!layer.plays_in_place()) continue;
    if (layer.blend) ReplaceBlendByLeader(layer, rig);
    layer.root_motion = RootMotion::kAuthored;
    const int clip = layer.clips[layer.lasting()].clip;
    if (clip != kNone && layer.mask->empty() && layer.weight->to > 0) {
      HoldRoot(rig.clips[clip], controller);
    }
  }
  return controller;
}

}  // namespace orrery
