#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "sim/base/sizes.h"

namespace orrery::server {

// Declares flags under headings, each with its ORRERY_* variable.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Heading(std::string heading) { heading_ = std::move(heading); }

  CLI::Option* Switch(const std::string& name, bool& value, const std::string& help) {
    return Finish(app_.add_flag(name, value, help), name);
  }

  template <typename Value>
  CLI::Option* Text(const std::string& name, Value& value, const std::string& help) {
    return Finish(app_.add_option(name, value, help), name);
  }

  // `names` are those of the enumerators, in order.
  template <typename Enum>
  void Choice(const std::string& name, Enum& value, const std::string& help,
              const std::vector<std::string>& names) {
    const auto set = [&value, names](const std::string& given) {
      value = static_cast<Enum>(std::ranges::find(names, given) - names.begin());
    };
    Finish(
        app_.add_option_function<std::string>(name, set, help + ": " + absl::StrJoin(names, ", ")),
        name)
        ->transform(CLI::IsMember(names, CLI::ignore_case).description(""))
        ->type_name("WORD")
        ->default_str(names[static_cast<size_t>(value)]);
  }

  // A number from `low` to `high`, and whole if `value` is.
  template <typename Value>
  CLI::Option* Number(const std::string& name, Value& value, const std::string& help,
                      double low = 1, double high = 1e9) {
    return AddNumber(
        name, [&value](double number) { value = static_cast<Value>(number); },
        static_cast<double>(value), std::is_integral_v<Value>, help, low, high);
  }

  void Seconds(const std::string& name, std::chrono::duration<double>& value,
               const std::string& help, double low = 0.001, double high = 1e6) {
    AddNumber(
        name, [&value](double number) { value = std::chrono::duration<double>(number); },
        value.count(), false, help, low, high);
  }

  template <typename Value>
  void Bytes(const std::string& name, Value& value, const std::string& help, uint64_t low = 0,
             uint64_t high = uint64_t{1} << 50) {
    const auto check_and_set = [=, &value](const std::string& given) {
      const std::optional<uint64_t> bytes = ParseSize(given);
      if (!bytes || *bytes < low || *bytes > high) {
        throw CLI::ValidationError(
            name, absl::StrFormat("give a size from %s to %s, such as 65536, 64MiB or 1GB",
                                  SizeText(low), SizeText(high)));
      }
      value = static_cast<Value>(*bytes);
    };
    Finish(app_.add_option_function<std::string>(name, check_and_set, help), name)
        ->type_name("SIZE")
        ->default_str(absl::StrReplaceAll(SizeText(value), {{" ", ""}}));
  }

 private:
  CLI::Option* AddNumber(const std::string& name, const std::function<void(double)>& set,
                         double initial, bool whole, const std::string& help, double low,
                         double high) {
    const auto check_and_set = [=](const double& number) {
      if (!(number >= low && number <= high) || (whole && number != std::floor(number))) {
        throw CLI::ValidationError(name, absl::StrFormat("give a %snumber from %.15g to %.15g",
                                                         whole ? "whole " : "", low, high));
      }
      set(number);
    };
    return Finish(app_.add_option_function<double>(name, check_and_set, help), name)
        ->type_name("N")
        ->default_str(absl::StrFormat("%.15g", initial));
  }

  CLI::Option* Finish(CLI::Option* option, const std::string& name) const {
    const std::string words = absl::StrReplaceAll(name.substr(2), {{"-", "_"}});
    return option->group(heading_)->envname("ORRERY_" + absl::AsciiStrToUpper(words));
  }

  CLI::App& app_;
  std::string heading_;
};

}  // namespace orrery::server
