// The sender's half of an upload: a model on disk, with the files that it names, as one file.

#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace orrery::assets {

// What UploadModel takes.
struct GatheredModel {
  std::string filename;  // The file's name; or, if `bytes` is a zip, the model's path in it.
  std::string bytes;
};

// The file itself if it stands alone or is a zip, or else a zip of it and its companions. The same
// files always give the same bytes.
//
// A model is not trusted to say what may be sent: only files with the extension of a buffer, a
// material library or an image are taken, and only from near the model. One that cannot be found is
// left for the importer to report.
absl::StatusOr<GatheredModel> GatherModel(const std::filesystem::path& path);

}  // namespace orrery::assets
