#include "server/host/pictures/capture/capture_spec.h"

#include <algorithm>
#include <limits>
#include <set>
#include <string_view>
#include <utility>

#include "proto/wire/world/entity.h"
#include "server/host/pictures/frames/world_frames.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// So many cameras may each take --max-picture-instances. More cameras share that many.
constexpr int kFullSizeViews = 4;

absl::Status CheckCameraFields(const v1::SnapshotRequest& camera) {
  constexpr std::string_view kOfCapture[] = {"world", "session", "time", "at", "max_bytes"};
  constexpr std::string_view kOfOthers[] = {"output",  "frames", "columns",
                                            "fps",     "pace",   "bitrate",
                                            "seconds", "reuse",  "orbit_degrees_per_second"};
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::SnapshotRequest::GetReflection()->ListFields(camera, &given);
  for (const google::protobuf::FieldDescriptor* const field : given) {
    if (std::ranges::count(kOfCapture, field->name()) != 0) {
      return InvalidArgument("CONFLICTING_FIELDS",
                             "%s is the same for every camera; give it beside cameras",
                             field->json_name());
    }
    if (std::ranges::count(kOfOthers, field->name()) != 0) {
      return InvalidArgument("CONFLICTING_FIELDS",
                             "%s is not for a capture, which takes one picture of each of its "
                             "outputs; leave it out",
                             field->json_name());
    }
  }
  if (camera.format() > v1::FORMAT_NPY) {
    return InvalidArgument("INVALID_FORMAT", "format must be PNG, JPEG, WebP or NPY");
  }
  return absl::OkStatus();
}

// Each once, and colour first.
absl::StatusOr<std::set<v1::Output>> ReadOutputs(const v1::CaptureRequest& request) {
  std::set<v1::Output> outputs;
  for (const int output : request.outputs()) {
    if (!v1::Output_IsValid(output)) {
      return InvalidArgument("INVALID_ENUM", "outputs has %d, which is none of its values", output);
    }
    outputs.insert(std::max(static_cast<v1::Output>(output), v1::OUTPUT_COLOR));
  }
  if (outputs.empty()) outputs.insert(v1::OUTPUT_COLOR);

  const v1::Format format = request.data_format();
  if (format != v1::FORMAT_UNSPECIFIED && format != v1::FORMAT_NPY && format != v1::FORMAT_PNG) {
    return InvalidArgument(
        "INVALID_FORMAT",
        "dataFormat: depth, ids and normals need an exact format; use PNG or NPY");
  }
  return outputs;
}

absl::StatusOr<CaptureSpec::View> ReadView(const v1::CaptureRequest& capture,
                                           const v1::SnapshotRequest& camera,
                                           const std::set<v1::Output>& outputs,
                                           const PictureLimits& limits) {
  ORRERY_RETURN_IF_ERROR(CheckCameraFields(camera));
  CaptureSpec::View view{.request = camera};
  v1::SnapshotRequest& request = view.request;
  request.set_world(capture.world());
  request.set_session(capture.session());
  if (capture.has_time()) request.set_time(capture.time());
  if (capture.has_at()) *request.mutable_at() = capture.at();
  request.set_labels(camera.labels());  // Unlike a snapshot, a capture has none by default.
  request.set_max_bytes(std::numeric_limits<uint64_t>::max());  // The whole response has a limit.

  for (const v1::Output output : outputs) {
    request.set_output(output);
    request.set_format(output == v1::OUTPUT_COLOR ? camera.format() : capture.data_format());
    ORRERY_ASSIGN_OR_RETURN(view.pictures.emplace_back(),
                            PictureSpec::Read(request, kWorldDefaults, limits));
  }
  return view;
}

// Refuses what is known to be too large before anything is drawn.
absl::Status CheckTotals(const CaptureSpec& spec, const PictureLimits& limits) {
  int64_t pixels = 0;
  int64_t bytes = 0;
  for (const CaptureSpec::View& view : spec.views) {
    for (const PictureSpec& picture : view.pictures) {
      pixels += picture.file.pixels();
      if (picture.file.format == render::Format::kNpy) bytes += picture.file.NpyBytes();
    }
  }
  ORRERY_RETURN_IF_ERROR(CheckLimit("width x height x outputs, over all cameras,", pixels,
                                    limits.max_pixels, "--max-picture-pixels"));
  return CheckBytes(bytes, spec.max_bytes);
}

}  // namespace

absl::StatusOr<CaptureSpec> CaptureSpec::Read(const v1::CaptureRequest& request,
                                              const PictureLimits& limits) {
  const int cameras = std::max(request.cameras_size(), 1);
  ORRERY_RETURN_IF_ERROR(
      CheckLimit("the number of cameras", cameras, limits.max_cameras, "--max-capture-cameras"));
  ORRERY_ASSIGN_OR_RETURN(const std::set<v1::Output> outputs, ReadOutputs(request));
  CaptureSpec spec{.limits = limits,
                   .annotations = !request.has_annotations() || request.annotations(),
                   .joints = !request.has_joints() || request.joints(),
                   .tags = wire::FromProto(request.tags()),
                   .max_bytes = request.max_bytes() > 0 ? request.max_bytes() : kDefaultMaxBytes};
  const int64_t share = int64_t{limits.max_instances} * kFullSizeViews / cameras;
  spec.limits.max_instances = static_cast<int>(std::clamp<int64_t>(share, 1, limits.max_instances));

  for (int i = 0; i < cameras; ++i) {
    const v1::SnapshotRequest& camera =
        request.cameras().empty() ? v1::SnapshotRequest::default_instance() : request.cameras(i);
    absl::StatusOr<View> view = ReadView(request, camera, outputs, limits);
    if (!view.ok()) return Within(absl::StrFormat("cameras[%d]", i), view.status());
    spec.views.push_back(*std::move(view));
  }
  ORRERY_RETURN_IF_ERROR(CheckTotals(spec, limits));
  return spec;
}

}  // namespace orrery::server
