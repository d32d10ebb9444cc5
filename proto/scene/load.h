#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace grpc {
class Channel;
}  // namespace grpc

namespace orrery::rpc {
class Caller;
}  // namespace orrery::rpc

namespace orrery {

struct SceneOptions {
  // Loads into a world of this name, instead of the one that the file names.
  std::string world;
  // If given, is told the world's name before anything is sent. If it answers false, nothing is,
  // and the result is empty.
  std::function<bool(const std::string& world)> wanted;
};

struct LoadedScene {
  std::string world;
  uint32_t entity_count = 0;  // In the whole world, afterwards.
  std::vector<std::string> models;
  std::vector<std::string> warnings;  // Of the models' imports.
};

// Reads a scene file (docs/scenes.md), uploads its models, creates its world and applies its
// commands, all through `channel`, and blocks until that is done. An error begins "FILE:LINE: " and
// names the field. After one, the worlds and models that this call added are gone again.
absl::StatusOr<LoadedScene> LoadScene(const std::shared_ptr<grpc::Channel>& channel,
                                      const std::filesystem::path& file,
                                      const SceneOptions& options = {});
absl::StatusOr<LoadedScene> LoadScene(const rpc::Caller& caller, const std::filesystem::path& file,
                                      const SceneOptions& options = {});

}  // namespace orrery
