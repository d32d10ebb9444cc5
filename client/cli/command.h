// The program's commands as a table, so that only main.cc has to compile the parser. Most
// parameters name a field of a request, and are read as a scene file's values are.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/status.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cli/output.h"
#include "client/cpp/client.h"

namespace orrery::client::cli {

struct Parameter {
  enum class Count { kOne, kOptional, kMany, kSwitch };

  std::string name;  // "WORLD" for a positional one, and otherwise "--at" or "-o,--output".
  Count count = Count::kOptional;
  std::string value;  // What the help shows after a flag, such as "X,Y,Z".
  std::string help;
  std::string field;  // The dotted path that Fill sets, if any.
};

Parameter Positional(std::string name, std::string help, std::string field = "");
Parameter Flag(std::string name, std::string value, std::string help, std::string field = "");
Parameter Switch(std::string name, std::string help, std::string field = "");
Parameter Optional(Parameter parameter);
Parameter Many(Parameter parameter);
// --set PATH=VALUE, which reaches the fields of `type` that have no flag.
Parameter SetAnyField(std::string_view type);

// Adds the flags that describe the Region at `path`.
std::vector<Parameter> WithRegion(const std::string& path, std::vector<Parameter> parameters);

// Adds the flags that set a read's `at`.
std::vector<Parameter> WithMoment(std::vector<Parameter> parameters);

// A command as it was typed.
struct Invocation {
  // `name` is the parameter's last: "--output".
  std::vector<std::string> All(std::string_view name) const;
  std::string Get(std::string_view name) const;
  bool Has(std::string_view name) const { return !All(name).empty(); }

  // Sets the fields that the given parameters name. An error is a UsageError.
  absl::Status Fill(rpc::Message& request) const;

  template <typename Request>
  absl::StatusOr<Request> Filled() const {
    Request request;
    ORRERY_RETURN_IF_ERROR(Fill(request));
    return request;
  }

  // Calls a unary method with the parameters on top of `request`.
  template <typename Response, typename Request>
  absl::StatusOr<Response> Ask(std::string_view method, Request request) const {
    ORRERY_RETURN_IF_ERROR(Fill(request));
    return client.Call<Response>(method, request);
  }

  // Uploads a file with its companions, and shows how far it is.
  absl::StatusOr<v1::ModelInfo> Upload(const std::string& name, const std::string& file,
                                       const v1::UploadModelHeader& header = {}) const;

  // Applies one command to WORLD, and reports "subject: outcome".
  absl::Status Apply(v1::Command command, const std::string& subject,
                     std::string_view outcome) const;

  // These print `answer` with --json, and otherwise its summary.
  void Report(const rpc::Message& answer, std::string_view line) const;
  void Report(const rpc::Message& answer, const Table& table) const;
  // Saves a file, and says so.
  absl::Status Save(const std::string& file, std::string_view bytes) const;

  const Client& client;
  bool json = false;
  std::vector<std::pair<const Parameter*, std::string>> values;
};

struct Command {
  std::string group;  // "model" of "model add"; or empty.
  std::string name;
  std::string help;
  std::vector<Parameter> parameters;
  absl::Status (*run)(const Invocation&) = nullptr;
};

// A fault in the command line, which has an exit status of its own.
inline constexpr char kUsageReason[] = "BAD_USAGE";
absl::Status UsageError(std::string_view message);

// "-" is standard input.
absl::StatusOr<std::string> ReadBytes(const std::string& file);
// The same for a text file, however it was saved.
absl::StatusOr<std::string> ReadText(const std::string& file);

// One bad file does not hold up the rest of a folder: it is reported, and counted in the result.
absl::Status ForEachFile(const std::vector<std::string>& files,
                         absl::FunctionRef<absl::Status(const std::string&)> handle);

// Refuses flags of WithRegion that describe no one shape.
absl::Status CheckRegion(const Invocation& call);

std::vector<Command> ModelCommands();
std::vector<Command> EnvironmentCommands();
std::vector<Command> WorldCommands();
std::vector<Command> EntityCommands();
std::vector<Command> MovementCommands();
std::vector<Command> ReadCommands();
std::vector<Command> StreamCommands();
std::vector<Command> PictureCommands();
std::vector<Command> DatasetCommands();
std::vector<Command> AccessCommands();
std::vector<Command> CallCommands();

}  // namespace orrery::client::cli
