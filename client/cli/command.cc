#include "client/cli/command.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <sstream>

#include "assets/bundle/encodings.h"
#include "proto/fields/read.h"
#include "sim/base/sizes.h"
#include "sim/base/text.h"

namespace orrery::client::cli {
namespace {

constexpr char kSetFlag[] = "--set";

std::string_view LastName(const Parameter& parameter) {
  return std::string_view(parameter.name).substr(parameter.name.rfind(',') + 1);
}

absl::Status SetField(std::string_view path, fields::Node value, rpc::Message& request) {
  fields::Node root;
  ORRERY_RETURN_IF_ERROR(root.Insert(path, std::move(value)));
  return fields::Read(root, request);
}

// PATH=VALUE, where the value is JSON if it looks it.
absl::Status Assign(std::string_view assignment, rpc::Message& request) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    return UsageError(absl::StrFormat("expected PATH=VALUE, not %s", Quoted(assignment)));
  }
  const std::string_view text = assignment.substr(equals + 1);
  fields::Node value = fields::Node::Untyped(text);
  if (text.find_first_of("{[\"") == 0) {
    ORRERY_ASSIGN_OR_RETURN(value, fields::ParseJson(text));
  }
  return SetField(assignment.substr(0, equals), std::move(value), request);
}

}  // namespace

Parameter Positional(std::string name, std::string help, std::string field) {
  return {std::move(name), Parameter::Count::kOne, "", std::move(help), std::move(field)};
}

Parameter Flag(std::string name, std::string value, std::string help, std::string field) {
  return {std::move(name), Parameter::Count::kOptional, std::move(value), std::move(help),
          std::move(field)};
}

Parameter Switch(std::string name, std::string help, std::string field) {
  return {std::move(name), Parameter::Count::kSwitch, "", std::move(help), std::move(field)};
}

Parameter Optional(Parameter parameter) {
  parameter.count = Parameter::Count::kOptional;
  return parameter;
}

Parameter Many(Parameter parameter) {
  parameter.count = Parameter::Count::kMany;
  return parameter;
}

Parameter SetAnyField(std::string_view type) {
  return Many(Flag(kSetFlag, "PATH=VALUE",
                   absl::StrFormat("Any other field of %s; the value may be JSON", type)));
}

std::vector<Parameter> WithMoment(std::vector<Parameter> parameters) {
  parameters.push_back(Flag("--at", "WHEN", "As it was at a world time, or at a UTC time", "at"));
  parameters.push_back(Flag("--ago", "SECONDS", "As it was so long ago", "at.seconds_ago"));
  return parameters;
}

std::vector<Parameter> WithRegion(const std::string& path, std::vector<Parameter> parameters) {
  parameters.insert(parameters.begin() + 1,
                    {Flag("--center", "X,Y,Z", "Of a sphere", path + ".sphere.center"),
                     Flag("--radius", "METRES", "Of a sphere", path + ".sphere.radius"),
                     Flag("--min", "X,Y,Z", "One corner of a box", path + ".box.min"),
                     Flag("--max", "X,Y,Z", "The other", path + ".box.max")});
  return parameters;
}

absl::Status CheckRegion(const Invocation& call) {
  if (call.Has("--min") != call.Has("--max")) return UsageError("a box needs --min and --max");
  if (call.Has("--min") && (call.Has("--center") || call.Has("--radius"))) {
    return UsageError("give a sphere (--center, --radius) or a box (--min, --max), not both");
  }
  return absl::OkStatus();
}

std::vector<std::string> Invocation::All(std::string_view name) const {
  std::vector<std::string> texts;
  for (const auto& [parameter, text] : values) {
    if (LastName(*parameter) == name) texts.push_back(text);
  }
  return texts;
}

std::string Invocation::Get(std::string_view name) const {
  return Has(name) ? All(name).back() : "";
}

absl::Status Invocation::Fill(rpc::Message& request) const {
  for (const auto& [parameter, text] : values) {
    absl::Status status;
    if (parameter->name == kSetFlag) {
      status = Assign(text, request);
    } else if (!parameter->field.empty()) {
      status =
          SetField(parameter->field, {.kind = fields::Node::Kind::kText, .text = text}, request);
    }
    if (!status.ok()) return UsageError(ToStd(Within(LastName(*parameter), status).message()));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ModelInfo> Invocation::Upload(const std::string& name, const std::string& file,
                                                 const v1::UploadModelHeader& header) const {
  const auto progress = [&](size_t sent, size_t total) {
    PrintProgress(absl::StrFormat("%s: sent %s of %s%s", file, SizeText(sent), SizeText(total),
                                  sent == total ? ", importing" : ""));
  };
  absl::StatusOr<v1::ModelInfo> model = client.AddModel(name, file, {header, progress});
  PrintProgress("");
  return model;
}

absl::Status Invocation::Apply(v1::Command command, const std::string& subject,
                               std::string_view outcome) const {
  ORRERY_ASSIGN_OR_RETURN(const v1::ApplyResponse applied,
                          client.Apply(Get("WORLD"), std::move(command)));
  const std::string id = applied.ids().empty() ? "" : absl::StrFormat(", id %d", applied.ids(0));
  Report(applied, absl::StrFormat("%s: %s%s", subject, outcome, id));
  return absl::OkStatus();
}

void Invocation::Report(const rpc::Message& answer, std::string_view line) const {
  PrintLine(json ? fields::ToJson(answer) : line);
}

void Invocation::Report(const rpc::Message& answer, const Table& table) const {
  PrintTable(json ? Table{{fields::ToJson(answer)}} : table);
}

absl::Status Invocation::Save(const std::string& file, std::string_view bytes) const {
  ORRERY_RETURN_IF_ERROR(SaveFile(file, bytes));
  if (file == "-") return absl::OkStatus();
  PrintLine(json ? absl::StrFormat(R"({"file":%s,"sizeBytes":%d})", fields::JsonString(file),
                                   bytes.size())
                 : absl::StrFormat("%s: saved, %s", file, SizeText(bytes.size())));
  return absl::OkStatus();
}

absl::Status UsageError(std::string_view message) {
  return InvalidArgument(kUsageReason, "%s", message);
}

absl::StatusOr<std::string> ReadBytes(const std::string& file) {
  std::ifstream opened;
  if (file != "-") {
    opened.open(file, std::ios::binary);
    if (opened.peek(); opened.fail()) {
      return NotFound("FILE_NOT_FOUND", "cannot read %s: %s", Quoted(file), std::strerror(errno));
    }
  }
  std::ostringstream bytes;
  bytes << (file == "-" ? std::cin.rdbuf() : opened.rdbuf());
  return std::move(bytes).str();
}

absl::StatusOr<std::string> ReadText(const std::string& file) {
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes, ReadBytes(file));
  return assets::PlainText(bytes);
}

absl::Status ForEachFile(const std::vector<std::string>& files,
                         absl::FunctionRef<absl::Status(const std::string&)> handle) {
  if (files.size() == 1) return handle(files.front());
  size_t failures = 0;
  for (const std::string& file : files) {
    absl::Status status = handle(file);
    if (status.ok()) continue;
    // These would be the same for every file.
    if (absl::IsUnavailable(status) || absl::IsUnauthenticated(status) ||
        absl::IsPermissionDenied(status) || ReasonOf(status) == kUsageReason) {
      return status;
    }
    PrintNotice(absl::StrFormat("%s: %s", file, status.message()));
    ++failures;
  }
  if (failures == 0) return absl::OkStatus();
  return InvalidArgument("SOME_FAILED", "%d of %d files failed", failures, files.size());
}

}  // namespace orrery::client::cli
