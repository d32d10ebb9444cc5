#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "sim/model/model.h"

namespace orrery::server {

// The replaced and deleted revisions of models that worlds' histories still hold, so that a client
// which replays the past can download them. It keeps none of them alive. Thread-safe.
class EarlierRevisions {
 public:
  void Add(const ModelRef& model) {
    const std::lock_guard lock(mutex_);
    std::erase_if(models_, [](const auto& entry) { return entry.second.expired(); });
    models_.try_emplace({model->name, model->hash}, model);
  }

  // Null if there is none.
  ModelRef Find(const std::string& name, const std::string& hash) const {
    const std::lock_guard lock(mutex_);
    const auto found = models_.find({name, hash});
    return found != models_.end() ? found->second.lock() : nullptr;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::weak_ptr<const NamedModel>> models_;
};

}  // namespace orrery::server
