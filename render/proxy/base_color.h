#pragma once

#include <span>

#include "render/proxy/proxy.h"
#include "render/proxy/rest_mesh.h"

namespace orrery::render {

// The base colour that the shaders would give a point of a part's triangle, whose corners are
// vertices of its primitive. It is the square root of the linear colour, which is near enough to
// sRGB that differences and averages are as they look.
glm::vec3 BaseColorAt(const ProxyPart& part, std::span<const Image> images, const Corners& triangle,
                      const glm::vec3& weights);

// The mean of a texture's channels as they are stored, from 0 to 1; or 1 if it has no image.
glm::vec3 MeanTexel(const Texture& texture, std::span<const Image> images);

}  // namespace orrery::render
