#include <absl/strings/ascii.h>

#include <algorithm>
#include <filesystem>
#include <random>
#include <set>

#include "assets/bundle/format.h"
#include "assets/bundle/paths.h"
#include "client/cli/command.h"

namespace orrery::client::cli {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<v1::Format> FormatOf(const fs::path& file) {
  const std::string extension = absl::AsciiStrToLower(file.extension().string());
  if (extension.empty()) return v1::FORMAT_UNSPECIFIED;
  if (extension == ".png") return v1::FORMAT_PNG;
  if (extension == ".jpg" || extension == ".jpeg") return v1::FORMAT_JPEG;
  if (extension == ".webp") return v1::FORMAT_WEBP;
  if (extension == ".npy") return v1::FORMAT_NPY;
  if (extension == ".mp4") return v1::FORMAT_MP4;
  return UsageError("--output: expected a .png, .jpg, .webp, .npy or .mp4 file, not " +
                    Quoted(extension));
}

// `file` may be empty.
template <typename Request>
absl::StatusOr<Request> RequestFor(const Invocation& call, const std::string& file) {
  ORRERY_ASSIGN_OR_RETURN(const v1::Format format, FormatOf(file));
  ORRERY_ASSIGN_OR_RETURN(Request request, call.Filled<Request>());
  if (format == v1::FORMAT_UNSPECIFIED) return request;
  if (call.Has("--format") && request.format() != format) {
    return UsageError("--format and --output ask for different formats");
  }
  request.set_format(format);
  return request;
}

Client::FrameProgress ProgressOf(std::string subject) {
  return [subject = std::move(subject)](int drawn, int frames) {
    PrintProgress(absl::StrFormat("%s: drew %d of %d frames", subject, drawn, frames));
  };
}

absl::Status SaveWorldPicture(const Invocation& call, const v1::SnapshotRequest& request) {
  const absl::StatusOr<v1::Picture> picture =
      request.format() == v1::FORMAT_MP4
          ? call.client.RecordClip(request, ProgressOf(request.world()))
          : call.client.Snapshot(request);
  PrintProgress("");
  if (!picture.ok()) return picture.status();
  for (const std::string& warning : picture->warnings()) PrintNotice("warning: " + warning);
  const std::string file = call.Get("--output");
  return call.Save(file.empty() ? request.world() + ExtensionOf(*picture) : file, picture->data());
}

absl::Status Snapshot(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto request,
                          RequestFor<v1::SnapshotRequest>(call, call.Get("--output")));
  return SaveWorldPicture(call, request);
}

absl::Status Clip(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(auto request,
                          RequestFor<v1::SnapshotRequest>(call, call.Get("--output")));
  if (request.format() != v1::FORMAT_UNSPECIFIED && request.format() != v1::FORMAT_MP4) {
    return UsageError("a clip is an .mp4 file; for other formats, use orrery snapshot");
  }
  request.set_format(v1::FORMAT_MP4);
  return SaveWorldPicture(call, request);
}

absl::StatusOr<v1::Picture> ModelPicture(const Invocation& call, const std::string& source,
                                         const v1::ThumbnailRequest& request) {
  if (request.format() != v1::FORMAT_MP4) return call.client.Thumbnail(request);
  absl::StatusOr<v1::Picture> preview = call.client.RecordPreview(request, ProgressOf(source));
  PrintProgress("");
  return preview;
}

void NoticePassedOver(const std::set<std::string>& files) {
  constexpr size_t kMaxNamed = 20;
  size_t count = 0;
  for (auto file = files.begin(); file != files.end() && count < kMaxNamed; ++file, ++count) {
    PrintNotice(*file + ": passed over, because its name is not that of a model file");
  }
  if (files.size() > count) {
    PrintNotice(CountText(files.size() - count, "more such file") + " passed over");
  }
}

// Each of `arguments`, with a folder replaced by the model files and zips anywhere in it.
absl::StatusOr<std::vector<std::string>> ExpandFolders(const std::vector<std::string>& arguments) {
  std::vector<std::string> models;
  for (const std::string& argument : arguments) {
    if (std::error_code ignored; !fs::is_directory(argument, ignored)) {
      models.push_back(argument);
      continue;
    }
    std::set<std::string> files;
    std::set<std::string> others;
    for (fs::recursive_directory_iterator
             entry(argument, fs::directory_options::skip_permission_denied),
         end;
         entry != end; ++entry) {
      const std::string name = entry->path().filename();
      if (name.starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (!entry->is_directory() && !assets::HasCompanionExtension(name)) {
        (assets::FormatByName(name) || assets::HasZipExtension(name) ? files : others)
            .insert(entry->path());
      }
    }
    NoticePassedOver(others);
    if (files.empty()) {
      return NotFound("FILE_NOT_FOUND", "%s holds no %s file", Quoted(argument),
                      assets::kModelFormatNames);
    }
    models.insert(models.end(), files.begin(), files.end());
  }
  return models;
}

fs::path AbsolutePath(const fs::path& path) { return fs::absolute(path).lexically_normal(); }

fs::path CommonFolder(const std::vector<std::string>& files) {
  fs::path common = AbsolutePath(files.front()).parent_path();
  for (const std::string& file : files) {
    while (*AbsolutePath(file).lexically_relative(common).begin() == "..")
      common = common.parent_path();
  }
  return common;
}

// Of a model on the server; or of a file, which is uploaded only for as long as that takes.
absl::StatusOr<v1::Picture> DrawModel(const Invocation& call, const std::string& source,
                                      v1::ThumbnailRequest request) {
  if (std::error_code ignored;
      !fs::is_regular_file(source, ignored) && source.find('/') == std::string::npos) {
    request.set_model(source);
    absl::StatusOr<v1::Picture> picture = ModelPicture(call, source, request);
    if (picture.ok()) {
      for (const std::string& warning : picture->warnings()) {
        PrintNotice(absl::StrFormat("warning: %s: %s", source, warning));
      }
    }
    // What looks like a file's name is reported as a missing file.
    if (picture.ok() || !assets::FormatByName(source) || call.client.GetModel(source).ok())
      return picture;
  }
  std::random_device random;
  request.set_model(absl::StrFormat("thumbnail-%08x%08x", random(), random()));
  ORRERY_ASSIGN_OR_RETURN(const v1::ModelInfo model, call.Upload(request.model(), source));
  PrintWarnings(source, model);
  absl::StatusOr<v1::Picture> picture = ModelPicture(call, source, request);
  absl::Status deleted = call.client.DeleteModel(request.model());
  if (picture.ok() && !deleted.ok()) return deleted;
  return picture;
}

absl::Status Thumbnail(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto models, ExpandFolders(call.All("MODEL")));
  const std::string output = call.Get("--output");
  const bool names_file =
      output == "-" || (fs::path(output).has_extension() && !fs::is_directory(output));
  if (names_file && models.size() > 1) {
    return UsageError("--output: several pictures need a folder; end its name with /");
  }
  ORRERY_ASSIGN_OR_RETURN(const auto request,
                          RequestFor<v1::ThumbnailRequest>(call, names_file ? output : ""));
  const fs::path common = CommonFolder(models);

  return ForEachFile(models, [&](const std::string& source) -> absl::Status {
    const absl::StatusOr<v1::Picture> drawn = DrawModel(call, source, request);
    // A zip that merely lies in a folder may hold anything.
    if (ReasonOf(drawn.status()).ends_with("_IN_ZIP") &&
        std::ranges::count(call.All("MODEL"), source) == 0) {
      PrintNotice(absl::StrFormat("%s: passed over: %s", source, drawn.status().message()));
      return absl::OkStatus();
    }
    ORRERY_ASSIGN_OR_RETURN(const v1::Picture picture, drawn);
    if (names_file) return call.Save(output, picture.data());
    // The file's own extension stays, or fox.obj's picture would replace its texture fox.png.
    fs::path file = source + ExtensionOf(picture);
    if (!output.empty()) {
      file = output / AbsolutePath(file).lexically_relative(common);
      std::error_code reported_by_save;
      fs::create_directories(file.parent_path(), reported_by_save);
    }
    return call.Save(file, picture.data());
  });
}

std::vector<Parameter> WithCamera(std::string_view type, std::vector<Parameter> parameters) {
  parameters.insert(
      parameters.end(),
      {Flag("--format", "FORMAT", "png, jpeg, webp, npy or mp4; by default, as --output ends",
            "format"),
       Flag("--width", "PIXELS", "Of the picture", "width"),
       Flag("--height", "PIXELS", "Of the picture", "height"),
       Flag("--eye", "X,Y,Z", "Where the camera stands; without it, it orbits", "eye"),
       Flag("--target", "X,Y,Z", "What it looks at", "target"),
       Flag("--fov", "DEGREES", "The vertical field of view", "fov_degrees"),
       Flag("--yaw", "DEGREES", "The orbit's angle about +Y", "yaw_degrees"),
       Flag("--pitch", "DEGREES", "The orbit's angle above the horizon", "pitch_degrees"),
       Flag("--distance", "METRES", "The orbit's radius", "distance"),
       Flag("--quality", "PRESET", "fast, balanced or high", "quality"),
       Flag("--background", "COLOUR", "transparent, sky, environment or RRGGBB", "background"),
       Flag("--environment", "NAME", "The panorama that lights it", "lighting.environment"),
       Flag("--frames", "N", "So many successive frames, as a contact sheet or a video", "frames"),
       Flag("--caption", "TEXT", "Written at the bottom left", "caption"),
       Switch("--timestamp", "Write the time at the top left", "timestamp"),
       Switch("--skeleton", "Draw the joints on top", "skeleton"), SetAnyField(type)});
  return parameters;
}

}  // namespace

std::vector<Command> PictureCommands() {
  return {
      {"", "snapshot", "Save a picture of a world; by default, as WORLD.png",
       WithCamera("SnapshotRequest",
                  WithMoment({Positional("WORLD", "The world", "world"),
                              Flag("-o,--output", "FILE",
                                   ".png, .jpg, .webp or .npy; - is standard output"),
                              Flag("--follow", "ENTITY", "The camera goes with it", "follow"),
                              Flag("--time", "SECONDS", "World time; by default, now", "time")})),
       Snapshot},
      {"", "clip", "Save a video of a world; by default, 5 seconds as WORLD.mp4",
       WithCamera(
           "SnapshotRequest",
           WithMoment({Positional("WORLD", "The world", "world"),
                       Flag("-o,--output", "FILE", "An .mp4 file; - is standard output"),
                       Flag("--seconds", "SECONDS", "The video's length", "seconds"),
                       Flag("--fps", "RATE", "Frames a second; by default, 30", "fps"),
                       Flag("--bitrate", "BITS", "Bits a second", "bitrate"),
                       Flag("--pace", "RATE", "Seconds of world time in each of the video", "pace"),
                       Flag("--follow", "ENTITY", "The camera goes with it", "follow"),
                       Flag("--orbit-speed", "DEGREES", "How far the camera circles each second",
                            "orbit_degrees_per_second"),
                       Flag("--time", "SECONDS", "World time to extrapolate from; by default, now",
                            "time")})),
       Clip},
      {"", "thumbnail", "Save pictures of models or model files; by default, as MODEL.png",
       WithCamera(
           "ThumbnailRequest",
           {Many(Positional("MODEL", "A model file, a folder of them, or a model on the server")),
            Flag("-o,--output", "PATH",
                 "A folder; or, for one picture, a file or - for standard output"),
            Flag("--clip", "CLIP", "By default, the rest pose", "clip"),
            Flag("--time", "SECONDS", "Clip time", "time"),
            Many(Flag("--hide", "NODE", "A node not to draw", "hidden_nodes")),
            Many(
                Flag("--show", "NODE", "A node to draw although the file hides it", "shown_nodes")),
            Flag("--variant", "NAME", "One of the model's sets of materials", "variant"),
            Switch("--floor", "Stand it on a floor that shows its soft shadow", "floor"),
            Flag("--padding", "SHARE", "Of the picture, left free on each side", "padding"),
            Switch("--animated", "A looping WebP", "animated"),
            Switch("--turntable", "Turn it once over the frames", "turntable")}),
       Thumbnail},
  };
}

}  // namespace orrery::client::cli
