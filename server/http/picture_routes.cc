#include "server/http/picture_routes.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <cstdint>
#include <utility>

#include "orrery/v1/render.pb.h"
#include "proto/fields/json.h"
#include "proto/fields/read.h"
#include "proto/rpc/methods.h"
#include "server/http/byte_range.h"
#include "server/http/mp4_padding.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

// The default protects gRPC clients with default settings, which an HTTP client is not.
constexpr uint64_t kMaxPictureBytes = uint64_t{1} << 30;

v1::Picture Parsed(const std::string& answer) {
  v1::Picture picture;
  picture.ParseFromString(answer);
  return picture;
}

// A JSON array of as many warnings as a proxy's buffer is sure to hold.
std::string WarningsHeader(const v1::Picture& picture) {
  constexpr size_t kMaxBytes = 1500;
  std::string list;
  for (const std::string& warning : picture.warnings()) {
    const std::string item = fields::AsciiJsonString(warning);
    if (list.size() + item.size() < kMaxBytes)
      absl::StrAppend(&list, list.empty() ? "" : ",", item);
  }
  return absl::StrCat("[", list, "]");
}

class PictureTranscoder : public Transcoder {
 public:
  PictureTranscoder(std::string_view method, const google::protobuf::Message& request)
      : Transcoder(rpc::MethodNamed(method)), request_(request.SerializeAsString()) {}

  absl::StatusOr<std::string> Encode(std::string /*body*/) override { return request_; }

  Response Begin(const std::string& answer) override {
    v1::Picture picture = Parsed(answer);
    Headers headers;
    if (!picture.etag().empty()) {
      headers = {{"ETag", picture.etag()}, {"Cache-Control", CacheControl(picture.immutable())}};
    }
    if (picture.not_modified()) return {.status = 304, .headers = std::move(headers)};

    headers.emplace_back("Content-Type", picture.content_type());
    headers.emplace_back("Orrery-Camera", fields::ToJson(picture.camera()));
    headers.emplace_back("Orrery-Revision", std::to_string(picture.revision()));
    if (!picture.codec().empty()) headers.emplace_back("Orrery-Codec", picture.codec());
    if (picture.extrapolated()) headers.emplace_back("Orrery-Extrapolated", "true");
    if (!picture.warnings().empty())
      headers.emplace_back("Orrery-Warnings", WarningsHeader(picture));
    return {.headers = std::move(headers), .body = std::move(*picture.mutable_data())};
  }

 private:
  std::string request_;
};

class MjpegTranscoder final : public PictureTranscoder {
 public:
  explicit MjpegTranscoder(const v1::SnapshotRequest& request)
      : PictureTranscoder("StreamFrames", request) {}

  Response Begin(const std::string& answer) override {
    return {.headers = {{"Content-Type", "multipart/x-mixed-replace; boundary=frame"}},
            .body = "--frame\r\n" + Continue(answer),
            .continues = true};
  }

  // The boundary follows at once: viewers wait for it, and a paused world sends no next frame.
  std::string Continue(const std::string& answer) override {
    const v1::Picture picture = Parsed(answer);
    return absl::StrCat("Content-Type: image/jpeg\r\nContent-Length: ", picture.data().size(),
                        "\r\nOrrery-Tick: ", picture.tick(),
                        "\r\nOrrery-Time: ", NumberText(picture.time()), "\r\n\r\n", picture.data(),
                        "\r\n--frame\r\n");
  }

  std::string Heartbeat(const std::string& last_answer) override { return Continue(last_answer); }

  // Multipart has no place for an error.
  std::optional<std::string> End(const absl::Status& /*outcome*/) override { return ""; }
};

// An MP4 file, or a range of it. Browsers seek only in a file whose server offers ranges.
class Mp4FileTranscoder final : public PictureTranscoder {
 public:
  Mp4FileTranscoder(std::string_view method, const google::protobuf::Message& message,
                    const Request& request)
      : PictureTranscoder(method, message),
        range_(request.Header("Range")),
        if_range_(request.Header("If-Range")) {}

  Response Begin(const std::string& answer) override {
    Response response = PictureTranscoder::Begin(answer);
    if (response.status != 200) return response;
    bool same_file = if_range_.empty();
    for (auto& [name, value] : response.headers) {
      same_file |= name == "ETag" && value == if_range_;
      // A clip's tag only tells which file a range is of.
      if (name == "Cache-Control" && method().name() == "Snapshot") value = "no-store";
    }
    response.headers.emplace_back("Accept-Ranges", "bytes");
    const size_t size = response.body.size();
    const std::optional<ByteRange> range = ByteRange::Parse(range_, size);
    if (!range || !same_file) return response;

    if (!range->satisfiable()) {
      response = ErrorResponse(MakeError(absl::StatusCode::kOutOfRange, "BAD_RANGE",
                                         absl::StrFormat("Range: the file has %d bytes", size)),
                               416);
      response.headers.emplace_back("Content-Range", absl::StrCat("bytes */", size));
      return response;
    }
    response.status = 206;
    response.headers.emplace_back(
        "Content-Range", absl::StrFormat("bytes %d-%d/%d", range->begin, range->end - 1, size));
    response.body.resize(range->end);
    response.body.erase(0, range->begin);
    return response;
  }

 private:
  std::string range_;
  std::string if_range_;
};

class Mp4StreamTranscoder final : public PictureTranscoder {
 public:
  explicit Mp4StreamTranscoder(const v1::SnapshotRequest& request)
      : PictureTranscoder("StreamFrames", request),
        padding_(request.has_bitrate() ? std::optional(request.bitrate()) : std::nullopt) {}

  Response Begin(const std::string& answer) override {
    return {.headers = {{"Content-Type", "video/mp4"}, {"Orrery-Codec", Parsed(answer).codec()}},
            .body = Continue(answer),
            .continues = true};
  }

  std::string Continue(const std::string& answer) override {
    const v1::Picture picture = Parsed(answer);
    return picture.data() + padding_.After(picture.data().size(), picture.duration_seconds());
  }

  std::string Heartbeat(const std::string& /*last_answer*/) override { return FreeBox(0); }

  // MP4 has no place for an error, and what was sent is a whole file.
  std::optional<std::string> End(const absl::Status& /*outcome*/) override { return ""; }

 private:
  Mp4Padding padding_;
};

// Players open a file with one of these two ranges, and ask for others as they go on or seek.
bool ContinuesAFile(const Request& request) {
  const std::string_view range = request.Header("Range");
  return !range.empty() && range != "bytes=0-" && range != "bytes=0-1";
}

// The format that the extension of `file` gives, or unspecified if its stem is not `stem`.
v1::Format FormatOf(std::string_view file, std::string_view stem) {
  if (!file.starts_with(stem)) return v1::FORMAT_UNSPECIFIED;
  const std::string_view extension = file.substr(stem.size());
  if (extension == ".png") return v1::FORMAT_PNG;
  if (extension == ".jpg" || extension == ".jpeg") return v1::FORMAT_JPEG;
  if (extension == ".webp") return v1::FORMAT_WEBP;
  if (extension == ".npy") return v1::FORMAT_NPY;
  return v1::FORMAT_UNSPECIFIED;
}

template <typename PictureRequest>
absl::StatusOr<PictureRequest> RequestFor(fields::Node parameters, v1::Format format) {
  for (const char* const name : {"model", "world", "format"}) {
    if (parameters.Find(name) != nullptr) {
      return InvalidArgument("CONFLICTING_FIELDS", "%s: the path gives it; leave it out", name);
    }
  }
  // An empty name means none, as it does over gRPC.
  std::erase_if(parameters.children, [](const fields::Node& node) {
    return node.is_blank() && (node.key == "clip" || node.key == "session" || node.key == "follow");
  });

  PictureRequest request;
  request.set_max_bytes(kMaxPictureBytes);
  request.set_format(format);
  ORRERY_RETURN_IF_ERROR(fields::Read(parameters, request));
  return request;
}

}  // namespace

absl::StatusOr<Routing> GetModelPicture(const std::string& name, std::string_view file,
                                        const fields::Node& parameters, const Request& request) {
  const bool video = file == "preview.mp4";
  const bool animated = video || file == "preview.webp";
  const v1::Format format =
      video ? v1::FORMAT_MP4 : FormatOf(file, animated ? "preview" : "thumbnail");
  if (format == v1::FORMAT_UNSPECIFIED) {
    return NotFound("UNKNOWN_ROUTE",
                    "a model has no %s; it has model.glb, thumbnail.png (or .jpg, .webp, .npy) and "
                    "preview.webp (or .mp4)",
                    Quoted(file));
  }
  ORRERY_ASSIGN_OR_RETURN(auto thumbnail, RequestFor<v1::ThumbnailRequest>(parameters, format));
  thumbnail.set_model(name);
  if (animated) thumbnail.set_animated(true);
  thumbnail.set_if_none_match(ValidUtf8(request.Header("If-None-Match")));
  if (video) return std::make_unique<Mp4FileTranscoder>("Thumbnail", thumbnail, request);
  return std::make_unique<PictureTranscoder>("Thumbnail", thumbnail);
}

absl::StatusOr<Routing> GetWorldPicture(const std::string& name, std::string_view file,
                                        const fields::Node& parameters, const Request& request) {
  const v1::Format format = file == "stream.mjpeg" ? v1::FORMAT_JPEG
                            : file == "stream.mp4" || file == "clip.mp4"
                                ? v1::FORMAT_MP4
                                : FormatOf(file, "snapshot");
  if (format == v1::FORMAT_UNSPECIFIED) {
    return NotFound("UNKNOWN_ROUTE",
                    "a world has no %s; it has snapshot.png (or .jpg, .webp, .npy), clip.mp4, "
                    "stream.mp4 and stream.mjpeg",
                    Quoted(file));
  }
  ORRERY_ASSIGN_OR_RETURN(auto snapshot, RequestFor<v1::SnapshotRequest>(parameters, format));
  snapshot.set_world(name);
  if (file == "stream.mjpeg") return std::make_unique<MjpegTranscoder>(snapshot);
  if (file == "stream.mp4") return std::make_unique<Mp4StreamTranscoder>(snapshot);
  if (file == "clip.mp4") {
    if (ContinuesAFile(request)) snapshot.set_reuse(true);
    return std::make_unique<Mp4FileTranscoder>("Snapshot", snapshot, request);
  }
  return std::make_unique<PictureTranscoder>("Snapshot", snapshot);
}

}  // namespace orrery::server::http
