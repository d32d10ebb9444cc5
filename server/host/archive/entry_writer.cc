#include "server/host/archive/entry_writer.h"

#include "proto/wire/world/lighting.h"
#include "proto/wire/world/navigation.h"
#include "server/host/archive/entity_state.h"
#include "server/host/archive/history_codec.h"

namespace orrery::server {
namespace {

constexpr size_t kPartBytes = 1 << 20;

stored::WorldHeader ToStored(const WorldHeader& header) {
  stored::WorldHeader out;
  out.set_tick_hz(header.options.tick_hz);
  out.set_octree_leaf_size(header.options.octree.leaf_size);
  out.set_octree_max_depth(header.options.octree.max_depth);
  out.set_watched_markers(header.options.markers == MarkerScope::kWatched);
  if (header.options.navigation != NavigationSettings()) {
    wire::ToProto(header.options.navigation, out.mutable_navigation());
  }
  out.set_tick(header.tick);
  out.set_revision(header.revision);
  out.set_paused(header.paused);
  out.set_pace(header.pace);
  out.set_unix_micros(absl::ToUnixMicros(header.utc));
  out.set_highest_id(header.highest_id);
  wire::ToProto(header.lighting, out.mutable_lighting());
  return out;
}

}  // namespace

void EntryWriter::AddDespawned(EntityId id) {
  MakeRoomFor(sizeof id);
  part_.add_despawned(id);
}

void EntryWriter::AddEntity(stored::EntityState state) {
  MakeRoomFor(state.ByteSizeLong());
  *part_.add_entities() = std::move(state);
}

void EntryWriter::AddReceipts(const Receipts& receipts) {
  for (const std::string& request_id : receipts.request_ids()) {
    const Receipt& receipt = *receipts.Find(request_id);
    stored::Receipt out;
    out.set_request_id(request_id);
    out.set_revision(receipt.revision);
    out.set_tick(receipt.tick);
    out.mutable_spawned()->Assign(receipt.spawned.begin(), receipt.spawned.end());
    MakeRoomFor(out.ByteSizeLong());
    *part_.add_receipts() = std::move(out);
  }
}

void EntryWriter::AddClockSegment(const ClockSegment& segment) {
  MakeRoomFor(sizeof segment);
  stored::ClockSegment& out = *part_.add_clock_segments();
  out.set_unix_micros(absl::ToUnixMicros(segment.utc));
  out.set_time(segment.time);
  out.set_pace(segment.pace);
  out.set_down(segment.down);
}

std::vector<std::string> EntryWriter::Finish() && {
  parts_.push_back(part_.SerializeAsString());
  return std::move(parts_);
}

void EntryWriter::MakeRoomFor(size_t bytes) {
  if (bytes_ + bytes > kPartBytes) {
    parts_.push_back(std::exchange(part_, {}).SerializeAsString());
    bytes_ = 0;
  }
  bytes_ += bytes;
}

std::vector<std::string> Encode(const Changes& changes) {
  stored::WorldHeader header = ToStored(changes.header);
  if (changes.history) WriteHistoryHeader(*changes.history, header);
  EntryWriter writer(header);
  for (const EntityId id : changes.despawned) writer.AddDespawned(id);
  for (const Changes::Edit& edit : changes.edits) writer.AddEntity(ToStored(edit));
  writer.AddReceipts(changes.receipts);
  for (const ClockSegment& segment : changes.clock_segments) writer.AddClockSegment(segment);
  return std::move(writer).Finish();
}

}  // namespace orrery::server
