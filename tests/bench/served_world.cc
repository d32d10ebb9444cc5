#include "tests/bench/served_world.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <cmath>
#include <map>
#include <vector>

#include "orrery/v1/world.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "tests/bench/walkers.h"

namespace orrery::bench {
namespace {

constexpr char kTicks[] = "orrery_tick_seconds_count";

// Interpolated within the histogram's bucket, which up to 40 ms is a millisecond wide.
double TickQuantileMs(const Readings& growth, double quantile) {
  const std::string bucket = R"(orrery_tick_seconds_bucket{le=")";
  std::map<double, double> ticks_within;
  for (const auto& [series, ticks] : growth) {
    if (series.starts_with(bucket)) ticks_within[std::stod(series.substr(bucket.size()))] = ticks;
  }
  const double rank = quantile * growth.at(kTicks);
  double low = 0;
  double below = 0;
  for (const auto& [high, ticks] : ticks_within) {
    if (ticks >= rank) return 1000 * (low + (high - low) * (rank - below) / (ticks - below));
    low = high;
    below = ticks;
  }
  return INFINITY;
}

}  // namespace

std::string LevelFor(const std::string& world, int walkers) {
  return absl::StrFormat(R"({"world": "%4$s", "commands": [
      {"spawn": {"name": "ground", "model": "plane", "solid": true,
        "transform": {"scale": [%3$g, 1, %3$g]}}},
      {"scatter": {"entity": {"name": "wall", "model": "box", "solid": true,
                              "transform": {"position": {"y": 1.5}, "scale": [6, 3, 0.4]}},
        "count": %1$d, "seed": 2, "randomYaw": true,
        "box": {"min": {"x": -%2$g, "z": -%2$g}, "max": {"x": %2$g, "z": %2$g}}}}]})",
                         walkers / 50 + 1, HalfSideFor(walkers), 2 * HalfSideFor(walkers) + 10,
                         world);
}

Readings Growth(const Readings& before, Readings after) {
  for (const auto& [series, value] : before) after[series] -= value;
  return after;
}

double SkippedPercent(const Readings& growth, const std::string& world) {
  const double skipped =
      growth.at(absl::StrFormat(R"(orrery_skipped_ticks_total{world="%s"})", world));
  return skipped / (growth.at(kTicks) + skipped) * 100;
}

Report TickFigures(const Readings& growth, const std::string& world) {
  const auto ms_a_tick = [&](const std::string& series) {
    return growth.at(series) / growth.at(kTicks) * 1000;
  };
  Report report = {{"mean_tick_ms", ms_a_tick("orrery_tick_seconds_sum")}};
  for (const char* phase : {"motion", "navigation", "contacts", "publish"}) {
    report.emplace_back(
        absl::StrCat(phase, "_ms"),
        ms_a_tick(absl::StrFormat(R"(orrery_tick_phase_seconds_sum{phase="%s"})", phase)));
  }
  report.emplace_back("p99_tick_ms", TickQuantileMs(growth, 0.99));
  report.emplace_back("skipped_percent", SkippedPercent(growth, world));
  return report;
}

absl::Status CheckView(const rpc::Caller& server, const v1::SubscribeRequest& request,
                       const std::string& followed, Audience& audience) {
  v1::GetEntityRequest get;
  get.set_world(request.world());
  get.set_entity(followed);
  ORRERY_ASSIGN_OR_RETURN(const auto camera, server.Unary<v1::Entity>("GetEntity", get));
  v1::QueryRequest query;
  query.set_world(request.world());
  *query.mutable_region() = request.view().region();
  *query.mutable_region()->mutable_sphere()->mutable_center() = camera.world_transform().position();
  std::vector<v1::Entity> found;
  do {
    ORRERY_ASSIGN_OR_RETURN(const auto page, server.Unary<v1::QueryResponse>("Query", query));
    found.insert(found.end(), page.entities().begin(), page.entities().end());
    query.set_page_token(page.next_page_token());
  } while (!query.page_token().empty());

  const client::Mirror& mirror = audience.Leave();  // Not sooner, because avatars leave too.
  for (const v1::Entity& entity : found) {
    const client::SeenEntity* const seen = mirror.Find(entity.id());
    if (seen == nullptr) return Internal("MISMATCH", "%s is missing", Quoted(entity.name()));
    const glm::dvec3 truth = wire::FromProto(entity.world_transform().position());
    if (MaxComponent(glm::abs(mirror.TransformOf(*seen).position - truth)) > 0.001) {
      return Internal("MISMATCH", "%s is out of place", Quoted(entity.name()));
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery::bench
