#include "server/host/writes/apply_batch.h"

#include <absl/container/flat_hash_set.h>

#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/command.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/journal.h"
#include "server/host/worlds/worlds.h"
#include "server/host/writes/stamp.h"
#include "sim/base/error.h"
#include "sim/world/commands/interpreter.h"

namespace orrery::server {
namespace {

std::vector<std::string> ModelsIn(const v1::ApplyRequest& request) {
  absl::flat_hash_set<std::string_view> names;
  for (const v1::Command& command : request.commands()) {
    for (const std::string* name : {&command.spawn().model(), &command.scatter().entity().model(),
                                    &command.update().model()}) {
      if (!name->empty()) names.insert(*name);
    }
  }
  return {names.begin(), names.end()};
}

absl::StatusOr<Receipt> Apply(WorldHost& host, Sessions& sessions, std::span<Command> commands,
                              const v1::ApplyRequest& request) {
  ORRERY_RETURN_IF_ERROR(StampSamples(host, request, commands));
  if (!request.session().empty()) {
    return sessions.Apply(host, request.session(), commands, request.request_id());
  }
  ORRERY_RETURN_IF_ERROR(host.journal().writable());
  return host.Apply(commands, request.request_id());
}

void WriteCut(const Cut& cut, v1::ApplyResponse::Cut& out) {
  out.set_command(cut.command);
  out.set_reason(static_cast<v1::ApplyResponse::Cut::Reason>(static_cast<int>(cut.reason) + 1));
  if (cut.position) wire::ToProto(*cut.position, out.mutable_position());
}

void ReportApplied(WorldHost& host, const Receipt& receipt, bool waits, BatchListener listener) {
  BatchResult outcome;
  outcome.response.set_revision(receipt.revision);
  outcome.response.set_tick(receipt.tick);
  outcome.response.set_time(receipt.time);
  outcome.response.mutable_ids()->Assign(receipt.spawned.begin(), receipt.spawned.end());
  for (const Cut& cut : receipt.cuts) WriteCut(cut, *outcome.response.add_cuts());
  listener.decided();

  auto answer = [&host, outcome = std::move(outcome),
                 done = std::move(listener.done)](const absl::Status& status) mutable {
    if (!status.ok()) return done(status);
    outcome.durable_revision = host.journal().durable_revision();
    done(std::move(outcome));
  };
  if (waits) return host.journal().WhenDurable(std::move(answer));
  answer(absl::OkStatus());
}

}  // namespace

void ApplyBatch(Worlds& worlds, Sessions& sessions, const v1::ApplyRequest& request,
                BatchListener listener) {
  // A command in memory is far larger than an empty one on the wire, so they are counted first.
  if (absl::Status status = CheckBatchSize(request.commands_size(), worlds.options().limits);
      !status.ok()) {
    return listener.Refuse(std::move(status));
  }
  absl::StatusOr<std::vector<Command>> commands = wire::FromProto(request.commands());
  if (!commands.ok()) return listener.Refuse(commands.status());
  worlds.Visit(request.world(), ModelsIn(request),
               [&sessions, &request, commands = *std::move(commands),
                listener = std::move(listener)](const absl::StatusOr<WorldHost*>& host) mutable {
                 const auto receipt =
                     host.ok() ? Apply(**host, sessions, commands, request) : host.status();
                 if (!receipt.ok()) return listener.Refuse(receipt.status());
                 // What a session may change is never stored.
                 const bool waits = !request.write_behind() && request.session().empty();
                 ReportApplied(**host, *receipt, waits, std::move(listener));
               });
}

}  // namespace orrery::server
