#include "render/plan/posed_list.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cmath>

#include "sim/base/check.h"

namespace orrery::render {
namespace {

// Beyond it, squares of coordinates overflow a float.
constexpr float kFarthest = 1e18F;

// These radii on screen are in multiples of the pixels that a level may stray by.
constexpr float kLargestProxyRadius = 160;
// A picture of one model does not repay the time that a proxy takes to build. It gets one only when
// it is so small that the model's own levels would lose their colours.
constexpr float kLargestLoneRadius = 32;
// Past this, a material's finer reflections can be seen.
constexpr float kReflectionRadius = 40;
// An instance that hides more of its triangles is cheaper to draw piece by piece.
constexpr double kLeastShareShown = 0.2;

float ScaleOf(const glm::mat3& basis) {
  return std::sqrt(
      std::max({LengthSquared(basis[0]), LengthSquared(basis[1]), LengthSquared(basis[2])}));
}

bool IsRepresentable(const Extent& extent) {
  return glm::all(glm::lessThan(glm::abs(extent.min) + glm::abs(extent.max), glm::vec3(kFarthest)));
}

class Poser {
 public:
  Poser(const DrawList& list, float detail_pixels, PosedList& posed_list,
        std::vector<glm::vec4>& palette)
      : list_(list),
        frustum_(list.camera.ToFrustum(list.aspect())),
        proxy_pixels_(list.output == Output::kColor ? detail_pixels : 0),
        posed_list_(posed_list),
        palette_(palette) {}

  void Add(int index) {
    instance_ = &list_.instances[index];
    info_ = posed_list_.model_infos[index];
    matrices_ = MatricesOf(list_, *instance_, *info_);
    weights_ = MorphWeightsOf(list_, *instance_);
    to_scene_ = SceneMatrixOf(list_, *instance_);
    skin_ = nullptr;
    posed_ = {.instance = index,
              .first_primitive = static_cast<int>(posed_list_.primitives.size())};

    const ModelInfo::ProxyInfo* const proxy = FindProxy();
    const bool has_proxy = proxy != nullptr && AddProxy(*proxy);
    for (size_t i = 0; i < info_->pieces.size(); ++i) {
      if (!has_proxy || !proxy->replaces[i]) AddPiece(info_->pieces[i]);
    }
    if (posed_.primitive_count > 0) posed_list_.instances.push_back(posed_);
  }

 private:
  // The proxy that may suit the instance, as far as can be told without posing it; or null.
  const ModelInfo::ProxyInfo* FindProxy() const {
    if (proxy_pixels_ == 0 || instance_->tint.a < 1 || info_->rest_extent.empty()) return nullptr;
    const float pixel_size = PixelSize(list_, to_scene_ * info_->rest_extent);
    const float radius = glm::length(info_->rest_extent.half()) * ScaleOf(to_scene_) / pixel_size;
    const float largest = list_.instances.size() > 1 ? kLargestProxyRadius : kLargestLoneRadius;
    if (!(radius < largest * proxy_pixels_)) return nullptr;

    const ModelInfo::ProxyInfo& proxy =
        info_->ProxyFor(instance_->hidden.empty() ? Occluders::kWholeModel : Occluders::kSameNode);
    const bool shows_reflections =
        list_.quality.shading == Shading::kPhysical && radius > kReflectionRadius * proxy_pixels_;
    if (proxy.shapes.empty() || (proxy.loses_reflections && shows_reflections)) return nullptr;
    return Matches(proxy, proxy_pixels_ * pixel_size) ? &proxy : nullptr;
  }

  // A proxy has no morph targets, and its hidden parts cost as much as the others.
  bool Matches(const ModelInfo::ProxyInfo& proxy, float tolerance) const {
    if (weights_.empty() && instance_->hidden.empty()) return true;
    int64_t shown = 0;
    for (size_t i = 0; i < info_->pieces.size(); ++i) {
      const ModelInfo::Piece& piece = info_->pieces[i];
      if (!proxy.replaces[i] || instance_->hidden.Hides(piece.node)) continue;
      shown += info_->shapes[piece.shape].TrianglesAt(0);
      const float reach = MorphReach(piece);
      if (reach > 0 && reach * StretchOf(piece) > tolerance) return false;
    }
    return shown >= kLeastShareShown * proxy.triangles_replaced;
  }

  // About how much the piece's lengths are stretched in scene space.
  float StretchOf(const ModelInfo::Piece& piece) const {
    if (piece.skin == kNone) return ScaleOf(to_scene_ * matrices_[piece.node]);
    const Skin& skin = info_->model->skins[piece.skin];
    const int joint = info_->shapes[piece.shape].joint_extents.front().joint;
    return ScaleOf(to_scene_ * matrices_[skin.joints[joint]] * skin.inverse_bind_matrices[joint]);
  }

  // Adds nothing, and returns false, if even its finest level would stray too far.
  bool AddProxy(const ModelInfo::ProxyInfo& info) {
    const Proxy& proxy = info.proxy;
    PoseSkin(proxy.skin);
    for (size_t i = 0; i < joints_.size() && !instance_->hidden.empty(); ++i) {
      if (instance_->hidden.Hides(proxy.mesh_nodes[i])) joints_[i] = glm::mat4(0);
    }
    absl::InlinedVector<PosedPrimitive, 4> primitives;
    Extent extent;
    float scale = 0;
    for (const Shape& shape : info.shapes) {
      const PosedPrimitive primitive = shape.influences == 0
                                           ? PoseRigid(shape, joints_.front(), /*morph_reach=*/0)
                                           : PoseSkinned(shape, /*morph_reach=*/0);
      if (!IsRepresentable(primitive.extent)) continue;
      primitives.push_back(primitive);
      extent.Include(primitive.extent);
      scale = std::max(scale, primitive.scale);
    }
    if (extent.empty() || proxy.error * scale >= proxy_pixels_ * PixelSize(list_, extent)) {
      return false;
    }
    for (PosedPrimitive& primitive : primitives) {
      primitive.in_view = Touches(frustum_, extent);
      // The shapes meet without cracks only if they all get the same level.
      primitive.extent = extent;
      primitive.scale = scale;
      Keep(primitive, /*skinned=*/primitive.shape->influences > 0, {});
    }
    return true;
  }

  void AddPiece(const ModelInfo::Piece& piece) {
    if (instance_->hidden.Hides(piece.node)) return;
    const Shape& shape = info_->shapes[piece.shape];
    const bool skinned = piece.skin != kNone;
    if (skinned) PoseSkin(info_->model->skins[piece.skin]);
    PosedPrimitive primitive = skinned ? PoseSkinned(shape, MorphReach(piece))
                                       : PoseRigid(shape, matrices_[piece.node], MorphReach(piece));
    if (!IsRepresentable(primitive.extent)) return;
    primitive.in_view = Touches(frustum_, primitive.extent);
    Keep(primitive, skinned, WeightsOf(piece));
  }

  std::span<const float> WeightsOf(const ModelInfo::Piece& piece) const {
    const MorphRange range = info_->model->rig.skeleton.morph_ranges[piece.node];
    const size_t targets = info_->shapes[piece.shape].morph_reaches.size();
    return weights_.subspan(range.first, std::min<size_t>(range.count, targets));
  }

  float MorphReach(const ModelInfo::Piece& piece) const {
    const std::span<const float> weights = WeightsOf(piece);
    float reach = 0;
    for (size_t i = 0; i < weights.size(); ++i) {
      reach += std::abs(weights[i]) * info_->shapes[piece.shape].morph_reaches[i];
    }
    return reach;
  }

  PosedPrimitive PoseRigid(const Shape& shape, const glm::mat4& to_model, float morph_reach) const {
    const glm::mat4 matrix = Product(to_scene_, to_model);
    return {.shape = &shape,
            .matrix = matrix,
            .extent = matrix * shape.extent.Grown(morph_reach),
            .scale = ScaleOf(matrix),
            .mirrored = glm::determinant(glm::mat3(matrix)) < 0};
  }

  PosedPrimitive PoseSkinned(const Shape& shape, float morph_reach) const {
    Extent extent;
    float scale = 0;
    int handedness = 0;
    for (const auto& [joint, joint_extent] : shape.joint_extents) {
      if (joints_[joint][3][3] == 0) continue;  // It hides a part of a proxy.
      extent.Include(joints_[joint] * joint_extent.Grown(morph_reach));
      scale = std::max(scale, ScaleOf(joints_[joint]));
      handedness += glm::determinant(glm::mat3(joints_[joint])) < 0 ? -1 : 1;
    }
    if (info_->model->skinning == Skinning::kDualQuaternion) {
      // These swing a vertex along an arc between its joints, outside the straight line.
      extent = extent.Grown(glm::length(extent.half()));
    }
    return {.shape = &shape,
            .matrix = to_scene_,
            .extent = to_scene_ * extent,
            .scale = scale * ScaleOf(to_scene_),
            .mirrored = (handedness < 0) != (glm::determinant(glm::mat3(to_scene_)) < 0)};
  }

  void PoseSkin(const Skin& skin) {
    if (&skin == skin_) return;
    joints_.resize(skin.joints.size());
    for (size_t i = 0; i < joints_.size(); ++i) {
      joints_[i] = Product(matrices_[skin.joints[i]], skin.inverse_bind_matrices[i]);
    }
    skin_ = &skin;
    joint_format_ = JointFormat::kNone;
  }

  // Packs the primitive's joints and weights, and adds it, unless nothing of it would be seen.
  void Keep(PosedPrimitive& primitive, bool skinned, std::span<const float> morph_weights) {
    if (!primitive.in_view && !list_.HasSunShadows()) return;
    primitive.instance = posed_.instance;
    primitive.pixel_size = PixelSize(list_, primitive.extent);
    primitive.first_morph = static_cast<int>(palette_.size());
    primitive.morph_count = PackMorphs(morph_weights, palette_);
    if (skinned) {
      if (joint_format_ == JointFormat::kNone) {
        first_joint_ = static_cast<int>(palette_.size());
        const Skinning skinning = info_->model->skinning;
        joint_format_ = primitive.shape->is_proxy && skinning == Skinning::kLinear
                            ? PackMatrices(joints_, palette_)
                            : PackJoints(joints_, skinning, palette_);
      }
      primitive.first_joint = first_joint_;
      primitive.joint_format = joint_format_;
    }
    posed_list_.primitives.push_back(primitive);
    ++posed_.primitive_count;
    posed_.extent.Include(primitive.extent);
    posed_.in_view |= primitive.in_view;
  }

  const DrawList& list_;
  const Frustum frustum_;
  const float proxy_pixels_;  // How far a proxy may stray; 0 if none is to be used.
  PosedList& posed_list_;
  std::vector<glm::vec4>& palette_;

  // The instance at hand.
  const Instance* instance_ = nullptr;
  const ModelInfo* info_ = nullptr;
  std::span<const glm::mat4> matrices_;
  std::span<const float> weights_;
  glm::mat4 to_scene_{1};
  PosedInstance posed_;

  // The skin that was posed last. It is packed when the first of its pieces is kept.
  const Skin* skin_ = nullptr;
  std::vector<glm::mat4> joints_;
  JointFormat joint_format_ = JointFormat::kNone;
  int first_joint_ = 0;
};

template <typename T>
std::span<const T> PoseOrRest(const std::vector<T>& poses, int first, const std::vector<T>& rest) {
  if (first == kNone) return rest;
  ORRERY_CHECK(first >= 0 && first + rest.size() <= poses.size());
  return std::span(poses).subspan(first, rest.size());
}

}  // namespace

void PoseList(const DrawList& list, float detail_pixels, PosedList& posed_list,
              std::vector<glm::vec4>& palette) {
  posed_list.instances.clear();
  posed_list.primitives.clear();
  palette.clear();
  Poser poser(list, detail_pixels, posed_list, palette);
  for (int i = 0; i < std::ssize(list.instances); ++i) {
    if (list.instances[i].tint.a > 0) poser.Add(i);
  }
}

float PixelSize(const DrawList& list, const Extent& extent) {
  const double distance = std::max<double>(extent.Distance(), list.camera.near);
  return static_cast<float>(list.camera.HeightAt(distance) / list.height);
}

std::span<const glm::mat4> MatricesOf(const DrawList& list, const Instance& instance,
                                      const ModelInfo& info) {
  return PoseOrRest(list.matrices, instance.first_matrix, info.rest_matrices);
}

std::span<const float> MorphWeightsOf(const DrawList& list, const Instance& instance) {
  return PoseOrRest(list.morph_weights, instance.first_morph_weight,
                    instance.model->rig.skeleton.rest_morph_weights);
}

glm::dmat4 SceneMatrixOf(const DrawList& list, const Instance& instance) {
  Transform transform = instance.transform;
  transform.position -= list.camera.eye;
  return transform.ToMatrix();
}

}  // namespace orrery::render
