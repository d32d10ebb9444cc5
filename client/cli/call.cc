#include "client/cli/command.h"
#include "client/cli/output.h"
#include "proto/rpc/methods.h"
#include "sim/base/text.h"

namespace orrery::client::cli {
namespace {

void ListMethods() {
  const auto side = [](bool streams, const auto* type) {
    return (streams ? "stream " : "") + type->name();
  };
  Table table = {{"SERVICE", "METHOD", "REQUEST", "ANSWER"}};
  for (const rpc::Method* method : rpc::AllMethods()) {
    table.push_back({method->service()->name(), method->name(),
                     side(method->client_streaming(), method->input_type()),
                     side(method->server_streaming(), method->output_type())});
  }
  PrintTable(table);
}

absl::StatusOr<std::string> JsonOf(const std::string& argument) {
  if (argument == "-") return ReadText(argument);
  return argument.starts_with('@') ? ReadText(argument.substr(1)) : ValidUtf8(argument);
}

absl::Status Call(const Invocation& call) {
  if (!call.Has("METHOD")) {
    ListMethods();
    return absl::OkStatus();
  }
  const absl::StatusOr<const rpc::Method*> found = rpc::FindMethod(call.Get("METHOD"));
  if (!found.ok()) return UsageError(ToStd(found.status().message()));
  const rpc::Method& method = **found;

  const auto request = rpc::NewMessage(*method.input_type());
  ORRERY_ASSIGN_OR_RETURN(const std::string json, JsonOf(call.Get("JSON")));
  if (const absl::Status read = fields::FromJson(json, *request); !read.ok()) {
    return UsageError(ToStd(read.message()));
  }
  ORRERY_RETURN_IF_ERROR(call.Fill(*request));

  rpc::Stream stream = call.client.caller().Open(method.name());
  stream.Write(*request, /*last=*/true);
  const auto answer = rpc::NewMessage(*method.output_type());
  while (stream.Read(*answer)) PrintLine(fields::ToJson(*answer));
  return stream.Finish();
}

}  // namespace

std::vector<Command> CallCommands() {
  return {{"",
           "call",
           "Call any method, and print each answer as a line of JSON",
           {Optional(Positional("METHOD", "Such as GetPose; without one, they are listed")),
            Optional(Positional("JSON", "The request; or @FILE; or - for standard input")),
            SetAnyField("the request")},
           Call}};
}

}  // namespace orrery::client::cli
