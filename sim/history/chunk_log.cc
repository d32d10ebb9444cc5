#include "sim/history/chunk_log.h"

#include <utility>

#include "sim/history/heap_bytes.h"

namespace orrery {
namespace {

// A segment ends after this long, or when it has this share of the store's limit.
constexpr double kSegmentSeconds = 5;
constexpr size_t kSegmentsInLimit = 16;
// Its stored form must stay well below the 2 GiB of one protobuf message.
constexpr size_t kMaxChunkBytes = size_t{512} << 20;

}  // namespace

ChunkLog::ChunkLog(const RevisionMark& present, double tick_hz, const HistoryLimits& limits)
    : tick_hz_(tick_hz), limits_(limits), chunk_{.marks = {present}} {
  StartSegment(present);
}

void ChunkLog::Add(const EntityVersion& version) {
  Push(chunk_.versions, version);
  const Entity& entity = version.entity;
  bytes_ += HeapBytes(entity.placement) + HeapBytes(entity.controller) + HeapBytes(entity.traits);
}

void ChunkLog::Add(const KeptEvent& event) {
  Push(chunk_.events, event);
  bytes_ += HeapBytes(event.Get());
}

HistoryChunk ChunkLog::Take(const RevisionMark& present) {
  HistoryChunk taken = std::exchange(chunk_, {.marks = {present}});
  taken.to_revision = present.revision;
  chunk_.transforms.reserve(taken.transforms.size());
  segment_bytes_ += std::exchange(bytes_, 0);
  if (static_cast<double>(present.tick - segment_tick_) >= kSegmentSeconds * tick_hz_ ||
      segment_bytes_ >= limits_.max_stored_bytes / kSegmentsInLimit) {
    StartSegment(present);
  }
  return taken;
}

void ChunkLog::DropIfTooLarge(const RevisionMark& present) {
  if (bytes_ <= kMaxChunkBytes) return;
  chunk_ = {.marks = {present}, .retired_models = std::move(chunk_.retired_models)};
  bytes_ = 0;
  StartSegment(present);
}

void ChunkLog::StartSegment(const RevisionMark& present) {
  chunk_.starts_segment = true;
  segment_bytes_ = 0;
  segment_start_ = present.revision;
  segment_tick_ = present.tick;
}

}  // namespace orrery
