#include "server/metrics/metrics.h"

#include <prometheus/family.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <iterator>

#include "server/metrics/process.h"

namespace orrery::server {
namespace {

using prometheus::Histogram;

// Never destroyed, so that a thread may count while the program exits.
prometheus::Registry& Registry() {
  static auto* const registry = new prometheus::Registry;
  return *registry;
}

prometheus::Counter& NewCounter(const char* name, const char* help,
                                const prometheus::Labels& labels = {}) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(Registry()).Add(labels);
}

prometheus::Gauge& NewGauge(const char* name, const char* help,
                            const prometheus::Labels& labels = {}) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(Registry()).Add(labels);
}

Histogram& NewHistogram(const char* name, const char* help,
                        const Histogram::BucketBoundaries& bounds,
                        const prometheus::Labels& labels = {}) {
  return prometheus::BuildHistogram()
      .Name(name)
      .Help(help)
      .Register(Registry())
      .Add(labels, bounds);
}

// To the millisecond for as long as a tick of 30 Hz may take, and a little more.
Histogram::BucketBoundaries TickBounds() {
  Histogram::BucketBoundaries bounds = {0.0001, 0.0003};
  for (int ms = 1; ms <= 40; ++ms) bounds.push_back(ms / 1000.0);
  bounds.insert(bounds.end(), {0.05, 0.067, 0.1, 0.3, 1});
  return bounds;
}

Instruments RegisterInstruments() {
  // With bounds at a tick of 60 Hz and of 30 Hz.
  const Histogram::BucketBoundaries brief = {0.0001, 0.0003, 0.001, 0.002, 0.004,
                                             0.008,  0.012,  0.016, 0.02,  0.025,
                                             0.033,  0.05,   0.1,   0.3,   1};
  const Histogram::BucketBoundaries slow = {0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100};
  const auto phase = [&](const char* name) -> Histogram& {
    return NewHistogram("orrery_tick_phase_seconds", "Time in one phase of a tick.", brief,
                        {{"phase", name}});
  };
  NewGauge("orrery_build_info", "The server's version.", {{"version", ORRERY_VERSION}}).Set(1);
  return {
      .tick_seconds =
          NewHistogram("orrery_tick_seconds", "Time in a running world's tick.", TickBounds()),
      .motion_seconds = phase("motion"),
      .navigation_seconds = phase("navigation"),
      .contact_seconds = phase("contacts"),
      .publish_seconds = phase("publish"),
      .apply_seconds = NewHistogram("orrery_apply_seconds", "Time to apply a batch.", brief),
      .commands = NewCounter("orrery_commands_total", "Commands applied."),
      .read_queue = NewGauge("orrery_read_queue", "Heavy reads waiting or running."),
      .sessions = NewGauge("orrery_sessions", "Sessions, connected or waiting to be resumed."),
      .session_updates = NewCounter("orrery_session_updates_total", "Updates sent to sessions."),
      .session_bytes = NewCounter("orrery_session_bytes_total", "Bytes in those updates."),
      .renderer_up = NewGauge("orrery_renderer_up", "1 unless the renderer is missing or stuck."),
      .render_queue = NewGauge("orrery_render_queue", "Pictures waiting or being drawn."),
      .render_seconds =
          NewHistogram("orrery_render_seconds", "Time to draw and encode a frame.", slow),
      .picture_bytes = NewCounter("orrery_picture_bytes_total", "Bytes in the pictures drawn."),
      .render_workers = NewGauge("orrery_render_workers", "Render workers that can draw."),
      .render_retries =
          NewCounter("orrery_render_retries_total", "Pictures that a worker lost or refused."),
      .render_sent_bytes = NewCounter("orrery_render_sent_bytes_total",
                                      "Bytes of draw lists and models sent to workers."),
      .fetched_models =
          NewCounter("orrery_fetched_models_total", "Models that this worker has been sent."),
      .fetched_model_bytes = NewGauge("orrery_fetched_model_bytes", "Of those that it keeps."),
      .import_seconds = NewHistogram("orrery_import_seconds", "Time to import a model.", slow),
      .commit_seconds =
          NewHistogram("orrery_commit_seconds", "Time to store a group of changes.", brief),
      .unwritable_worlds = NewGauge("orrery_unwritable_worlds",
                                    "Worlds that refuse writes because the store is failing."),
      .set_aside_worlds =
          NewGauge("orrery_set_aside_worlds", "Stored worlds that could not be loaded."),
      .cluster_servers = NewGauge("orrery_cluster_servers", "Servers in this one's cluster."),
      .unserved_worlds =
          NewGauge("orrery_unserved_worlds", "The cluster's worlds that are between servers."),
      .leases_lost = NewGauge("orrery_leases_lost", "1 while this server cannot renew its leases."),
      .adopted_worlds =
          NewCounter("orrery_adopted_worlds_total", "Worlds that this server has taken on."),
      .forwarded_calls =
          NewCounter("orrery_forwarded_calls_total", "Calls passed on to a world's server."),
      .open_calls = NewGauge("orrery_open_calls", "Calls waiting for their one answer."),
      .open_streams = NewGauge("orrery_open_streams", "Calls that stream their answers."),
      .http_connections = NewGauge("orrery_http_connections", "Open HTTP connections."),
  };
}

}  // namespace

const Instruments& Metrics() {
  static const Instruments instruments = RegisterInstruments();
  return instruments;
}

void CountError(const std::string& code, const std::string& reason) {
  NewCounter("orrery_errors_total", "Calls that ended in an error.",
             {{"code", code}, {"reason", reason}})
      .Increment();
}

std::vector<prometheus::MetricFamily> CollectMetrics() {
  Metrics();
  std::vector<prometheus::MetricFamily> families = Registry().Collect();
  std::ranges::move(CollectProcessMetrics(), std::back_inserter(families));
  return families;
}

}  // namespace orrery::server
