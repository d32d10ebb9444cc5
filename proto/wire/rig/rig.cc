#include "proto/wire/rig/rig.h"

#include <algorithm>

#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"

namespace orrery::wire {
namespace {

static_assert(static_cast<int>(Track::Property::kMorphWeights) ==
              v1::Rig::Track::PROPERTY_MORPH_WEIGHTS);
static_assert(static_cast<int>(Track::Interpolation::kCubic) ==
              v1::Rig::Track::INTERPOLATION_CUBIC);

// An unknown value stays unknown, for RestoreRig to refuse.
template <typename Enum>
Enum ReadEnum(int value) {
  return static_cast<Enum>(std::min(static_cast<unsigned>(value), 0xFFU));
}

void WriteNode(const Rig& rig, int node, v1::Rig::Node* out) {
  const Skeleton& skeleton = rig.skeleton;
  out->set_name(skeleton.names[node]);
  if (skeleton.parents[node] != kNone) out->set_parent(skeleton.parents[node]);
  if (skeleton.source_indices[node]) out->set_source_index(*skeleton.source_indices[node]);
  const NodeTransform& rest = skeleton.rest[node];
  ToProto(Transform{rest.position, rest.rotation, rest.scale}, out->mutable_rest());
  if (!rig.part_boxes[node].empty()) ToProto(rig.part_boxes[node], out->mutable_bounds());
  out->set_reach(rig.node_reaches[node]);

  const MorphRange range = skeleton.morph_ranges[node];
  for (int morph = range.first; morph < range.first + range.count; ++morph) {
    v1::Rig::MorphTarget* const target = out->add_morph_targets();
    target->set_name(skeleton.morph_names[morph]);
    target->set_rest_weight(skeleton.rest_morph_weights[morph]);
    target->set_reach(rig.morph_reaches[morph]);
  }
}

void ReadNode(const v1::Rig::Node& node, Rig& rig) {
  Skeleton& skeleton = rig.skeleton;
  skeleton.names.push_back(node.name());
  skeleton.parents.push_back(node.has_parent() ? node.parent() : kNone);
  skeleton.source_indices.push_back(node.has_source_index() ? std::optional(node.source_index())
                                                            : std::nullopt);
  const Transform rest = FromProto(node.rest());
  skeleton.rest.push_back({rest.position, rest.rotation, rest.scale});
  rig.part_boxes.push_back(node.has_bounds() ? FromProto(node.bounds()) : Box());
  rig.node_reaches.push_back(node.reach());

  skeleton.morph_ranges.push_back(
      {static_cast<int>(skeleton.morph_names.size()), node.morph_targets_size()});
  for (const v1::Rig::MorphTarget& target : node.morph_targets()) {
    skeleton.morph_names.push_back(target.name());
    skeleton.rest_morph_weights.push_back(target.rest_weight());
    rig.morph_reaches.push_back(target.reach());
  }
}

void WriteMotion(const ClipMotion& motion, v1::Rig::ClipMotion* out) {
  if (motion.travels()) {
    out->set_root(motion.root);
    ToProto(motion.displacement, out->mutable_displacement());
  }
  ToProto(motion.velocity, out->mutable_velocity());
  out->set_strides(motion.strides);
  out->set_stance_phase(motion.stance_phase);
}

ClipMotion ReadMotion(const v1::Rig::ClipMotion& message) {
  return {.root = message.has_root() ? message.root() : kNone,
          .displacement = FromProto(message.displacement()),
          .velocity = FromProto(message.velocity()),
          .strides = message.strides(),
          .stance_phase = message.stance_phase()};
}

void WriteClip(const Clip& clip, v1::Rig::Clip* out) {
  out->set_name(clip.name);
  out->set_duration(clip.duration);
  if (clip.motion != ClipMotion()) WriteMotion(clip.motion, out->mutable_motion());
  for (const Track& track : clip.tracks) {
    v1::Rig::Track* const message = out->add_tracks();
    message->set_node(track.node);
    message->set_property(static_cast<v1::Rig::Track::Property>(track.property));
    message->set_interpolation(static_cast<v1::Rig::Track::Interpolation>(track.interpolation));
    message->mutable_times()->Add(track.times.begin(), track.times.end());
    message->mutable_values()->Add(track.values.begin(), track.values.end());
  }
  for (const Marker& marker : clip.markers) {
    v1::Rig::Marker* const message = out->add_markers();
    message->set_name(marker.name);
    message->set_time(marker.time);
  }
}

Clip ReadClip(const v1::Rig::Clip& message) {
  Clip clip{.name = message.name(),
            .duration = message.duration(),
            .motion = ReadMotion(message.motion())};
  for (const v1::Rig::Track& track : message.tracks()) {
    clip.tracks.push_back({.node = track.node(),
                           .property = ReadEnum<Track::Property>(track.property()),
                           .interpolation = ReadEnum<Track::Interpolation>(track.interpolation()),
                           .times = {track.times().begin(), track.times().end()},
                           .values = {track.values().begin(), track.values().end()}});
  }
  for (const v1::Rig::Marker& marker : message.markers()) {
    clip.markers.push_back({marker.name(), marker.time()});
  }
  return clip;
}

}  // namespace

absl::StatusOr<Rig> FromProto(const v1::Rig& message) {
  Rig rig{.sphere = FromProto(message.bounding_sphere())};
  if (message.has_bounds()) rig.box = FromProto(message.bounds());
  for (const v1::Rig::Node& node : message.nodes()) ReadNode(node, rig);
  for (const v1::Rig::Clip& clip : message.clips()) rig.clips.push_back(ReadClip(clip));
  ORRERY_RETURN_IF_ERROR(RestoreRig(rig));
  return rig;
}

void ToProto(const Rig& rig, v1::Rig* message) {
  message->Clear();
  for (int node = 0; node < rig.skeleton.size(); ++node) WriteNode(rig, node, message->add_nodes());
  for (const Clip& clip : rig.clips) WriteClip(clip, message->add_clips());
  if (!rig.box.empty()) ToProto(rig.box, message->mutable_bounds());
  ToProto(rig.sphere, message->mutable_bounding_sphere());
}

}  // namespace orrery::wire
