#include "server/http/picture_routes.h"

#include <absl/strings/str_cat.h>

#include <cstdint>
#include <utility>

#include "orrery/v1/render.pb.h"
#include "proto/fields/json.h"
#include "proto/fields/read.h"
#include "proto/rpc/methods.h"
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
    if (picture.extrapolated()) headers.emplace_back("Orrery-Extrapolated", "true");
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
  const bool animated = file == "preview.webp";
  const v1::Format format = FormatOf(file, animated ? "preview" : "thumbnail");
  if (format == v1::FORMAT_UNSPECIFIED) {
    return NotFound("UNKNOWN_ROUTE",
                    "a model has no %s; it has model.glb, thumbnail.png (or .jpg, .webp, .npy) and "
                    "preview.webp",
                    Quoted(file));
  }
  ORRERY_ASSIGN_OR_RETURN(auto thumbnail, RequestFor<v1::ThumbnailRequest>(parameters, format));
  thumbnail.set_model(name);
  if (animated) thumbnail.set_animated(true);
  thumbnail.set_if_none_match(ValidUtf8(request.Header("If-None-Match")));
  return std::make_unique<PictureTranscoder>("Thumbnail", thumbnail);
}

absl::StatusOr<Routing> GetWorldPicture(const std::string& name, std::string_view file,
                                        const fields::Node& parameters) {
  const bool streams = file == "stream.mjpeg";
  const v1::Format format = streams ? v1::FORMAT_JPEG : FormatOf(file, "snapshot");
  if (format == v1::FORMAT_UNSPECIFIED) {
    return NotFound(
        "UNKNOWN_ROUTE",
        "a world has no %s; it has snapshot.png (or .jpg, .webp, .npy) and stream.mjpeg",
        Quoted(file));
  }
  ORRERY_ASSIGN_OR_RETURN(auto snapshot, RequestFor<v1::SnapshotRequest>(parameters, format));
  snapshot.set_world(name);
  if (streams) return std::make_unique<MjpegTranscoder>(snapshot);
  return std::make_unique<PictureTranscoder>("Snapshot", snapshot);
}

}  // namespace orrery::server::http
