#include "server/host/sessions/avatar_limits.h"

#include <absl/container/btree_map.h>

#include <algorithm>
#include <cmath>
#include <variant>

#include "sim/anim/blend_rates.h"
#include "sim/anim/edit.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"

namespace orrery::server {
namespace {

// What an entity costs those around it.
struct AvatarLoad {
  double radius = 0;  // Of its bounds in the world.
  double markers_per_second = 0;
};

double MarkersPerSecond(const Playback& playback, const Rig& rig) {
  if (playback.clip == kNone || playback.loop == LoopMode::kOnce) return 0;
  const Clip& clip = rig.clips[playback.clip];
  if (clip.duration <= 0) return 0;
  return static_cast<double>(clip.markers.size()) * std::abs(playback.rate()) / clip.duration;
}

// The most that the layer's blend can come to, since a locomotion speeds up with no further edit.
double MarkersPerSecond(const Blend& blend, const Playback& clock, const Rig& rig) {
  double most = 0;
  for (const Blend::Point& point : blend.points) {
    const Clip& clip = rig.clips[point.clip];
    if (clip.duration <= 0) continue;
    const double rounds =
        point.cycles == 0 ? 1 / clip.duration : HighestRate(blend, rig) / point.cycles;
    most = std::max(most, rounds * static_cast<double>(clip.markers.size()));
  }
  return most * std::abs(clock.rate());
}

AvatarLoad LoadOf(const Controller& controller, const Rig& rig, double scale) {
  AvatarLoad load{.radius = scale * BoundsOf(rig, controller).radius};
  for (const Layer& layer : controller.layers) {
    // The clip beneath a one-shot plays again afterwards, with no further edit.
    const Playback& lasting = layer.clips[layer.lasting()];
    load.markers_per_second +=
        layer.blend ? MarkersPerSecond(*layer.blend, lasting, rig) : MarkersPerSecond(lasting, rig);
    if (layer.one_shot) load.markers_per_second += MarkersPerSecond(layer.clips.back(), rig);
  }
  return load;
}

absl::Status CheckLoad(const AvatarLoad& load, const AvatarLoad& before,
                       const SessionOptions& options) {
  if (load.radius > std::max(before.radius, options.max_avatar_radius)) {
    return ResourceExhausted(
        "AVATAR_TOO_LARGE",
        "its bounds would have a radius of %s m, over %s; raise --max-avatar-radius",
        NumberText(load.radius), NumberText(options.max_avatar_radius));
  }
  if (load.markers_per_second >
      std::max(before.markers_per_second, options.max_avatar_marker_rate)) {
    return ResourceExhausted("TOO_MANY_MARKERS",
                             "its clips would raise %s markers a second, over %s; play them "
                             "slower, or raise --max-avatar-marker-rate",
                             NumberText(load.markers_per_second),
                             NumberText(options.max_avatar_marker_rate));
  }
  return absl::OkStatus();
}

// The most that an entity is scaled in the world, now or later in a glide.
double LargestWorldScale(const World& world, Slot slot) {
  double product = 1;
  for (; slot != kNoSlot; slot = world.entity(slot).parent) {
    const Placement& placement = world.entity(slot).placement;
    product *= std::max(MaxComponent(glm::abs(placement.transform.scale)),
                        MaxComponent(glm::abs(placement.BaseAt(world.time()).scale)));
  }
  return product;
}

// Applies a batch's edits to copies of the controllers. Each overload returns false if the edit is
// invalid. The world will then refuse the whole batch, with a better error.
struct ControllerPreview {
  bool operator()(const Animate& command) {
    return std::ranges::all_of(
        command.edits, [&](const ControllerEdit& edit) { return Apply(command.entity, edit); });
  }
  bool operator()(const SetNode& command) { return Apply(command.entity, command.node); }
  bool operator()(const Bulk<SetNode>& bulk) {
    return std::ranges::all_of(bulk.items, [&](const SetNode& item) { return (*this)(item); });
  }
  template <typename Other>
  bool operator()(const Other& /*command*/) const {
    return true;
  }

  bool Apply(const EntityKey& key, const ControllerEdit& edit) {
    const Slot slot = world.entities().SlotOfKey(key);
    const Entity& entity = world.entity(slot);
    if (!entity.model) return false;
    Controller& controller = edited.try_emplace(slot, entity.controller).first->second;
    return Edit(controller, entity.model->rig(), edit, world.time()).ok();
  }

  const World& world;
  absl::btree_map<Slot, Controller> edited;
};

}  // namespace

absl::Status CheckNewAvatar(const Spawn& spawn, const ModelRef& model, double now,
                            const SessionOptions& options) {
  const double scale = MaxComponent(glm::abs(spawn.transform.scale.value_or(glm::dvec3(1))));
  // However small the avatar itself is, its scale also enlarges what an admin hands it later.
  if (const double most = std::max(options.max_avatar_radius, 1.0); scale > most) {
    return ResourceExhausted("AVATAR_TOO_LARGE",
                             "transform.scale is %s, over %s; raise --max-avatar-radius",
                             NumberText(scale), NumberText(most));
  }
  if (!model) return absl::OkStatus();
  Controller controller;
  for (const ControllerEdit& edit : spawn.animation) {
    // The world will refuse an invalid edit, with a better error.
    if (!Edit(controller, model->rig(), edit, now).ok()) return absl::OkStatus();
  }
  return CheckLoad(LoadOf(controller, model->rig(), scale), {}, options);
}

absl::Status CheckAvatarLimits(std::span<const Command> commands, const World& world,
                               const SessionOptions& options) {
  ControllerPreview preview{world};
  for (const Command& command : commands) {
    if (!std::visit(preview, command)) return absl::OkStatus();
  }
  for (const auto& [slot, controller] : preview.edited) {
    const Entity& entity = world.entity(slot);
    const Rig& rig = entity.model->rig();
    const double scale = LargestWorldScale(world, slot);
    const absl::Status status =
        CheckLoad(LoadOf(controller, rig, scale), LoadOf(entity.controller, rig, scale), options);
    if (!status.ok()) return Within("entity " + Quoted(entity.name), status);
  }
  return absl::OkStatus();
}

}  // namespace orrery::server
