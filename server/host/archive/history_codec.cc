#include "server/host/archive/history_codec.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "assets/packed/packed_model.h"
#include "proto/wire/world/entity.h"
#include "proto/wire/world/lighting.h"
#include "server/host/archive/entity_state.h"
#include "server/log/log.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using StoredChunk = stored::HistoryChunk;

void WriteModelKey(const NamedModel& model, stored::ModelKey* out) {
  out->set_name(model.name);
  out->set_hash(model.hash);
}

void WriteVersions(std::span<const EntityVersion> versions, StoredChunk& out) {
  absl::flat_hash_map<const NamedModel*, uint32_t> numbers = {{nullptr, 0}};
  for (const EntityVersion& version : versions) {
    const ModelRef& model = version.entity.model;
    const auto [number, added] = numbers.try_emplace(model.get(), out.models_size() + 1);
    if (added) WriteModelKey(*model, out.add_models());
    StoredChunk::Version& message = *out.add_versions();
    message.set_until(version.until);
    *message.mutable_state() =
        ToStored(Changes::Edit{version.parts, version.entity, version.parent_id});
    message.set_model(number->second);
    message.set_despawned(version.despawned);
  }
}

// They are those of one revision.
void WriteSamples(std::span<const TransformVersion> samples, StoredChunk::Samples& out) {
  const auto any_has = [&](auto member) {
    return std::ranges::any_of(samples, [&](const TransformVersion& sample) {
      return sample.transform.*member != Transform().*member;
    });
  };
  const bool rotations = any_has(&Transform::rotation);
  const bool scales = any_has(&Transform::scale);
  out.set_until(samples.front().until);
  for (const auto& [until, id, transform] : samples) {
    const auto& [position, rotation, scale] = transform;
    out.add_ids(id);
    for (const double number : {position.x, position.y, position.z}) out.add_positions(number);
    for (const double number : {rotation.x, rotation.y, rotation.z, rotation.w}) {
      if (rotations) out.add_rotations(number);
    }
    for (const double number : {scale.x, scale.y, scale.z}) {
      if (scales) out.add_scales(number);
    }
  }
}

void WriteFootprint(const Footprint& footprint, bool open, StoredChunk::Footprint& out) {
  const auto& [center, radius] = footprint.sphere;
  out.set_id(footprint.id);
  out.set_from(footprint.from);
  out.set_until(footprint.until);
  for (const double number : {center.x, center.y, center.z, radius}) out.add_sphere(number);
  out.set_speed(footprint.speed);
  if (footprint.speed != 0) out.set_time(footprint.time);
  out.set_open(open);
}

void WriteRetiredModel(const NamedModel& model, StoredChunk& out) {
  absl::StatusOr<std::string> packed = assets::PackModel(*model.model);
  if (!packed.ok()) {
    return LogWarning("a stored history lacks revision %d of model %s: %s", model.revision,
                      Quoted(model.name), packed.status().message());
  }
  StoredChunk::RetiredModel& message = *out.add_retired_models();
  WriteModelKey(model, message.mutable_key());
  message.set_revision(model.revision);
  message.set_packed(*std::move(packed));
}

absl::Status DamagedChunk() { return DataLoss("STORE_DAMAGED", "a chunk of it makes no sense"); }

absl::StatusOr<EntityVersion> ReadVersion(const StoredChunk::Version& message,
                                          std::span<const ModelRef> models) {
  if (message.model() > models.size()) return DamagedChunk();
  const stored::EntityState& state = message.state();
  v1::Entity parts;
  ORRERY_RETURN_IF_ERROR(ParseParts(state, parts));
  EntityVersion version{
      .until = message.until(),
      .parts = PartsOf(state),
      .entity = {.transient = state.transient(),
                 .id = state.id(),
                 .model = message.model() == 0 ? nullptr : models[message.model() - 1]},
      .parent_id = parts.parent_id(),
      .despawned = message.despawned()};
  ORRERY_RETURN_IF_ERROR(wire::FromProto(parts, version.parts, version.entity));
  return version;
}

absl::Status ReadSamples(const StoredChunk::Samples& message, std::vector<TransformVersion>& out) {
  const int count = message.ids_size();
  const auto fits = [&](const auto& numbers, int group) {
    return numbers.empty() || numbers.size() == group * count;
  };
  if (!fits(message.positions(), 3) || !fits(message.rotations(), 4) ||
      !fits(message.scales(), 3)) {
    return DamagedChunk();
  }
  for (int i = 0; i < count; ++i) {
    const auto vector_in = [&](const auto& numbers) {
      return glm::dvec3(numbers[3 * i], numbers[3 * i + 1], numbers[3 * i + 2]);
    };
    Transform transform;
    if (!message.positions().empty()) transform.position = vector_in(message.positions());
    if (!message.scales().empty()) transform.scale = vector_in(message.scales());
    if (const auto& numbers = message.rotations(); !numbers.empty()) {
      transform.rotation = {numbers[4 * i + 3], numbers[4 * i], numbers[4 * i + 1],
                            numbers[4 * i + 2]};
    }
    out.push_back({message.until(), message.ids(i), transform});
  }
  return absl::OkStatus();
}

}  // namespace

void WriteHistoryHeader(const HistoryChanges& history, stored::WorldHeader& header) {
  header.set_history_seconds(history.seconds);
  header.set_oldest_revision(history.oldest_revision);
  for (const ModelRef& model : history.used_models) {
    WriteModelKey(*model, header.add_history_models());
  }
}

stored::HistoryChunk EncodeChunk(const HistoryChunk& chunk) {
  StoredChunk out;
  out.set_from_revision(chunk.from_revision());
  out.set_to_revision(chunk.to_revision);
  out.set_starts_segment(chunk.starts_segment);
  for (const RevisionMark& mark : chunk.marks) {
    StoredChunk::Mark& message = *out.add_marks();
    message.set_revision(mark.revision);
    message.set_tick(mark.tick);
    message.set_last_id(mark.last_id);
  }
  WriteVersions(chunk.versions, out);
  for (auto first = chunk.transforms.begin(); first != chunk.transforms.end();) {
    const auto end = std::ranges::upper_bound(first, chunk.transforms.end(), first->until, {},
                                              &TransformVersion::until);
    WriteSamples({first, end}, *out.add_samples());
    first = end;
  }
  for (const auto& [footprint, open] : chunk.footprints) {
    WriteFootprint(footprint, open, *out.add_footprints());
  }
  for (const auto& [until, lighting] : chunk.lightings) {
    StoredChunk::Lighting& message = *out.add_lightings();
    message.set_until(until);
    wire::ToProto(lighting, message.mutable_lighting());
  }
  for (const KeptEvent& event : chunk.events) wire::ToProto(event.Get(), out.add_events());
  for (const ModelRef& model : chunk.retired_models) WriteRetiredModel(*model, out);
  return out;
}

absl::StatusOr<HistoryChunk> DecodeChunk(const stored::HistoryChunk& message,
                                         std::span<const ModelRef> models) {
  HistoryChunk chunk{.to_revision = message.to_revision(),
                     .starts_segment = message.starts_segment()};
  for (const StoredChunk::Mark& mark : message.marks()) {
    chunk.marks.push_back({mark.revision(), mark.tick(), mark.last_id()});
  }
  if (chunk.marks.empty()) return DamagedChunk();
  for (const StoredChunk::Version& version : message.versions()) {
    ORRERY_ASSIGN_OR_RETURN(chunk.versions.emplace_back(), ReadVersion(version, models));
  }
  for (const StoredChunk::Samples& samples : message.samples()) {
    ORRERY_RETURN_IF_ERROR(ReadSamples(samples, chunk.transforms));
  }
  for (const StoredChunk::Footprint& each : message.footprints()) {
    if (each.sphere_size() != 4) return DamagedChunk();
    const Sphere sphere{{each.sphere(0), each.sphere(1), each.sphere(2)}, each.sphere(3)};
    chunk.footprints.push_back(
        {{each.from(), each.until(), each.id(), sphere, each.speed(), each.time()}, each.open()});
  }
  for (const StoredChunk::Lighting& version : message.lightings()) {
    ORRERY_ASSIGN_OR_RETURN(const Lighting lighting, wire::FromProto(version.lighting()));
    chunk.lightings.push_back({version.until(), lighting});
  }
  for (const v1::Event& event : message.events()) {
    ORRERY_ASSIGN_OR_RETURN(chunk.events.emplace_back(), wire::FromProto(event));
  }
  return chunk;
}

}  // namespace orrery::server
