#include "render/plan/layers.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace orrery::render {
namespace {

// With up to this many layers of glass, each shows those behind it. With more, the picture is
// copied only once, and glass shows no other glass.
constexpr int kMostPictureCopies = 6;

bool MayHaveOpaqueParts(const Batch& batch) {
  const Material& material = *batch.shape->material;
  return material.alpha_mode == AlphaMode::kBlend && material.base_color.a >= kLeastOpaqueAlpha &&
         !batch.faded;
}

// The inside of a body is never seen, since light is bent through it at once.
bool ShowsBothWalls(const Shape& shape) {
  return shape.material->double_sided && shape.material->volume.thickness <= 0 &&
         shape.primitive->topology == Topology::kTriangles;
}

Batch WithLayer(Batch batch, Layer layer) {
  batch.layer = layer;
  return batch;
}

}  // namespace

bool IsGlass(const DrawList& list, const Shape& shape) {
  return list.IsLit() && shape.material->Transmits();
}

bool LetsSunThrough(const Material& material) {
  return material.Transmits() && material.transmission.texture.image == kNone &&
         material.transmission.factor * (1 - material.metallic) > 0.5F;
}

float BlendingDepth(const PosedPrimitive& primitive, const glm::vec3& forward) {
  return primitive.shape->material->Transmits() ? primitive.extent.Nearest(forward)
                                                : glm::dot(primitive.extent.center(), forward);
}

void SplitIntoLayers(const DrawList& list, Plan& plan) {
  std::vector<Batch> layers;
  for (Batch batch : plan.blended) {
    const bool glass = IsGlass(list, *batch.shape);
    batch.refracts = glass && list.quality.shading == Shading::kPhysical;
    if (batch.refracts && ShowsBothWalls(*batch.shape)) {
      layers.push_back(WithLayer(batch, Layer::kBackFaces));
      layers.push_back(WithLayer(batch, Layer::kFrontFaces));
    } else if (!glass && MayHaveOpaqueParts(batch)) {
      plan.opaque.push_back(WithLayer(batch, Layer::kOpaqueParts));
      layers.push_back(WithLayer(batch, Layer::kSeeThroughParts));
    } else {
      layers.push_back(batch);
    }
  }

  const bool copies_for_each =
      std::ranges::count_if(layers, &Batch::refracts) <= kMostPictureCopies;
  bool copied = false;
  for (Batch& batch : layers) {
    batch.copies_picture = batch.refracts && (copies_for_each || !copied);
    copied |= batch.refracts;
  }
  plan.blended = std::move(layers);
}

}  // namespace orrery::render
