#include "server/grpc/workers/scene_messages.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>

#include "proto/wire/animation/animation.h"
#include "proto/wire/geometry/geometry.h"
#include "server/host/pictures/shot.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr int kTransformNumbers = 10;
constexpr int kTintNumbers = 4;
// A small message could otherwise ask for any amount of memory. These matrices take 2 GiB.
constexpr size_t kMostPosedNodes = size_t{1} << 25;

// Reads the numbers of a message, and remembers whether any was out of place.
class NumberReader {
 public:
  template <typename Number>
  Number operator()(Number number) {
    sound_ &= std::isfinite(number);
    return number;
  }

  glm::vec3 Floats(const v1::Vec3& message) {
    const glm::vec3 vector = wire::FromProto(message);
    sound_ &= IsFinite(vector);
    return vector;
  }

  template <typename Enum>
  Enum UpTo(Enum last, uint32_t value) {
    sound_ &= value <= static_cast<uint32_t>(last);
    return sound_ ? static_cast<Enum>(value) : last;
  }

  bool sound() const { return sound_; }

 private:
  bool sound_ = true;
};

void Write(const glm::vec3& vector, v1::Vec3* out) { wire::ToProto(glm::dvec3(vector), out); }

void Write(const render::Camera& camera, draw::Camera* out) {
  wire::ToProto(camera.eye, out->mutable_eye());
  wire::ToProto(camera.facing, out->mutable_facing());
  out->set_projection(static_cast<uint32_t>(camera.projection));
  out->set_fov_degrees(camera.fov_degrees);
  out->set_height(camera.height);
  out->set_near(camera.near);
  out->set_far(camera.far);
}

render::Camera Read(const draw::Camera& message, NumberReader& read) {
  const v1::Vec3& eye = message.eye();
  const v1::Quat& facing = message.facing();
  return {.eye = {read(eye.x()), read(eye.y()), read(eye.z())},
          .facing = {read(facing.w()), read(facing.x()), read(facing.y()), read(facing.z())},
          .projection = read.UpTo(render::Projection::kOrthographic, message.projection()),
          .fov_degrees = read(message.fov_degrees()),
          .height = read(message.height()),
          .near = read(message.near()),
          .far = read(message.far())};
}

void Write(const render::Light& light, draw::Environment::Light* out) {
  Write(light.direction, out->mutable_direction());
  Write(light.color, out->mutable_color());
  out->set_intensity(light.intensity);
}

render::Light Read(const draw::Environment::Light& message, NumberReader& read) {
  return {read.Floats(message.direction()), read.Floats(message.color()),
          read(message.intensity())};
}

void Write(const render::Environment& environment, draw::Environment* out) {
  Write(environment.sun, out->mutable_sun());
  Write(environment.fill, out->mutable_fill());
  Write(environment.sky.zenith, out->mutable_zenith());
  Write(environment.sky.horizon, out->mutable_horizon());
  Write(environment.sky.ground, out->mutable_ground());
  out->set_ambience(environment.sky.ambience);
  out->set_background(static_cast<uint32_t>(environment.background));
  Write(environment.background_color, out->mutable_background_color());
  out->set_haze_distance(environment.haze_distance);
  out->set_exposure(environment.exposure);
}

render::Environment Read(const draw::Environment& message, NumberReader& read) {
  return {.sun = Read(message.sun(), read),
          .fill = Read(message.fill(), read),
          .sky = {read.Floats(message.zenith()), read.Floats(message.horizon()),
                  read.Floats(message.ground()), read(message.ambience())},
          .background = read.UpTo(render::Background::kSky, message.background()),
          .background_color = read.Floats(message.background_color()),
          .haze_distance = read(message.haze_distance()),
          .exposure = read(message.exposure())};
}

void Write(const render::Quality& quality, draw::Quality* out) {
  out->set_shading(static_cast<uint32_t>(quality.shading));
  out->set_shadows(static_cast<uint32_t>(quality.shadows));
  out->set_samples(quality.samples);
  out->set_triangle_budget(quality.triangle_budget);
  out->set_detail_pixels(quality.detail_pixels);
}

render::Quality Read(const draw::Quality& message, NumberReader& read) {
  return {read.UpTo(render::Shading::kPhysical, message.shading()),
          read.UpTo(render::Shadows::kSun, message.shadows()), message.samples(),
          message.triangle_budget(), read(message.detail_pixels())};
}

void WriteInstances(const Scene& scene, draw::Scene* out) {
  absl::flat_hash_map<const Model*, uint32_t> indices;
  for (const ModelRef& model : scene.models) {
    indices[model->model.get()] = out->model_hashes_size();
    out->add_model_hashes(model->hash);
  }
  const int count = static_cast<int>(scene.list.instances.size());
  out->mutable_transforms()->Reserve(count * kTransformNumbers);
  out->mutable_tints()->Reserve(count * kTintNumbers);
  for (const render::Instance& instance : scene.list.instances) {
    const auto& [p, r, s] = instance.transform;
    out->add_models(indices.at(instance.model.get()));
    for (const double number : {p.x, p.y, p.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z}) {
      out->add_transforms(number);
    }
    for (int i = 0; i < kTintNumbers; ++i) out->add_tints(instance.tint[i]);
    out->add_ids(instance.id);
  }
}

// A transform needs no check: the planner passes over what it cannot place.
absl::Status ReadInstances(const draw::Scene& message, Scene& scene) {
  const int64_t count = message.models_size();
  if (message.transforms_size() != count * kTransformNumbers ||
      message.tints_size() != count * kTintNumbers || message.ids_size() != count) {
    return BadDrawing("the instances' lists differ in length");
  }
  scene.list.instances.reserve(count);
  for (int i = 0; i < count; ++i) {
    if (message.models(i) >= scene.models.size()) return BadDrawing("an instance has no model");
    const double* const n = &message.transforms()[i * kTransformNumbers];
    const float* const tint = &message.tints()[i * kTintNumbers];
    scene.list.instances.push_back(
        {.model = scene.models[message.models(i)]->model,
         .transform = {{n[0], n[1], n[2]}, {n[6], n[3], n[4], n[5]}, {n[7], n[8], n[9]}},
         .tint = {tint[0], tint[1], tint[2], tint[3]},
         .id = message.ids(i)});
  }
  return absl::OkStatus();
}

absl::Status ReadActors(const draw::Scene& message, Scene& scene) {
  size_t nodes = 0;
  for (const draw::Scene::Actor& actor : message.actors()) {
    const bool rises = scene.actors.empty() || actor.instance() > scene.actors.back().instance;
    if (!rises || actor.instance() >= scene.list.instances.size()) {
      return BadDrawing("actors must be instances, once each and in order");
    }
    const Rig& rig = scene.list.instances[actor.instance()].model->rig;
    nodes += rig.skeleton.size() + rig.skeleton.rest_morph_weights.size();
    ORRERY_ASSIGN_OR_RETURN(Controller controller, wire::FromProto(actor.controller(), rig));
    scene.actors.push_back({actor.instance(), std::move(controller)});
  }
  if (nodes <= kMostPosedNodes) return absl::OkStatus();
  return InvalidArgument("PICTURE_TOO_LARGE",
                         "the frame has %d nodes to pose, and a worker takes %d; lower the "
                         "server's --max-picture-instances",
                         nodes, kMostPosedNodes);
}

bool CanEncode(const Print::Form& form) {
  const bool color = form.output == render::Output::kColor;
  if (form.image_quality < 1 || form.image_quality > render::kBestImageQuality) return false;
  if (form.frame_seconds) {
    return *form.frame_seconds > 0 && color && form.format == render::Format::kWebp;
  }
  return color || form.format == render::Format::kPng || form.format == render::Format::kNpy;
}

}  // namespace

absl::Status BadDrawing(std::string_view fault) {
  return InvalidArgument("BAD_DRAWING", "the server sent what cannot be drawn: %s", fault);
}

void ToProto(const Print::Form& form, draw::Form* out) {
  out->set_width(form.width);
  out->set_height(form.height);
  out->set_output(static_cast<uint32_t>(form.output));
  out->set_frames(form.frames);
  out->set_columns(form.columns);
  if (form.frame_seconds) out->set_frame_seconds(*form.frame_seconds);
  out->set_format(static_cast<uint32_t>(form.format));
  out->set_image_quality(form.image_quality);
}

absl::StatusOr<Print::Form> FromProto(const draw::Form& message, const PictureLimits& limits) {
  NumberReader read;
  Print::Form form = {.width = message.width(),
                      .height = message.height(),
                      .output = read.UpTo(render::Output::kIds, message.output()),
                      .frames = message.frames(),
                      .columns = message.columns(),
                      .format = read.UpTo(render::Format::kNpy, message.format()),
                      .image_quality = message.image_quality()};
  if (message.has_frame_seconds()) form.frame_seconds = read(message.frame_seconds());
  if (!read.sound() || !CanEncode(form)) return BadDrawing("no file has such a form");
  ORRERY_RETURN_IF_ERROR(CheckSize(form, limits));
  return form;
}

void ToProto(const Scene& scene, draw::Scene* out) {
  const render::DrawList& list = scene.list;
  Write(list.camera, out->mutable_camera());
  Write(list.environment, out->mutable_environment());
  Write(list.quality, out->mutable_quality());
  out->set_show_skeleton(list.overlays.skeleton);
  out->set_show_bounds(list.overlays.bounds);
  WriteInstances(scene, out);
  for (const Scene::Actor& actor : scene.actors) {
    draw::Scene::Actor& message = *out->add_actors();
    message.set_instance(actor.instance);
    wire::ToProto(actor.controller, list.instances[actor.instance].model->rig,
                  message.mutable_controller());
  }
  out->set_pose_time(scene.pose_time);
}

absl::StatusOr<Scene> FromProto(const draw::Scene& message, const Print::Form& form,
                                std::vector<ModelRef> models, const PictureLimits& limits) {
  NumberReader read;
  Scene scene = {.list = {.width = form.width,
                          .height = form.height,
                          .output = form.output,
                          .camera = Read(message.camera(), read),
                          .environment = Read(message.environment(), read),
                          .quality = Read(message.quality(), read),
                          .overlays = {message.show_skeleton(), message.show_bounds()}},
                 .models = std::move(models),
                 .pose_time = read(message.pose_time())};
  if (!read.sound()) return BadDrawing("a number is not finite, or is none of an enum's values");
  const render::Camera& camera = scene.list.camera;
  if (!(0 < camera.near && camera.near < camera.far && 0 < camera.fov_degrees &&
        camera.fov_degrees < 180 && 0 < camera.height)) {
    return BadDrawing("the camera sees nothing");
  }
  ORRERY_RETURN_IF_ERROR(CheckLimit("triangle_budget", scene.list.quality.triangle_budget,
                                    limits.max_triangle_budget, "--max-triangle-budget"));
  if (message.models_size() > 0) {
    ORRERY_RETURN_IF_ERROR(CheckLimit("the number of instances", message.models_size(),
                                      limits.max_instances, "--max-picture-instances"));
  }
  ORRERY_RETURN_IF_ERROR(ReadInstances(message, scene));
  ORRERY_RETURN_IF_ERROR(ReadActors(message, scene));
  return scene;
}

}  // namespace orrery::server
