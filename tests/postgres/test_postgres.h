#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tests/e2e/harness/process.h"
#include "tests/support/files.h"

namespace orrery {

// A new PostgreSQL, as Debian installs it, on a loopback address of its own. Trouble with it
// throws, which fails the test.
class TestPostgres {
 public:
  static constexpr const char* kPassword = "s3cret@/";

  // `settings` are such as "max_connections=10".
  explicit TestPostgres(std::vector<std::string> settings = {});
  ~TestPostgres();

  // HOST:PORT.
  std::string address() const;
  std::string url() const;

  // Runs any number of statements, and gives what they print, without the last line break.
  std::string Ask(const std::string& sql) const;
  std::string Dump() const;
  // Dumps the database with pg_dump, drops Orrery's tables, and brings them back with pg_restore.
  void DumpAndRestore() const;
  // Starts a pg_receivewal that every commit waits for, as for a synchronous standby.
  std::unique_ptr<Process> AddSynchronousStandby() const;
  // That all its processes have used, past ones too.
  double CpuSeconds() const;

  // To each of its processes.
  void Signal(int signal) const;
  // With SIGKILL, so that Start has to recover.
  void Kill();
  // Returns once it answers.
  void Start();

 private:
  std::string Run(const std::string& program, const std::vector<std::string>& arguments,
                  const std::string& input = "") const;

  const std::vector<std::string> settings_;
  TemporaryFolder folder_;
  const std::string host_;
  std::optional<Process> server_;
};

}  // namespace orrery
