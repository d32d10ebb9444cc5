#pragma once

#include <span>

#include "render/proxy/proxy.h"
#include "render/proxy/surface.h"

namespace orrery::render {

// Sets each point's visibilities, and whether the surface is closed, by casting a few rays from
// each face.
void MeasureVisibility(std::span<const ProxyPart> parts, Occluders occluders, Surface& surface);

}  // namespace orrery::render
