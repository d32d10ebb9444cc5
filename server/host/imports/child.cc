#include "server/host/imports/child.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <new>

#include "assets/compiled/compiled.h"
#include "assets/import/pipeline/pipeline.h"
#include "server/host/imports/descriptor.h"
#include "server/host/imports/protocol.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// Low enough to give way to ticks, and high enough to finish on a busy machine.
constexpr int kNiceness = 10;

void LowerLimit(decltype(RLIMIT_DATA) resource, rlim_t value) {
  rlimit limit = {};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_cur);
  setrlimit(resource, &limit);
}

void LowerPriority() {
  prctl(PR_SET_NAME, "orrery-import");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpriority(PRIO_PROCESS, 0, std::max(kNiceness, getpriority(PRIO_PROCESS, 0)));
  // If a container runs out of memory, the kernel should pick this process and not the server.
  Descriptor(open("/proc/self/oom_score_adj", O_WRONLY)).Write("1000");
  LowerLimit(RLIMIT_CORE, 0);
}

void LimitMemory([[maybe_unused]] uint64_t max_memory_bytes) {
  std::set_new_handler([] { _exit(kOutOfMemoryExitCode); });
  // A sanitizer has already mapped terabytes of shadow memory.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  LowerLimit(RLIMIT_DATA, max_memory_bytes);
#endif
}

// Keeps the standard output for the answer, out of reach of libraries that print. One copy is left
// open on purpose: the parent takes the end of the answer to mean that this process has exited.
Descriptor TakeOutput() {
  const int kept_until_exit = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return Descriptor(dup(kept_until_exit));
}

}  // namespace

bool IsImportChild(int argc, const char* const* argv) {
  return argc == 2 && std::string_view(argv[1]) == kChildArgument;
}

int ImportChildMain() {
  LowerPriority();
  const Descriptor output = TakeOutput();

  struct stat input = {};
  if (fstat(STDIN_FILENO, &input) != 0) return EXIT_FAILURE;
  const size_t size = input.st_size;
  const void* mapped = mmap(nullptr, size, PROT_READ, MAP_SHARED, STDIN_FILENO, 0);
  if (mapped == MAP_FAILED) return EXIT_FAILURE;

  assets::LayoutReader read({static_cast<const char*>(mapped), size});
  ChildLimits limits;
  read(limits);
  LimitMemory(limits.max_memory_bytes);
  assets::ImportRequest request;
  read(request);
  if (!read.finished()) return EXIT_FAILURE;

  const auto model = assets::ImportModel(std::move(request), limits.bundle);
  assets::LayoutWriter write;
  write(ImportOutcome{.code = static_cast<int32_t>(model.status().code()),
                      .reason = ReasonOf(model.status()),
                      .message = std::string(model.status().message())});
  const bool written = output.Write(std::move(write).Finish()) &&
                       (!model.ok() || output.Write(assets::SaveCompiledModel(**model)));
  return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace orrery::server
