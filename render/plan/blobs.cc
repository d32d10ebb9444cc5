#include "render/plan/blobs.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>

#include "render/plan/screen.h"

namespace orrery::render {
namespace {

// What is round is at most this many times as long as it is wide.
constexpr double kMostElongation = 2;

bool IsElongated(double x, double z) { return std::max(x, z) > kMostElongation * std::min(x, z); }

bool IsStretched(const Transform& transform) {
  return IsElongated(std::abs(transform.scale.x), std::abs(transform.scale.z));
}

// It is skinned, or a clip moves as many nodes as a figure has limbs.
bool IsFigure(const ModelInfo& info) {
  constexpr size_t kLimbs = 4;
  const auto is_skinned = [](const ModelInfo::Piece& piece) { return piece.skin != kNone; };
  return std::ranges::any_of(info.pieces, is_skinned) ||
         std::ranges::any_of(info.model->rig.clips, [](const Clip& clip) {
           absl::flat_hash_set<int> nodes;
           for (const Track& track : clip.tracks) nodes.insert(track.node);
           return nodes.size() >= kLimbs;
         });
}

// Seen from above, it keeps out of the corners of its box, which are at a squared distance of 2.
bool IsRound(const ModelInfo& info) {
  constexpr float kFarthestSquared = 1.6F;
  const glm::vec3 center = info.rest_extent.center();
  const glm::vec3 half = info.rest_extent.half();
  if (IsElongated(half.x, half.z)) return false;
  return std::ranges::all_of(info.pieces, [&](const ModelInfo::Piece& piece) {
    return std::ranges::all_of(info.shapes[piece.shape].primitive->positions, [&](glm::vec3 at) {
      at = (glm::vec3(info.rest_matrices[piece.node] * glm::vec4(at, 1)) - center) / half;
      return at.x * at.x + at.z * at.z <= kFarthestSquared;
    });
  });
}

// The box around a pose is loose, and a sword may dip below the ground. So an origin that is low in
// the box is taken to be at the feet.
float FootHeight(const DrawList& list, const Instance& instance, const Extent& extent) {
  const auto origin = static_cast<float>(instance.transform.position.y - list.camera.eye.y);
  const bool low = origin > extent.min.y && origin < glm::mix(extent.min.y, extent.max.y, 0.35F);
  return low ? origin : extent.min.y;
}

bool IsSeeThrough(const Shape& shape) {
  const Material& material = *shape.material;
  return material.Transmits() ||
         (material.alpha_mode == AlphaMode::kBlend && material.base_color.a < 1);
}

}  // namespace

bool SuitsBlob(const ModelInfo& info) {
  return !std::ranges::all_of(info.shapes, IsSeeThrough) && (IsFigure(info) || IsRound(info));
}

void PlanBlobs(const DrawList& list, const PosedList& posed_list, const glm::mat4& to_clip,
               std::vector<Blob>& blobs) {
  constexpr float kDarkness = 0.4F;
  constexpr float kLeastPixels = 3;
  if (list.instances.size() < 2) return;  // There is nothing to stand on.
  const glm::vec3 forward = list.camera.forward();

  for (const PosedInstance& posed : posed_list.instances) {
    const Instance& instance = list.instances[posed.instance];
    if (!posed_list.model_infos[posed.instance]->suits_blob || instance.tint.a < 1 ||
        posed.extent.IsFlat() || IsStretched(instance.transform)) {
      continue;
    }

    // The footprint over all clips, so that the blob keeps its size as the instance walks and
    // turns. Its height bounds it, since a clip that leaps or falls makes that footprint far too
    // large.
    const glm::vec3 size = instance.model->rig.box.size() * glm::abs(instance.transform.scale);
    const float radius = std::min(0.55F * std::sqrt(size.x * size.z), 0.8F * posed.extent.half().y);
    const glm::vec3 center(posed.extent.center().x, FootHeight(list, instance, posed.extent),
                           posed.extent.center().z);
    const glm::vec3 reach(radius, radius * kBlobFlatness, radius);
    const glm::vec4 rectangle = OnScreen(to_clip, center, reach);
    if (!((rectangle.z - rectangle.x) * list.width / 2 >= kLeastPixels)) continue;

    const float haze_distance = list.environment.haze_distance;
    const float depth = glm::dot(center, forward);
    const float haze = haze_distance > 0 ? depth / haze_distance : 0;
    const glm::vec4 nearest =
        to_clip * glm::vec4(center - forward * glm::length(forward * reach), 1);
    blobs.push_back({rectangle, center, radius, kDarkness * std::exp2(-haze * haze),
                     nearest.z > -nearest.w && nearest.w > 0 ? nearest.z / nearest.w : -1});
  }
}

}  // namespace orrery::render
