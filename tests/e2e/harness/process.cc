#include "tests/e2e/harness/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>

#include "sim/base/check.h"

namespace orrery {
namespace {

constexpr std::chrono::seconds kPatience(kPatienceSeconds);

// Tests are in test-bin, beside bin.
std::string PathOf(std::string_view program) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin" /
         program;
}

std::vector<std::string> Variables(const Environment& environment) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : environment) {
    variables.emplace_back(name).append("=").append(value);
  }
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string variable = *inherited;
    const std::string name = variable.substr(0, variable.find('='));
    if (name.starts_with("ORRERY_") || name.ends_with("_proxy")) continue;
    if (!environment.contains(name)) variables.push_back(variable);
  }
  return variables;
}

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

}  // namespace

Process::Process(std::string_view program, const std::vector<std::string>& arguments,
                 const Environment& environment, std::string_view input) {
  std::vector<std::string> words = {PathOf(program)};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> variables = Variables(environment);
  const std::vector<char*> argv = Pointers(words);
  const std::vector<char*> envp = Pointers(variables);

  const int in = memfd_create("input", MFD_CLOEXEC);
  int out[2];
  int err[2];
  ORRERY_CHECK(pwrite(in, input.data(), input.size(), 0) == std::ssize(input));
  ORRERY_CHECK(pipe2(out, O_CLOEXEC) == 0 && pipe2(err, O_CLOEXEC) == 0);

  // Not fork, whose handlers in gRPC would run in a test that has calls open.
  pid_ = _Fork();
  ORRERY_CHECK(pid_ >= 0);
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    dup2(in, STDIN_FILENO);
    dup2(out[1], STDOUT_FILENO);
    dup2(err[1], STDERR_FILENO);
    execve(argv[0], argv.data(), envp.data());
    _exit(127);
  }
  for (const int childs_end : {in, out[1], err[1]}) close(childs_end);
  collector_ = std::thread(&Process::Collect, this, std::array{out[0], err[0]});
}

Process::~Process() {
  Signal(SIGKILL);
  Wait();
}

std::string Process::output() const {
  const std::lock_guard lock(mutex_);
  return texts_[0];
}

std::string Process::errors() const {
  const std::lock_guard lock(mutex_);
  return texts_[1];
}

void Process::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

int Process::Wait() {
  if (status_) return *status_;
  {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, kPatience, [&] { return ended_; })) Signal(SIGKILL);
  }
  int status = 0;
  waitpid(pid_, &status, 0);
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  collector_.join();
  return *status_;
}

void Process::Collect(std::array<int, 2> pipes) {
  pollfd watched[] = {{.fd = pipes[0], .events = POLLIN}, {.fd = pipes[1], .events = POLLIN}};
  for (bool open = true; open;) {
    if (poll(watched, 2, -1) < 0) continue;
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < 2; ++i) {
      if (watched[i].revents == 0) continue;
      char block[4096];
      if (const ssize_t size = read(watched[i].fd, block, sizeof block); size > 0) {
        texts_[i].append(block, size);
      } else {
        close(watched[i].fd);
        watched[i].fd = -1;
      }
    }
    open = watched[0].fd >= 0 || watched[1].fd >= 0;
    ended_ = !open;
    changed_.notify_all();
  }
}

bool Process::WaitFor(size_t stream, std::string_view text) const {
  std::unique_lock lock(mutex_);
  const auto found = [&] { return texts_[stream].find(text) != std::string::npos; };
  changed_.wait_for(lock, kPatience, [&] { return ended_ || found(); });
  return found();
}

}  // namespace orrery
