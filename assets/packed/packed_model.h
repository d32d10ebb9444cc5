// The packed model, which is what a store holds: a compiled model whose images are compressed. Raw
// pixels can take hundreds of times the bytes of the upload.

#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <string_view>

#include "sim/model/model.h"

namespace orrery::assets {

// An image is kept as the PNG or JPEG that it came from, or else as a PNG of its pixels.
absl::StatusOr<std::string> PackModel(const Model& model);

// Gives the model that was packed, pixel for pixel, so its compiled form has the same hash. Only a
// JPEG library that decodes differently could change that. It checks the model as LoadCompiledModel
// does, but applies no limit to the size of an image: `bytes` must come from PackModel by way of a
// store.
absl::StatusOr<std::shared_ptr<const Model>> UnpackModel(std::string_view bytes);

}  // namespace orrery::assets
