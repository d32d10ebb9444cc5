#include "server/host/archive/replay.h"

#include "server/host/archive/entry_writer.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// All of a part but its entities.
void Play(const stored::WorldPart& part, Replay& replay) {
  if (part.has_header()) replay.header = part.header();
  for (const stored::ClockSegment& segment : part.clock_segments()) {
    replay.clock_map.Add({absl::FromUnixMicros(segment.unix_micros()), segment.time(),
                          segment.pace(), segment.down()});
  }
  for (const stored::Receipt& receipt : part.receipts()) {
    replay.receipts.Add(receipt.request_id(),
                        {.revision = receipt.revision(),
                         .tick = receipt.tick(),
                         .time = static_cast<double>(receipt.tick()) / replay.header.tick_hz(),
                         .spawned = {receipt.spawned().begin(), receipt.spawned().end()}});
  }
}

}  // namespace

absl::StatusOr<Replay> Replay::Of(Store& store, const WorldKey& world) {
  Replay replay{.world = world};
  uint64_t checkpoint = 0;
  stored::WorldPart part;
  ORRERY_RETURN_IF_ERROR(store.ReadWorld(world, [&](uint64_t sequence, std::string_view bytes) {
    if (!replay.entities.AddPart(bytes, part)) {
      return DataLoss("STORE_DAMAGED", "entry %d of its log cannot be read", sequence);
    }
    if (checkpoint == 0) checkpoint = sequence;
    (sequence == checkpoint ? replay.checkpoint_bytes : replay.log_bytes) += StoredSize(bytes);
    replay.sequence = sequence;
    Play(part, replay);
    return absl::OkStatus();
  }));
  replay.entities.Finish();
  return replay;
}

absl::StatusOr<LogEntry> Replay::ToCheckpoint() const {
  EntryWriter writer(header);
  for (size_t index = 0; index < entities.size(); ++index) {
    stored::EntityState state;
    ORRERY_RETURN_IF_ERROR(entities.Read(index, state));
    writer.AddEntity(std::move(state));
  }
  writer.AddReceipts(receipts);
  for (const ClockSegment& segment : clock_map.segments()) writer.AddClockSegment(segment);
  return LogEntry{world, sequence, std::move(writer).Finish()};
}

}  // namespace orrery::server
