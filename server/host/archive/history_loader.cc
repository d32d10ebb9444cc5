#include "server/host/archive/history_loader.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "assets/packed/packed_model.h"
#include "server/host/archive/history_codec.h"
#include "server/host/archive/replay.h"
#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/history/history_tables.h"

namespace orrery::server {
namespace {

bool ParseChunk(std::string_view bytes, stored::HistoryChunk& chunk) {
  return chunk.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
}

// Finds the very revisions of models that a stored history names: in the library, or else among the
// history's own copies.
class HistoryModels {
 public:
  HistoryModels(Store& store, const WorldKey& world, ModelLookup find_model)
      : store_(store), world_(world), find_model_(find_model) {}

  absl::StatusOr<ModelRef> Find(const stored::ModelKey& key) {
    if (ModelRef known = Known(key)) return known;
    const absl::StatusOr<ModelRef> latest = find_model_(key.name());
    if (absl::IsUnavailable(latest.status())) return latest.status();
    if (latest.ok() && (*latest)->hash == key.hash()) {
      from_library_.push_back(*latest);
      return models_[{key.name(), key.hash()}] = *latest;
    }
    if (!std::exchange(has_copies_, true)) ORRERY_RETURN_IF_ERROR(ReadCopies());
    if (ModelRef copy = Known(key)) return copy;
    return NotFound("MODEL_NOT_FOUND", "it used a revision of model %s that is gone",
                    Quoted(key.name()));
  }

  // Null unless it has been found.
  ModelRef Known(const stored::ModelKey& key) const {
    const auto found = models_.find({key.name(), key.hash()});
    return found != models_.end() ? found->second : nullptr;
  }

  const std::vector<ModelRef>& from_library() const { return from_library_; }
  const std::vector<ModelRef>& copies() const { return copies_; }

 private:
  // A copy comes later than the chunks that use it, so this takes a pass of its own.
  absl::Status ReadCopies() {
    stored::HistoryChunk chunk;
    return store_.ReadHistory(world_, [&](uint64_t /*number*/, std::string_view bytes) {
      if (!ParseChunk(bytes, chunk)) return absl::OkStatus();
      for (const auto& copy : chunk.retired_models()) AddCopy(copy);
      return absl::OkStatus();
    });
  }

  // A model whose deletion was refused has a copy, and is still in the library.
  void AddCopy(const stored::HistoryChunk::RetiredModel& copy) {
    const stored::ModelKey& key = copy.key();
    if (Known(key)) return;
    if (const auto latest = find_model_(key.name()); latest.ok() && (*latest)->hash == key.hash()) {
      return;
    }
    if (auto model = assets::UnpackModel(copy.packed()); model.ok()) {
      copies_.push_back(std::make_shared<const NamedModel>(
          NamedModel{key.name(), copy.revision(), key.hash(), *std::move(model)}));
      models_[{key.name(), key.hash()}] = copies_.back();
    }
  }

  Store& store_;
  const WorldKey& world_;
  const ModelLookup find_model_;
  std::map<std::pair<std::string, std::string>, ModelRef> models_;  // By name and hash.
  std::vector<ModelRef> from_library_;
  std::vector<ModelRef> copies_;
  bool has_copies_ = false;
};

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
  if (!ParseChunk(bytes, message)) return DataLoss("STORE_DAMAGED", "a chunk cannot be read");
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

// The past of an entity that has not changed is read from the entity itself, which has been loaded
// with the latest revision of its model.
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
                                            const WorldState& state, ModelLookup find_model,
                                            size_t max_bytes, HistoryLog& log) {
  RestoredHistory history;
  history.seconds = header.history_seconds();
  if (history.seconds == 0) return history;

  HistoryModels models(store, world, find_model);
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
