#include "server/host/pictures/thumbnails/picture_cache.h"

namespace orrery::server {
namespace {

// The list's node, the map's slot and its key.
constexpr int64_t kBytesToKeepAnEntry = 256;

}  // namespace

std::optional<v1::Picture> PictureCache::Find(const std::string& etag) {
  std::unique_lock lock(mutex_);
  const auto found = by_etag_.find(etag);
  if (found == by_etag_.end()) return std::nullopt;
  entries_.splice(entries_.begin(), entries_, found->second);
  const std::shared_ptr<const v1::Picture> picture = found->second->picture;
  lock.unlock();
  return *picture;
}

void PictureCache::Add(v1::Picture picture) {
  const int64_t bytes = static_cast<int64_t>(picture.SpaceUsedLong()) + kBytesToKeepAnEntry;
  const std::lock_guard lock(mutex_);
  if (bytes > max_bytes_ || by_etag_.contains(picture.etag())) return;
  while (bytes_ + bytes > max_bytes_) {
    bytes_ -= entries_.back().bytes;
    by_etag_.erase(entries_.back().picture->etag());
    entries_.pop_back();
  }
  entries_.push_front({std::make_shared<const v1::Picture>(std::move(picture)), bytes});
  by_etag_[entries_.front().picture->etag()] = entries_.begin();
  bytes_ += bytes;
}

int64_t PictureCache::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

}  // namespace orrery::server
