#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/history/chunk.h"
#include "sim/history/revision_queue.h"
#include "sim/history/revision_table.h"
#include "sim/history/timeline_table.h"

namespace orrery {

// All that a history holds: what each revision since the oldest has superseded. It refers to no
// world, so that it can be filled from a store before its world is restored.
struct HistoryTables {
  struct RecordedEvent {
    uint64_t until = 0;  // The revision that raised it.
    KeptEvent event;
  };

  // The memory of a model that only the history still holds.
  struct RetiredModel {
    uint64_t until = 0;
    size_t bytes = 0;
  };

  HistoryTables(const RevisionMark& first, double tick_hz) : revisions(first), timelines(tick_hz) {}

  // Adds a stored chunk that starts from the latest revision. It does not say how long its open
  // footprints stayed in use, so they are kept until `last_revision`, where the last chunk ends.
  void Append(HistoryChunk chunk, uint64_t last_revision);

  void AddEvent(uint64_t revision, KeptEvent event);
  void AddRetiredModel(uint64_t revision, const Model& model);

  // Makes `revision`, which is in the range, the oldest.
  void DropBefore(uint64_t revision);
  // Drops the oldest revisions until the rest take no more than `max_bytes`.
  void ShrinkTo(size_t max_bytes);
  size_t bytes() const;

  RevisionTable revisions;
  TimelineTable timelines;
  RevisionQueue<LightingVersion> lightings;
  RevisionQueue<RecordedEvent> events;
  RevisionQueue<RetiredModel> retired_models;
  size_t heap_bytes = 0;  // Of the events and the retired models.
};

}  // namespace orrery
