#include "server/host/pictures/frames/model_frames.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "orrery/v1/render.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "sim/anim/edit.h"
#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/model/deform.h"

namespace orrery::server {
namespace {

constexpr double kTurnSeconds = 4;
constexpr double kAnimationFps = 20;
// An animation of a long clip has a lower rate, unless the request gives one.
constexpr int kUsualMaxFrames = 80;
// About the most points that framing works on.
constexpr size_t kMaxPoints = 200'000;

absl::StatusOr<int> ChooseClip(const Rig& rig, const v1::ThumbnailRequest& request) {
  if (!request.clip().empty()) return rig.FindClip(request.clip());
  const bool moves = (request.animated() || request.frames() > 1) && !request.turntable();
  if (rig.clips.empty() || !(moves || request.has_time())) return kNone;
  return 0;
}

absl::StatusOr<HiddenNodes> ChooseHidden(const Rig& rig, const v1::ThumbnailRequest& request) {
  std::vector<int> nodes;
  for (const std::string& name : request.hidden_nodes()) {
    const absl::StatusOr<int> node = rig.FindNode(name);
    if (!node.ok()) return Within("hiddenNodes", node.status());
    nodes.push_back(*node);
  }
  return HiddenNodes(rig, nodes);
}

// How long the frames last together, so that they loop.
double LoopSeconds(double clip_seconds, bool turntable) {
  if (clip_seconds <= 0) return kTurnSeconds;
  if (!turntable) return clip_seconds;
  return clip_seconds * std::max(1.0, std::round(kTurnSeconds / clip_seconds));
}

int AnimationFrames(double seconds, const PictureSpec& spec, const PictureLimits& limits) {
  int64_t most = std::min<int64_t>(
      limits.max_frames, limits.max_pixels / (int64_t{spec.file.width} * spec.file.height));
  if (!spec.fps) most = std::min<int64_t>(most, kUsualMaxFrames);
  return static_cast<int>(
      std::clamp<double>(std::round(seconds * spec.fps.value_or(kAnimationFps)), 1, most));
}

size_t VertexCount(const Model& model) {
  size_t count = 0;
  for (const Part& part : model.parts) {
    for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
      count += primitive.positions.size();
    }
  }
  return count;
}

// Adds the vertices that are drawn. If `run` is above 8, each run of so many consecutive vertices
// is replaced by the corners of its box, to bound the number of points.
void IncludeVertices(const Primitive& primitive, const std::vector<glm::vec3>& positions,
                     const Transform& turn, size_t run, Subject& subject) {
  std::vector<uint8_t> used(positions.size());
  for (const uint32_t index : primitive.indices) used[index] = 1;
  for (size_t begin = 0; begin < positions.size(); begin += run) {
    Box box;
    for (size_t i = begin; i < std::min(begin + run, positions.size()); ++i) {
      if (!used[i] || !IsFinite(positions[i])) continue;
      const glm::dvec3 point = turn.Apply(positions[i]);
      run > 8 ? box.Include(point) : subject.points.push_back(point);
    }
    subject.Include(box);
  }
}

void IncludeJoints(const Pose& pose, const Transform& turn, Subject& subject) {
  for (const glm::mat4& matrix : pose.matrices) {
    if (IsFinite(matrix[3])) subject.points.push_back(turn.Apply(matrix[3]));
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<ModelFrames>> ModelFrames::Create(
    ModelRef model, const v1::ThumbnailRequest& request, const PictureLimits& limits,
    PictureSpec& spec) {
  auto source = std::make_shared<ModelFrames>();
  const Rig& rig = model->rig();
  if (request.has_tint()) {
    const Color tint = wire::FromProto(request.tint());
    ORRERY_RETURN_IF_ERROR(CheckColor("tint", tint));
    source->tint_ = tint.Linear();
  }

  ORRERY_ASSIGN_OR_RETURN(source->hidden_, ChooseHidden(rig, request));
  ORRERY_ASSIGN_OR_RETURN(source->clip_, ChooseClip(rig, request));
  double clip_seconds = 0;
  if (source->clip_ != kNone) {
    const Clip& clip = rig.clips[source->clip_];
    const AnimationPatch play = {.clip = clip.name, .time = spec.time.value_or(0)};
    ORRERY_RETURN_IF_ERROR(Edit(source->controller_, rig, play, /*now=*/0));
    clip_seconds = clip.duration;
  }
  source->turntable_ = request.turntable() || clip_seconds <= 0;

  const double seconds = LoopSeconds(clip_seconds, source->turntable_);
  if (spec.file.animated() && !request.has_frames())
    spec.file.frames = AnimationFrames(seconds, spec, limits);
  if (!spec.fps || !request.has_frames()) spec.fps = spec.file.frames / seconds;
  if (spec.file.animated()) spec.file.frame_seconds = 1 / *spec.fps;
  // A file of motion alone would give an empty picture.
  if (model->model->parts.empty()) spec.overlays.skeleton = true;

  source->model_ = std::move(model);
  source->spec_ = spec;
  return source;
}

absl::StatusOr<FrameContent> ModelFrames::ContentOf(int frame, const std::stop_token& stop) {
  if (!camera_) {
    ORRERY_ASSIGN_OR_RETURN(camera_, FitCamera(stop));
  }
  FrameContent content = {.list = spec_.EmptyList(),
                          .models = {model_},
                          .animations = {{0, controller_}},
                          .pose_time = frame / *spec_.fps,
                          .revision = model_->revision};
  if (clip_ != kNone) {
    content.time = controller_.layers.front().clips.back().ClipTimeAt(
        content.pose_time, model_->rig().clips[clip_].duration);
  }

  render::DrawList& list = content.list;
  list.camera = *camera_;
  list.text = spec_.text.OverlayAt(content.time, list.height);
  list.environment =
      WithLighting(render::Environment::ThreePointLighting(*camera_), spec_.lighting);
  list.instances = {{.model = model_->model,
                     .transform = TurnAt(frame),
                     .tint = tint_,
                     .id = 1,
                     .hidden = hidden_}};
  return content;
}

Pose ModelFrames::PoseAt(int frame) const {
  Pose pose = PoseOf(model_->rig(), controller_, frame / *spec_.fps);
  pose.hidden = hidden_;
  return pose;
}

// About the model's middle, wherever its origin is.
Transform ModelFrames::TurnAt(int frame) const {
  if (!turntable_ || frame == 0) return {};
  const glm::dquat rotation =
      glm::angleAxis(2 * std::numbers::pi * frame / spec_.file.frames, glm::dvec3(0, 1, 0));
  const glm::dvec3 pivot = model_->rig().sphere.center;
  return {pivot - rotation * pivot, rotation};
}

absl::StatusOr<render::Camera> ModelFrames::FitCamera(const std::stop_token& stop) const {
  const Model& model = *model_->model;
  const size_t run = 8 * (1 + VertexCount(model) * spec_.file.frames / kMaxPoints);
  const bool shows_no_mesh =
      std::ranges::all_of(model.parts, [&](const Part& part) { return hidden_.Hides(part.node); });
  Subject subject = {.fill = 0.92, .pitch_degrees = 18, .fov_degrees = 30};
  for (int frame = 0; frame < spec_.file.frames; ++frame) {
    if (stop.stop_requested()) return absl::CancelledError();
    const Pose pose = PoseAt(frame);
    const Transform turn = TurnAt(frame);
    for (const Part& part : model.parts) {
      if (hidden_.Hides(part.node)) continue;
      for (const Primitive& primitive : model.meshes[part.mesh].primitives) {
        IncludeVertices(primitive, DeformedPositions(model, part, primitive, pose), turn, run,
                        subject);
      }
    }
    if (shows_no_mesh) IncludeJoints(pose, turn, subject);
    if (spec_.overlays.bounds) subject.Include(ExactBounds(model, pose), turn);
  }

  Sphere content = SphereAround(subject.points);
  content.radius *= 1.25;  // Overlays and a blob shadow reach a little beyond the vertices.
  return FitDepth(AimAt(subject, spec_.viewpoint, spec_.file.aspect()), spec_.viewpoint,
                  {&content, 1});
}

}  // namespace orrery::server
