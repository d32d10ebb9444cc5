#include "server/workers/worker_model_cache.h"

#include <chrono>

#include "assets/compiled/compiled.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// How long a call waits for another that is fetching the same model, whose server may have stalled.
constexpr std::chrono::seconds kLongestWaitForModel(5);

absl::StatusOr<ModelRef> Load(const std::string& hash, const absl::StatusOr<std::string>& bytes) {
  ORRERY_RETURN_IF_ERROR(bytes.status());
  if (assets::ContentHash(*bytes) != hash) {
    return DataLoss("WRONG_MODEL_HASH", "the model sent for the hash %s has another", Quoted(hash));
  }
  ORRERY_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, assets::LoadCompiledModel(*bytes));
  return std::make_shared<const NamedModel>(NamedModel{.hash = hash, .model = std::move(model)});
}

}  // namespace

absl::StatusOr<ModelRef> WorkerModelCache::Get(const std::string& hash, Fetch fetch) {
  std::unique_lock lock(mutex_);
  if (ModelRef model = Use(hash)) return model;
  fetch_ended_.wait_for(lock, kLongestWaitForModel, [&] { return !fetching_.contains(hash); });
  if (ModelRef model = Use(hash)) return model;

  const auto claim = fetching_.insert(hash);
  lock.unlock();
  const absl::StatusOr<std::string> bytes = fetch();
  const absl::StatusOr<ModelRef> model = Load(hash, bytes);
  lock.lock();
  fetching_.erase(claim);
  fetch_ended_.notify_all();
  ORRERY_RETURN_IF_ERROR(model.status());

  Metrics().fetched_models.Increment();
  absl::erase_if(known_, [](const auto& entry) { return entry.second.model.expired(); });
  known_[hash] = {*model, bytes->size()};
  return Use(hash);
}

ModelRef WorkerModelCache::Use(const std::string& hash) {
  const auto known = known_.find(hash);
  ModelRef model = known == known_.end() ? nullptr : known->second.model.lock();
  // A model larger than the whole cache is not kept, so that it does not push out all the others.
  if (model && known->second.bytes <= max_bytes_) {
    std::ignore = recent_.Use(model, known->second.bytes);
    Metrics().fetched_model_bytes.Set(static_cast<double>(recent_.bytes()));
  }
  return model;
}

}  // namespace orrery::server
