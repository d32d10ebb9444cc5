// Scene files, as docs/scenes.md describes them.

#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/v1/model.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/fields/node.h"

namespace orrery {

// The requests that a scene stands for.
struct Scene {
  struct Model {
    v1::UploadModelHeader header;  // Without its `filename` and size.
    std::filesystem::path path;
    std::string place;  // "FILE:LINE: models[N]"
  };

  // `error` after "FILE:LINE: ". The line is that of the field which its message begins with, as in
  // "commands[3].spawn: model: ...", so far as the file has that field.
  absl::Status Located(const absl::Status& error) const;

  v1::CreateWorldRequest world;
  std::vector<Model> models;
  v1::ApplyRequest apply;  // Without its `world`.

  std::string file;
  fields::Node document;
};

// From a file's bytes, however an editor saved them. `file` is what errors name and what model
// paths are relative to, and its stem is the world's name unless the scene gives one.
absl::StatusOr<Scene> ParseScene(std::string_view bytes, const std::filesystem::path& file);

absl::StatusOr<Scene> ReadScene(const std::filesystem::path& file);

// A name for a world or a model from its file's: "Old Mill (2).glb" gives "Old-Mill-2".
std::string NameAfterFile(const std::filesystem::path& file);

}  // namespace orrery
