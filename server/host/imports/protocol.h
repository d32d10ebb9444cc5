// What passes between an Importer and its child. Both are the same program, so it has no version.
//
// The standard input holds ChildLimits and an ImportRequest. The standard output gets an
// ImportOutcome, and after a good one the compiled model.

#pragma once

#include <cstdint>
#include <string>

#include "assets/compiled/layout.h"
#include "assets/import/pipeline/request.h"
#include "assets/import/source/bundle.h"

namespace orrery::server {

inline constexpr char kChildArgument[] = "--import-child";
inline constexpr int kOutOfMemoryExitCode = 86;

struct ChildLimits {
  uint64_t max_memory_bytes = 0;
  assets::BundleLimits bundle;
};

// An absl::Status.
struct ImportOutcome {
  int32_t code = 0;
  std::string reason;
  std::string message;
};

}  // namespace orrery::server

namespace orrery::assets {

ORRERY_LAYOUT(server::ChildLimits, v.max_memory_bytes, v.bundle.max_unpacked_bytes,
              v.bundle.max_files, v.bundle.max_texture_side, v.bundle.max_texture_bytes);
ORRERY_LAYOUT(ImportRequest::ClipFile, v.filename, v.bytes, v.name, v.joint_map);
ORRERY_LAYOUT(ImportRequest::ClipMarker, v.clip, v.name, v.time);
ORRERY_LAYOUT(ImportRequest, v.filename, v.bytes, v.skinning, v.markers, v.clip_files);
ORRERY_LAYOUT(server::ImportOutcome, v.code, v.reason, v.message);

}  // namespace orrery::assets
