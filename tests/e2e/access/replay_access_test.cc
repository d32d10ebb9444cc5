// What a player may replay.

#include <set>

#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

TEST(PlayersReplay, ReachesOnlyALittleBackAndShowsOnlyWhatWasPermittedThen) {
  GuardedServer server({"--max-player-radius", "50", "--max-player-lookback-seconds", "2"});
  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "historySeconds": 600})"));
  const TestClient ada = server.As(server.Mint(R"({"role": "player", "subject": "ada"})"));
  auto updates =
      ada.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", )" + kWithAvatar + "}");
  const std::string secret = updates.Next().value().session();
  const auto step = [&](int ticks) {
    return server.Do("Step", absl::StrFormat(R"({"world": "w", "ticks": %d})", ticks));
  };
  const auto control = [&](const std::string& fields) {
    return ada.Call<v1::ControlReplayResponse>(
        "ControlReplay", absl::StrFormat(R"({"world": "w", "session": "%s", %s})", secret, fields));
  };

  ASSERT_OK(server.Apply(R"(
      {"spawn": {"name": "spy", "model": "walker", "animation": "run", "audience": ["blue"]}},
      {"spawn": {"name": "gone", "model": "walker", "animation": "run", "audience": ["blue"]}},
      {"spawn": {"name": "far", "model": "walker", "animation": "run", "transform": {"position": [0, 0, 80]}}},
      {"spawn": {"name": "friend", "model": "walker", "animation": "run"}})"));
  ASSERT_OK(step(150));
  ASSERT_OK(server.Apply(R"({"despawn": {"entity": "gone"}})"));
  ASSERT_OK(step(30));
  ASSERT_OK(server.Apply(R"({"update": {"entity": "spy", "audience": {}}},
                            {"setTransform": {"entity": "far", "transform": {"position": [0, 0, 9]}}})"));
  EXPECT_THAT(control(R"("at": {"secondsAgo": 3})"),
              FailsWith("OUT_OF_HISTORY", "--max-player-lookback-seconds"));

  ASSERT_OK(control(R"("at": {"secondsAgo": 2}, "pace": 2)"));
  std::set<std::string> told;
  std::set<std::string> told_at_the_end;
  for (bool ended = false; !ended;) {
    const v1::SessionUpdate update = updates.Next().value();
    if (!update.replay()) continue;
    ended = update.time() == 6;
    std::set<std::string>& names = ended ? told_at_the_end : told;
    for (const v1::Entity& entity : update.entered()) names.insert(entity.name());
    for (const v1::Event& event : update.events()) names.insert(event.entity());
  }
  EXPECT_THAT(told, testing::ElementsAre("ada", "friend"));
  EXPECT_THAT(told_at_the_end, testing::IsSupersetOf({"far", "spy"}));
  EXPECT_FALSE(told_at_the_end.contains("gone"));

  // A pause does not let it fall further behind.
  ASSERT_OK(control(R"("pace": 0)"));
  ASSERT_OK(step(300));
  EXPECT_EQ(control(R"("pace": 0)").value().time(), 14);
}

TEST(PlayersReplay, HasNoEventFromBeforeItsAvatarOrOfWhatWasHiddenThen) {
  GuardedServer server({"--max-player-lookback-seconds", "10"});
  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "historySeconds": 600})"));
  const auto after_a_second = [&](const std::string& commands) {
    ASSERT_OK(server.Do("Step", R"({"world": "w", "ticks": 30})"));
    ASSERT_OK(server.Apply(commands));
  };
  after_a_second(R"({"message": {"name": "early"}},
                    {"spawn": {"name": "spy", "model": "box", "audience": ["blue"]}},
                    {"spawn": {"name": "radio", "model": "box", "parent": "spy"}})");
  after_a_second("");
  const TestClient ada = server.As(server.Mint(R"({"role": "player", "subject": "ada"})"));
  auto updates =
      ada.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", )" + kWithAvatar + "}");
  const std::string secret = updates.Next().value().session();
  after_a_second(R"({"message": {"name": "hidden", "entity": "radio"}},
                    {"message": {"name": "public"}})");
  after_a_second(R"({"update": {"entity": "spy", "audience": {}}})");
  after_a_second(R"({"message": {"name": "revealed", "entity": "radio"}})");

  ASSERT_OK(ada.Call<v1::ControlReplayResponse>(
      "ControlReplay",
      absl::StrFormat(R"({"world": "w", "session": "%s", "at": 0.5, "pace": 1000})", secret)));
  std::set<std::string> told;
  for (bool ended = false; !ended;) {
    const v1::SessionUpdate update = updates.Next().value();
    if (!update.replay()) continue;
    ended = update.time() == 5;
    for (const v1::Event& event : update.events()) told.insert(event.message().name());
  }
  EXPECT_THAT(told, testing::ElementsAre("public", "revealed"));
}

}  // namespace
}  // namespace orrery
