#include "server/main/file_watch.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

namespace orrery::server {

FileWatch::FileWatch(std::vector<std::string> paths) {
  const auto is_regular = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_regular_file(path, ignored);
  };
  if (std::ranges::all_of(paths, is_regular)) paths_ = std::move(paths);
  reported_ = previous_ = ReadStamp();
}

bool FileWatch::Poll() {
  const Stamp stamp = ReadStamp();
  const bool settled = std::exchange(previous_, stamp) == stamp;
  return settled && std::exchange(reported_, stamp) != stamp;
}

FileWatch::Stamp FileWatch::ReadStamp() const {
  Stamp stamp;
  for (const std::string& path : paths_) {
    struct stat file = {};  // A missing file leaves zeros.
    stat(path.c_str(), &file);
    stamp.insert(stamp.end(), {static_cast<int64_t>(file.st_ino), file.st_size, file.st_ctim.tv_sec,
                               file.st_ctim.tv_nsec});
  }
  return stamp;
}

}  // namespace orrery::server
