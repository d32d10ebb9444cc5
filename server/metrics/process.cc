#include "server/metrics/process.h"

#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>

namespace orrery::server {
namespace {

using prometheus::MetricType;

prometheus::MetricFamily Reading(const char* name, const char* help, double value,
                                 MetricType type = MetricType::Gauge) {
  return {name, help, type, {{.counter = {value}, .gauge = {value}}}};
}

double EntriesIn(const char* folder) {
  std::error_code ignored;
  const std::filesystem::directory_iterator entries(folder, ignored);
  return static_cast<double>(std::distance(begin(entries), end(entries)));
}

double ResidentBytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

double MaxDescriptors() {
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<double>(limit.rlim_cur);
}

}  // namespace

std::vector<prometheus::MetricFamily> CollectProcessMetrics() {
  return {
      Reading("process_cpu_seconds_total", "User and system CPU time.",
              static_cast<double>(std::clock()) / CLOCKS_PER_SEC, MetricType::Counter),
      Reading("process_resident_memory_bytes", "Resident memory.", ResidentBytes()),
      Reading("process_threads", "Threads.", EntriesIn("/proc/self/task")),
      Reading("process_open_fds", "Open file descriptors.", EntriesIn("/proc/self/fd")),
      Reading("process_max_fds", "The most file descriptors allowed.", MaxDescriptors()),
  };
}

}  // namespace orrery::server
