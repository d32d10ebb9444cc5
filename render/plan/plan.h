// A draw list, worked out down to the draw calls. Positions are in scene space (see extent.h).

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "render/plan/model_info.h"
#include "render/plan/palette.h"

namespace orrery::render {

// One copy of a shape, as the vertex shader reads it.
struct ShapeCopy {
  std::array<glm::vec4, 3> rows;  // Of its matrix.
  glm::vec4 tint;
  int32_t first_joint;  // In the palette.
  int32_t first_morph;
  int32_t morph_count;
  int32_t number;  // Its instance's index in the list, plus 1.
};

// Which of a see-through shape's pixels a batch draws.
enum class Layer : uint8_t { kWhole, kOpaqueParts, kSeeThroughParts, kBackFaces, kFrontFaces };

// A blended surface counts as opaque from this alpha on.
inline constexpr float kLeastOpaqueAlpha = 0.99F;

// How much of a batch's lighting is worked out at its vertices, and only interpolated for a pixel.
enum class ShadingRate : uint8_t {
  kPixel,
  kVertexLight,  // Each pixel still reads the shadow map.
  kVertex,
};

// Which of a batch's faces a shadow map needs.
enum class CastingFaces : uint8_t {
  kAll,
  kSunlit,           // Of a closed shape, those that face the sun.
  kAllButLitGround,  // Of terrain that nothing stands beneath; see ground.h.
};

// One instanced draw call.
struct Batch {
  int instance = 0;  // One of those in the list that have its model.
  const Shape* shape = nullptr;
  int level = 0;
  JointFormat joint_format = JointFormat::kNone;
  ShadingRate shading_rate = ShadingRate::kPixel;
  bool morphed = false;
  bool mirrored = false;
  bool faded = false;          // Its copies' tints are see-through.
  bool hides_insides = false;  // It is double-sided, but the inside of its solids cannot be seen.
  CastingFaces casting_faces = CastingFaces::kAll;
  int first_draw = kNone;  // If only some triangles of each copy are drawn: see CulledBatches.
  int first_copy = 0;
  int copy_count = 0;
  Layer layer = Layer::kWhole;
  bool refracts = false;        // It is glass, and shows a copy of the picture so far.
  bool copies_picture = false;  // That copy is made anew for it.
};

inline constexpr int kMaxCascades = 3;

// One shadow map, of a cube in the sun's space.
struct Cascade {
  glm::vec3 center{0};
  float radius = 0;  // Half a side.
  std::vector<Batch> batches;
};

struct SunShadows {
  glm::mat3 to_sun_space{1};  // Where +Z runs along the sunbeams.
  int map_size = 0;
  std::vector<Cascade> cascades;  // The sharpest first.
  float fade_depth = 0;  // Where the last cascade ends, if that is before the scene does; or 0.
};

inline constexpr float kBlobFlatness = 0.3F;  // Height over width.

// Darkens the surfaces inside a flattened ball.
struct Blob {
  glm::vec4 rectangle;  // Around it on screen, from -1 to 1: left, bottom, right, top.
  glm::vec3 center;
  float radius;
  float darkness;
  float depth;  // Of its nearest point, from -1 to 1. Whatever is nearer hides it.
};

// A level square that shows only the shadow of what stands on it.
struct Floor {
  glm::vec3 center{0};
  float radius = 0;  // Half a side.
  std::vector<Batch> batches;
};

// A line with round ends, over the picture.
struct Stroke {
  glm::vec2 from;  // In pixels from the top left.
  glm::vec2 to;
  glm::vec3 color;  // sRGB.
  float radius;
};

// In pixels from the top left.
struct Rectangle {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
};

struct Plan {
  glm::mat4 to_clip{1};
  bool models_only = false;  // It shows no sky, floor or stroke.
  Rectangle covered;         // Outside it there is only background.

  std::vector<glm::vec4> palette;
  std::vector<ShapeCopy> copies;
  std::vector<Batch> opaque;   // Roughly front to back.
  std::vector<Batch> blended;  // Back to front.
  bool crowded = false;        // A TriangleCuller would find much to leave out.
  SunShadows shadows;
  std::vector<Blob> blobs;
  std::optional<Floor> floor;
  std::vector<Stroke> strokes;

  int64_t triangles = 0;
  int instances_drawn = 0;
  int instances_over_budget = 0;
};

}  // namespace orrery::render
