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

  // Returns those that have to make room, for the caller to free where that holds nobody up.
  [[nodiscard]] std::vector<ModelRef> Use(const ModelRef& model, size_t bytes) {
    if (const auto known = places_.find(model.get()); known != places_.end()) {
      order_.splice(order_.end(), order_, known->second);
      return {};
    }
    places_[model.get()] = order_.insert(order_.end(), {model, bytes});
    bytes_ += bytes;
    std::vector<ModelRef> dropped;
    while (bytes_ > max_bytes_) dropped.push_back(Drop(order_.front().model.get()));
    return dropped;
  }

  // Null if it is not here.
  ModelRef Drop(const NamedModel* model) {
    const auto place = places_.extract(model);
    if (place.empty()) return nullptr;
    Held held = std::move(*place.mapped());
    order_.erase(place.mapped());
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
  absl::flat_hash_map<const NamedModel*, std::list<Held>::iterator> places_;
};

}  // namespace orrery::server
