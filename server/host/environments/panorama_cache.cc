#include "server/host/environments/panorama_cache.h"

#include <algorithm>

#include "assets/compiled/compiled.h"

namespace orrery::server {

PanoramaRef PanoramaCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(recent_, key, &std::pair<std::string, PanoramaRef>::first);
  if (found == recent_.end()) return nullptr;
  std::rotate(recent_.begin(), found, found + 1);
  return recent_.front().second;
}

PanoramaRef PanoramaCache::Add(const std::string& key, render::Panorama panorama) {
  constexpr size_t kMostPanoramas = 32;
  panorama.hash = assets::ContentHash(panorama.bytes());
  auto added = std::make_shared<const render::Panorama>(std::move(panorama));
  const std::lock_guard lock(mutex_);
  if (recent_.size() == kMostPanoramas) recent_.pop_back();
  recent_.emplace(recent_.begin(), key, added);
  return added;
}

}  // namespace orrery::server
