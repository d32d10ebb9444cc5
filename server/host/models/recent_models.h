#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <list>
#include <vector>

#include "sim/model/model.h"

namespace orrery::server {

// Keeps the models that were last used alive, up to a total size.
class RecentModels {
 public:
  explicit RecentModels(size_t max_bytes) : max_bytes_(max_bytes) {}

  size_t bytes() const { return bytes_; }

  // Returns the models that are evicted to make room, so that the caller can free them outside its
  // lock.
  [[nodiscard]] std::vector<ModelRef> Use(const ModelRef& model, size_t bytes) {
    if (const auto known = positions_.find(model.get()); known != positions_.end()) {
      order_.splice(order_.end(), order_, known->second);
      return {};
    }
    positions_[model.get()] = order_.insert(order_.end(), {model, bytes});
    bytes_ += bytes;
    std::vector<ModelRef> dropped;
    while (bytes_ > max_bytes_) dropped.push_back(Drop(order_.front().model.get()));
    return dropped;
  }

  // Null if it is not here.
  ModelRef Drop(const NamedModel* model) {
    const auto position = positions_.extract(model);
    if (position.empty()) return nullptr;
    Held held = std::move(*position.mapped());
    order_.erase(position.mapped());
    bytes_ -= held.bytes;
    return std::move(held.model);
  }

 private:
  struct Held {
    ModelRef model;
    size_t bytes = 0;
  };

  const size_t max_bytes_;
  size_t bytes_ = 0;
  std::list<Held> order_;  // The least recent first.
  absl::flat_hash_map<const NamedModel*, std::list<Held>::iterator> positions_;
};

}  // namespace orrery::server
