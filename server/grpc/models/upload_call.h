#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <type_traits>
#include <utility>

#include "server/grpc/common/concurrency_limit.h"
#include "server/grpc/common/unary_call.h"
#include "server/grpc/common/unparsed.h"
#include "sim/base/sizes.h"

namespace orrery::server {

inline absl::Status TooMany(const char* reason, const char* what, const ConcurrencyLimit& limit,
                            const char* flag) {
  return ResourceExhausted(reason, "%d %s are in progress; try again, or raise %s", limit.limit(),
                           what, flag);
}

inline absl::Status TooManyChanges(const ConcurrencyLimit& changes) {
  return TooMany("TOO_MANY_UPLOADS", "uploads and deletions", changes, "--max-uploads");
}

// Gathers one upload's messages, then hands the file over on a thread that may block.
template <typename Request>
class UploadCall final : public grpc::ServerReadReactor<Unparsed<Request>> {
 public:
  using Header = std::remove_cvref_t<decltype(Request().header())>;

  struct Handlers {
    absl::Status (*check)(const Header& header);  // Before any data is taken.
    // It also fills in the response.
    std::function<absl::Status(const Header& header, std::string bytes,
                               const std::stop_token& stop)>
        apply;
  };

  UploadCall(CallContext& context, Handlers handlers, ConcurrencyLimit& changes, size_t max_bytes)
      : context_(context),
        handlers_(std::move(handlers)),
        max_bytes_(max_bytes),
        permit_(changes.Take()) {
    if (permit_ != nullptr) {
      this->StartRead(&received_);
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
      this->StartRead(&received_);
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
      ORRERY_RETURN_IF_ERROR(handlers_.check(*header_));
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
    bytes_.shrink_to_fit();  // They may be kept.
    return handlers_.apply(*header_, std::move(bytes_), stop_.get_token());
  }

  void End(const absl::Status& status) { this->Finish(ToGrpc(context_, status)); }

  CallContext& context_;
  const Handlers handlers_;
  const size_t max_bytes_;
  Permit permit_;
  std::stop_source stop_;
  Unparsed<Request> received_;
  Request& message_ = received_.message;
  std::optional<Header> header_;
  std::string bytes_;
  Counted counted_{Metrics().open_calls};
};

}  // namespace orrery::server
