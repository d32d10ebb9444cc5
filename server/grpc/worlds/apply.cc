#include "server/grpc/worlds/apply.h"

#include "proto/wire/world/command.h"
#include "server/host/worlds/worlds.h"
#include "sim/base/error.h"
#include "sim/world/interpreter.h"

namespace orrery::server {
namespace {

// Reads a batch, applies it, answers it, and only then reads the next. So there is always exactly
// one thing in progress, and a feeder that runs ahead is held back by flow control instead of a
// queue.
class ApplyStream final
    : public grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse> {
 public:
  explicit ApplyStream(Worlds& worlds) : worlds_(worlds) { StartRead(&request_); }

 private:
  void OnReadDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::OK);
    if (!request_.world().empty()) world_ = request_.world();
    response_.set_batch(batches_++);
    response_.set_request_id(request_.request_id());
    ApplyBatch(worlds_, world_, request_, response_.mutable_applied(),
               [this](const absl::Status& status) { Answer(status); });
  }

  void Answer(const absl::Status& status) {
    if (!status.ok()) {
      v1::ApplyStreamResponse::Error* const error = response_.mutable_error();
      error->set_code(static_cast<int>(status.code()));
      error->set_reason(ReasonOf(status));
      error->set_message(std::string(status.message()));
    }
    StartWrite(&response_);
  }

  void OnWriteDone(bool ok) override {
    if (!ok) return Finish(grpc::Status::CANCELLED);
    response_.Clear();
    StartRead(&request_);
  }

  void OnDone() override { delete this; }

  Worlds& worlds_;
  std::string world_;
  uint64_t batches_ = 0;
  v1::ApplyRequest request_;
  v1::ApplyStreamResponse response_;
};

absl::Status Apply(WorldHost& host, std::span<const Command> commands,
                   const std::string& request_id, v1::ApplyResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(const Receipt receipt, host.Apply(commands, request_id));
  response->set_revision(receipt.revision);
  response->set_tick(receipt.tick);
  response->set_time(receipt.time);
  response->mutable_ids()->Assign(receipt.spawned.begin(), receipt.spawned.end());
  return absl::OkStatus();
}

}  // namespace

void ApplyBatch(Worlds& worlds, std::string_view world, const v1::ApplyRequest& request,
                v1::ApplyResponse* response, absl::AnyInvocable<void(absl::Status)> done) {
  // A command in memory is far larger than an empty one on the wire, so they are counted first.
  if (absl::Status status = CheckBatchSize(request.commands_size(), worlds.options().limits);
      !status.ok()) {
    return done(std::move(status));
  }
  absl::StatusOr<std::vector<Command>> commands = wire::FromProto(request.commands());
  if (!commands.ok()) return done(commands.status());
  worlds.Visit(world, [&request, response, commands = *std::move(commands),
                       done = std::move(done)](const absl::StatusOr<WorldHost*>& host) mutable {
    done(host.ok() ? Apply(**host, commands, request.request_id(), response) : host.status());
  });
}

grpc::ServerBidiReactor<v1::ApplyRequest, v1::ApplyStreamResponse>* NewApplyStream(Worlds& worlds) {
  return new ApplyStream(worlds);
}

}  // namespace orrery::server
