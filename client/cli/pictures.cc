#include <absl/strings/ascii.h>

#include <filesystem>

#include "client/cli/command.h"

namespace orrery::client::cli {
namespace {

absl::StatusOr<v1::Format> FormatOf(const std::filesystem::path& file) {
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  if (extension.empty()) return v1::FORMAT_UNSPECIFIED;
  if (extension == ".png") return v1::FORMAT_PNG;
  if (extension == ".jpg" || extension == ".jpeg") return v1::FORMAT_JPEG;
  if (extension == ".webp") return v1::FORMAT_WEBP;
  if (extension == ".npy") return v1::FORMAT_NPY;
  return UsageError("--output: expected a .png, .jpg, .webp or .npy file, not " +
                    Quoted(extension));
}

const char* ExtensionOf(const v1::Picture& picture) {
  if (picture.content_type() == "image/png") return ".png";
  if (picture.content_type() == "image/jpeg") return ".jpg";
  return picture.content_type() == "image/webp" ? ".webp" : ".npy";
}

template <typename Request>
absl::Status Draw(const Invocation& call, const std::string& subject,
                  absl::StatusOr<v1::Picture> (Client::*method)(Request) const) {
  const std::string file = call.Get("--output");
  ORRERY_ASSIGN_OR_RETURN(const v1::Format format, FormatOf(file));
  Request request;
  request.set_format(format);
  ORRERY_RETURN_IF_ERROR(call.Fill(request));
  ORRERY_ASSIGN_OR_RETURN(const v1::Picture picture, (call.client.*method)(request));
  return call.Save(file.empty() ? subject + ExtensionOf(picture) : file, picture.data());
}

absl::Status Snapshot(const Invocation& call) {
  return Draw(call, call.Get("WORLD"), &Client::Snapshot);
}

absl::Status Thumbnail(const Invocation& call) {
  return Draw(call, call.Get("MODEL"), &Client::Thumbnail);
}

std::vector<Parameter> WithCamera(std::string_view type, std::vector<Parameter> parameters) {
  parameters.insert(
      parameters.end(),
      {Flag("-o,--output", "FILE", ".png, .jpg, .webp or .npy; - is standard output"),
       Flag("--width", "PIXELS", "Of the picture", "width"),
       Flag("--height", "PIXELS", "Of the picture", "height"),
       Flag("--eye", "X,Y,Z", "Where the camera stands; without it, it orbits", "eye"),
       Flag("--target", "X,Y,Z", "What it looks at", "target"),
       Flag("--fov", "DEGREES", "The vertical field of view", "fov_degrees"),
       Flag("--yaw", "DEGREES", "The orbit's angle about +Y", "yaw_degrees"),
       Flag("--pitch", "DEGREES", "The orbit's angle above the horizon", "pitch_degrees"),
       Flag("--distance", "METRES", "The orbit's radius", "distance"),
       Flag("--quality", "PRESET", "fast, balanced or high", "quality"),
       Flag("--background", "COLOUR", "transparent, sky or RRGGBB", "background"),
       Flag("--frames", "N", "A contact sheet of so many successive frames", "frames"),
       Switch("--skeleton", "Draw the joints on top", "skeleton"), SetAnyField(type)});
  return parameters;
}

}  // namespace

std::vector<Command> PictureCommands() {
  return {
      {"", "snapshot", "Save a picture of a world; by default, as WORLD.png",
       WithCamera("SnapshotRequest",
                  {Positional("WORLD", "The world", "world"),
                   Flag("--follow", "ENTITY", "The camera goes with it", "follow"),
                   Flag("--time", "SECONDS", "World time; by default, now", "time")}),
       Snapshot},
      {"", "thumbnail", "Save a picture of a model; by default, as MODEL.png",
       WithCamera("ThumbnailRequest",
                  {Positional("MODEL", "The model's name", "model"),
                   Flag("--clip", "CLIP", "By default, the rest pose", "clip"),
                   Flag("--time", "SECONDS", "Clip time", "time"),
                   Switch("--animated", "A looping WebP", "animated"),
                   Switch("--turntable", "Turn it once over the frames", "turntable")}),
       Thumbnail},
  };
}

}  // namespace orrery::client::cli
