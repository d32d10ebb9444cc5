#include "sim/history/history_tables.h"

#include <algorithm>
#include <utility>

#include "sim/history/heap_bytes.h"

namespace orrery {
namespace {

// An entity's placements are in two lists, which its timeline needs as one.
void AppendVersions(HistoryChunk& chunk, TimelineTable& timelines) {
  auto version = chunk.versions.begin();
  const auto add_versions_through = [&](uint64_t revision) {
    for (; version != chunk.versions.end() && version->until <= revision; ++version) {
      TimelineTable::Record& record = timelines.Edit(version->entity.id, version->until);
      timelines.Add(record, std::move(*version));
    }
  };
  for (const auto& [until, id, transform] : chunk.transforms) {
    add_versions_through(until - 1);
    timelines.AddSample(timelines.Edit(id, until), until, {.transform = transform});
  }
  add_versions_through(kNoRevision);
}

}  // namespace

void HistoryTables::Append(HistoryChunk chunk, uint64_t last_revision) {
  // The first mark may differ from the last chunk's, because a restart skips reserved ids.
  for (const RevisionMark& mark : chunk.marks) {
    if (mark.revision > revisions.latest()) revisions.Append(mark);
  }
  revisions.Append(revisions.At(revisions.latest()).Advanced(chunk.to_revision));
  AppendVersions(chunk, timelines);
  for (const auto& [footprint, open] : chunk.footprints) {
    TimelineTable::Record& record = timelines.Edit(footprint.id, footprint.until);
    timelines.AddFootprint(record, footprint, open);
    record.trail.covered = footprint.until;
    record.timeline.Touch(open ? last_revision : footprint.until);
  }
  for (const LightingVersion& lighting : chunk.lightings) lightings.Push(lighting);
  for (KeptEvent& event : chunk.events) {
    const uint64_t tick = std::max(event.Get().tick, revisions.oldest().tick);
    AddEvent(revisions.LastRevisionAt(tick), std::move(event));
  }
  for (const ModelRef& model : chunk.retired_models) {
    AddRetiredModel(chunk.to_revision, *model->model);
  }
}

void HistoryTables::AddEvent(uint64_t revision, KeptEvent event) {
  heap_bytes += HeapBytes(event.Get());
  events.Push({revision, std::move(event)});
}

void HistoryTables::AddRetiredModel(uint64_t revision, const Model& model) {
  retired_models.Push({revision, HeapBytes(model)});
  heap_bytes += retired_models.back().bytes;
}

void HistoryTables::DropBefore(uint64_t revision) {
  revisions.DropBefore(revision);
  timelines.DropThrough(revision);
  lightings.DropThrough(revision, [](const LightingVersion&) {});
  events.DropThrough(revision,
                     [&](const RecordedEvent& old) { heap_bytes -= HeapBytes(old.event.Get()); });
  retired_models.DropThrough(revision, [&](const RetiredModel& old) { heap_bytes -= old.bytes; });
}

void HistoryTables::ShrinkTo(size_t max_bytes) {
  // Once the latest revision is the oldest, the tables are empty.
  while (bytes() > max_bytes) {
    const uint64_t next =
        std::min({revisions.next_expiry(), timelines.next_expiry(), lightings.next_expiry(),
                  events.next_expiry(), retired_models.next_expiry(), revisions.latest()});
    DropBefore(std::max(next, revisions.oldest().revision));
    if (next == revisions.latest()) return;
  }
}

size_t HistoryTables::bytes() const {
  return revisions.bytes() + timelines.bytes() + lightings.items().size_bytes() +
         events.items().size_bytes() + heap_bytes;
}

}  // namespace orrery
