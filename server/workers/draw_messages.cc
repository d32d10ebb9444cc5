#include "server/workers/draw_messages.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/wire/animation/animation.h"
#include "render/encode/video/settings.h"
#include "render/panorama/panorama.h"
#include "server/host/pictures/spec/picture_spec.h"
#include "server/workers/struct_codec.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr int kTransformNumbers = 10;
constexpr int kTintNumbers = 4;
constexpr int kLineNumbers = 10;
// A small message could otherwise ask for any amount of memory. These matrices take 2 GiB.
constexpr size_t kMostPosedNodes = size_t{1} << 25;

template <typename Struct>
absl::Status ReadStruct(const google::protobuf::Message& message, Struct& out) {
  const std::optional<Struct> value = StructFromProto<Struct>(message);
  if (!value) {
    return BadDrawing("its " + message.GetDescriptor()->name() +
                      " has a number out of range, or a parameter that needs a later worker");
  }
  out = *value;
  return absl::OkStatus();
}

absl::Status ReadLines(const draw::FrameContent& message, std::vector<render::WorldLine>& lines) {
  const auto& numbers = message.lines();
  if (numbers.size() % kLineNumbers != 0 ||
      !std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) {
    return BadDrawing("its lines are not whole and finite");
  }
  const auto vector_at = [&](int i) {
    return glm::dvec3(numbers[i], numbers[i + 1], numbers[i + 2]);
  };
  for (int i = 0; i < numbers.size(); i += kLineNumbers) {
    lines.push_back({vector_at(i), vector_at(i + 3), vector_at(i + 6),
                     static_cast<float>(std::clamp(numbers[i + 9], 0.0, 16.0))});
  }
  return absl::OkStatus();
}

void WriteInstances(const FrameContent& content, draw::FrameContent* out) {
  absl::flat_hash_map<const Model*, uint32_t> indices;
  for (const ModelRef& model : content.models) {
    indices[model->model.get()] = out->model_hashes_size();
    out->add_model_hashes(model->hash);
  }
  const int count = static_cast<int>(content.list.instances.size());
  out->mutable_transforms()->Reserve(count * kTransformNumbers);
  out->mutable_tints()->Reserve(count * kTintNumbers);
  for (const render::Instance& instance : content.list.instances) {
    // It names every member, so that a new one fails to compile until it is sent too.
    const auto& [model, transform, first_matrix, first_morph_weight, tint, id, hidden, variant] =
        instance;
    const auto& [p, r, s] = transform;
    out->add_models(indices.at(model.get()));
    for (const double number : {p.x, p.y, p.z, r.x, r.y, r.z, r.w, s.x, s.y, s.z}) {
      out->add_transforms(number);
    }
    for (int i = 0; i < kTintNumbers; ++i) out->add_tints(tint[i]);
    out->add_ids(id);
    if (variant != kNone) {
      out->mutable_variants()->Resize(count, kNone);
      out->set_variants(out->ids_size() - 1, variant);
    }
    if (hidden.empty()) continue;
    draw::FrameContent::HiddenNodes& entry = *out->add_hidden_nodes();
    entry.set_instance(out->ids_size() - 1);
    for (const int node : hidden.Outermost(model->rig)) entry.add_nodes(node);
  }
}

// A transform needs no check: the planner skips an instance whose bounds are not finite.
absl::Status ReadInstances(const draw::FrameContent& message, FrameContent& content) {
  const int64_t count = message.models_size();
  if (message.transforms_size() != count * kTransformNumbers ||
      message.tints_size() != count * kTintNumbers || message.ids_size() != count ||
      (!message.variants().empty() && message.variants_size() != count)) {
    return BadDrawing("the instances' lists differ in length");
  }
  content.list.instances.reserve(count);
  for (int i = 0; i < count; ++i) {
    if (message.models(i) >= content.models.size()) return BadDrawing("an instance has no model");
    const int variant = message.variants().empty() ? kNone : message.variants(i);
    if (variant < kNone ||
        variant >= std::ssize(content.models[message.models(i)]->model->variants)) {
      return BadDrawing("a variant does not exist");
    }
    const double* const n = &message.transforms()[i * kTransformNumbers];
    const float* const tint = &message.tints()[i * kTintNumbers];
    content.list.instances.push_back(
        {.model = content.models[message.models(i)]->model,
         .transform = {{n[0], n[1], n[2]}, {n[6], n[3], n[4], n[5]}, {n[7], n[8], n[9]}},
         .tint = {tint[0], tint[1], tint[2], tint[3]},
         .id = message.ids(i),
         .variant = variant});
  }
  return absl::OkStatus();
}

absl::Status ReadHiddenNodes(const draw::FrameContent& message, FrameContent& content) {
  size_t nodes = 0;
  for (const draw::FrameContent::HiddenNodes& entry : message.hidden_nodes()) {
    if (entry.instance() >= content.list.instances.size()) {
      return BadDrawing("hidden nodes must be those of an instance");
    }
    render::Instance& instance = content.list.instances[entry.instance()];
    const Rig& rig = instance.model->rig;
    const auto exists = [&](int node) { return node >= 0 && node < rig.skeleton.size(); };
    if (!std::ranges::all_of(entry.nodes(), exists))
      return BadDrawing("a hidden node does not exist");
    // Each takes a bit, where a posed node takes 512.
    nodes += rig.skeleton.size();
    if (nodes > 64 * kMostPosedNodes) return BadDrawing("too many instances have hidden nodes");
    instance.hidden =
        HiddenNodes(rig, {entry.nodes().data(), static_cast<size_t>(entry.nodes_size())});
  }
  return absl::OkStatus();
}

void WriteText(const render::TextOverlay& text, draw::TextOverlay* out) {
  for (const render::TextOverlay::Label& label : text.labels)
    StructToProto(label, out->add_labels());
  out->set_caption(text.caption);
  out->set_timestamp(text.timestamp);
  out->set_size(text.size);
}

// Text needs no check: the renderer bounds the length and the size of what it lays out.
absl::Status ReadText(const draw::TextOverlay& message, render::DrawList& list) {
  if (!std::isfinite(message.size())) return BadDrawing("the size of its text is not finite");
  list.text = {
      .caption = message.caption(), .timestamp = message.timestamp(), .size = message.size()};
  for (const draw::TextOverlay::Label& entry : message.labels()) {
    ORRERY_RETURN_IF_ERROR(ReadStruct(entry, list.text.labels.emplace_back()));
    if (entry.instance() < kNone || entry.instance() >= std::ssize(list.instances)) {
      return BadDrawing("a label's instance does not exist");
    }
  }
  return absl::OkStatus();
}

void WriteAnnotate(const FrameContent::Annotate& annotate, draw::FrameContent::Annotate* out) {
  out->mutable_instances()->Add(annotate.instances.begin(), annotate.instances.end());
  out->set_joints(annotate.joints);
}

absl::Status ReadAnnotate(const draw::FrameContent::Annotate& message, FrameContent& content) {
  content.annotate = FrameContent::Annotate{.joints = message.joints()};
  std::vector<int>& instances = content.annotate->instances;
  for (const uint32_t instance : message.instances()) {
    const bool rises = instances.empty() || std::cmp_greater(instance, instances.back());
    if (!rises || instance >= content.list.instances.size()) {
      return BadDrawing("what it annotates must be instances, once each and in order");
    }
    instances.push_back(static_cast<int>(instance));
  }
  return absl::OkStatus();
}

absl::Status ReadAnimations(const draw::FrameContent& message, FrameContent& content) {
  size_t nodes = 0;
  for (const draw::FrameContent::Animation& animation : message.animations()) {
    const bool rises =
        content.animations.empty() || animation.instance() > content.animations.back().instance;
    if (!rises || animation.instance() >= content.list.instances.size()) {
      return BadDrawing("actors must be instances, once each and in order");
    }
    const Rig& rig = content.list.instances[animation.instance()].model->rig;
    nodes += rig.skeleton.size() + rig.skeleton.rest_morph_weights.size();
    ORRERY_ASSIGN_OR_RETURN(Controller controller, wire::FromProto(animation.controller(), rig));
    content.animations.push_back({animation.instance(), std::move(controller)});
  }
  if (nodes <= kMostPosedNodes) return absl::OkStatus();
  return InvalidArgument("PICTURE_TOO_LARGE",
                         "the frame has %d nodes to pose, and a worker takes %d; lower the "
                         "server's --max-picture-instances",
                         nodes, kMostPosedNodes);
}

bool CanEncode(const FileSpec& file) {
  const bool color = file.output == render::Output::kColor;
  if (file.image_quality < 1 || file.image_quality > render::kBestImageQuality) return false;
  if (file.video()) {
    return file.frame_seconds > 0.0 && color && file.bitrate >= render::kMinBitrate &&
           file.bitrate <= render::kMaxBitrate;
  }
  if (file.frame_seconds) {
    return *file.frame_seconds > 0 && color && file.format == render::Format::kWebp;
  }
  return color || file.format == render::Format::kPng || file.format == render::Format::kNpy;
}

}  // namespace

absl::Status BadDrawing(std::string_view fault) {
  return InvalidArgument("BAD_DRAWING", "the server sent what cannot be drawn: %s", fault);
}

void ToProto(const FileSpec& file, draw::FileSpec* out) { StructToProto(file, out); }

absl::StatusOr<FileSpec> FromProto(const draw::FileSpec& message, const PictureLimits& limits) {
  FileSpec file;
  ORRERY_RETURN_IF_ERROR(ReadStruct(message, file));
  if (!CanEncode(file)) return BadDrawing("its format cannot hold such frames");
  ORRERY_RETURN_IF_ERROR(CheckSize(file, limits));
  return file;
}

void ToProto(const FrameContent& content, draw::FrameContent* out) {
  // It names every member, so that a new one fails to compile until it is sent too. The first three
  // travel in the FileSpec, and the worker makes the matrices and weights from the animations.
  const auto& [width, height, output, camera, environment, quality, overlays, instances, matrices,
               morph_weights, lines, panorama, text] = content.list;
  StructToProto(camera, out->mutable_camera());
  StructToProto(environment, out->mutable_environment());
  StructToProto(quality, out->mutable_quality());
  StructToProto(overlays, out->mutable_overlays());
  out->set_show_skeleton(overlays.skeleton);
  out->set_show_bounds(overlays.bounds);
  WriteInstances(content, out);
  if (panorama) out->set_panorama_hash(panorama->hash);
  if (!text.empty()) WriteText(text, out->mutable_text());
  if (content.annotate) WriteAnnotate(*content.annotate, out->mutable_annotate());
  for (const FrameContent::Animation& animation : content.animations) {
    draw::FrameContent::Animation& message = *out->add_animations();
    message.set_instance(animation.instance);
    wire::ToProto(animation.controller, instances[animation.instance].model->rig,
                  message.mutable_controller());
  }
  for (const auto& [from, to, color, radius] : lines) {
    for (const glm::dvec3& part : {from, to, glm::dvec3(color)}) {
      for (int axis = 0; axis < 3; ++axis) out->add_lines(part[axis]);
    }
    out->add_lines(radius);
  }
  out->set_pose_time(content.pose_time);
}

absl::StatusOr<FrameContent> FromProto(const draw::FrameContent& message, const FileSpec& file,
                                       std::vector<ModelRef> models, const PictureLimits& limits) {
  FrameContent content = {.list = {.width = file.width,
                                   .height = file.height,
                                   .output = file.output,
                                   .overlays = {message.show_skeleton(), message.show_bounds()}},
                          .models = std::move(models),
                          .pose_time = message.pose_time()};
  ORRERY_RETURN_IF_ERROR(ReadStruct(message.camera(), content.list.camera));
  ORRERY_RETURN_IF_ERROR(ReadStruct(message.environment(), content.list.environment));
  ORRERY_RETURN_IF_ERROR(ReadStruct(message.quality(), content.list.quality));
  if (message.has_overlays()) {
    ORRERY_RETURN_IF_ERROR(ReadStruct(message.overlays(), content.list.overlays));
  }
  if (!std::isfinite(content.pose_time)) return BadDrawing("its time is not finite");
  const render::Camera& camera = content.list.camera;
  if (!(0 < camera.near && camera.near < camera.far && 0 < camera.fov_degrees &&
        camera.fov_degrees < 180 && 0 < camera.height)) {
    return BadDrawing("the camera sees nothing");
  }
  ORRERY_RETURN_IF_ERROR(CheckLimit("triangle_budget", content.list.quality.triangle_budget,
                                    limits.max_triangle_budget, "--max-triangle-budget"));
  if (message.models_size() > 0) {
    ORRERY_RETURN_IF_ERROR(CheckLimit("the number of instances", message.models_size(),
                                      limits.max_instances, "--max-picture-instances"));
  }
  ORRERY_RETURN_IF_ERROR(ReadLines(message, content.list.lines));
  ORRERY_RETURN_IF_ERROR(ReadInstances(message, content));
  if (message.has_text()) ORRERY_RETURN_IF_ERROR(ReadText(message.text(), content.list));
  if (message.has_annotate()) ORRERY_RETURN_IF_ERROR(ReadAnnotate(message.annotate(), content));
  ORRERY_RETURN_IF_ERROR(ReadHiddenNodes(message, content));
  ORRERY_RETURN_IF_ERROR(ReadAnimations(message, content));
  return content;
}

}  // namespace orrery::server
