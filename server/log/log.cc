#include "server/log/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

namespace orrery::server {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr spdlog::level::level_enum kLevels[] = {spdlog::level::debug, spdlog::level::info,
                                                   spdlog::level::warn, spdlog::level::err};
  return kLevels[static_cast<int>(level)];
}

// Never destroyed, so that a thread may log while the program exits.
spdlog::logger& Log() {
  static spdlog::logger* const log = [] {
    auto* logger = new spdlog::logger("", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    logger->set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %^%l%$ %v", spdlog::pattern_time_type::utc);
    return logger;
  }();
  return *log;
}

}  // namespace

void SetLogLevel(LogLevel level) { Log().set_level(ToSpdlog(level)); }

void WriteLog(LogLevel level, std::string_view line) {
  Log().log(ToSpdlog(level), spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace orrery::server
