#include "server/grpc/models/model_service.h"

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
#include "server/grpc/models/upload_call.h"
#include "server/host/common/paging.h"

namespace orrery::server {
namespace {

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
    const auto apply = [this, response](const v1::UploadModelHeader& header, std::string bytes,
                                        const std::stop_token& stop) {
      const auto entry = ApplyUpload(library_, header, std::move(bytes), stop);
      if (entry.ok()) Describe(*entry, *response);
      return entry.status();
    };
    return new UploadCall<v1::UploadModelRequest>(call, {CheckHeader, apply}, change_limit_,
                                                  max_upload_bytes_);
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
