#include "server/host/archive/restore.h"

#include <algorithm>

#include "proto/wire/animation/animation.h"
#include "proto/wire/world/entity.h"
#include "proto/wire/world/lighting.h"
#include "proto/wire/world/navigation.h"
#include "server/host/archive/entity_state.h"
#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"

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

// A model may have changed since the controller was stored: it was replaced just before a crash, or
// it comes from a later importer. The controller then keeps what it can, as Rebound would.
Controller ControllerFor(const v1::Controller& stored, const Rig& rig, bool& trimmed) {
  if (auto whole = wire::FromProto(stored, rig); whole.ok()) return *std::move(whole);
  trimmed = true;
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
  for (const auto& constraint : stored.constraints())
    keep_if_valid(kept.mutable_constraints(), constraint);
  return wire::FromProto(kept, rig).value_or(Controller());
}

absl::StatusOr<WorldState::Member> MemberOf(const stored::EntityState& state,
                                            ModelLookup find_model, bool& trimmed) {
  ORRERY_ASSIGN_OR_RETURN(const v1::Entity message, JoinParts(state));
  Entity entity{.transient = state.transient(), .id = state.id()};
  if (!message.model().empty()) {
    ORRERY_ASSIGN_OR_RETURN(entity.model, find_model(message.model()));
    entity.controller = ControllerFor(message.controller(), entity.model->rig(), trimmed);
  }
  ORRERY_RETURN_IF_ERROR(
      wire::FromProto(message, EntityParts::All().Without(EntityPart::kController), entity));
  return WorldState::Member{std::move(entity), message.parent_id()};
}

WorldOptions OptionsOf(const stored::WorldHeader& header) {
  return {.tick_hz = header.tick_hz(),
          .octree = {header.octree_leaf_size(), header.octree_max_depth()},
          .markers = header.watched_markers() ? MarkerScope::kWatched : MarkerScope::kAll,
          .navigation = wire::FromProto(header.navigation())};
}

}  // namespace

absl::StatusOr<StoredWorld> Restore(Replay replay, ModelLookup find_model) {
  const stored::WorldHeader& header = replay.header;
  ORRERY_RETURN_IF_ERROR(CheckPositive("tickHz", header.tick_hz()));
  ORRERY_RETURN_IF_ERROR(CheckPositive("pace", header.pace()));
  StoredWorld world{.options = OptionsOf(header),
                    .paused = header.paused(),
                    .pace = header.pace(),
                    .state = {.tick = header.tick(),
                              .revision = header.revision(),
                              .last_id = header.highest_id()},
                    .receipts = std::move(replay.receipts),
                    .clock_map = std::move(replay.clock_map)};
  // A world of format 1 has no segments, and does not say when it went down.
  if (!world.clock_map.segments().empty()) {
    world.clock_map.Add({.utc = absl::FromUnixMicros(header.unix_micros()),
                         .time = static_cast<double>(header.tick()) / header.tick_hz(),
                         .down = true});
  }
  ORRERY_RETURN_IF_ERROR(world.options.navigation.Validate());
  ORRERY_ASSIGN_OR_RETURN(world.state.lighting, wire::FromProto(header.lighting()));

  bool trimmed = false;
  world.state.members.reserve(replay.entities.size());
  for (auto& [id, state] : replay.entities) {
    auto member = MemberOf(std::exchange(state, {}), find_model, trimmed);
    if (!member.ok()) return Within(absl::StrFormat("entity %d", id), member.status());
    world.state.members.push_back(*std::move(member));
  }
  if (trimmed) {
    LogWarning("world %s: some animations named clips or nodes that their models no longer have",
               Quoted(replay.world.name));
  }
  return world;
}

}  // namespace orrery::server
