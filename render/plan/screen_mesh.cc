#include "render/plan/screen_mesh.h"

#include <algorithm>
#include <span>
#include <utility>

namespace orrery::render {
namespace {

// Past these, the work here would delay the device for longer than it saves.
constexpr int64_t kMostProjectedTriangles = 30'000;
constexpr size_t kMostProjectedVertices = 60'000;

bool CanProject(const Batch& batch) {
  return batch.shape->primitive->topology == Topology::kTriangles &&
         batch.joint_format != JointFormat::kDualQuaternion &&
         batch.joint_format != JointFormat::kScaledDualQuaternion;
}

bool CanProject(const Plan& plan) {
  size_t vertices = 0;
  for (const std::vector<Batch>* batches : {&plan.opaque, &plan.blended}) {
    for (const Batch& batch : *batches) {
      if (!CanProject(batch)) return false;
      vertices += batch.copy_count * batch.shape->primitive->positions.size();
    }
  }
  return plan.triangles <= kMostProjectedTriangles && vertices <= kMostProjectedVertices;
}

// `morphs` are as PackMorphs leaves them.
glm::vec3 MorphedPosition(const Primitive& primitive, size_t vertex,
                          std::span<const glm::vec4> morphs) {
  glm::vec3 position = primitive.positions[vertex];
  for (const glm::vec4& morph : morphs) {
    const MorphTarget& target = primitive.morph_targets[static_cast<size_t>(morph.x)];
    if (!target.positions.empty()) position += morph.y * target.positions[vertex];
  }
  return position;
}

// Rounds x and y to 1/256 of a pixel, as llvmpipe does. A float this large has no finer bits.
Float4 Snapped(Float4 point) {
  constexpr Float4 kRounder = {49152, 49152, 0, 0};
  return point + kRounder - kRounder;
}

}  // namespace

float ScreenMesh::Triangle::Area() const {
  const Float4 ab = b - a;
  const Float4 ac = c - a;
  return (ab[0] * ac[1] - ab[1] * ac[0]) / 2;
}

bool ScreenMesh::Project(const DrawList& list, const Plan& plan) {
  if (!CanProject(plan)) return false;
  size_ = {list.width, list.height};
  triangles_.clear();
  opaque_copies_.clear();
  for (const bool opaque : {true, false}) {
    for (const Batch& batch : opaque ? plan.opaque : plan.blended) {
      for (int copy = batch.first_copy; copy < batch.first_copy + batch.copy_count; ++copy) {
        if (!ProjectVertices(plan, batch, plan.copies[copy])) return false;
        const size_t first = triangles_.size();
        AddTriangles(batch, opaque);
        if (opaque) opaque_copies_.push_back({&batch, copy, first, triangles_.size()});
      }
    }
  }
  return true;
}

bool ScreenMesh::ProjectVertices(const Plan& plan, const Batch& batch, const ShapeCopy& copy) {
  const Shape& shape = *batch.shape;
  const Primitive& primitive = *shape.primitive;
  const glm::mat4 to_clip = Product(plan.to_clip, AffineMatrix(copy.rows.data()));
  const bool skinned = batch.joint_format != JointFormat::kNone;
  if (skinned) {
    joints_.resize(shape.joint_extents.back().joint + 1);
    for (const Shape::JointExtent& each : shape.joint_extents) {
      joints_[each.joint] =
          UnpackJoint(batch.joint_format, &plan.palette[copy.first_joint], each.joint);
    }
  }

  const auto morphs = std::span(plan.palette).subspan(copy.first_morph, copy.morph_count);
  const Float4 middle = {0.5F * size_.x, 0.5F * size_.y, 0, 0};
  const Float4 scale = {middle[0], -middle[1], 1, 0};
  points_.resize(primitive.positions.size());
  for (size_t vertex = 0; vertex < points_.size(); ++vertex) {
    glm::vec3 position = MorphedPosition(primitive, vertex, morphs);
    if (skinned) {
      Float4 sum{};
      const size_t first = vertex * primitive.influences;
      for (size_t i = first; i < first + shape.influences; ++i) {
        if (primitive.weights[i] == 0) continue;
        sum += TransformedPoint(joints_[primitive.joints[i]], position) * primitive.weights[i];
      }
      position = ToVec4(sum);
    }
    const Float4 clip = TransformedPoint(to_clip, position);
    if (!(clip[3] > 0 && clip[2] > -clip[3])) return false;
    points_[vertex] = Snapped(middle + scale * (clip / clip[3]));
  }
  return true;
}

void ScreenMesh::AddTriangles(const Batch& batch, bool opaque) {
  const Shape& shape = *batch.shape;
  const std::vector<uint32_t>* indices = &shape.IndicesAt(batch.level);
  size_t one_sided_indices = opaque && !shape.material->double_sided ? indices->size() : 0;
  if (shape.IsOpaqueOnBothSides()) {
    const Shape::SolidsFirst& sorted = shape.SolidsFirstAt(batch.level);
    indices = &sorted.indices;
    if (batch.hides_insides) one_sided_indices = sorted.solid_indices;
  }

  for (size_t i = 0; i < indices->size(); i += 3) {
    const uint32_t* const corners = &(*indices)[i];
    Triangle triangle = {points_[corners[0]], points_[corners[1]], points_[corners[2]]};
    // Rows run down the picture, so a front face has a negative area.
    const bool reversed = triangle.Area() < 0;
    if (i < one_sided_indices && reversed == batch.mirrored) continue;
    if (reversed) std::swap(triangle.b, triangle.c);
    triangle.min = Min(triangle.a, Min(triangle.b, triangle.c));
    triangle.max = Max(triangle.a, Max(triangle.b, triangle.c));
    triangle.vertices = {corners[0], corners[1], corners[2]};
    triangles_.push_back(triangle);
  }
}

std::vector<Rectangle> ScreenMesh::CoveredTiles() const {
  constexpr float kMarginPixels = 0.5F;  // The device rounds in its own way.
  const glm::ivec2 tiles = (size_ + kTileSize - 1) / kTileSize;
  const Float4 last_tile = {tiles.x - 1.0F, tiles.y - 1.0F, 0, 0};
  const auto tile_at = [&](Float4 point) {
    return glm::ivec2(ToVec4(Min(Max(point / float{kTileSize}, Float4{}), last_tile)));
  };
  std::vector<uint8_t> covered(static_cast<size_t>(tiles.x) * tiles.y);
  for (const Triangle& triangle : triangles_) {
    const glm::ivec2 first = tile_at(triangle.min - kMarginPixels);
    const glm::ivec2 last = tile_at(triangle.max + kMarginPixels);
    for (int y = first.y; y <= last.y; ++y) {
      std::fill_n(&covered[y * tiles.x + first.x], last.x - first.x + 1, 1);
    }
  }

  std::vector<Rectangle> runs;
  for (int y = 0; y < tiles.y; ++y) {
    for (int x = 0; x < tiles.x; ++x) {
      if (!covered[y * tiles.x + x]) continue;
      const glm::ivec2 corner = glm::ivec2(x, y) * kTileSize;
      const glm::ivec2 size = glm::min(size_ - corner, kTileSize);
      if (x == 0 || !covered[y * tiles.x + x - 1]) runs.push_back({corner.x, corner.y, 0, size.y});
      runs.back().width += size.x;
    }
  }
  return runs;
}

}  // namespace orrery::render
