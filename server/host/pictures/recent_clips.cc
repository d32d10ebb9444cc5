#include "server/host/pictures/recent_clips.h"

#include <algorithm>
#include <utility>

namespace orrery::server {
namespace {

constexpr std::chrono::minutes kKeepClipFor(10);
constexpr int kMostClips = 256;

}  // namespace

std::optional<v1::Picture> RecentClips::Find(const std::string& key) {
  std::unique_lock lock(mutex_);
  Trim();
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return std::nullopt;
  found->used = Clock::now();
  entries_.splice(entries_.begin(), entries_, found);
  const std::shared_ptr<const v1::Picture> clip = found->clip;
  lock.unlock();
  return *clip;
}

void RecentClips::Keep(const std::string& key, const v1::Picture& clip) {
  const bool fits = std::ssize(key) + std::ssize(clip.data()) <= max_bytes_;
  auto copy = fits ? std::make_shared<const v1::Picture>(clip) : nullptr;
  const std::lock_guard lock(mutex_);
  entries_.remove_if([&](const Entry& entry) { return entry.key == key; });
  if (fits) entries_.push_front({key, std::move(copy), Clock::now()});
  Trim();
}

void RecentClips::Trim() {
  const Clock::time_point oldest = Clock::now() - kKeepClipFor;
  int64_t bytes = 0;
  auto entry = entries_.begin();
  for (int count = 0; count < kMostClips && entry != entries_.end(); ++count, ++entry) {
    bytes += std::ssize(entry->key) + std::ssize(entry->clip->data());
    if (bytes > max_bytes_ || entry->used < oldest) break;
  }
  entries_.erase(entry, entries_.end());
}

}  // namespace orrery::server
