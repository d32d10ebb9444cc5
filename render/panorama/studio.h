// The built-in panorama: a neutral grey room with soft boxes, set up for a camera on its +Z side.

#pragma once

#include <memory>
#include <string_view>

#include "render/panorama/panorama.h"
#include "render/panorama/radiance_file.h"

namespace orrery::render {

// Its name, which is also its Panorama::hash.
inline constexpr std::string_view kStudioName = "studio";

// It is made at the first call. Any thread may call it.
std::shared_ptr<const Panorama> StudioPanorama();

SphereImage StudioImage();

}  // namespace orrery::render
