#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <jemalloc/jemalloc.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <ctime>
#include <fstream>
#include <limits>
#include <map>

#include "sim/base/overloaded.h"
#include "tests/bench/benchmark.h"

namespace orrery::bench {
namespace {

struct Entry {
  std::string description;
  std::unique_ptr<Benchmark> benchmark;
};

std::map<std::string, Entry>& Entries() {
  static std::map<std::string, Entry> entries;
  return entries;
}

void AddFlag(CLI::App& command, const Flag& flag) {
  const auto add = [&](auto* value) {
    return command.add_option(flag.name, *value, flag.help)->capture_default_str();
  };
  const Overloaded by_type{
      [&](bool* value) { return command.add_flag(flag.name, *value, flag.help); },
      [&](int* value) { return add(value)->check(CLI::Range(1, std::numeric_limits<int>::max())); },
      add};
  std::visit(by_type, flag.value)->required(flag.required);
}

void Print(const Report& report, bool json) {
  std::vector<std::string> lines;
  for (const auto& [name, value] : report) {
    const std::string number = !std::isfinite(value)        ? "null"
                               : value == std::floor(value) ? absl::StrFormat("%.0f", value)
                                                            : absl::StrFormat("%.5g", value);
    lines.push_back(json ? absl::StrFormat(R"("%s": %s)", name, number)
                         : absl::StrFormat("%-28s %s", name, number));
  }
  absl::PrintF("%s\n", json ? "{" + absl::StrJoin(lines, ", ") + "}" : absl::StrJoin(lines, "\n"));
}

int Main(int argc, char** argv) {
  CLI::App app("Measures Orrery's hot paths, with the code that the server runs.", "orrery-bench");
  app.require_subcommand(1);
  bool json = false;
  for (const auto& [name, entry] : Entries()) {
    CLI::App& command = *app.add_subcommand(name, entry.description);
    for (const Flag& flag : entry.benchmark->Flags()) AddFlag(command, flag);
    command.add_flag("--json", json, "Print one JSON object instead of a table");
  }
  CLI11_PARSE(app, argc, argv);

  const absl::StatusOr<Report> report =
      Entries().at(app.get_subcommands().front()->get_name()).benchmark->Run();
  if (!report.ok()) {
    absl::FPrintF(stderr, "orrery-bench: %s\n", report.status().message());
    return 1;
  }
  Print(*report, json);
  return 0;
}

}  // namespace

void Register(std::string name, std::string description, std::unique_ptr<Benchmark> benchmark) {
  Entries()[std::move(name)] = {std::move(description), std::move(benchmark)};
}

double CpuSeconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

double ResidentBytes() {
  mallctl(absl::StrCat("arena.", MALLCTL_ARENAS_ALL, ".purge").c_str(), nullptr, nullptr, nullptr,
          0);
  double mapped_pages = 0;
  double resident_pages = 0;
  double file_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages >> file_pages;
  return (resident_pages - file_pages) * getpagesize();
}

}  // namespace orrery::bench

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws here only for a flag declared wrongly.
int main(int argc, char** argv) { return orrery::bench::Main(argc, argv); }
