#include "tests/postgres/test_postgres.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cctype>
#include <csignal>
#include <fstream>
#include <stdexcept>

namespace orrery {
namespace {

namespace fs = std::filesystem;

// Below the ports that the system gives out, so it is still free after a restart.
constexpr const char* kPort = "15432";
constexpr uid_t kNobody = 65534;

// No other test that is running has it.
std::string OwnHost() {
  const pid_t pid = getpid();
  return absl::StrFormat("127.%d.%d.%d", 1 + (pid >> 16), pid >> 8 & 255, pid & 255);
}

fs::path ProgramOf(const std::string& name) {
  std::error_code absent;
  for (const fs::directory_entry& version : fs::directory_iterator("/usr/lib/postgresql", absent)) {
    if (exists(version.path() / "bin/postgres")) return version.path() / "bin" / name;
  }
  throw std::runtime_error("PostgreSQL is not installed; ./dev test installs it");
}

// For setpriv, because PostgreSQL refuses to run as root.
std::vector<std::string> Unprivileged(const std::string& program,
                                      const std::vector<std::string>& arguments) {
  std::vector<std::string> words = {"--pdeathsig=KILL"};
  if (geteuid() == 0) {
    words.insert(words.end(), {"--reuid=65534", "--regid=65534", "--clear-groups"});
  }
  words.push_back(ProgramOf(program));
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

// The fields of /proc/PID/stat from the third, the state, on. None if there is no such process.
std::vector<std::string> StatOf(const std::string& pid) {
  std::string line;
  if (!std::getline(std::ifstream("/proc/" + pid + "/stat"), line)) return {};
  return absl::StrSplit(line.substr(line.rfind(')') + 2), ' ');
}

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const std::string pid = entry.path().filename();
    if (std::isdigit(pid[0]) == 0) continue;
    const std::vector<std::string> stat = StatOf(pid);
    if (!stat.empty() && std::stoi(stat[1]) == parent) children.push_back(std::stoi(pid));
  }
  return children;
}

}  // namespace

TestPostgres::TestPostgres(std::vector<std::string> settings)
    : settings_(std::move(settings)), host_(OwnHost()) {
  const fs::path password = folder_.Write("password", kPassword);
  if (geteuid() == 0 && chown(folder_.path().c_str(), kNobody, kNobody) != 0) {
    throw std::runtime_error("cannot give PostgreSQL a folder");
  }
  Run("initdb", {"--pgdata", folder_.path() / "data", "--username=orrery", "--pwfile", password,
                 "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync"});
  Start();
}

// Unlike SIGKILL, this has it give back its shared memory.
TestPostgres::~TestPostgres() {
  if (!server_) return;
  Signal(SIGCONT);
  server_->Signal(SIGQUIT);
  server_->Wait();
}

std::string TestPostgres::address() const { return host_ + ":" + kPort; }

std::string TestPostgres::url() const {
  return "postgres://orrery:s3cret%40%2F@" + address() + "/postgres";
}

std::string TestPostgres::Ask(const std::string& sql) const {
  std::string output = Run("psql", {"-XAtq", "--set=ON_ERROR_STOP=1", url()}, sql);
  if (output.ends_with('\n')) output.pop_back();
  return output;
}

// Without comments, and without the lines that only some versions of psql know.
std::string TestPostgres::Dump() const {
  std::string dump;
  const std::string whole = Run("pg_dump", {"--no-owner", "--inserts", url()});
  for (const auto line : absl::StrSplit(whole, '\n')) {
    if (!line.empty() && line[0] != '-' && line[0] != '\\') dump += std::string(line) + "\n";
  }
  return dump;
}

void TestPostgres::DumpAndRestore() const {
  const std::string file = folder_.path() / "dump";
  Run("pg_dump", {"--format=custom", "--file", file, url()});
  Ask("DROP SCHEMA orrery CASCADE");
  Run("pg_restore", {"--exit-on-error", "--dbname", url(), file});
}

std::unique_ptr<Process> TestPostgres::AddSynchronousStandby() const {
  const fs::path directory = folder_.path() / "standby";
  fs::create_directory(directory);
  fs::permissions(directory, fs::perms::all);
  auto standby = std::make_unique<Process>(
      "/usr/bin/setpriv", Unprivileged("pg_receivewal", {"--synchronous", "--directory", directory,
                                                         "--dbname", url()}));
  Ask("ALTER SYSTEM SET synchronous_standby_names = '*'; SELECT pg_reload_conf()");
  Ask(absl::StrFormat(R"(
      SET statement_timeout = '%ds';
      DO $$ BEGIN
        WHILE NOT EXISTS (SELECT FROM pg_stat_replication WHERE sync_state = 'sync') LOOP
          PERFORM pg_sleep(0.01), pg_stat_clear_snapshot();
        END LOOP;
      END $$)",
                      kPatienceSeconds));
  return standby;
}

double TestPostgres::CpuSeconds() const {
  std::vector<pid_t> processes = ChildrenOf(server_->pid());
  processes.push_back(server_->pid());
  double ticks = 0;
  for (const pid_t process : processes) {
    const std::vector<std::string> stat = StatOf(std::to_string(process));
    // Its own and its ended children's, in user mode and in the kernel.
    for (size_t field = 11; field < 15 && !stat.empty(); ++field) ticks += std::stod(stat[field]);
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

// The parent stands still meanwhile, so that it starts no child which the signal would miss.
void TestPostgres::Signal(int signal) const {
  server_->Signal(SIGSTOP);
  for (const pid_t child : ChildrenOf(server_->pid())) kill(child, signal);
  server_->Signal(signal);
}

void TestPostgres::Kill() {
  Signal(SIGKILL);
  server_.reset();
}

void TestPostgres::Start() {
  std::vector<std::string> arguments = {"-D",
                                        folder_.path() / "data",
                                        "-h",
                                        host_,
                                        "-p",
                                        kPort,
                                        "--unix_socket_directories=",
                                        "--shared_buffers=32MB",
                                        "--dynamic_shared_memory_type=mmap"};
  for (const std::string& setting : settings_) arguments.push_back("--" + setting);
  server_.emplace("/usr/bin/setpriv", Unprivileged("postgres", arguments));
  if (!server_->WaitForErrors("ready to accept connections")) {
    throw std::runtime_error("PostgreSQL did not start:\n" + server_->errors());
  }
}

std::string TestPostgres::Run(const std::string& program, const std::vector<std::string>& arguments,
                              const std::string& input) const {
  Process process("/usr/bin/setpriv", Unprivileged(program, arguments),
                  {{"HOME", folder_.path()}, {"LC_ALL", "C"}}, input);
  if (process.Wait() != 0) throw std::runtime_error(program + " failed:\n" + process.errors());
  return process.output();
}

}  // namespace orrery
