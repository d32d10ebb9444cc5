#include "proto/wire/view/view.h"

#include <google/protobuf/text_format.h>

#include "tests/server/host/sessions/session_fixture.h"
#include "tests/support/anywhere.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

ORRERY_SESSION_SUITE(Views);

TEST_P(Views, SphereBoxAndFrustumEachTakeTheirOwn) {
  Do({Point("ahead", 8), Point("behind", -8), Point("beyond", 40),
      Spawn{.name = "corner", .transform = {At(9, 9, 9)}}});
  EXPECT_THAT(Join(Around(0, 10)).Names(), ElementsAre("ahead", "behind"));
  EXPECT_THAT(Join({.region = Box{At(-10, -10, -10), At(10, 10, 10)}}).Names(),
              ElementsAre("ahead", "behind", "corner"));
  EXPECT_THAT(Join({.region = Frustum::Perspective(At(0), Facing(kX), 60, 1, 1, 50)}).Names(),
              ElementsAre("ahead", "beyond"));
}

TEST_P(Views, AMovedViewSwapsWhatItSees) {
  Do({Point("west", 0), Point("middle", 8), Point("east", 16)});
  RecordingClient& client = Join(Around(0, 10));
  client.News();
  client.session.SetView(Around(16, 10));
  Exchange();
  EXPECT_THAT(client.News(), ElementsAre("leave west", "enter east"));
}

TEST_P(Views, FollowAnEntityAndStayPutWhileItIsGone) {
  Do({Point("hero", 0), Point("home", 1), Point("inn", 101)});
  RecordingClient& client = Join({.region = Sphere{{}, 10}, .follow = "hero"});
  EXPECT_THAT(client.Names(), ElementsAre("hero", "home"));
  Tick({Put("hero", 100)});
  EXPECT_THAT(client.Names(), ElementsAre("hero", "inn"));
  Tick({Despawn{"hero"}});
  EXPECT_THAT(client.Names(), ElementsAre("inn"));
  Tick({Point("hero", 0)});
  EXPECT_THAT(client.Names(), ElementsAre("hero", "home"));
}

TEST_P(Views, TurnWithWhatTheyFollowIfAsked) {
  Do({Point("hero", 0), Point("east", 10), Spawn{.name = "south", .transform = {At(0, 0, 10)}}});
  View view{.region = Frustum::Perspective({}, Facing(kZ), 60, 1, 1, 20), .follow = "hero"};
  RecordingClient& fixed = Join(view);
  view.turn = true;
  RecordingClient& turning = Join(view);
  Tick({SetTransform{"hero", {.rotation = Turned(90, kY)}}});
  EXPECT_THAT(fixed.Names(), ElementsAre("hero", "south"));
  EXPECT_THAT(turning.Names(), ElementsAre("east", "hero"));
}

TEST_P(Views, NearestKeepsAMemberUntilAnotherIsClearlyNearer) {
  Do({Point("a", 1), Point("b", -10), Point("c", 20), Point("d", 30)});
  View view = Around(0, 50);
  view.nearest = 2;
  RecordingClient& client = Join(view);
  EXPECT_THAT(client.Names(), ElementsAre("a", "b"));
  Tick({Put("c", 9.8)});
  EXPECT_THAT(client.Names(), ElementsAre("a", "b"));
  Tick({Put("c", 9)});
  EXPECT_THAT(client.Names(), ElementsAre("a", "c"));
  Tick({Despawn{"a"}});
  EXPECT_THAT(client.Names(), ElementsAre("b", "c"));
}

TEST_P(Views, TagsFilterTheRegionAndFollowChanges) {
  const auto tagged = [](const std::string& name, std::vector<std::string> tags) {
    return Spawn{.name = name, .transform = {At(0)}, .traits = {.tags = std::move(tags)}};
  };
  Do({tagged("fox", {"animal", "wild"}), tagged("dog", {"animal"}),
      tagged("oak", {"plant", "wild"}), tagged("bones", {"animal", "wild", "dead"}),
      tagged("rock", {"wild"})});
  View view = Around(0, 10);
  view.tags = {.any = {"animal", "plant"}, .all = {"wild"}, .none = {"dead"}};
  RecordingClient& client = Join(view);
  EXPECT_THAT(client.News(), UnorderedElementsAre("enter fox", "enter oak"));
  Tick({Update{.entity = "fox", .traits = {.add_tags = {"dead"}}},
        Update{.entity = "dog", .traits = {.add_tags = {"wild"}}}});
  EXPECT_THAT(client.News(), ElementsAre("leave fox", "enter dog"));
}

TEST_P(Views, AlwaysVisibleAndIncludedEntitiesPassEveryFilter) {
  Do({Point("sky", 1e4), Child("sun", "sky", 5), Point("friend", -1e4), Point("stranger", 1)});
  View view = Around(0, 10);
  view.tags.all = {"nobody's"};
  view.nearest = 1;
  view.include = {"friend", "unborn"};
  RecordingClient& client = Join(view);
  EXPECT_THAT(client.Names(), ElementsAre("friend"));
  Tick({Update{.entity = "sun", .traits = {.always_visible = true}}, Point("unborn", 500)});
  EXPECT_THAT(client.Names(), ElementsAre("friend", "sky", "sun", "unborn"));
  Tick({Update{.entity = "sun", .traits = {.always_visible = false}}});
  EXPECT_THAT(client.Names(), ElementsAre("friend", "unborn"));
}

TEST_P(Views, AttributesTravelWhenTheyChangeAndOnlyThen) {
  Do({Point("door", 0)});
  RecordingClient& client = Join(Around(0, 10));
  client.News();
  const auto& attributes = client.mirror.Find("door")->description().attributes();
  Tick({Update{.entity = "door", .traits = {.attributes = {{"open", true}, {"health", 7.5}}}}});
  EXPECT_THAT(client.News(), ElementsAre("change door"));
  EXPECT_EQ(attributes.at("health").number_value(), 7.5);
  Tick({Put("door", 1)});
  EXPECT_THAT(client.News(), IsEmpty());
  Tick({Update{.entity = "door", .traits = {.remove_attributes = {"health"}}}});
  EXPECT_EQ(attributes.size(), 1);
  EXPECT_TRUE(attributes.at("open").bool_value());
}

TEST_P(Views, RingsSlowTheMovesOfFarEntitiesAndNothingElse) {
  const std::map<std::string, double> places = {{"near", 5}, {"middle", 30}, {"far", 70}};
  for (const auto& [name, x] : places) Do({Point(name, x)});
  View view = Around(0, 100);
  view.rings = {{20, 10}, {50, 2}};
  RecordingClient& client = Join(view);
  for (int tick = 1; tick <= 90; ++tick) {
    for (const auto& [name, x] : places) Do({Put(name, x + 0.01 * tick)});
    Tick();
  }
  EXPECT_EQ(client.moves, (std::map<std::string, int>{{"near", 90}, {"middle", 30}, {"far", 6}}));

  client.News();
  Tick({Update{.entity = "far", .traits = {.add_tags = {"urgent"}}}});
  EXPECT_THAT(client.News(), ElementsAre("change far"));

  // The last move comes when its turn does, although the entity has stopped by then.
  Tick({Put("far", 80)});
  RunTicks(15);
  const client::SeenEntity& far = *client.mirror.Find("far");
  EXPECT_THAT(client.mirror.TransformOf(far).position, IsNear(At(80), 0.002));

  pace_ = 0;
  Tick({Put("far", 90)});
  EXPECT_THAT(client.mirror.TransformOf(far).position, IsNear(At(90), 0.002));
}

TEST_P(Views, ABudgetIsKeptFavoursTheNearAndStarvesNobody) {
  constexpr int kCount = 100;
  constexpr int kSeconds = 10;
  Bulk<SetTransform> moves;
  for (int i = 0; i < kCount; ++i) Do({Point(absl::StrCat(i), i)});
  View view = Around(0, kCount + 5);
  RecordingClient& client = Join(view);
  view.max_bytes_per_second = 3000;
  client.session.SetView(view);

  const uint64_t bytes_before = client.session.bytes_sent();
  Random random(TestSeed(1));
  for (int tick = 1; tick <= 30 * kSeconds; ++tick) {
    moves.items.clear();
    for (int i = 0; i < kCount; ++i) {
      moves.items.push_back({absl::StrCat(i), {At(i) + Anywhere(random, 1)}});
    }
    Tick({moves});
  }
  // It starts with a second's worth, and may overdraw by a header and one move.
  const uint64_t bytes = client.session.bytes_sent() - bytes_before;
  EXPECT_LE(bytes, (kSeconds + 1) * view.max_bytes_per_second + 128);
  EXPECT_GE(bytes, kSeconds * view.max_bytes_per_second);
  const int nearest = client.moves["0"];
  EXPECT_GT(nearest, 2 * client.moves[absl::StrCat(kCount - 1)]);
  for (int i = 0; i < kCount; ++i) EXPECT_GE(client.moves[absl::StrCat(i)], nearest / 5) << i;

  RunTicks(90);
  EXPECT_EQ(client.mirror.backlog(), 0);
}

TEST_P(Views, TheSmallestBudgetStillSyncsAmidChangeAndPassesLargeEntities) {
  for (int i = 0; i < 10; ++i) Do({Point(absl::StrCat(i), i)});
  Do({Update{.entity = "9", .traits = {.attributes = {{"essay", std::string(1000, 'x')}}}}});
  View view = Around(0, 20);
  view.max_bytes_per_second = 256;
  RecordingClient& client = Join(view);
  EXPECT_FALSE(client.mirror.synced());
  EXPECT_LT(client.mirror.size(), 10);
  for (int tick = 0; tick < 30 * 60 && !client.mirror.synced(); ++tick) {
    Tick({Update{.entity = "0", .traits = {.attributes = {{"tick", 1.0 * tick}}}}});
  }
  EXPECT_TRUE(client.mirror.synced());
  EXPECT_EQ(client.mirror.size(), 10);
}

TEST(ViewMessages, ErrorsNameTheField) {
  const auto read = [](const std::string& text) {
    v1::View view;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &view));
    if (!view.has_region()) view.mutable_region()->mutable_sphere()->set_radius(1);
    return wire::FromProto(view, /*avatar=*/"");
  };
  EXPECT_OK(read("rings { distance: 1 rate_hz: 5 } margin: 0 max_bytes_per_second: 256"));
  EXPECT_THAT(read("region {}"), FailsWith("INVALID_REGION", "view.region"));
  EXPECT_THAT(read("region { sphere { radius: nan } }"), FailsWith("INVALID_NUMBER", "radius"));
  EXPECT_THAT(read("region { box { min { x: 1 } } }"), FailsWith("INVALID_REGION", "box.min"));
  EXPECT_THAT(read("region { frustum { target { z: 1 } } }"), FailsWith("INVALID_NUMBER", "far"));
  EXPECT_THAT(read("margin: -1"), FailsWith("INVALID_NUMBER", "margin"));
  EXPECT_THAT(read("turn: true"), FailsWith("INVALID_VIEW", "turn"));
  EXPECT_THAT(read("follow_avatar: true"), FailsWith("INVALID_VIEW", "followAvatar"));
  EXPECT_THAT(read("rings { distance: 1 }"), FailsWith("INVALID_NUMBER", "rings[0].rateHz"));
  EXPECT_THAT(read("rings { distance: 2 rate_hz: 1 } rings { distance: 1 rate_hz: 1 }"),
              FailsWith("INVALID_VIEW", "rings[1]"));
  EXPECT_THAT(read("max_bytes_per_second: 9"), FailsWith("INVALID_VIEW", "maxBytesPerSecond"));
}

}  // namespace
}  // namespace orrery
