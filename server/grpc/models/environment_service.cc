#include "server/grpc/models/environment_service.h"

#include <string>
#include <utility>

#include "orrery/v1/environment.grpc.pb.h"
#include "server/grpc/models/upload_call.h"
#include "server/host/common/paging.h"
#include "server/host/environments/environment_library.h"
#include "sim/base/names.h"

namespace orrery::server {
namespace {

absl::Status WriteInfo(const absl::StatusOr<EnvironmentLibrary::Entry>& entry,
                       v1::EnvironmentInfo& info) {
  ORRERY_RETURN_IF_ERROR(entry.status());
  info.set_name(entry->header.name);
  info.set_hash(entry->header.hash);
  info.set_width(static_cast<int>(entry->header.width));
  info.set_height(static_cast<int>(entry->header.height));
  info.set_builtin(entry->builtin);
  return absl::OkStatus();
}

absl::Status CheckEnvironmentHeader(const v1::UploadEnvironmentHeader& header) {
  return CheckUrlSafeName("name", header.name());
}

// Answers with the status of `work`, which runs on a thread that may block.
template <typename Work>
grpc::ServerUnaryReactor* AnswerBlocking(grpc::CallbackServerContext* context, Permit permit,
                                         Work work) {
  UnaryCall call(context);
  grpc::ServerUnaryReactor* const reactor = call.reactor();
  ConcurrencyLimit::RunBlocking(std::move(permit),
                                [work, call = std::move(call)]() mutable { call.Finish(work()); });
  return reactor;
}

class EnvironmentService final
    : public v1::EnvironmentService::CallbackService,
      public ClientStreamingMethod<v1::UploadEnvironmentRequest, v1::EnvironmentInfo> {
 public:
  EnvironmentService(EnvironmentLibrary& library, const ModelServiceOptions& options)
      : library_(library),
        max_upload_bytes_(options.max_upload_bytes),
        change_limit_(options.max_uploads),
        read_limit_(options.max_downloads) {}

  // UploadEnvironment.
  grpc::ServerReadReactor<Unparsed<v1::UploadEnvironmentRequest>>* Open(
      CallContext& call, v1::EnvironmentInfo* response) override {
    const auto apply = [this, response](const v1::UploadEnvironmentHeader& header,
                                        const std::string& bytes, const std::stop_token& /*stop*/) {
      return WriteInfo(library_.Put(header.name(), bytes), *response);
    };
    return new UploadCall<v1::UploadEnvironmentRequest>(call, {CheckEnvironmentHeader, apply},
                                                        change_limit_, max_upload_bytes_);
  }

  grpc::ServerUnaryReactor* DownloadEnvironment(
      grpc::CallbackServerContext* context, const v1::DownloadEnvironmentRequest* request,
      v1::DownloadEnvironmentResponse* response) override {
    return Read(context, [=, this]() -> absl::Status {
      ORRERY_ASSIGN_OR_RETURN(EnvironmentLibrary::File file, library_.FileOf(request->name()));
      response->set_data(std::move(file.bytes));
      response->set_hash(file.hash);
      response->set_builtin(file.builtin);
      return absl::OkStatus();
    });
  }

  grpc::ServerUnaryReactor* GetEnvironment(grpc::CallbackServerContext* context,
                                           const v1::GetEnvironmentRequest* request,
                                           v1::EnvironmentInfo* response) override {
    return Read(context,
                [=, this] { return WriteInfo(library_.Describe(request->name()), *response); });
  }

  grpc::ServerUnaryReactor* ListEnvironments(grpc::CallbackServerContext* context,
                                             const v1::ListEnvironmentsRequest* request,
                                             v1::ListEnvironmentsResponse* response) override {
    return Read(context, [=, this] { return List(*request, *response); });
  }

  grpc::ServerUnaryReactor* DeleteEnvironment(
      grpc::CallbackServerContext* context, const v1::DeleteEnvironmentRequest* request,
      v1::DeleteEnvironmentResponse* /*response*/) override {
    Permit permit = change_limit_.Take();
    if (permit == nullptr) return Answer(context, TooManyChanges(change_limit_));
    return AnswerBlocking(context, std::move(permit),
                          [=, this] { return library_.Delete(request->name()); });
  }

 private:
  template <typename Work>
  grpc::ServerUnaryReactor* Read(grpc::CallbackServerContext* context, Work work) {
    if (Permit permit = read_limit_.Take()) return AnswerBlocking(context, std::move(permit), work);
    return Answer(context, TooMany("TOO_MANY_DOWNLOADS", "reads of environments", read_limit_,
                                   "--max-downloads"));
  }

  absl::Status List(const v1::ListEnvironmentsRequest& request,
                    v1::ListEnvironmentsResponse& response) const {
    ORRERY_ASSIGN_OR_RETURN(const size_t page_size, PageSize(request.page_size()));
    ORRERY_ASSIGN_OR_RETURN(auto entries, library_.List(request.page_token(), page_size + 1));
    if (entries.size() > page_size) {
      entries.pop_back();
      response.set_next_page_token(entries.back().header.name);
    }
    for (const EnvironmentLibrary::Entry& entry : entries) {
      ORRERY_RETURN_IF_ERROR(WriteInfo(entry, *response.add_environments()));
    }
    return absl::OkStatus();
  }

  EnvironmentLibrary& library_;
  const size_t max_upload_bytes_;
  // Last, so that they wait for their threads while all that those use still stands.
  ConcurrencyLimit change_limit_;
  ConcurrencyLimit read_limit_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeEnvironmentService(EnvironmentLibrary& library,
                                                      const ModelServiceOptions& options) {
  return std::make_unique<EnvironmentService>(library, options);
}

}  // namespace orrery::server
