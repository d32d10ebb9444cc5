#include <regex>

#include "orrery/v1/session.pb.h"
#include "tests/e2e/harness/readings.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

TEST(MetricsTest, FollowWorldsSessionsPicturesAndErrors) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
  ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [
    {"spawn": {"name": "a", "model": "box"}},
    {"spawn": {"name": "b", "motions": [{"linear": {"velocity": {"x": 1}}}]}}]})"));
  ASSERT_OK(server.Do("Step", R"({"world": "w", "ticks": 7})"));
  auto updates = server.Watch<v1::SessionUpdate>(
      "Subscribe", R"({"world": "w", "view": {"region": {"sphere": {"radius": 9}}}})");
  const size_t update_bytes = updates.Next().value().ByteSizeLong();
  const size_t picture_bytes = server.Get("/v1/models/box/thumbnail.png?width=32").body.size();
  EXPECT_FALSE(server.Do("GetWorld", R"({"name": "nowhere"})").ok());

  const Readings readings = ReadMetrics(server);
  EXPECT_THAT(readings,
              testing::IsSupersetOf(Readings{
                  {R"(orrery_entities{world="w"})", 2},
                  {R"(orrery_moving_entities{world="w"})", 1},
                  {R"(orrery_ticks_total{world="w"})", 7},
                  {R"(orrery_skipped_ticks_total{world="w"})", 0},
                  {R"(orrery_tick_phase_seconds_count{phase="motion"})", 7},
                  {R"(orrery_tick_phase_seconds_count{phase="contacts"})", 7},
                  {"orrery_commands_total", 2},
                  {"orrery_sessions", 1},
                  {"orrery_open_streams", 1},
                  {"orrery_session_updates_total", 1},
                  {"orrery_session_bytes_total", update_bytes},
                  {"orrery_renderer_up", 1},
                  {"orrery_render_seconds_count", 1},
                  {"orrery_picture_bytes_total", picture_bytes},
                  {R"(orrery_errors_total{code="NOT_FOUND",reason="WORLD_NOT_FOUND"})", 1},
              }));
  EXPECT_GT(readings.at("process_resident_memory_bytes"), 1e6);
  EXPECT_GT(readings.at("process_threads"), 1);

  ASSERT_OK(server.Do("DeleteWorld", R"({"name": "w"})"));
  for (const char* gauge :
       {"orrery_sessions", "orrery_open_streams", "orrery_open_calls", "orrery_render_queue"}) {
    EXPECT_TRUE(AwaitMetric(server, gauge, 0)) << gauge;
  }
  EXPECT_FALSE(ReadMetrics(server).contains(R"(orrery_entities{world="w"})"));
}

TEST(MetricsTest, ATickThatCannotKeepUpIsSkippedAndCounted) {
  const TestServer server;
  // A million ticks a second.
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "tickHz": 1000, "pace": 1000})"));
  Readings readings;
  while (readings["orrery_tick_seconds_count"] < 10) readings = ReadMetrics(server);
  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "paused": true})"));

  readings = ReadMetrics(server);
  const double skipped = readings.at(R"(orrery_skipped_ticks_total{world="w"})");
  EXPECT_GT(skipped, 0);
  EXPECT_EQ(readings.at(R"(orrery_ticks_total{world="w"})"),
            skipped + readings.at("orrery_tick_seconds_count"));
}

TEST(MetricsTest, TheAlertsAndTheManualNameOnlySeriesThatExist) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w"})"));
  EXPECT_FALSE(server.Do("GetWorld", R"({"name": "nowhere"})").ok());
  const std::string page = server.Get("/metrics").body;

  const std::regex series(R"(\b(orrery|process)_[a-z_]+)");
  for (const char* file : {"deploy/prometheus/alerts.yml", "docs/operation.md"}) {
    const std::string text = FileContents(file);
    const std::sregex_iterator first(text.begin(), text.end(), series);
    ASSERT_NE(first, std::sregex_iterator()) << file;
    for (auto match = first; match != std::sregex_iterator(); ++match) {
      EXPECT_NE(page.find(match->str()), std::string::npos) << match->str() << " in " << file;
    }
  }
}

}  // namespace
}  // namespace orrery
