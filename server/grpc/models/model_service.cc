#include "server/grpc/models/model_service.h"

#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "orrery/v1/model.grpc.pb.h"
#include "server/grpc/common/concurrency_limit.h"
#include "server/grpc/common/server_stream.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/common/unparsed.h"
#include "server/grpc/models/downloads.h"
#include "server/grpc/models/messages.h"
#include "server/host/common/paging.h"
#include "sim/base/sizes.h"

namespace orrery::server {
namespace {

absl::Status TooMany(const char* reason, const char* what, const ConcurrencyLimit& limit,
                     const char* flag) {
  return ResourceExhausted(reason, "%d %s are in progress; try again, or raise %s", limit.limit(),
                           what, flag);
}

absl::Status TooManyChanges(const ConcurrencyLimit& changes) {
  return TooMany("TOO_MANY_UPLOADS", "uploads and deletions", changes, "--max-uploads");
}

// Gathers one upload's messages, then hands the file to the library on a thread that may block.
class UploadCall final : public grpc::ServerReadReactor<Unparsed<v1::UploadModelRequest>> {
 public:
  UploadCall(CallContext& context, v1::ModelInfo& response, ModelLibrary& library,
             ConcurrencyLimit& changes, size_t max_bytes)
      : context_(context),
        response_(response),
        library_(library),
        max_bytes_(max_bytes),
        permit_(changes.Take()) {
    if (permit_ != nullptr) {
      StartRead(&received_);
    } else {
      End(TooManyChanges(changes));
    }
  }

 private:
  void OnReadDone(bool ok) override {
    if (const absl::Status status = ok ? Append() : CheckWhole(); !status.ok()) {
      permit_ = nullptr;
      End(status);
    } else if (ok) {
      StartRead(&received_);
    } else {
      ConcurrencyLimit::RunBlocking(std::move(permit_), [this] { End(Apply()); });
    }
  }

  void OnCancel() override { stop_.request_stop(); }
  void OnDone() override { delete this; }

  absl::Status Append() {
    ORRERY_RETURN_IF_ERROR(received_.Parse(context_));
    if (message_.has_header() == header_.has_value()) {
      return InvalidArgument("INVALID_UPLOAD", "header: the first message has it, and no other");
    }
    if (!header_) {
      header_ = std::move(*message_.mutable_header());
      ORRERY_RETURN_IF_ERROR(CheckHeader(*header_));
      ORRERY_RETURN_IF_ERROR(CheckSize(header_->size_bytes()));
      bytes_.reserve(header_->size_bytes());
    }
    ORRERY_RETURN_IF_ERROR(CheckSize(bytes_.size() + message_.data().size()));
    bytes_ += message_.data();
    return absl::OkStatus();
  }

  absl::Status CheckSize(size_t size) const {
    if (size <= max_bytes_) return absl::OkStatus();
    return ResourceExhausted("UPLOAD_TOO_LARGE",
                             "the upload is over %s; compress it, or raise --max-upload-bytes",
                             SizeText(max_bytes_));
  }

  absl::Status CheckWhole() const {
    if (context_.IsCancelled()) return absl::CancelledError();
    if (!header_) return InvalidArgument("INVALID_UPLOAD", "header: the upload ended without one");
    if (header_->size_bytes() != 0 && header_->size_bytes() != bytes_.size()) {
      return InvalidArgument("INVALID_UPLOAD", "sizeBytes: it is %d, but %d bytes came",
                             header_->size_bytes(), bytes_.size());
    }
    return absl::OkStatus();
  }

  absl::Status Apply() {
    bytes_.shrink_to_fit();  // The library keeps them.
    ORRERY_ASSIGN_OR_RETURN(const ModelLibrary::Entry entry,
                            ApplyUpload(library_, *header_, std::move(bytes_), stop_.get_token()));
    Describe(entry, response_);
    return absl::OkStatus();
  }

  void End(const absl::Status& status) { Finish(ToGrpc(context_, status)); }

  CallContext& context_;
  v1::ModelInfo& response_;
  ModelLibrary& library_;
  const size_t max_bytes_;
  Permit permit_;
  std::stop_source stop_;
  Unparsed<v1::UploadModelRequest> received_;
  v1::UploadModelRequest& message_ = received_.message;
  std::optional<v1::UploadModelHeader> header_;
  std::string bytes_;
  Counted counted_{Metrics().open_calls};
};

class ModelService final : public v1::ModelService::CallbackService,
                           public ClientStreamingMethod<v1::UploadModelRequest, v1::ModelInfo> {
 public:
  ModelService(ModelLibrary& library, const ModelServiceOptions& options)
      : library_(library),
        max_upload_bytes_(options.max_upload_bytes),
        downloads_(library),
        change_limit_(options.max_uploads),
        download_limit_(options.max_downloads) {}

  // UploadModel.
  grpc::ServerReadReactor<Unparsed<v1::UploadModelRequest>>* Open(
      CallContext& call, v1::ModelInfo* response) override {
    return new UploadCall(call, *response, library_, change_limit_, max_upload_bytes_);
  }

  grpc::ServerWriteReactor<v1::DownloadModelResponse>* DownloadModel(
      grpc::CallbackServerContext* context, const v1::DownloadModelRequest* request) override {
    const auto stream = ServerStream<v1::DownloadModelResponse>::Open(context);
    if (const Permit permit = download_limit_.Take()) {
      ConcurrencyLimit::RunBlocking(permit, [this, request = *request, stream, permit] {
        downloads_.Start(request, stream, permit);
      });
    } else {
      stream->Close(TooMany("TOO_MANY_DOWNLOADS", "downloads", download_limit_, "--max-downloads"));
    }
    return stream.get();
  }

  grpc::ServerUnaryReactor* GetModel(grpc::CallbackServerContext* context,
                                     const v1::GetModelRequest* request,
                                     v1::ModelInfo* response) override {
    UnaryCall call(context);
    grpc::ServerUnaryReactor* const reactor = call.reactor();
    library_.Load({request->name()}, [=, this, call = std::move(call)](const auto& held) mutable {
      const auto entry = held.ok() ? library_.FindEntry(request->name()) : held.status();
      if (entry.ok()) Describe(*entry, *response);
      if (CallContext::Of(context).grant.models.limited()) response->clear_sources();
      call.Finish(entry.status());
    });
    return reactor;
  }

  grpc::ServerUnaryReactor* ListModels(grpc::CallbackServerContext* context,
                                       const v1::ListModelsRequest* request,
                                       v1::ListModelsResponse* response) override {
    return Answer(context, List(CallContext::Of(context).grant.models, *request, *response));
  }

  grpc::ServerUnaryReactor* DeleteModel(grpc::CallbackServerContext* context,
                                        const v1::DeleteModelRequest* request,
                                        v1::DeleteModelResponse* /*response*/) override {
    Permit permit = change_limit_.Take();
    if (permit == nullptr) return Answer(context, TooManyChanges(change_limit_));
    UnaryCall call(context);
    grpc::ServerUnaryReactor* const reactor = call.reactor();
    ConcurrencyLimit::RunBlocking(std::move(permit),
                                  [this, request, call = std::move(call)]() mutable {
                                    call.Finish(library_.Delete(request->name()));
                                  });
    return reactor;
  }

 private:
  // The first `count` allowed models whose names come after `after`.
  std::vector<v1::ModelInfo> Summaries(const ModelPatterns& allowed, std::string after,
                                       size_t count) const {
    constexpr size_t kReadAtOnce = 1024;
    std::vector<v1::ModelInfo> found;
    while (true) {
      const auto summaries = library_.List(after, allowed.limited() ? kReadAtOnce : count);
      if (summaries.empty()) return found;
      for (const auto& summary : summaries) {
        v1::ModelInfo info;
        info.ParseFromString(*summary);
        after = info.name();
        if (!allowed.Covers(info.name())) continue;
        if (allowed.limited()) info.clear_sources();
        found.push_back(std::move(info));
        if (found.size() == count) return found;
      }
    }
  }

  absl::Status List(const ModelPatterns& allowed, const v1::ListModelsRequest& request,
                    v1::ListModelsResponse& response) const {
    ORRERY_ASSIGN_OR_RETURN(const size_t page_size, PageSize(request.page_size()));
    size_t bytes = 0;
    for (v1::ModelInfo& info : Summaries(allowed, request.page_token(), page_size + 1)) {
      bytes += info.ByteSizeLong();
      const size_t listed = response.models_size();
      if (listed == page_size || (listed > 0 && bytes > kMaxPageBytes)) {
        response.set_next_page_token(response.models().rbegin()->name());
        break;
      }
      *response.add_models() = std::move(info);
    }
    return absl::OkStatus();
  }

  ModelLibrary& library_;
  const size_t max_upload_bytes_;
  Downloads downloads_;
  // Last, so that they wait for their threads while all that those use still stands.
  ConcurrencyLimit change_limit_;
  ConcurrencyLimit download_limit_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeModelService(ModelLibrary& library,
                                                const ModelServiceOptions& options) {
  return std::make_unique<ModelService>(library, options);
}

}  // namespace orrery::server
