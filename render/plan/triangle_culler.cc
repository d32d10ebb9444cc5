#include "render/plan/triangle_culler.h"

#include <algorithm>
#include <glm/gtc/matrix_access.hpp>
#include <span>
#include <utility>

namespace orrery::render {
namespace {

// Samples are this many pixels apart.
constexpr int kPixelsToSample = 3;
// The proxies' boxes must cover the picture this many times.
constexpr double kLeastOverdraw = 2;
constexpr size_t kIndicesOfSlice = 45'000;  // Before culling.

bool CanCull(const Shape& shape, JointFormat format) {
  return shape.is_proxy && (format == JointFormat::kNone || format == JointFormat::kMatrix);
}

}  // namespace

bool TriangleCuller::IsWorthwhile(const DrawList& list, const PosedList& posed_list) {
  if (list.output != Output::kColor || list.quality.samples > 1) return false;
  double covered = 0;
  for (const PosedPrimitive& primitive : posed_list.primitives) {
    if (!primitive.in_view || !CanCull(*primitive.shape, primitive.joint_format)) continue;
    const glm::vec3 size = primitive.extent.half() * (2 / primitive.pixel_size);
    covered += size.y * std::min(size.x, size.z);
  }
  return covered > kLeastOverdraw * list.width * list.height;
}

std::vector<Batch> TriangleCuller::Begin(const DrawList& list, const Plan& plan,
                                         std::span<const Batch> batches) {
  const glm::vec3 forward = list.camera.forward();
  plan_ = &plan;
  copies_.clear();
  next_copy_ = 0;
  std::vector<Batch> others;
  for (const Batch& batch : batches) {
    if (!CanCull(*batch.shape, batch.joint_format)) {
      others.push_back(batch);
      continue;
    }
    for (int copy = batch.first_copy; copy < batch.first_copy + batch.copy_count; ++copy) {
      const glm::vec3 origin = AffineMatrix(plan.copies[copy].rows.data())[3];
      copies_.push_back({glm::dot(origin, forward), &batch, {.copy = static_cast<uint32_t>(copy)}});
    }
  }
  std::ranges::stable_sort(copies_, {}, &Copy::depth);
  SetView(list);
  return others;
}

const CulledBatches* TriangleCuller::NextSlice() {
  if (next_copy_ == copies_.size()) return nullptr;
  slice_.indices.clear();
  const size_t first_copy = next_copy_;
  for (size_t seen = 0; seen < kIndicesOfSlice && next_copy_ < copies_.size(); ++next_copy_) {
    auto& [depth, batch, draw] = copies_[next_copy_];
    const std::vector<uint32_t>& all = batch->shape->IndicesAt(batch->level);
    seen += all.size();
    draw.first_index = slice_.indices.size();
    if (Project(*batch, plan_->copies[draw.copy])) {
      AddVisibleTriangles(*batch);
    } else {
      slice_.indices.insert(slice_.indices.end(), all.begin(), all.end());
    }
    draw.index_count = slice_.indices.size() - draw.first_index;
  }

  const std::span<Copy> copies = std::span(copies_).subspan(first_copy, next_copy_ - first_copy);
  std::ranges::stable_sort(copies, {}, &Copy::batch);
  slice_.batches.clear();
  slice_.draws.clear();
  const Batch* previous = nullptr;
  for (const auto& [depth, batch, draw] : copies) {
    if (draw.index_count == 0) continue;
    if (batch != std::exchange(previous, batch)) {
      slice_.batches.push_back(*batch);
      slice_.batches.back().first_draw = static_cast<int>(slice_.draws.size());
      slice_.batches.back().copy_count = 0;
    }
    ++slice_.batches.back().copy_count;
    slice_.draws.push_back(draw);
  }
  return &slice_;
}

// Each sample is the middle of a pixel, and one more lies beyond each side of the picture. Depth is
// 0 on the near plane, and what lies far past the last copy all has the greatest depth.
void TriangleCuller::SetView(const DrawList& list) {
  const Plan& plan = *plan_;
  buffer_.Clear(list.width / kPixelsToSample + 3, list.height / kPixelsToSample + 3);
  clip_to_grid_ = glm::vec2(list.width, list.height) / (2.0F * kPixelsToSample);
  const glm::vec2 middle = clip_to_grid_ + 1.0F - 0.5F / kPixelsToSample;
  const glm::vec4 w = glm::row(plan.to_clip, 3);
  const auto near = static_cast<float>(list.camera.near);
  const float range = 2 * std::max(copies_.empty() ? 0 : copies_.back().depth, near);
  to_grid_ = glm::transpose(
      glm::mat4(glm::row(plan.to_clip, 0) * clip_to_grid_.x + w * middle.x,
                glm::row(plan.to_clip, 1) * clip_to_grid_.y + w * middle.y,
                glm::vec4(list.camera.forward(), -near) * (OcclusionBuffer::kFarthest / range), w));
}

bool TriangleCuller::Project(const Batch& batch, const ShapeCopy& copy) {
  const Primitive& primitive = *batch.shape->primitive;
  const glm::mat4 to_grid = Product(to_grid_, AffineMatrix(copy.rows.data()));
  if (batch.joint_format != JointFormat::kNone) {
    joints_.resize(std::max<size_t>(joints_.size(), batch.shape->joint_extents.back().joint + 1));
    for (const Shape::JointExtent& each : batch.shape->joint_extents) {
      joints_[each.joint] =
          Product(to_grid, AffineMatrix(&plan_->palette[copy.first_joint + 3 * each.joint]));
    }
  }

  const auto [first, end] = batch.shape->vertex_ranges[batch.level];
  points_.resize(std::max<size_t>(points_.size(), end));
  bool in_front = true;
  for (size_t vertex = first; vertex < end; ++vertex) {
    const auto moved_by = [&](const glm::mat4& matrix) {
      return TransformedPoint(matrix, primitive.positions[vertex]);
    };
    Float4 point;
    if (batch.joint_format == JointFormat::kNone) {
      point = moved_by(to_grid);
    } else {
      point =
          moved_by(joints_[primitive.joints[2 * vertex]]) * primitive.weights[2 * vertex] +
          moved_by(joints_[primitive.joints[2 * vertex + 1]]) * primitive.weights[2 * vertex + 1];
    }
    in_front &= point[2] > 0;
    points_[vertex] = point / Float4{point[3], point[3], 1, 1};
  }
  return in_front;
}

void TriangleCuller::AddVisibleTriangles(const Batch& batch) {
  const std::vector<uint32_t>& indices = batch.shape->IndicesAt(batch.level);
  const int second = batch.mirrored ? 2 : 1;
  const int third = 3 - second;
  // Which way a triangle faces cannot be predicted, so those that face the eye are listed without a
  // branch.
  facing_.resize(std::max(facing_.size(), indices.size() / 3));
  size_t count = 0;
  for (uint32_t i = 0; i < indices.size(); i += 3) {
    const Float4 ab = points_[indices[i + second]] - points_[indices[i]];
    const Float4 ac = points_[indices[i + third]] - points_[indices[i]];
    facing_[count] = i;
    count += ab[0] * ac[1] > ab[1] * ac[0];
  }
  for (const uint32_t i : std::span(facing_).first(count)) {
    const Float4 a = points_[indices[i]];
    const Float4 b = points_[indices[i + second]];
    const Float4 c = points_[indices[i + third]];
    const Float4 min = Min(a, Min(b, c));
    const Float4 max = Max(a, Max(b, c));
    if (buffer_.Hides(min, max)) continue;
    buffer_.Add(a, b, c, min, max);
    for (uint32_t corner = i; corner < i + 3; ++corner) slice_.indices.push_back(indices[corner]);
  }
}

bool TriangleCuller::Hides(const Blob& blob) const {
  const glm::vec4 sides = (blob.rectangle + 1.0F) * glm::vec4(clip_to_grid_, clip_to_grid_) + 1.0F;
  const glm::vec4 depths = glm::row(to_grid_, 2);
  const float nearest =
      glm::dot(depths, glm::vec4(blob.center, 1)) - blob.radius * glm::length(glm::vec3(depths));
  return buffer_.Hides(Float4{sides.x, sides.y, nearest, 0}, Float4{sides.z, sides.w, nearest, 0});
}

}  // namespace orrery::render
