#include "server/http/model_routes.h"

#include <utility>

#include "orrery/v1/environment.pb.h"
#include "orrery/v1/model.pb.h"
#include "proto/fields/json.h"
#include "proto/fields/read.h"
#include "proto/rpc/methods.h"
#include "server/http/gzip.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

template <typename Upload, typename Info>
class UploadTranscoder final : public Transcoder {
 public:
  // `first` has only the header.
  UploadTranscoder(std::string_view method, Upload first)
      : Transcoder(rpc::MethodNamed(method)), next_(std::move(first)) {}

  absl::StatusOr<std::string> Encode(std::string piece) override {
    next_.set_data(std::move(piece));
    return std::exchange(next_, {}).SerializeAsString();
  }

  Response Begin(const std::string& answer) override {
    Info info;
    info.ParseFromString(answer);
    return {.headers = {{"Content-Type", "application/json"}}, .body = fields::ToJson(info) + "\n"};
  }

  // 429 would invite a client to send the same file again.
  Response WithoutAnswer(const absl::Status& outcome) override {
    return ErrorResponse(outcome, ReasonOf(outcome).ends_with("TOO_LARGE") ? 413 : 0);
  }

 private:
  Upload next_;
};

// The version of the model that a URL asks for. Empty parts set no condition.
struct RequiredVersion {
  std::string revision;
  std::string hash;
};

class GlbTranscoder final : public Transcoder {
 public:
  GlbTranscoder(std::string name, RequiredVersion required, std::string_view if_none_match)
      : Transcoder(rpc::MethodNamed("DownloadModel")),
        name_(std::move(name)),
        required_(std::move(required)),
        if_none_match_(if_none_match) {}

  absl::StatusOr<std::string> Encode(std::string /*body*/) override {
    v1::DownloadModelRequest request;
    request.set_name(name_);
    request.set_hash(ValidUtf8(required_.hash));
    return request.SerializeAsString();
  }

  // To HTTP, the file of another hash is one that is not there.
  Response WithoutAnswer(const absl::Status& outcome) override {
    if (ReasonOf(outcome) != "MODEL_CHANGED") return ErrorResponse(outcome);
    return ErrorResponse(NotFound("MODEL_CHANGED", "%s", outcome.message()));
  }

  Response Begin(const std::string& answer) override {
    v1::DownloadModelResponse first;
    first.ParseFromString(answer);
    if ((!required_.revision.empty() && required_.revision != std::to_string(first.revision())) ||
        (!required_.hash.empty() && required_.hash != first.hash())) {
      return ErrorResponse(NotFound("MODEL_CHANGED", "model %s now has revision %d and hash %s",
                                    Quoted(name_), first.revision(), first.hash()));
    }

    const std::string etag = '"' + first.hash() + '"';
    const bool immutable = !required_.revision.empty() || !required_.hash.empty();
    Headers headers = {{"ETag", etag}, {"Cache-Control", CacheControl(immutable)}};
    if (if_none_match_ == "*" || if_none_match_.find(etag) != std::string::npos) {
      return {.status = 304, .headers = std::move(headers)};
    }
    headers.emplace_back("Content-Type", "model/gltf-binary");
    return {.headers = std::move(headers),
            .body = std::move(*first.mutable_data()),
            .continues = true,
            .whole_bytes = first.size_bytes()};
  }

  std::string Continue(const std::string& answer) override {
    v1::DownloadModelResponse next;
    next.ParseFromString(answer);
    return std::move(*next.mutable_data());
  }

 private:
  std::string name_;
  RequiredVersion required_;
  std::string if_none_match_;
};

void AddJointPairs(const fields::Node& node, const std::string& name, fields::Node& map) {
  for (const fields::Node& child : node.children) {
    if (child.is_map()) {
      AddJointPairs(child, name + child.key + ".", map);
      continue;
    }
    fields::Node& pair = map.children.emplace_back(child);
    pair.key = name + child.key;
    if (pair.is_scalar()) pair.kind = fields::Node::Kind::kText;  // It may be empty.
  }
}

// A joint map may be a parameter for each joint, whose name may well have dots in it.
fields::Node WithJointMapWhole(fields::Node parameters) {
  for (fields::Node& parameter : parameters.children) {
    if (!fields::SameName(parameter.key, "jointMap") || !parameter.is_map()) continue;
    fields::Node map{.key = parameter.key};
    AddJointPairs(parameter, "", map);
    parameter = std::move(map);
  }
  return parameters;
}

template <typename Upload, typename Info>
absl::StatusOr<Routing> Put(std::string_view method, const std::string& name,
                            const fields::Node& parameters, const Request& request) {
  if (request.MediaType().starts_with("multipart/")) {
    return InvalidArgument("UNSUPPORTED_CONTENT_TYPE",
                           "the body must be the file itself, not a form; with curl, use -T FILE");
  }
  Upload first;
  auto& header = *first.mutable_header();
  ORRERY_RETURN_IF_ERROR(fields::Read(parameters, header));
  if (!header.name().empty()) {
    return InvalidArgument("CONFLICTING_FIELDS", "name: the path gives it; leave it out");
  }
  header.set_name(name);
  ORRERY_ASSIGN_OR_RETURN(const bool gzipped, IsGzipped(request, "Content-Encoding"));
  if (request.body_bytes && !gzipped) header.set_size_bytes(*request.body_bytes);
  return std::make_unique<UploadTranscoder<Upload, Info>>(method, std::move(first));
}

}  // namespace

absl::StatusOr<Routing> PutModel(const std::string& name, const fields::Node& parameters,
                                 const Request& request) {
  return Put<v1::UploadModelRequest, v1::ModelInfo>("UploadModel", name,
                                                    WithJointMapWhole(parameters), request);
}

absl::StatusOr<Routing> PutEnvironment(const std::string& name, const fields::Node& parameters,
                                       const Request& request) {
  return Put<v1::UploadEnvironmentRequest, v1::EnvironmentInfo>("UploadEnvironment", name,
                                                                parameters, request);
}

absl::StatusOr<Routing> GetGlb(const std::string& name, const fields::Node& parameters,
                               const Request& request) {
  RequiredVersion required;
  for (const fields::Node& parameter : parameters.children) {
    if (parameter.key != "revision" && parameter.key != "hash") {
      return InvalidArgument("UNKNOWN_FIELD", "there is no field %s; model.glb has revision, hash",
                             Quoted(parameter.key));
    }
    if (parameter.text.empty()) {
      return InvalidArgument("BAD_VALUE", "%s: it needs one value", parameter.key);
    }
    (parameter.key == "hash" ? required.hash : required.revision) = parameter.text;
  }
  return std::make_unique<GlbTranscoder>(name, std::move(required),
                                         request.Header("If-None-Match"));
}

}  // namespace orrery::server::http
