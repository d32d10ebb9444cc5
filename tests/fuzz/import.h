#pragma once

#include <string>
#include <string_view>

#include "assets/import/source/bundle.h"
#include "sim/model/compile/compile.h"

namespace orrery {

// Takes a file through one importer, as far as the compiled model.
inline void ImportAndCompile(absl::StatusOr<Asset> (*import)(const assets::Bundle&),
                             std::string_view file) {
  absl::StatusOr<Asset> asset =
      import(assets::Bundle({{"model", std::string(file)}}, {.max_texture_bytes = 1 << 20}));
  if (asset.ok()) CompileModel(*std::move(asset)).IgnoreError();
}

}  // namespace orrery
