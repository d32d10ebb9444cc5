#include "server/host/pictures/frames/model_frames.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "render/panorama/studio.h"
#include "server/host/pictures/frames/model_subject.h"
#include "server/host/pictures/spec/video_spec.h"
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
constexpr double kUsualPadding = 0.04;
constexpr double kMaxPadding = 0.45;

absl::StatusOr<int> ChooseClip(const Rig& rig, const v1::ThumbnailRequest& request) {
  if (!request.clip().empty()) return rig.FindClip(request.clip());
  const bool animated = request.animated() || request.format() == v1::FORMAT_MP4;
  const bool moves = (animated || request.frames() > 1) && !request.turntable();
  if (rig.clips.empty() || !(moves || request.has_time())) return kNone;
  return 0;
}

template <typename Names>
absl::StatusOr<std::vector<std::string>> NodeNames(const Rig& rig, const char* field,
                                                   const Names& given) {
  std::vector<std::string> names;
  for (const std::string& name : given) {
    const absl::StatusOr<int> node = rig.FindNode(name);
    if (!node.ok()) return Within(field, node.status());
    names.push_back(rig.skeleton.names[*node]);
  }
  return names;
}

absl::StatusOr<HiddenNodes> ChooseHidden(const Model& model, const v1::ThumbnailRequest& request) {
  ORRERY_ASSIGN_OR_RETURN(const auto hidden,
                          NodeNames(model.rig, "hiddenNodes", request.hidden_nodes()));
  ORRERY_ASSIGN_OR_RETURN(const auto shown,
                          NodeNames(model.rig, "shownNodes", request.shown_nodes()));
  return HiddenNodes::Of(model, hidden, shown);
}

// Whether a thumbnail that names no environment is lit by the studio's.
bool SuitsStudio(const PictureSpec& spec) {
  const Lighting& lighting = spec.lighting;
  if (lighting.backdrop == Lighting::Backdrop::kEnvironment) return true;
  return spec.quality.shading == render::Shading::kPhysical &&
         spec.file.output == render::Output::kColor &&
         lighting.backdrop != Lighting::Backdrop::kSky && !lighting.sky_color &&
         !lighting.horizon_color && !lighting.ground_color;
}

// How long the frames last together, so that they loop.
double LoopSeconds(double clip_seconds, bool turntable) {
  if (clip_seconds <= 0) return kTurnSeconds;
  if (!turntable) return clip_seconds;
  return clip_seconds * std::max(1.0, std::round(kTurnSeconds / clip_seconds));
}

int AnimationFrames(double seconds, const PictureSpec& spec, const PictureLimits& limits) {
  const FileSpec& file = spec.file;
  const int64_t max_pixels = file.video() ? limits.max_clip_pixels : limits.max_pixels;
  int64_t most =
      std::min<int64_t>(limits.max_frames, max_pixels / (int64_t{file.width} * file.height));
  if (!spec.fps && !file.video()) most = std::min<int64_t>(most, kUsualMaxFrames);
  const double fps = spec.fps.value_or(file.video() ? kDefaultVideoFps : kAnimationFps);
  return static_cast<int>(std::clamp<double>(std::round(seconds * fps), 1, most));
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

  if (!request.variant().empty()) {
    ORRERY_ASSIGN_OR_RETURN(source->variant_, model->model->FindVariant(request.variant()));
  }
  source->has_floor_ = request.floor();
  source->padding_ = request.has_padding() ? request.padding() : kUsualPadding;
  ORRERY_RETURN_IF_ERROR(CheckRange("padding", source->padding_, 0, kMaxPadding));

  ORRERY_ASSIGN_OR_RETURN(source->hidden_, ChooseHidden(*model->model, request));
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
  ORRERY_RETURN_IF_ERROR(SetBitrate(
      request.has_bitrate() ? std::optional(request.bitrate()) : std::nullopt, limits, spec.file));
  // A file of motion alone would give an empty picture.
  if (model->model->parts.empty()) spec.overlays.skeleton = true;

  source->model_ = std::move(model);
  source->spec_ = spec;
  return source;
}

absl::StatusOr<FrameContent> ModelFrames::ContentOf(int frame, const std::stop_token& stop) {
  if (!camera_) {
    ORRERY_RETURN_IF_ERROR(FitCamera(stop));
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
  Light(list);
  list.instances = {{.model = model_->model,
                     .transform = TurnAt(frame),
                     .tint = tint_,
                     .id = 1,
                     .hidden = hidden_,
                     .variant = variant_}};
  return content;
}

void ModelFrames::Light(render::DrawList& list) const {
  list.panorama = panorama_;
  if (!spec_.lighting.environment && SuitsStudio(spec_)) list.panorama = render::StudioPanorama();
  render::Environment environment = list.panorama
                                        ? render::Environment::Studio(*camera_)
                                        : render::Environment::ThreePointLighting(*camera_);
  // Only the studio turns with the camera.
  if (list.panorama && list.panorama->hash != render::kStudioName)
    environment.panorama_yaw_radians = 0;
  environment.floor_center = floor_.center;
  environment.floor_radius = floor_.radius;
  list.environment = WithLighting(environment, spec_.lighting);
}

Pose ModelFrames::PoseAt(int frame) const {
  Pose pose = PoseOf(model_->rig(), controller_, frame / *spec_.fps);
  pose.hidden = hidden_;
  return pose;
}

Transform ModelFrames::TurnAt(int frame) const {
  if (!turntable_ || frame == 0) return {};
  const glm::dquat rotation =
      glm::angleAxis(2 * std::numbers::pi * frame / spec_.file.frames, glm::dvec3(0, 1, 0));
  return {pivot_ - rotation * pivot_, rotation};
}

absl::Status ModelFrames::FitCamera(const std::stop_token& stop) {
  const Model& model = *model_->model;
  ORRERY_ASSIGN_OR_RETURN(
      const ModelOutline outline,
      OutlineOf(model, spec_.file.frames, [&](int frame) { return PoseAt(frame); }, stop));
  pivot_ = outline.main                               ? outline.main->center()
           : hidden_.empty() || outline.whole.empty() ? model.rig.sphere.center
                                                      : outline.whole.center();
  Subject subject = {.fill = 1 - 2 * padding_, .pitch_degrees = 18, .fov_degrees = 30};
  for (int frame = 0; frame < spec_.file.frames; ++frame) {
    const Transform turn = TurnAt(frame);
    for (const glm::dvec3& point : outline.frames[frame])
      subject.points.push_back(turn.Apply(point));
    if (spec_.overlays.bounds) subject.Include(ExactBounds(model, PoseAt(frame)), turn);
  }
  if (has_floor_) {
    floor_ = FloorUnder(subject.points);
    IncludeFloorShadow(floor_, subject.points);
  }

  std::vector<Sphere> content = {SphereAround(subject.points)};
  content[0].radius *= 1.25;  // Overlays and a blob shadow reach a little beyond the vertices.
  // A camera that the request places may be meant to show what is parked.
  const Viewpoint& viewpoint = spec_.viewpoint;
  if (outline.main && (viewpoint.eye || viewpoint.target || viewpoint.distance)) {
    content.push_back({outline.whole.center(), glm::length(outline.whole.size())});
  }
  camera_ = FitDepth(AimAt(subject, viewpoint, spec_.file.aspect()), viewpoint, content);
  return absl::OkStatus();
}

}  // namespace orrery::server
