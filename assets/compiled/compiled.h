// The compiled model: a Model as bytes, which load without any importer.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "sim/model/model.h"

namespace orrery::assets {

// Rises with every change to the layout. A stored revision must keep its geometry, facing and
// clips, which importing it again might change, so a later Orrery has to go on reading earlier
// versions.
inline constexpr uint32_t kCompiledModelVersion = 2;
// A model is saved in this version if it needs nothing later, and every render worker reads it.
inline constexpr uint32_t kFirstCompiledModelVersion = 1;

// Equal models give equal bytes. Clips are stored as authored, so the posing kernels can change
// their layout without a new version.
std::string SaveCompiledModel(const Model& model);

// Trusts nothing in `bytes`: checks the model and bakes its clips again.
absl::StatusOr<std::shared_ptr<const Model>> LoadCompiledModel(std::string_view bytes);

// SHA-256, in hexadecimal.
std::string ContentHash(std::string_view bytes);

struct CompiledDigest {
  std::string hash;
  size_t bytes = 0;
};

// The ContentHash and size of SaveCompiledModel's result, without the memory to hold that.
CompiledDigest DigestOf(const Model& model);

}  // namespace orrery::assets
