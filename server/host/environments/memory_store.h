#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/store/checks.h"
#include "server/store/store.h"

namespace orrery::server {

// For a server that stores nothing.
class MemoryEnvironmentStore final : public EnvironmentStore {
 public:
  absl::StatusOr<std::vector<EnvironmentHeader>> ListEnvironments(std::string_view first,
                                                                  uint64_t count) override {
    const std::lock_guard lock(mutex_);
    std::vector<EnvironmentHeader> headers;
    for (auto entry = kept_.lower_bound(first); entry != kept_.end() && headers.size() < count;
         ++entry) {
      headers.push_back(entry->second.header);
    }
    return headers;
  }

  absl::StatusOr<StoredEnvironment> ReadEnvironment(std::string_view name) override {
    const std::lock_guard lock(mutex_);
    const auto found = kept_.find(name);
    if (found == kept_.end()) return NoSuchEnvironment(name);
    return found->second;
  }

  absl::Status PutEnvironment(const StoredEnvironment& environment) override {
    const std::lock_guard lock(mutex_);
    kept_[environment.header.name] = environment;
    return absl::OkStatus();
  }

  absl::Status DeleteEnvironment(std::string_view name) override {
    const std::lock_guard lock(mutex_);
    kept_.erase(std::string(name));
    return absl::OkStatus();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, StoredEnvironment, std::less<>> kept_;
};

}  // namespace orrery::server
