#include "render/plan/sample_culler.h"

#include <algorithm>

namespace orrery::render {
namespace {

// The triangles must fill their tiles this many times over.
constexpr double kLeastLayers = 1.2;

// This bounds the buffers, which take two bytes a sample.
constexpr int64_t kMostCulledPixels = int64_t{1} << 20;

// Maps a point of a ScreenMesh to the grid of one sample of each pixel. The grid has one more
// sample beyond each side of the picture.
Float4 OnSampleGrid(Float4 point, const glm::vec2& sample) {
  constexpr float kHalfDepth = OcclusionBuffer::kFarthest / 2.0F;
  // A sample that lies exactly on an edge goes to the triangle on its right, as on the device.
  constexpr float kTieBreak = 1.0F / 8192;
  const glm::vec2 shift = 1.0F - sample - kTieBreak;
  return point * Float4{1, 1, kHalfDepth, 0} + Float4{shift.x, shift.y, kHalfDepth, 0};
}

}  // namespace

bool SampleCuller::IsWorthwhile(const ScreenMesh& mesh, std::span<const Rectangle> tiles) {
  if (int64_t{mesh.size().x} * mesh.size().y > kMostCulledPixels) return false;
  double drawn = 0;
  for (const ScreenMesh::Triangle& triangle : mesh.triangles()) drawn += triangle.Area();
  double covered = 0;
  for (const Rectangle& run : tiles) covered += run.width * run.height;
  return drawn > kLeastLayers * covered;
}

const CulledBatches& SampleCuller::Cull(const ScreenMesh& mesh,
                                        std::span<const glm::vec2> samples) {
  SortFromFrontToBack(mesh);
  FindVisible(mesh, samples);

  result_.batches.clear();
  result_.draws.clear();
  result_.indices.clear();
  for (const ScreenMesh::Copy& copy : mesh.opaque_copies()) {
    if (copy.index == copy.batch->first_copy) {
      Batch& batch = result_.batches.emplace_back(*copy.batch);
      batch.first_draw = static_cast<int>(result_.draws.size());
      batch.hides_insides = false;  // The mesh has left them out already.
    }
    PartialDraw draw = {.first_index = static_cast<uint32_t>(result_.indices.size()),
                        .copy = static_cast<uint32_t>(copy.index)};
    for (size_t i = copy.first_triangle; i < copy.end_triangle; ++i) {
      if (!visible_[i]) continue;
      for (const uint32_t vertex : mesh.triangles()[i].vertices) result_.indices.push_back(vertex);
      draw.index_count += 3;
    }
    result_.draws.push_back(draw);
  }
  return result_;
}

void SampleCuller::SortFromFrontToBack(const ScreenMesh& mesh) {
  candidates_.clear();
  for (const ScreenMesh::Copy& copy : mesh.opaque_copies()) {
    const bool occludes = copy.batch->shape->material->alpha_mode == AlphaMode::kOpaque;
    for (size_t i = copy.first_triangle; i < copy.end_triangle; ++i) {
      candidates_.push_back({mesh.triangles()[i].min[2], static_cast<uint32_t>(i), occludes});
    }
  }
  std::ranges::sort(candidates_, {}, &Candidate::depth);
}

void SampleCuller::FindVisible(const ScreenMesh& mesh, std::span<const glm::vec2> samples) {
  // OcclusionBuffer::Hides also tests the samples around a box. Only those in it matter here, and
  // those that the device's rounding could bring into it.
  constexpr Float4 kInset = {0.98F, 0.98F, 0, 0};

  buffers_.resize(samples.size());
  for (OcclusionBuffer& buffer : buffers_) buffer.Clear(mesh.size().x + 2, mesh.size().y + 2);
  visible_.assign(mesh.triangles().size(), false);
  for (const Candidate& candidate : candidates_) {
    const ScreenMesh::Triangle& triangle = mesh.triangles()[candidate.triangle];
    bool visible = false;
    for (size_t i = 0; i < samples.size(); ++i) {
      const auto on_grid = [&](Float4 point) { return OnSampleGrid(point, samples[i]); };
      const Float4 min = on_grid(triangle.min);
      const Float4 max = on_grid(triangle.max);
      if (!visible && buffers_[i].Hides(min + kInset, max - kInset)) continue;
      visible = true;
      if (!candidate.occludes) break;
      buffers_[i].Add(on_grid(triangle.a), on_grid(triangle.b), on_grid(triangle.c), min, max);
    }
    visible_[candidate.triangle] = visible;
  }
}

}  // namespace orrery::render
