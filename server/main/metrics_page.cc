#include "server/main/metrics_page.h"

#include <prometheus/text_serializer.h>

#include <functional>

#include "server/metrics/metrics.h"

namespace orrery::server {

// A world's series are read from its summary, so none outlives its world.
std::string MetricsPage(std::span<const WorldSummary> worlds) {
  using enum prometheus::MetricType;
  std::vector<prometheus::MetricFamily> families = CollectMetrics();
  const auto add = [&](const char* name, prometheus::MetricType type, auto field,
                       const char* help) {
    prometheus::MetricFamily& family = families.emplace_back(name, help, type);
    for (const WorldSummary& world : worlds) {
      const auto value = static_cast<double>(std::invoke(field, world));
      family.metric.push_back(
          {.label = {{"world", world.name}}, .counter = {value}, .gauge = {value}});
    }
  };
  add("orrery_entities", Gauge, &WorldSummary::entity_count, "Entities in a world.");
  add("orrery_moving_entities", Gauge, &WorldSummary::moving_count, "Those that a tick moves.");
  add("orrery_ticks_total", Counter, &WorldSummary::tick, "A world's ticks, skipped ones too.");
  add("orrery_skipped_ticks_total", Counter, &WorldSummary::skipped_ticks,
      "Ticks passed over because an earlier one was late.");
  add(
      "orrery_history_seconds", Gauge,
      [](const WorldSummary& world) { return world.time - world.oldest.time; },
      "How far back a world's history reaches.");
  add("orrery_history_bytes", Gauge, &WorldSummary::history_bytes, "What it takes in memory.");
  add("orrery_stored_history_bytes", Gauge, &WorldSummary::stored_history_bytes,
      "What it takes in the store.");
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace orrery::server
