#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

#include "render/gl/gpu_materials.h"
#include "render/gl/object.h"
#include "render/gl/variant.h"
#include "render/plan/plan.h"

namespace orrery::render {

// A choice among a shape's triangles; see render/plan/solids.h and ground.h.
enum class Triangles : uint8_t { kAll, kOfSolids, kOfGround, kOthers };

// The copies of a plan, and its latest CulledBatches, on the device.
struct PlanBuffers {
  Object copies{Object::Kind::kBuffer};
  Object draws{Object::Kind::kBuffer};  // It is bound as the buffer of indirect draws.
  Object indices{Object::Kind::kBuffer};
};

// A model's buffers and textures on the device. Each is uploaded when a batch first needs it.
class GpuModel {
 public:
  // Draws one of the model's batches with the variant's program, which is in use.
  void Draw(const Model& model, const Batch& batch, Triangles triangles, const Variant& variant,
            const PlanBuffers& buffers);

  int64_t bytes() const { return bytes_ + materials_.bytes(); }

 private:
  // Places among a geometry's indices. Solids or ground come first; no shape has both.
  struct Level {
    size_t begin = 0;
    size_t others_begin = 0;
    size_t end = 0;
  };

  struct Geometry {
    Object vertex_array;
    Object vertices;
    Object indices;  // Of every level.
    std::vector<Level> levels;
    TexelArray morph_offsets;
  };

  const Geometry& GeometryOf(const Shape& shape, const Object& copies);

  absl::flat_hash_map<const Primitive*, Geometry> geometries_;
  GpuMaterials materials_;
  int64_t bytes_ = 0;
};

}  // namespace orrery::render
