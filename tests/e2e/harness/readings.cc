#include "tests/e2e/harness/readings.h"

#include <chrono>
#include <sstream>

namespace orrery {

Readings ParseReadings(const std::string& page) {
  Readings readings;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    const size_t space = line.rfind(' ');
    readings[line.substr(0, space)] = std::stod(line.substr(space + 1));
  }
  return readings;
}

Readings ReadMetrics(const TestServer& server) {
  const HttpResponse page = server.Get("/metrics");
  EXPECT_EQ(page.status, 200) << page.body;
  return ParseReadings(page.body);
}

bool AwaitMetric(const TestServer& server, const std::string& series, double value) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(kPatienceSeconds);
  while (ReadMetrics(server)[series] != value) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

}  // namespace orrery
