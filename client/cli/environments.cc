#include <filesystem>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "proto/scene/scene.h"

namespace orrery::client::cli {
namespace {

std::string PixelsText(const v1::EnvironmentInfo& environment) {
  return absl::StrFormat("%d x %d", environment.width(), environment.height());
}

std::string SourceText(const v1::EnvironmentInfo& environment) {
  return environment.builtin() ? "built in" : "uploaded";
}

absl::Status AddEnvironment(const Invocation& call) {
  const std::string file = call.Get("FILE");
  const std::string name = call.Has("--name") ? call.Get("--name") : NameAfterFile(file);
  if (name.empty()) return UsageError(file + " gives no URL-safe name; use --name");
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(file));
  ORRERY_ASSIGN_OR_RETURN(const auto added, call.client.UploadEnvironment(name, bytes));
  call.Report(added, absl::StrFormat("%s: %s pixels", name, PixelsText(added)));
  return absl::OkStatus();
}

absl::Status ShowEnvironment(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto environment, call.client.GetEnvironment(call.Get("NAME")));
  call.Report(environment, Table{{"name", environment.name()},
                                 {"hash", environment.hash()},
                                 {"pixels", PixelsText(environment)},
                                 {"source", SourceText(environment)}});
  return absl::OkStatus();
}

absl::Status ListEnvironments(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto list, call.client.ListEnvironments());
  Table table = {{"NAME", "PIXELS", "SOURCE"}};
  for (const v1::EnvironmentInfo& environment : list.environments()) {
    table.push_back({environment.name(), PixelsText(environment), SourceText(environment)});
  }
  call.Report(list, table);
  return absl::OkStatus();
}

absl::Status RemoveEnvironment(const Invocation& call) {
  ORRERY_RETURN_IF_ERROR(call.client.DeleteEnvironment(call.Get("NAME")));
  call.Report(v1::DeleteEnvironmentResponse(), call.Get("NAME") + ": removed");
  return absl::OkStatus();
}

absl::Status ExportEnvironment(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes,
                          call.client.DownloadEnvironment(call.Get("NAME")));
  const std::string usual = call.Get("NAME") + ".hdr";
  if (std::error_code ignored; !call.Has("--output") && std::filesystem::exists(usual, ignored)) {
    return AlreadyExists("FILE_EXISTS", "%s exists, and may be the original; name a file with -o",
                         Quoted(usual));
  }
  return call.Save(call.Has("--output") ? call.Get("--output") : usual, bytes);
}

}  // namespace

std::vector<Command> EnvironmentCommands() {
  const Parameter name = Positional("NAME", "The environment");
  return {
      {"environment",
       "add",
       "Upload a panorama that can light pictures",
       {Positional("FILE", "An equirectangular Radiance .hdr file"),
        Flag("--name", "NAME", "What to call it; by default, as its file")},
       AddEnvironment},
      {"environment", "show", "Describe an environment", {name}, ShowEnvironment},
      {"environment", "list", "List the environments", {}, ListEnvironments},
      {"environment", "remove", "Remove an environment", {name}, RemoveEnvironment},
      {"environment",
       "export",
       "Save an environment as it is kept",
       {name, Flag("-o,--output", "FILE", "By default NAME.hdr; - is standard output")},
       ExportEnvironment},
  };
}

}  // namespace orrery::client::cli
