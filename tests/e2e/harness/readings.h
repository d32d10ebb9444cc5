#pragma once

#include <map>
#include <string>

#include "tests/e2e/harness/test_server.h"

namespace orrery {

// The server's metrics, each under its name and labels as /metrics prints them:
// orrery_entities{world="w"}.
using Readings = std::map<std::string, double>;

Readings ParseReadings(const std::string& page);
Readings ReadMetrics(const TestServer& server);

// Reads until the series has the value. False if patience runs out first.
bool AwaitMetric(const TestServer& server, const std::string& series, double value);

}  // namespace orrery
