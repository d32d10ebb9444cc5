// The server's log, on standard error. Pass users' text through Quoted(), and never log a secret.

#pragma once

#include <absl/strings/str_format.h>

#include <string_view>

namespace orrery::server {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

enum class LogFormat { kText, kJson };

struct LogOptions {
  LogLevel level = LogLevel::kInfo;     // --log-level: what is below it is dropped.
  LogFormat format = LogFormat::kText;  // --log-format
};

// Call it before any other thread starts.
void ConfigureLog(const LogOptions& options);

// Whatever `line` holds, it stays one line.
void WriteLog(LogLevel level, std::string_view line);

// Logs at one level: LogInfo("world %s created", name).
struct Logger {
  template <typename... Args>
  void operator()(const absl::FormatSpec<Args...>& format, const Args&... args) const {
    WriteLog(level, absl::StrFormat(format, args...));
  }

  LogLevel level;
};

inline constexpr Logger LogDebug{LogLevel::kDebug};
inline constexpr Logger LogInfo{LogLevel::kInfo};
inline constexpr Logger LogWarning{LogLevel::kWarning};
inline constexpr Logger LogError{LogLevel::kError};

}  // namespace orrery::server
