#include "render/gl/gpu_model_cache.h"

#include <algorithm>
#include <tuple>
#include <vector>

namespace orrery::render {

void GpuModelCache::BeginPicture() { residents_.DropDead(); }

GpuModel& GpuModelCache::Use(const std::shared_ptr<const Model>& model) {
  std::unique_ptr<Resident>& resident = residents_[model];
  if (!resident) {
    resident = std::make_unique<Resident>();
    ++uploads_;
  }
  resident->last_use = ++uses_;
  return resident->model;
}

void GpuModelCache::EndPicture() {
  int64_t total = bytes();
  if (total <= max_bytes_) return;

  // A model that could never fit goes first, so that it does not push out all the others.
  std::vector<std::tuple<int64_t, int64_t, const Model*>> by_age;
  for (const auto& [model, entry] : residents_.entries()) {
    const int64_t size = entry.value->model.bytes();
    by_age.emplace_back(size > max_bytes_ ? 0 : entry.value->last_use, size, model);
  }
  std::ranges::sort(by_age);
  for (const auto& [last_use, size, model] : by_age) {
    if (total <= max_bytes_) break;
    residents_.Drop(model);
    total -= size;
  }
}

void GpuModelCache::AddTo(Renderer::Stats& stats) const {
  stats.cache_bytes += bytes();
  stats.cached_models += static_cast<int>(residents_.entries().size());
  stats.model_uploads += uploads_;
}

int64_t GpuModelCache::bytes() const {
  int64_t total = 0;
  for (const auto& [model, entry] : residents_.entries()) total += entry.value->model.bytes();
  return total;
}

}  // namespace orrery::render
