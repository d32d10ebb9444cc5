#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct aiScene;

namespace orrery::assets::assimp {

// Gives the contents of a file that the model names, if there is one.
using Companions = absl::FunctionRef<std::optional<std::string>(std::string_view name)>;

std::optional<std::string> NoCompanions(std::string_view name);

// Runs Assimp on bytes in memory, with no post-processing. `extension` picks its importer.
// It can open nothing but `companions`.
absl::StatusOr<std::shared_ptr<const aiScene>> ReadScene(std::string_view bytes,
                                                         std::string_view extension,
                                                         Companions companions = NoCompanions);

}  // namespace orrery::assets::assimp
