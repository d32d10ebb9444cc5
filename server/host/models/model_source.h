#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "assets/import/pipeline/request.h"

namespace orrery::server {

// The uploads that a model was made from.
struct ModelSource {
  using Markers = std::vector<assets::ImportRequest::ClipMarker>;

  // As stored.proto's ModelSource.
  static absl::StatusOr<ModelSource> Parse(std::string_view bytes);
  std::string Serialize() const;

  // Brings the request's markers up to date with `markers_by_file`.
  void GatherMarkers();

  assets::ImportRequest request;
  // The request's markers, by the upload that brought them: the model's, then each clip file's.
  std::vector<Markers> markers_by_file;
};

}  // namespace orrery::server
