#include "server/log/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include <string>

#include "sim/base/text.h"

namespace orrery::server {
namespace {

constexpr char kTextPattern[] = "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v";
constexpr char kJsonPattern[] = R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":"%v"})";

LogFormat log_format = LogFormat::kText;

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::debug, spdlog::level::info,
                                                   spdlog::level::warn, spdlog::level::err};
  return kLevels[static_cast<int>(level)];
}

// Never destroyed, so that a thread may log while the program exits.
spdlog::logger& Log() {
  static spdlog::logger* const log = [] {
    auto* logger = new spdlog::logger("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    logger->set_pattern(kTextPattern, spdlog::pattern_time_type::utc);
    return logger;
  }();
  return *log;
}

std::string Escaped(std::string_view line) {
  std::string escaped;
  for (const char byte : ValidUtf8(line)) {
    if (static_cast<unsigned char>(byte) < ' ') {
      absl::StrAppendFormat(&escaped, "\\u%04x", byte);
      continue;
    }
    if (log_format == LogFormat::kJson && (byte == '"' || byte == '\\')) escaped += '\\';
    escaped += byte;
  }
  return escaped;
}

}  // namespace

void ConfigureLog(const LogOptions& options) {
  log_format = options.format;
  Log().set_level(ToSpdlog(options.level));
  Log().set_pattern(log_format == LogFormat::kJson ? kJsonPattern : kTextPattern,
                    spdlog::pattern_time_type::utc);
}

void WriteLog(LogLevel level, std::string_view line) {
  if (Log().should_log(ToSpdlog(level))) Log().log(ToSpdlog(level), "{}", Escaped(line));
}

}  // namespace orrery::server
