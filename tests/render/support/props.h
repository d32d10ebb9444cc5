// Small models whose pictures can be worked out by hand, and ways to read those pictures.

#pragma once

#include <initializer_list>
#include <memory>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "sim/model/compile/asset.h"

namespace orrery::render {

// From -1 to 1 in x and y, facing +Z, with normals, and a whole image the right way up on it.
Primitive Square();

// Of radius 1, with smooth normals. It has 4 * rings * rings triangles.
Primitive Ball(int rings = 16);

// One node, which holds `primitive` with `material`.
Asset AssetOf(Primitive primitive, Material material = {});

Image ImageOf(int width, std::initializer_list<glm::u8vec4> pixels);

std::shared_ptr<const Model> Compiled(Asset asset);

inline std::shared_ptr<const Model> ModelOf(Primitive primitive, Material material = {}) {
  return Compiled(AssetOf(std::move(primitive), std::move(material)));
}

// An empty studio, 64 pixels square, seen without perspective from (0, 0, 10). It spans -2 to 2 in
// x and y, so a Square covers pixels 16 to 47.
DrawList FrontView();

glm::ivec4 PixelAt(const Frame& frame, int x, int y);

// The mean difference of two colour pictures' bytes.
double MeanDifference(const Frame& a, const Frame& b);

}  // namespace orrery::render
