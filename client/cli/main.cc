// orrery: the command-line client.

#include <absl/strings/match.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "sim/base/text.h"

namespace orrery::client::cli {
namespace {

enum ExitStatus { kDone = 0, kFailed = 1, kBadUsage = 2, kUnreachable = 3 };

constexpr char kCommonFlags[] =
    "--server, --token, --tls, --ca, --timeout and --json go with every command.";
constexpr char kFooter[] = R"(Examples:
  orrery model add Fox.glb --name fox
  orrery world create wood
  orrery spawn wood vixen --model fox --at 4,0,0 --scale 0.01 --clip Walk
  orrery watch wood --center 0,0,0 --radius 20
  orrery snapshot wood -o wood.png
  orrery thumbnail models/ -o pictures/

Exit status: 0 done, 1 failed, 2 bad usage, 3 the server cannot be reached.)";

struct Globals {
  std::string server = kDefaultAddress;
  ClientOptions options;
  std::string ca_file;
  bool json = false;
};

// A command's place in the parser.
struct Entry {
  Command command;
  CLI::App* app = nullptr;
  std::vector<const CLI::Option*> options;  // One for each parameter.
};

const CLI::Option* AddParameter(CLI::App& app, const Parameter& parameter) {
  using Count = Parameter::Count;
  if (parameter.count == Count::kSwitch) {
    return app.add_flag(parameter.name)->description(parameter.help);
  }
  CLI::Option* const option =
      app.add_option(parameter.name)->description(parameter.help)->type_name(parameter.value);
  if (parameter.count == Count::kOne) option->required();
  if (parameter.count == Count::kMany) option->take_all();
  if (parameter.count == Count::kMany && option->get_positional()) {
    option->required()->expected(1, -1)->allow_extra_args();
  }
  return option;
}

std::vector<Entry> AddCommands(CLI::App& app) {
  const std::map<std::string, CLI::App*> groups = {
      {"", &app},
      {"model", app.add_subcommand("model", "Add, show, list, remove or export models")},
      {"environment",
       app.add_subcommand("environment", "Add, show, list, remove or export panoramas")},
      {"world",
       app.add_subcommand("world", "Create, list, show, pause, step, export or delete worlds")},
      {"scene", app.add_subcommand("scene", "Load a scene file")},
      {"session", app.add_subcommand("session", "List, replay or close sessions")},
  };
  for (const auto& [name, group] : groups) group->require_subcommand(0, 1);

  std::vector<Entry> entries;
  for (const auto commands : {ModelCommands, EnvironmentCommands, WorldCommands, EntityCommands,
                              MovementCommands, ReadCommands, StreamCommands, PictureCommands,
                              DatasetCommands, AccessCommands, CallCommands}) {
    for (const Command& command : commands()) {
      Entry& entry = entries.emplace_back(
          Entry{command, groups.at(command.group)->add_subcommand(command.name, command.help)});
      entry.app->footer(kCommonFlags);
      for (const Parameter& parameter : command.parameters) {
        entry.options.push_back(AddParameter(*entry.app, parameter));
      }
    }
  }
  return entries;
}

void AddGlobals(CLI::App& app, Globals& globals) {
  app.set_version_flag("--version", "orrery " ORRERY_VERSION);
  app.add_option("--server", globals.server, "The server's gRPC address")
      ->type_name("HOST:PORT")
      ->capture_default_str()
      ->envname("ORRERY_SERVER");
  app.add_option("--token", globals.options.token, "A bearer token to send")
      ->type_name("TOKEN")
      ->envname("ORRERY_TOKEN");
  app.add_flag("--tls", globals.options.tls, "Connect with TLS")->envname("ORRERY_TLS");
  app.add_option("--ca", globals.ca_file,
                 "Connect with TLS, and trust this PEM file's certificates")
      ->type_name("FILE")
      ->envname("ORRERY_CA");
  app.add_option("--timeout", globals.options.timeout_seconds, "Give up on a call after this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e6).description(""));
  app.add_flag("--json", globals.json, "Print JSON instead of tables, an answer a line");
}

// gRPC gives the cause only in its own words.
void ExplainUnreachable(const absl::Status& status, const std::string& address) {
  const absl::string_view cause = status.message();
  if (absl::StrContains(cause, "Connection refused")) {
    PrintNotice("no server answers at " + address);
    PrintNotice("start one with orrery-server, or give its address with --server or ORRERY_SERVER");
    return;
  }
  PrintNotice(absl::StrFormat("cannot talk to a server at %s: %s", address, cause));
  PrintNotice(
      "give its gRPC address, not its HTTP one; and --tls or --ca only if it has a "
      "certificate, which must be for that host");
}

ExitStatus Explain(const absl::Status& status, const std::string& address) {
  if (status.ok()) return kDone;
  const std::string reason = ReasonOf(status);
  if (reason == rpc::kUnreachableReason) {
    ExplainUnreachable(status, address);
    return kUnreachable;
  }
  if (reason == kUsageReason) {
    PrintNotice(ToStd(status.message()));
    return kBadUsage;
  }
  PrintNotice(absl::StrFormat("%s (%s)", status.message(), reason));
  if (absl::IsUnauthenticated(status)) PrintNotice("give a token with --token or ORRERY_TOKEN");
  return kFailed;
}

absl::StatusOr<ClientOptions> OptionsOf(const Globals& globals) {
  ClientOptions options = globals.options;
  if (globals.ca_file.empty()) return options;
  ORRERY_ASSIGN_OR_RETURN(options.ca_pem, ReadText(globals.ca_file));
  if (absl::StrContains(options.ca_pem, "CERTIFICATE-----")) return options;
  return UsageError(Quoted(globals.ca_file) + " holds no certificate in PEM form");
}

ExitStatus Run(const Entry& entry, const Globals& globals) {
  const absl::StatusOr<ClientOptions> options = OptionsOf(globals);
  if (!options.ok()) return Explain(Within("--ca", options.status()), globals.server);
  const Client client(globals.server, *options);
  Invocation call = {.client = client, .json = globals.json};
  for (size_t i = 0; i < entry.options.size(); ++i) {
    const Parameter& parameter = entry.command.parameters[i];
    for (const std::string& text : entry.options[i]->results()) {
      // A switch may be turned off again: --paused=false.
      if (parameter.count == Parameter::Count::kSwitch && text == "false") continue;
      call.values.emplace_back(&parameter, text);
    }
  }
  absl::Status outcome = entry.command.run(call);
  if (std::ferror(stdout) != 0) {
    outcome.Update(DataLoss("CANNOT_WRITE", "cannot write to standard output"));
  }
  return Explain(outcome, client.address());
}

int Main(int argc, char** argv) {
  // The program says what went wrong in its own words.
  setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);

  CLI::App app("The command-line client of Orrery, a server for living 3D worlds.", "orrery");
  app.fallthrough();
  Globals globals;
  AddGlobals(app, globals);
  const std::vector<Entry> entries = AddCommands(app);
  app.footer(kFooter);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    PrintNotice(absl::StrFormat("%s; see --help", error.what()));
    return kBadUsage;
  }

  for (const Entry& entry : entries) {
    if (entry.app->parsed()) return Run(entry, globals);
  }
  absl::FPrintF(stderr, "%s", app.help());
  return kBadUsage;
}

}  // namespace
}  // namespace orrery::client::cli

int main(int argc, char** argv) {
  try {
    return orrery::client::cli::Main(argc, argv);
  } catch (const std::exception& error) {
    orrery::client::cli::PrintNotice(error.what());
    return orrery::client::cli::kFailed;
  }
}
