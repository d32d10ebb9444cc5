// What the server counts as it goes, for Prometheus. Like the log there is one for the process, and
// any thread may use it. docs/operation.md lists the series.

#pragma once

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/metric_family.h>

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace orrery::server {

struct Instruments {
  prometheus::Histogram& tick_seconds;
  prometheus::Histogram& motion_seconds;
  prometheus::Histogram& navigation_seconds;
  prometheus::Histogram& contact_seconds;
  prometheus::Histogram& publish_seconds;
  prometheus::Histogram& apply_seconds;
  prometheus::Counter& commands;
  prometheus::Gauge& read_queue;

  prometheus::Gauge& sessions;
  prometheus::Counter& session_updates;
  prometheus::Counter& session_bytes;

  prometheus::Gauge& renderer_up;
  prometheus::Gauge& render_queue;
  prometheus::Histogram& render_seconds;
  prometheus::Counter& picture_bytes;
  // Of a server with render workers.
  prometheus::Gauge& render_workers;
  prometheus::Counter& render_retries;
  prometheus::Counter& render_sent_bytes;
  // Of a render worker.
  prometheus::Counter& fetched_models;
  prometheus::Gauge& fetched_model_bytes;

  prometheus::Histogram& import_seconds;

  prometheus::Histogram& commit_seconds;
  prometheus::Gauge& unwritable_worlds;
  prometheus::Gauge& set_aside_worlds;

  prometheus::Gauge& cluster_servers;
  prometheus::Gauge& unserved_worlds;
  prometheus::Gauge& leases_lost;
  prometheus::Counter& adopted_worlds;
  prometheus::Counter& forwarded_calls;

  prometheus::Gauge& open_calls;  // Those with one answer, which a stop waits for.
  prometheus::Gauge& open_streams;
  prometheus::Gauge& http_connections;
};

const Instruments& Metrics();

// Both are our own constants, never a user's text, so the series are few.
void CountError(const std::string& code, const std::string& reason);

// All of the above, and what the kernel says of this process.
std::vector<prometheus::MetricFamily> CollectMetrics();

// Observes the seconds that it lives.
class Timed {
 public:
  explicit Timed(prometheus::Histogram& histogram) : histogram_(histogram) {}
  Timed(const Timed&) = delete;
  ~Timed() { histogram_.Observe(std::chrono::duration<double>(Clock::now() - start_).count()); }

 private:
  using Clock = std::chrono::steady_clock;

  prometheus::Histogram& histogram_;
  const Clock::time_point start_ = Clock::now();
};

// Adds one to a gauge while it lives. It moves with its owner.
class Counted {
 public:
  explicit Counted(prometheus::Gauge& gauge) : gauge_(&gauge) { gauge.Increment(); }

 private:
  struct Decrement {
    void operator()(prometheus::Gauge* gauge) const { gauge->Decrement(); }
  };

  std::unique_ptr<prometheus::Gauge, Decrement> gauge_;
};

}  // namespace orrery::server
