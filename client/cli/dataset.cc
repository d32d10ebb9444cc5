#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "client/cli/coco.h"
#include "client/cli/command.h"
#include "proto/fields/read.h"
#include "sim/base/text.h"

namespace orrery::client::cli {
namespace {

// The instants of a data set.
struct Schedule {
  int frames = 1;
  double seconds_apart = 1;
  uint32_t ticks_apart = 0;  // If the world is stepped.
};

absl::StatusOr<double> NumberFlag(const Invocation& call, std::string_view flag, double usual,
                                  double low, double high, bool whole = false) {
  double number = usual;
  if (call.Has(flag) && !(absl::SimpleAtod(call.Get(flag), &number) && number >= low &&
                          number <= high && (!whole || number == std::floor(number)))) {
    return UsageError(absl::StrFormat("%s: expected a %snumber from %g to %.0f, not %s", flag,
                                      whole ? "whole " : "", low, high, Quoted(call.Get(flag))));
  }
  return number;
}

// `shared`, with the fields of `json` in place of its own.
absl::StatusOr<v1::SnapshotRequest> CameraFrom(const std::string& json,
                                               v1::SnapshotRequest shared) {
  const absl::StatusOr<v1::SnapshotRequest> own = Parse<v1::SnapshotRequest>(json);
  if (!own.ok()) return UsageError(ToStd(Within("--camera", own.status()).message()));
  std::vector<const google::protobuf::FieldDescriptor*> given;
  v1::SnapshotRequest::GetReflection()->ListFields(*own, &given);
  for (const auto* field : given) v1::SnapshotRequest::GetReflection()->ClearField(&shared, field);
  shared.MergeFrom(*own);
  return shared;
}

absl::Status AddCameras(const Invocation& call, const v1::SnapshotRequest& shared,
                        v1::CaptureRequest& request) {
  for (const std::string& json : call.All("--camera")) {
    ORRERY_ASSIGN_OR_RETURN(*request.add_cameras(), CameraFrom(json, shared));
  }
  ORRERY_ASSIGN_OR_RETURN(const double orbit,
                          NumberFlag(call, "--orbit-cameras", 0, 1, 1000, true));
  for (int i = 0; i < orbit; ++i) {
    *request.add_cameras() = shared;
    request.mutable_cameras()->rbegin()->set_yaw_degrees(shared.yaw_degrees() + 360 * i / orbit);
  }
  if (request.cameras().empty()) *request.add_cameras() = shared;
  return absl::OkStatus();
}

absl::Status AddOutputs(const Invocation& call, v1::CaptureRequest& request) {
  for (const std::string& list : call.All("--with")) {
    for (const absl::string_view name : absl::StrSplit(list, ',')) {
      const v1::Output output = name == "depth"     ? v1::OUTPUT_DEPTH
                                : name == "ids"     ? v1::OUTPUT_IDS
                                : name == "normals" ? v1::OUTPUT_NORMALS
                                                    : v1::OUTPUT_UNSPECIFIED;
      if (output == v1::OUTPUT_UNSPECIFIED) {
        return UsageError("--with: expected depth, ids or normals, not " + Quoted(ToStd(name)));
      }
      request.add_outputs(output);
    }
  }
  return absl::OkStatus();
}

// The flags fill a snapshot's request, whose world and moment then move up to the capture.
absl::StatusOr<v1::CaptureRequest> CaptureRequestFor(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(auto shared, call.Filled<v1::SnapshotRequest>());
  v1::CaptureRequest request;
  request.mutable_world()->swap(*shared.mutable_world());
  request.mutable_session()->swap(*shared.mutable_session());
  request.set_allocated_at(shared.release_at());
  if (shared.has_time()) request.set_time(shared.time());
  shared.clear_time();
  for (const std::string& tag : call.All("--tag")) request.mutable_tags()->add_any(tag);
  request.set_joints(!call.Has("--no-joints"));
  ORRERY_RETURN_IF_ERROR(AddCameras(call, shared, request));
  ORRERY_RETURN_IF_ERROR(AddOutputs(call, request));
  return request;
}

absl::StatusOr<Schedule> ScheduleFor(const Invocation& call, const v1::CaptureRequest& request) {
  ORRERY_ASSIGN_OR_RETURN(const double frames, NumberFlag(call, "--frames", 1, 1, 999'999, true));
  ORRERY_ASSIGN_OR_RETURN(const double every, NumberFlag(call, "--every", 1, 0.001, 3600));
  Schedule schedule{static_cast<int>(frames), every};
  if (!call.Has("--step")) return schedule;
  if (request.has_at() || request.has_time()) {
    return UsageError("--step goes on from the present; leave out --at, --ago and --time");
  }
  ORRERY_ASSIGN_OR_RETURN(const v1::World world, call.client.GetWorld(request.world()));
  if (!world.paused()) {
    return FailedPrecondition("WORLD_RUNNING", "--step needs a paused world; pause %s first",
                              Quoted(world.name()));
  }
  schedule.ticks_apart = static_cast<uint32_t>(std::max(1.0, std::round(every * world.tick_hz())));
  return schedule;
}

absl::Status CaptureAll(const Invocation& call, v1::CaptureRequest request,
                        const Schedule& schedule, CocoWriter& writer) {
  double first_time = 0;
  int64_t left_out = 0;
  for (int frame = 0; frame < schedule.frames; ++frame) {
    PrintProgress(absl::StrFormat("frame %d of %d", frame + 1, schedule.frames));
    const double time = first_time + frame * schedule.seconds_apart;
    if (frame > 0 && schedule.ticks_apart > 0) {
      ORRERY_RETURN_IF_ERROR(call.client.Step(request.world(), schedule.ticks_apart).status());
    } else if (frame > 0 && request.has_at()) {
      request.clear_at();
      request.mutable_at()->set_time(time);
    } else if (frame > 0) {
      request.set_time(time);
    }
    ORRERY_ASSIGN_OR_RETURN(const v1::CaptureResponse capture, call.client.Capture(request));
    if (frame == 0) first_time = capture.time();
    for (const v1::CaptureResponse::View& view : capture.views()) {
      left_out += view.entities_left_out();
    }
    ORRERY_RETURN_IF_ERROR(writer.Add(capture));
  }
  if (left_out > 0) {
    PrintNotice(
        absl::StrFormat("warning: the smallest entities of crowded pictures have no "
                        "annotations, %d in all",
                        left_out));
  }
  return absl::OkStatus();
}

absl::Status Dataset(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(v1::CaptureRequest request, CaptureRequestFor(call));
  ORRERY_ASSIGN_OR_RETURN(const double min_share, NumberFlag(call, "--min-visible", 0, 0, 1));
  const std::string folder =
      call.Has("--output") ? call.Get("--output") : request.world() + "-coco";
  if (std::error_code ignored;
      std::filesystem::exists(folder, ignored) && !std::filesystem::is_empty(folder, ignored)) {
    return FailedPrecondition("CANNOT_WRITE", "%s is not an empty folder; give another --output",
                              Quoted(folder));
  }
  ORRERY_ASSIGN_OR_RETURN(const Schedule schedule, ScheduleFor(call, request));
  CocoWriter writer({.folder = folder,
                     .world = request.world(),
                     .classes = call.All("--class"),
                     .min_visible_share = min_share,
                     .save_ids = std::ranges::count(request.outputs(), v1::OUTPUT_IDS) > 0});
  request.add_outputs(v1::OUTPUT_COLOR);
  request.add_outputs(v1::OUTPUT_IDS);  // For the masks.

  // After a failure, the frames before it are still a whole data set.
  absl::Status status = CaptureAll(call, std::move(request), schedule, writer);
  PrintProgress("");
  if (writer.images() == 0) return status;
  if (const absl::Status finished = writer.Finish(); !finished.ok()) {
    return status.ok() ? finished : status;
  }
  PrintLine(call.json
                ? absl::StrFormat(R"({"folder":%s,"images":%d,"annotations":%d})",
                                  fields::JsonString(folder), writer.images(), writer.annotations())
                : absl::StrFormat("%s: saved %s with %s", folder,
                                  CountText(writer.images(), "image"),
                                  CountText(writer.annotations(), "annotation")));
  return status;
}

}  // namespace

std::vector<Command> DatasetCommands() {
  return {{"", "dataset", "Save annotated pictures of a world as a COCO data set",
           WithMoment({
               Positional("WORLD", "The world", "world"),
               Flag("-o,--output", "FOLDER", "A new or empty one; by default, WORLD-coco"),
               Flag("--frames", "N", "How many instants; 1 by default"),
               Flag("--every", "SECONDS", "World time between them; 1 by default"),
               Switch("--step", "Step a paused world between them, instead of extrapolating"),
               Flag("--time", "SECONDS", "World time of the first; by default, now", "time"),
               Many(Flag("--camera", "JSON", "One camera's own fields of SnapshotRequest")),
               Flag("--orbit-cameras", "N", "So many cameras, evenly round the target"),
               Many(Flag("--with", "OUTPUTS", "Also save any of depth, ids and normals")),
               Many(Flag("--class", "NAME", "A tag or a model that is a category; in order")),
               Many(Flag("--tag", "TAG", "Annotate only entities that have one of these")),
               Flag("--min-visible", "SHARE", "Leave out entities of which less shows"),
               Switch("--no-joints", "Leave out keypoints"),
               Flag("--format", "FORMAT", "Of the images: png, jpeg or webp", "format"),
               Flag("--width", "PIXELS", "Of each picture", "width"),
               Flag("--height", "PIXELS", "Of each picture", "height"),
               Flag("--eye", "X,Y,Z", "Where the camera stands; without it, it orbits", "eye"),
               Flag("--target", "X,Y,Z", "What it looks at", "target"),
               Flag("--follow", "ENTITY", "The camera goes with it", "follow"),
               Flag("--fov", "DEGREES", "The vertical field of view", "fov_degrees"),
               Flag("--yaw", "DEGREES", "The orbit's first angle about +Y", "yaw_degrees"),
               Flag("--pitch", "DEGREES", "The orbit's angle above the horizon", "pitch_degrees"),
               Flag("--distance", "METRES", "The orbit's radius", "distance"),
               Flag("--quality", "PRESET", "fast, balanced or high", "quality"),
               SetAnyField("SnapshotRequest"),
           }),
           Dataset}};
}

}  // namespace orrery::client::cli
