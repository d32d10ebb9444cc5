#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "render/panorama/panorama.h"

namespace orrery::server {

using PanoramaRef = std::shared_ptr<const render::Panorama>;

// The panoramas that were last used, at 1.3 MB each. Any thread may call anything.
class PanoramaCache {
 public:
  // Null if it is not here.
  PanoramaRef Find(const std::string& key);
  // Sets the panorama's hash, and keeps it.
  PanoramaRef Add(const std::string& key, render::Panorama panorama);

 private:
  std::mutex mutex_;
  std::vector<std::pair<std::string, PanoramaRef>> recent_;  // The latest first.
};

}  // namespace orrery::server
