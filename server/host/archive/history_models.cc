#include "server/host/archive/history_models.h"

#include <algorithm>
#include <memory>

#include "assets/packed/packed_model.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::StatusOr<ModelRef> HistoryModels::Find(const stored::ModelKey& key) {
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

ModelRef HistoryModels::Known(const stored::ModelKey& key) const {
  const auto found = models_.find({key.name(), key.hash()});
  return found != models_.end() ? found->second : nullptr;
}

absl::StatusOr<ModelRef> HistoryModels::FindForEntities(const stored::WorldHeader& header,
                                                        std::string_view name) {
  ORRERY_ASSIGN_OR_RETURN(ModelRef latest, find_model_(name));
  const auto& keys = header.history_models();
  const auto key = std::ranges::find(keys, name, &stored::ModelKey::name);
  if (key == keys.end() || key->hash() == latest->hash) return latest;

  absl::StatusOr<ModelRef> copy = Find(*key);
  if (absl::IsUnavailable(copy.status())) return copy;
  if (!copy.ok() || (*copy)->revision >= latest->revision) return latest;
  replacements_.push_back(latest);
  return copy;
}

// A copy comes later than the chunks that use it, so this takes a pass of its own.
absl::Status HistoryModels::ReadCopies() {
  stored::HistoryChunk chunk;
  return store_.ReadHistory(world_, [&](uint64_t /*number*/, std::string_view bytes) {
    if (!chunk.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
      return absl::OkStatus();
    }
    for (const auto& copy : chunk.retired_models()) AddCopy(copy);
    return absl::OkStatus();
  });
}

// A model whose deletion or replacement has failed has a copy, and is still in the library.
void HistoryModels::AddCopy(const stored::HistoryChunk::RetiredModel& copy) {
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

}  // namespace orrery::server
