#include "render/gl/gpu_model_cache.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

namespace orrery::render {

void GpuModelCache::BeginPicture() {
  entries_.DropDead();
  ++picture_;
}

GpuModel& GpuModelCache::Use(const std::shared_ptr<const Model>& model) {
  std::unique_ptr<Entry>& entry = entries_[model];
  if (!entry) entry = std::make_unique<Entry>();
  if (entry->last_picture != picture_) {
    entry->previous_picture = std::exchange(entry->last_picture, picture_);
  }
  if (!entry->uploaded) {
    entry->uploaded.emplace();
    ++uploads_;
  }
  return *entry->uploaded;
}

void GpuModelCache::EndPicture() {
  std::vector<Entry*> idle;
  int64_t idle_bytes = 0;
  for (const auto& [model, slot] : entries_.entries()) {
    if (!slot.value->uploaded || InUse(*slot.value)) continue;
    idle.push_back(slot.value.get());
    idle_bytes += slot.value->uploaded->bytes();
  }
  if (idle_bytes <= max_bytes_) return;

  // A model that could never fit goes first, so that it does not push out all the others.
  std::ranges::sort(idle, {}, [&](const Entry* entry) {
    return std::tuple(entry->uploaded->bytes() <= max_bytes_, entry->last_picture);
  });
  for (Entry* entry : idle) {
    if (idle_bytes <= max_bytes_) break;
    idle_bytes -= entry->uploaded->bytes();
    entry->uploaded.reset();
  }
}

void GpuModelCache::AddTo(Renderer::Stats& stats) const {
  for (const auto& [model, slot] : entries_.entries()) {
    if (!slot.value->uploaded) continue;
    stats.cache_bytes += slot.value->uploaded->bytes();
    ++stats.cached_models;
  }
  stats.model_uploads += uploads_;
}

bool GpuModelCache::InUse(const Entry& entry) const {
  return entry.last_picture == picture_ ||
         (entry.previous_picture > 0 && entry.previous_picture > picture_ - window_);
}

}  // namespace orrery::render
