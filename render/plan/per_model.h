#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "sim/model/model.h"

namespace orrery::render {

// Something made from each model, which lasts as long as the model does and does not keep it alive.
template <typename T>
class PerModel {
 public:
  struct Entry {
    std::weak_ptr<const Model> model;
    std::unique_ptr<T> value;
  };

  // Call it before looking up a list's models: a new model may stand at a dead one's address.
  void DropDead() {
    absl::erase_if(entries_, [](const auto& entry) { return entry.second.model.expired(); });
  }

  // Null until it is assigned.
  std::unique_ptr<T>& operator[](const std::shared_ptr<const Model>& model) {
    const auto [entry, added] = entries_.try_emplace(model.get());
    if (added) entry->second.model = model;
    return entry->second.value;
  }

  const absl::flat_hash_map<const Model*, Entry>& entries() const { return entries_; }

 private:
  absl::flat_hash_map<const Model*, Entry> entries_;
};

}  // namespace orrery::render
