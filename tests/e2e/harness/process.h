#pragma once

#include <sys/types.h>

#include <array>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

namespace orrery {

// How long a test waits for anything. It only turns a hang into a failure.
inline constexpr int kPatienceSeconds = 120;

// Added to the test's own environment, from which ORRERY_* and proxies are removed.
using Environment = std::map<std::string, std::string>;

// One of the project's built programs, running. It dies with this object, and with the thread that
// started it.
class Process {
 public:
  // `program` is a name such as "orrery-server", or a whole path. `input` is its standard input.
  Process(std::string_view program, const std::vector<std::string>& arguments,
          const Environment& environment = {}, std::string_view input = "");
  ~Process();

  pid_t pid() const { return pid_; }

  // Standard output and standard error so far.
  std::string output() const;
  std::string errors() const;
  // These wait until `text` is there. False if the program ends without it.
  bool WaitForOutput(std::string_view text) const { return WaitFor(0, text); }
  bool WaitForErrors(std::string_view text) const { return WaitFor(1, text); }

  void Signal(int signal) const;
  // Waits for the exit status, which is 128 and the number if a signal killed it.
  int Wait();

 private:
  void Collect(std::array<int, 2> pipes);
  bool WaitFor(size_t stream, std::string_view text) const;

  pid_t pid_ = 0;
  std::optional<int> status_;

  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::array<std::string, 2> texts_;
  bool ended_ = false;
  std::thread collector_;
};

}  // namespace orrery
