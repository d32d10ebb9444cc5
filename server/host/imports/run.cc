#include "server/host/imports/run.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <system_error>

#include "assets/compiled/compiled.h"
#include "server/host/imports/protocol.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/base/sizes.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

// A file in memory: it needs no writable disk, and unlike a pipe it never blocks its writer.
absl::StatusOr<Descriptor> WriteInput(const assets::ImportRequest& request,
                                      const Importer::Options& options) {
  assets::LayoutWriter write;
  write(ChildLimits{options.max_memory_bytes, options.bundle}, request);
  Descriptor input(memfd_create("orrery-import", MFD_CLOEXEC));
  if (!input.valid() || !input.Write(std::move(write).Finish())) return CannotStartImport(errno);
  return input;
}

// The server's environment may hold secrets, so the child gets only what finds its libraries. Its
// memory limit counts address space, so its allocator is told to keep none in reserve.
std::vector<char*> ChildEnvironment() {
  static char allocator[] = "MALLOC_CONF=retain:false,background_thread:false";
  std::vector<char*> kept = {allocator};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("LD_LIBRARY_PATH=")) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

absl::StatusOr<pid_t> Spawn(std::string program, const Descriptor& input,
                            const Descriptor& output) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

  // In a group of its own, Ctrl-C reaches the server alone, which then cancels in good order.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);

  std::string argument = kChildArgument;
  char* const arguments[] = {program.data(), argument.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, program.c_str(), &files, &attributes, arguments,
                                ChildEnvironment().data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return CannotStartImport(error);
  return child;
}

absl::Status OutOfMemory(const Importer::Options& options) {
  return ResourceExhausted("IMPORT_OUT_OF_MEMORY",
                           "importing needed more than %s of memory; the file is damaged, or "
                           "else raise --max-import-memory-bytes",
                           SizeText(options.max_memory_bytes));
}

// All that the child writes until it exits.
absl::StatusOr<std::string> ReadAnswer(const Descriptor& answer, const Descriptor& cancel,
                                       const Importer::Options& options) {
  const auto start = std::chrono::steady_clock::now();
  std::string bytes;
  std::vector<char> block(1 << 16);
  while (true) {
    const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - start;
    const double seconds_left = options.max_seconds - spent.count();
    if (seconds_left <= 0) {
      return DeadlineExceeded("IMPORT_TIMED_OUT",
                              "importing took more than %g s; the file is damaged, or else raise "
                              "--max-import-seconds",
                              options.max_seconds);
    }
    pollfd ready[] = {{answer.get(), POLLIN, 0}, {cancel.get(), POLLIN, 0}};
    poll(ready, 2, static_cast<int>(std::min(seconds_left, 3600.0) * 1000) + 1);
    if (ready[1].revents != 0) return ImportCancelled();
    if (ready[0].revents == 0) continue;

    const ssize_t size = read(answer.get(), block.data(), block.size());
    if (size == 0) return bytes;
    if (size > 0) bytes.append(block.data(), size);
    if (bytes.size() > options.max_memory_bytes) return OutOfMemory(options);
  }
}

// Returns its wait status. A child that has closed its output is already exiting, and the kernel
// keeps the status that it chose.
int KillAndReap(pid_t child) {
  kill(-child, SIGKILL);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

absl::Status Crashed(std::string_view how) {
  return InvalidArgument("IMPORT_CRASHED",
                         "the importer crashed on this file (%s); it is probably damaged, so "
                         "export it again, best as glTF",
                         how);
}

absl::Status CheckExit(int status, const Importer::Options& options) {
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) {
    return ResourceExhausted("IMPORT_OUT_OF_MEMORY",
                             "the system killed the importer, probably for want of memory; give "
                             "the server room for --max-import-memory-bytes (%s)",
                             SizeText(options.max_memory_bytes));
  }
  if (WIFSIGNALED(status)) return Crashed(absl::StrFormat("signal %d", WTERMSIG(status)));
  if (WEXITSTATUS(status) == kOutOfMemoryExitCode) return OutOfMemory(options);
  if (WEXITSTATUS(status) == 0) return absl::OkStatus();
  return Crashed(absl::StrFormat("exit code %d", WEXITSTATUS(status)));
}

absl::StatusOr<ImportedModel> ParseAnswer(std::string bytes) {
  assets::LayoutReader read(bytes);
  ImportOutcome outcome;
  read(outcome);
  if (!read.ok()) return Crashed("no answer");
  if (outcome.code != 0) {
    return MakeError(static_cast<absl::StatusCode>(outcome.code), ValidUtf8(outcome.reason),
                     ValidUtf8(outcome.message));
  }
  bytes.erase(0, bytes.size() - read.rest().size());
  ORRERY_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, assets::LoadCompiledModel(bytes));
  std::string hash = assets::ContentHash(bytes);
  return ImportedModel{std::move(model), std::move(bytes), std::move(hash)};
}

}  // namespace

absl::StatusOr<ImportedModel> RunImport(const assets::ImportRequest& request,
                                        const Importer::Options& options,
                                        const Descriptor& cancel) {
  const Timed timed(Metrics().import_seconds);
  ORRERY_ASSIGN_OR_RETURN(Descriptor input, WriteInput(request, options));
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return CannotStartImport(errno);
  const Descriptor answer(ends[0]);
  Descriptor output(ends[1]);
  ORRERY_ASSIGN_OR_RETURN(const pid_t child, Spawn(options.program, input, output));
  input.Close();
  output.Close();

  absl::StatusOr<std::string> bytes = ReadAnswer(answer, cancel, options);
  const int status = KillAndReap(child);
  if (!bytes.ok()) return bytes.status();
  ORRERY_RETURN_IF_ERROR(CheckExit(status, options));
  return ParseAnswer(*std::move(bytes));
}

absl::Status ImportCancelled() { return Cancelled("IMPORT_CANCELLED", "the import was cancelled"); }

absl::Status CannotStartImport(int error) {
  return Unavailable("IMPORTER_UNAVAILABLE", "the server could not start an importer: %s",
                     std::generic_category().message(error));
}

}  // namespace orrery::server
