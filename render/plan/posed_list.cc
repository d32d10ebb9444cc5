#include "render/plan/posed_list.h"

#include <algorithm>

#include "sim/base/check.h"

namespace orrery::render {
namespace {

// Beyond it, squares of coordinates overflow a float.
constexpr float kFarthest = 1e18F;

float ScaleOf(const glm::mat3& basis) {
  return std::sqrt(
      std::max({LengthSquared(basis[0]), LengthSquared(basis[1]), LengthSquared(basis[2])}));
}

bool IsRepresentable(const Extent& extent) {
  return glm::all(glm::lessThan(glm::abs(extent.min) + glm::abs(extent.max), glm::vec3(kFarthest)));
}

class Poser {
 public:
  Poser(const DrawList& list, PosedList& posed_list, std::vector<glm::vec4>& palette)
      : list_(list),
        frustum_(list.camera.ToFrustum(list.aspect())),
        posed_list_(posed_list),
        palette_(palette) {}

  void Add(int index) {
    const Instance& instance = list_.instances[index];
    info_ = posed_list_.model_infos[index];
    matrices_ = MatricesOf(list_, instance, *info_);
    weights_ = MorphWeightsOf(list_, instance);
    to_scene_ = SceneMatrixOf(list_, instance);
    skin_ = kNone;

    PosedInstance posed{.instance = index,
                        .first_primitive = static_cast<int>(posed_list_.primitives.size())};
    for (const ModelInfo::Piece& piece : info_->pieces) {
      if (instance.hidden.Hides(piece.node)) continue;
      PosedPrimitive primitive = piece.skin == kNone ? PoseRigid(piece) : PoseSkinned(piece);
      if (!IsRepresentable(primitive.extent)) continue;
      primitive.in_view = Touches(frustum_, primitive.extent);
      if (!primitive.in_view && !list_.HasSunShadows()) continue;

      primitive.instance = index;
      Pack(piece, primitive);
      posed_list_.primitives.push_back(primitive);
      ++posed.primitive_count;
      posed.extent.Include(primitive.extent);
      posed.in_view |= primitive.in_view;
    }
    if (posed.primitive_count > 0) posed_list_.instances.push_back(posed);
  }

 private:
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

  PosedPrimitive PoseRigid(const ModelInfo::Piece& piece) const {
    const Shape& shape = info_->shapes[piece.shape];
    const glm::mat4 matrix = to_scene_ * matrices_[piece.node];
    return {.shape = &shape,
            .matrix = matrix,
            .extent = matrix * shape.extent.Grown(MorphReach(piece)),
            .scale = ScaleOf(matrix),
            .mirrored = glm::determinant(glm::mat3(matrix)) < 0};
  }

  PosedPrimitive PoseSkinned(const ModelInfo::Piece& piece) {
    if (piece.skin != skin_) PoseSkin(piece.skin);
    const Shape& shape = info_->shapes[piece.shape];
    const float morph_reach = MorphReach(piece);
    Extent extent;
    float scale = 0;
    int handedness = 0;
    for (const auto& [joint, joint_extent] : shape.joint_extents) {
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

  void PoseSkin(int index) {
    const Skin& skin = info_->model->skins[index];
    joints_.resize(skin.joints.size());
    for (size_t i = 0; i < joints_.size(); ++i) {
      joints_[i] = matrices_[skin.joints[i]] * skin.inverse_bind_matrices[i];
    }
    skin_ = index;
    joint_format_ = JointFormat::kNone;
  }

  void Pack(const ModelInfo::Piece& piece, PosedPrimitive& primitive) {
    primitive.first_morph = static_cast<int>(palette_.size());
    primitive.morph_count = PackMorphs(WeightsOf(piece), palette_);
    if (piece.skin == kNone) return;
    if (joint_format_ == JointFormat::kNone) {
      first_joint_ = static_cast<int>(palette_.size());
      joint_format_ = PackJoints(joints_, info_->model->skinning, palette_);
    }
    primitive.first_joint = first_joint_;
    primitive.joint_format = joint_format_;
  }

  const DrawList& list_;
  const Frustum frustum_;
  PosedList& posed_list_;
  std::vector<glm::vec4>& palette_;

  // The instance at hand.
  const ModelInfo* info_ = nullptr;
  std::span<const glm::mat4> matrices_;
  std::span<const float> weights_;
  glm::mat4 to_scene_{1};

  // The skin that was posed last. It is packed when the first of its pieces is kept.
  int skin_ = kNone;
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

void PoseList(const DrawList& list, PosedList& posed_list, std::vector<glm::vec4>& palette) {
  posed_list.instances.clear();
  posed_list.primitives.clear();
  palette.clear();
  Poser poser(list, posed_list, palette);
  for (int i = 0; i < std::ssize(list.instances); ++i) {
    if (list.instances[i].tint.a > 0) poser.Add(i);
  }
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
