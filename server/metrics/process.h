#pragma once

#include <prometheus/metric_family.h>

#include <vector>

namespace orrery::server {

// CPU, memory, threads and descriptors, under the names that every Prometheus client gives them.
std::vector<prometheus::MetricFamily> CollectProcessMetrics();

}  // namespace orrery::server
