#include "server/host/archive/history_loader.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "server/host/archive/history_codec.h"
#include "server/host/archive/replay.h"
#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/history/history_tables.h"

namespace orrery::server {
namespace {

// The store drops whole segments, so its oldest chunks hold versions that have expired. A model
// that only those use may have been replaced or deleted without a copy.
void DropExpiredVersions(uint64_t oldest_revision, stored::HistoryChunk& message) {
  int count = 0;
  while (count < message.versions_size() && message.versions(count).until() <= oldest_revision) {
    ++count;
  }
  message.mutable_versions()->DeleteSubrange(0, count);
}

absl::StatusOr<HistoryChunk> ReadChunk(std::string_view bytes, uint64_t oldest_revision,
                                       HistoryModels& models) {
  stored::HistoryChunk message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("STORE_DAMAGED", "a chunk cannot be read");
  }
  DropExpiredVersions(oldest_revision, message);
  absl::flat_hash_set<size_t> needed;  // They count from 1.
  for (const auto& version : message.versions()) needed.insert(size_t{version.model()});
  std::vector<ModelRef> used;
  for (const stored::ModelKey& key : message.models()) {
    used.emplace_back();
    if (!needed.contains(used.size())) continue;
    ORRERY_ASSIGN_OR_RETURN(used.back(), models.Find(key));
  }
  ORRERY_ASSIGN_OR_RETURN(HistoryChunk chunk, DecodeChunk(message, used));
  for (const auto& copy : message.retired_models()) {
    if (ModelRef model = models.Known(copy.key())) chunk.retired_models.push_back(std::move(model));
  }
  return chunk;
}

// The past of an entity that has not changed is read from the entity itself, so that must have
// been loaded with the revision of its model that it had.
absl::Status CheckModelsUnchanged(const stored::WorldHeader& header, const WorldState& state) {
  absl::flat_hash_map<std::string, std::string> hashes;
  for (const stored::ModelKey& key : header.history_models()) hashes[key.name()] = key.hash();
  const NamedModel* last = nullptr;
  for (const Entity& entity : state.entities) {
    const NamedModel* const model = entity.model.get();
    if (model == nullptr || std::exchange(last, model) == model) continue;
    if (hashes[model->name] != model->hash) {
      return FailedPrecondition("MODEL_CHANGED", "model %s changed while the world was not running",
                                Quoted(model->name));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RestoredHistory> LoadHistory(Store& store, const WorldKey& world,
                                            const stored::WorldHeader& header,
                                            const WorldState& state, HistoryModels& models,
                                            size_t max_bytes, HistoryLog& log) {
  RestoredHistory history;
  history.seconds = header.history_seconds();
  if (history.seconds == 0) return history;

  std::unique_ptr<HistoryTables>& tables = history.tables;
  absl::Status loss;
  uint64_t last_number = 0;
  const auto drop_all = [&](const absl::Status& why) {
    loss.Update(why);
    tables.reset();
    log.DropThrough(last_number);
  };
  const absl::Status damaged = DataLoss("STORE_DAMAGED", "a chunk is missing or damaged");
  const auto take = [&](uint64_t number, std::string_view bytes) -> absl::Status {
    absl::StatusOr<HistoryChunk> chunk = ReadChunk(bytes, header.oldest_revision(), models);
    if (absl::IsUnavailable(chunk.status())) return chunk.status();
    if (chunk.ok() && tables && chunk->from_revision() != tables->revisions.latest()) {
      drop_all(damaged);
    }
    last_number = number;
    if (!chunk.ok() || (!tables && !chunk->starts_segment)) {
      drop_all(chunk.ok() ? damaged : chunk.status());
      return absl::OkStatus();
    }
    if (!tables) tables = std::make_unique<HistoryTables>(chunk->marks.front(), header.tick_hz());
    log.Note({number, chunk->from_revision(), chunk->to_revision, chunk->starts_segment,
              StoredSize(bytes)});
    tables->Append(*std::move(chunk), header.revision());
    tables->ShrinkTo(max_bytes);
    return absl::OkStatus();
  };
  ORRERY_RETURN_IF_ERROR(store.ReadHistory(world, take));

  if (!tables || tables->revisions.latest() != header.revision()) drop_all(damaged);
  if (const absl::Status status = CheckModelsUnchanged(header, state); !status.ok()) {
    drop_all(status);
  }
  if (!loss.ok()) {
    LogWarning("world %s has lost the older part of its history: %s", Quoted(world.name),
               loss.message());
  }
  if (tables) {
    tables->DropBefore(std::clamp(header.oldest_revision(), tables->revisions.oldest().revision,
                                  header.revision()));
  }
  history.models = models.from_library();
  history.copies = models.copies();
  return history;
}

}  // namespace orrery::server
