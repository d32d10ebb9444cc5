#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <utility>

#include "render/gl/blocks.h"
#include "render/gl/object.h"
#include "sim/model/model.h"

namespace orrery::render {

// One model's materials and images on the device. Each is uploaded when it is first needed.
class GpuMaterials {
 public:
  // Binds the material's uniform block, and those of its maps that have their bit in `maps`.
  void Bind(const Model& model, const Material& material, uint32_t maps);

  int64_t bytes() const { return bytes_; }

 private:
  struct GpuMaterial {
    Object block;
    std::array<Object, kMapCount> samplers;
  };

  const GpuMaterial& GpuMaterialOf(const Material& material);
  const Object& TextureOf(const Image& image, bool srgb);

  absl::flat_hash_map<const Material*, GpuMaterial> materials_;
  absl::flat_hash_map<std::pair<const Image*, bool>, Object> textures_;
  int64_t bytes_ = 0;
};

}  // namespace orrery::render
