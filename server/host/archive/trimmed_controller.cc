#include "server/host/archive/trimmed_controller.h"

#include <algorithm>
#include <string>

#include "proto/wire/animation/animation.h"

namespace orrery::server {
namespace {

template <typename Items, typename IsGone>
void EraseIf(Items* items, IsGone is_gone) {
  items->erase(std::remove_if(items->begin(), items->end(), is_gone), items->end());
}

// Returns whether the layer has anything left to do.
bool DropWhatIsGone(v1::Controller::Layer& layer, const Rig& rig) {
  const bool masked = !layer.mask().empty();
  EraseIf(layer.mutable_mask(), [&](const std::string& node) { return !rig.FindNode(node).ok(); });
  if (masked && layer.mask().empty()) return false;

  const auto plays = [&](v1::Controller::Playback& playback) {
    if (!rig.FindClip(playback.clip()).ok()) playback.clear_clip();
    return !playback.clip().empty();
  };
  if (layer.has_blend()) {
    EraseIf(layer.mutable_blend()->mutable_points(),
            [&](const auto& point) { return !rig.FindClip(point.clip()).ok(); });
    if (layer.blend().points().empty()) layer.clear_blend();
  }
  const bool others_play =
      std::ranges::count_if(*layer.mutable_fading(), plays) > 0 || layer.has_blend();
  if (plays(*layer.mutable_playing())) return true;
  if (!layer.one_shot() || layer.fading().empty()) return others_play;
  *layer.mutable_playing() = *layer.fading().rbegin();
  layer.clear_fading();
  layer.clear_fade();
  layer.clear_one_shot();
  return !layer.playing().clip().empty() || layer.has_blend();
}

}  // namespace

Controller TrimmedController(const v1::Controller& stored, const Rig& rig) {
  v1::Controller kept;
  const auto keep_if_valid = [&](auto* items, const auto& item) {
    *items->Add() = item;
    if (!wire::FromProto(kept, rig).ok()) items->RemoveLast();
  };
  for (v1::Controller::Layer layer : stored.layers()) {
    if (DropWhatIsGone(layer, rig)) keep_if_valid(kept.mutable_layers(), layer);
  }
  for (const auto& node : stored.nodes()) keep_if_valid(kept.mutable_nodes(), node);
  for (const auto& morph : stored.morphs()) keep_if_valid(kept.mutable_morphs(), morph);
  for (const auto& constraint : stored.constraints()) {
    keep_if_valid(kept.mutable_constraints(), constraint);
  }
  return wire::FromProto(kept, rig).value_or(Controller());
}

}  // namespace orrery::server
