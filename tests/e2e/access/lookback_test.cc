// What a player sees of the past.

#include "orrery/v1/render.pb.h"
#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

// Ada, of the audience red, stands at the origin and sees 50 m. A runner crosses +Z at 10 m/s.
// Behind it are a box that is hidden from her and one that is out of her reach.
class Lookback : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server_.Do("SetClock", R"({"world": "w", "historySeconds": 60})"));
    Step(90);
    ASSERT_OK(server_.Apply(R"(
        {"spawn": {"name": "runner", "model": "box", "transform": {"position": [0, 0, 5]},
                   "motions": [{"linear": {"velocity": [10, 0, 0]}}]}},
        {"spawn": {"name": "trap", "model": "box", "audience": ["blue"],
                   "transform": {"position": [0, 0, 9]}}},
        {"spawn": {"name": "tower", "model": "box", "transform": {"position": [0, 0, 80]}}})"));
    Step(6);
    ASSERT_OK(server_.Apply(R"({"update": {"entity": "trap", "audience": {}}},
        {"setMotions": {"entity": "runner"}},
        {"setTransform": {"entity": "tower", "transform": {"position": [0, 0, 20]}}})"));
  }

  void Step(int ticks) const {
    ASSERT_OK(server_.Do("Step", absl::StrFormat(R"({"world": "w", "ticks": %d})", ticks)));
  }

  absl::StatusOr<std::vector<std::string>> HitsAt(const std::string& at) const {
    const std::string ray = R"("direction": [0, 0, 1], "maxHits": 9, "at": )";
    ORRERY_ASSIGN_OR_RETURN(const auto cast, ada_.client().Call<v1::RaycastResponse>(
                                                 "Raycast", ada_.Request(ray + at)));
    std::vector<std::string> names;
    for (const auto& hit : cast.hits()) names.push_back(hit.entity());
    return names;
  }

  GuardedServer server_{{"--max-player-radius", "50"}};
  Subscriber ada_{
      server_.As(server_.Mint(R"({"role": "player", "subject": "ada", "audiences": ["red"]})")),
      kWithAvatar};
};

TEST_F(Lookback, ARayHitsWhatThePlayerSawThenAndNothingThatWasHidden) {
  EXPECT_THAT(HitsAt(R"({"secondsAgo": 0})").value(), testing::ElementsAre("trap", "tower"));
  EXPECT_THAT(HitsAt(R"({"secondsAgo": 0.2})").value(), testing::ElementsAre("runner"));
}

TEST_F(Lookback, NoReadLeaksWhatWasHiddenOrOutOfReach) {
  for (const auto& [method, fields] :
       {std::pair("ListEntities", ""), {"Query", R"("region": {"sphere": {"radius": 999}},)"}}) {
    const auto list = ada_.client().Call<v1::ListEntitiesResponse>(
        method, ada_.Request(std::string(fields) + R"("at": 3.1)"));
    std::vector<std::string> names;
    for (const v1::Entity& entity : list.value().entities()) names.push_back(entity.name());
    EXPECT_THAT(names, testing::ElementsAre("ada", "runner")) << method;
  }
  for (const std::string name : {"trap", "tower"}) {
    const std::string entity = R"("at": 3.1, "entity": ")" + name + "\"";
    for (const char* method : {"GetEntity", "GetPose"}) {
      EXPECT_THAT(ada_.client().Do(method, ada_.Request(entity)),
                  FailsWith("ENTITY_NOT_FOUND", ""));
    }
    EXPECT_THAT(ada_.client().Do("Overlap", ada_.Request(entity + R"(, "other": "runner")")),
                FailsWith("ENTITY_NOT_FOUND", ""));
    EXPECT_THAT(
        ada_.client().Do("Snapshot", ada_.Request(R"("at": 3.1, "follow": ")" + name + "\"")),
        FailsWith("ENTITY_NOT_FOUND", ""));
  }
  const auto picture = ada_.client().Call<v1::Picture>(
      "Snapshot",
      ada_.Request(R"("at": 3.1, "width": 64, "eye": [0, 0, -9], "target": [0, 0, 0])"));
  EXPECT_EQ(picture.value().instances_drawn(), 1);
  const auto world = ada_.client().Call<v1::World>("GetWorld", R"({"name": "w"})");
  EXPECT_EQ(world.value().history().bytes(), 0);
}

TEST_F(Lookback, APlayerLooksBackOnlyASecond) {
  EXPECT_OK(HitsAt(R"({"secondsAgo": 1})"));
  for (const char* at : {R"({"secondsAgo": 1.1})", R"({"revision": 9})",
                         R"({"revision": 9, "time": 3.1})", R"({"revision": 99, "time": 60})"}) {
    EXPECT_THAT(HitsAt(at), FailsWith("OUT_OF_HISTORY", "--max-player-lookback-seconds")) << at;
  }
  EXPECT_OK(server_.As(kViewerToken).Do("ListEntities", R"({"world": "w", "at": 0})"));
}

// The tower is in reach only under the present parameters, evaluated at a time that is yet to come.
TEST_F(Lookback, ALaterTimeDoesNotExtendAPlayersReach) {
  ASSERT_OK(server_.Apply(R"({"spawn": {"name": "tower", "ifExists": "update",
      "transform": {"position": [0, 0, 80]}, "motions": [{"linear": {"velocity": [0, 0, -60]}}]}})"));
  const uint64_t revision = server_.Call<v1::World>("GetWorld", R"({"name": "w"})")->revision();
  EXPECT_THAT(HitsAt(absl::StrFormat(R"({"revision": %d, "time": 4.1})", revision)).value(),
              testing::ElementsAre("trap"));
}

}  // namespace
}  // namespace orrery
