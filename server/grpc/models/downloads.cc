#include "server/grpc/models/downloads.h"

#include "assets/export/glb.h"
#include "proto/wire/rig/rig.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

constexpr size_t kChunkBytes = 1 << 20;

std::string SerializedRig(const Rig& rig) {
  v1::Rig message;
  wire::ToProto(rig, &message);
  return message.SerializeAsString();
}

}  // namespace

struct Downloads::Conversion {
  std::once_flag once;
  absl::StatusOr<std::string> bytes;
};

void Downloads::Start(const v1::DownloadModelRequest& request,
                      const std::shared_ptr<Stream>& stream, std::shared_ptr<void> permit) {
  absl::StatusOr<ModelLibrary::Entry> entry = library_.FindEntry(request.name());
  // An earlier revision has no source, because only its compiled form is kept.
  if ((!entry.ok() || entry->model->hash != request.hash()) &&
      request.format() != v1::MODEL_FORMAT_SOURCE) {
    ModelRef earlier = library_.earlier_revisions().Find(request.name(), request.hash());
    if (earlier) entry = ModelLibrary::Entry{.model = std::move(earlier)};
  }
  const absl::StatusOr<File> file = entry.ok() ? FileOf(*entry, request) : entry.status();
  if (!file.ok()) {
    stream->Close(file.status());
    return;
  }

  v1::DownloadModelResponse first;
  first.set_data(file->bytes->substr(0, kChunkBytes));
  first.set_size_bytes(file->bytes->size());
  first.set_filename(ValidUtf8(file->name));
  first.set_revision(entry->model->revision);
  first.set_hash(entry->model->hash);

  auto send_next = [stream, bytes = file->bytes, sent = first.data().size(),
                    permit = std::move(permit)]() mutable {
    if (sent == bytes->size()) {
      stream->Close(absl::OkStatus());
      return;
    }
    v1::DownloadModelResponse next;
    next.set_data(bytes->substr(sent, kChunkBytes));
    sent += next.data().size();
    stream->Send(std::move(next));
  };
  stream->Listen({.ready = std::move(send_next)});
  stream->Send(std::move(first));
}

absl::StatusOr<Downloads::File> Downloads::FileOf(const ModelLibrary::Entry& entry,
                                                  const v1::DownloadModelRequest& request) {
  const NamedModel& model = *entry.model;
  if (!request.hash().empty() && request.hash() != model.hash) {
    return FailedPrecondition("MODEL_CHANGED", "hash: model %s now has the hash %s",
                              Quoted(model.name), model.hash);
  }
  if (!v1::ModelFormat_IsValid(request.format())) {
    return InvalidArgument("INVALID_DOWNLOAD", "format: %d is not a format", request.format());
  }
  if (request.format() != v1::MODEL_FORMAT_SOURCE) {
    if (request.source() != 0) {
      return InvalidArgument("INVALID_DOWNLOAD", "source: it goes only with MODEL_FORMAT_SOURCE");
    }
    const bool to_rig = request.format() == v1::MODEL_FORMAT_RIG;
    ORRERY_ASSIGN_OR_RETURN(auto bytes, Converted(model, to_rig));
    return File{model.name + (to_rig ? ".rig" : ".glb"), std::move(bytes)};
  }

  ORRERY_ASSIGN_OR_RETURN(const auto uploads, library_.SourceOf(model));
  if (uploads == nullptr) {
    return FailedPrecondition("MODEL_IS_BUILTIN",
                              "model %s is built in and has no source; download it as a GLB",
                              Quoted(model.name));
  }
  const assets::ImportRequest& source = uploads->request;
  if (request.source() == 0) return File{source.filename, {uploads, &source.bytes}};
  if (request.source() > source.clip_files.size()) {
    return NotFound("SOURCE_NOT_FOUND", "source: model %s has sources 0 to %d", Quoted(model.name),
                    source.clip_files.size());
  }
  const assets::ImportRequest::ClipFile& clips = source.clip_files[request.source() - 1];
  return File{clips.filename, {uploads, &clips.bytes}};
}

absl::StatusOr<std::shared_ptr<const std::string>> Downloads::Converted(const NamedModel& model,
                                                                        bool to_rig) {
  std::shared_ptr<Conversion> conversion;
  {
    const std::lock_guard lock(mutex_);
    std::erase_if(conversions_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<Conversion>& shared = conversions_[{model.hash, to_rig}];
    conversion = shared.lock();
    if (conversion == nullptr) shared = conversion = std::make_shared<Conversion>();
  }
  std::call_once(conversion->once, [&] {
    conversion->bytes = to_rig ? SerializedRig(model.rig()) : assets::ExportGlb(*model.model);
  });
  ORRERY_RETURN_IF_ERROR(conversion->bytes.status());
  return std::shared_ptr<const std::string>(conversion, &*conversion->bytes);
}

}  // namespace orrery::server
