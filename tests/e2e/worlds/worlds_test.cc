#include "tests/e2e/worlds/paused_world.h"

namespace orrery {
namespace {

using testing::ElementsAre;

TEST(WorldServiceTest, AFeederCanSimplyRestart) {
  const PausedWorld server;
  EXPECT_THAT(server.Do("CreateWorld", R"({"name": "w"})"), FailsWith("WORLD_EXISTS", "ifExists"));
  EXPECT_OK(server.Do("CreateWorld", R"({"name": "w", "pace": 2, "ifExists": "IF_EXISTS_KEEP"})"));
  EXPECT_EQ(server.Describe().pace(), 1);
  EXPECT_OK(
      server.Do("CreateWorld", R"({"name": "w", "pace": 2, "ifExists": "IF_EXISTS_UPDATE"})"));
  EXPECT_EQ(server.Describe().pace(), 2);
  EXPECT_TRUE(server.Describe().paused());

  const std::string commands = R"(
    {"despawn": {"entity": "old", "ifPresent": true}},
    {"spawn": {"name": "a", "ifExists": "IF_EXISTS_UPDATE",
               "motions": [{"linear": {"velocity": {"x": 1}}}]}})";
  ASSERT_OK_AND_ASSIGN(const v1::ApplyResponse first, server.Apply(commands));
  ASSERT_OK(server.Step(10));
  ASSERT_OK_AND_ASSIGN(const v1::ApplyResponse again, server.Apply(commands));
  EXPECT_THAT(again.ids(), ElementsAre(first.ids(0)));
  EXPECT_THAT(server.PositionOf("a"), IsNear(glm::dvec3(1, 0, 0), 1e-9));
}

TEST(WorldServiceTest, ADefaultWorldReportsThatItRaisesAllMarkers) {
  EXPECT_EQ(PausedWorld().Describe().markers(), v1::MARKERS_ALL);
}

TEST(WorldServiceTest, TheClockRunsPausesAndSteps) {
  const PausedWorld server;
  ASSERT_OK(server.Step(15));
  EXPECT_EQ(server.Describe().time(), 1.5);

  ASSERT_OK(server.Do("SetClock", R"({"world": "w", "paused": false, "pace": 100})"));
  EXPECT_THAT(server.Step(1), FailsWith("WORLD_RUNNING", "SetClock"));
  while (server.Describe().tick() < 50) std::this_thread::yield();
  ASSERT_OK_AND_ASSIGN(const auto stopped,
                       server.Call<v1::World>("SetClock", R"({"world": "w", "paused": true})"));
  EXPECT_EQ(stopped.pace(), 100);
  ASSERT_OK(server.Step(1));
  EXPECT_EQ(server.Describe().tick(), stopped.tick() + 1);
}

TEST(WorldServiceTest, ARetriedRequestAppliesOnce) {
  const PausedWorld server;
  const std::string request =
      R"({"world": "w", "requestId": "r", "commands": [{"spawn": {"name": "a"}}]})";
  ASSERT_OK_AND_ASSIGN(const auto first, server.Call<v1::ApplyResponse>("Apply", request));
  ASSERT_OK(server.Step(1));
  ASSERT_OK_AND_ASSIGN(const auto again, server.Call<v1::ApplyResponse>("Apply", request));
  EXPECT_EQ(again.DebugString(), first.DebugString());
  EXPECT_EQ(server.Describe().entity_count(), 1);
}

TEST(WorldServiceTest, PagesMissAndRepeatNothingWhileEntitiesComeAndGo) {
  const PausedWorld server;
  ASSERT_OK(server.Apply(R"({"scatter": {"entity": {"name": "e"}, "count": 7,
                                         "disc": {"radius": 5}}})"));
  for (const auto& [method, fields] :
       {std::pair("ListEntities", ""), {"Query", R"("region": {"sphere": {"radius": 6}},)"}}) {
    std::vector<std::string> names;
    std::string token;
    do {
      ASSERT_OK_AND_ASSIGN(const auto page,
                           server.Call<v1::ListEntitiesResponse>(
                               method, absl::StrCat(R"({"world": "w", "pageSize": 3,)", fields,
                                                    R"("pageToken": ")", token, "\"}")));
      for (const v1::Entity& entity : page.entities()) names.push_back(entity.name());
      token = page.next_page_token();
      ASSERT_OK(server.Apply(R"({"spawn": {"name": "brief"}}, {"despawn": {"entity": "brief"}})"));
    } while (!token.empty());
    EXPECT_THAT(names, ElementsAre("e-0", "e-1", "e-2", "e-3", "e-4", "e-5", "e-6")) << method;
  }
}

TEST(WorldServiceTest, APageOfLargeEntitiesFitsADefaultClient) {
  const PausedWorld server;
  ASSERT_OK(server.Apply(absl::StrCat(
      R"({"scatter": {"count": 2000, "disc": {"radius": 5}, "entity": {"name": "e", "tags": [")",
      std::string(3000, 't'), "\"]}}}")));
  ASSERT_OK_AND_ASSIGN(const auto page, server.Call<v1::ListEntitiesResponse>(
                                            "ListEntities", R"({"world": "w", "pageSize": 9000})"));
  EXPECT_LT(page.ByteSizeLong(), 4 << 20);
  EXPECT_NE(page.next_page_token(), "");
}

TEST(WorldServiceTest, AnEntitysNameIsAnyText) {
  const PausedWorld server;
  const std::string name = R"(Zo\u00eb's \"crane\" <1>/%s\n\ud83c\udfd7)";
  ASSERT_OK(server.Apply(R"({"spawn": {"name": ")" + name + "\"}}"));
  EXPECT_EQ(server.Entity(name).name(), "Zoë's \"crane\" <1>/%s\n🏗");
}

TEST(WorldServiceTest, DeletingAWorldEndsItsStreamsAndFreesItsName) {
  const PausedWorld server;
  const uint64_t incarnation = server.Describe().incarnation();
  auto events = server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
  ASSERT_TRUE(events.Next());
  ASSERT_OK(server.Do("DeleteWorld", R"({"name": "w"})"));
  EXPECT_THAT(events.Finish(), FailsWith("WORLD_DELETED", "\"w\""));
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w"})"));
  EXPECT_NE(server.Describe().incarnation(), incarnation);
}

TEST(WorldServiceTest, AStepStopsWhenItsCallerHasGone) {
  const PausedWorld server({"--max-step-ticks", "1000000000"});
  const auto endless = FromJson<v1::StepRequest>(R"({"world": "w", "ticks": 1000000000})");
  // While a step goes on, a slice of it runs between any two other requests.
  uint64_t tick = 0;
  while (tick == 0) {
    const auto answer = server.caller().WithTimeout(0.2).Unary<v1::World>("Step", endless);
    ASSERT_TRUE(absl::IsDeadlineExceeded(answer.status())) << answer.status();
    tick = server.Describe().tick();
  }
  for (uint64_t earlier = 0; tick != earlier;)
    earlier = std::exchange(tick, server.Describe().tick());
  EXPECT_LT(tick, endless.ticks());
}

TEST(WorldServiceTest, AnEventReaderThatFellBehindIsToldHowManyItMissed) {
  const PausedWorld server({"--max-events", "4"});
  ASSERT_OK(server.Apply(R"({"spawn": {"name": "a"}})"));
  for (int x = 1; x <= 6; ++x) {
    ASSERT_OK(
        server.Apply(absl::StrCat(R"({"moveTo": {"entity": "a", "position": {"x": )", x, "}}}")));
    ASSERT_OK(server.Step(11));
  }
  const v1::EventBatch batch =
      server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w", "after": 0})").Next().value();
  EXPECT_EQ(batch.missed(), 2);
  ASSERT_EQ(batch.events_size(), 4);
  EXPECT_EQ(batch.events(0).number(), 3);
  EXPECT_EQ(batch.events(0).kind(), v1::Event::KIND_ARRIVAL);
  EXPECT_NEAR(batch.events(0).time(), 3.2, 1e-9);
}

}  // namespace
}  // namespace orrery
