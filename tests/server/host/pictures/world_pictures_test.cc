#include <absl/strings/str_cat.h>

#include <set>

#include "orrery/v1/session.pb.h"
#include "server/demo/builtin_models.h"
#include "server/demo/demo_world.h"
#include "tests/fixtures/arm.h"
#include "tests/server/host/pictures/pictures_fixture.h"

namespace orrery::server {
namespace {

using absl::StrCat;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr char kIds[] = "width: 160 output: OUTPUT_IDS ";
constexpr char kFront[] = "eye {y: 1 z: 10} target {y: 1} ";
constexpr char kLive[] = "width: 64 shading: SHADING_UNLIT fps: 60 ";

Spawn Arm(const std::string& name, const glm::dvec3& position = {}) {
  return {.name = name, .model = "arm", .transform = {.position = position}};
}

Command Move(const std::string& name, const glm::dvec3& position) {
  return SetTransform{.entity = name, .transform = {.position = position}};
}

std::set<uint64_t> IdsIn(const absl::StatusOr<v1::Picture>& picture) {
  const std::vector<uint64_t> pixels = ArrayOf<uint64_t>(picture);
  std::set<uint64_t> ids(pixels.begin(), pixels.end());
  ids.erase(0);
  return ids;
}

// Returns `session: 'SECRET' `, for a request.
std::string Subscribe(PicturesFixture& fixture, const std::string& view) {
  const auto reader = std::make_shared<StreamReader<v1::SessionUpdate>>();
  fixture.Do([&](WorldHost& host) {
    return fixture.sessions.Subscribe(
        host, Parse<v1::SubscribeRequest>(StrCat("view {", view, "}")), reader);
  });
  return StrCat("session: '", reader->Take().session(), "' ");
}

void BendPrivately(PicturesFixture& fixture, const std::string& session) {
  const auto request = Parse<v1::AnimatePrivatelyRequest>(
      session + "entity: 'a' animation {clip: 'bend' time: 1 paused: true}");
  v1::AnimatePrivatelyResponse response;
  fixture.Do(
      [&](WorldHost& host) { return fixture.sessions.AnimatePrivately(host, request, &response); });
}

TEST(SnapshotTest, CopiesOnlyWhatTheCameraSees) {
  PicturesFixture fixture;
  fixture.Apply({Arm("a"), Arm("behind", {0, 0, 20}), Arm("aside", {100, 0, 0}),
                 Spawn{.name = "point"}, Arm("b", {2, 0, 0})});
  EXPECT_THAT(IdsIn(fixture.Snapshot(StrCat(kIds, kFront))), ElementsAre(1, 5));
  EXPECT_EQ(fixture.last_list().instances.size(), 2U);
  EXPECT_THAT(fixture.Snapshot("world: 'nowhere'"), FailsWith("WORLD_NOT_FOUND", "nowhere"));
  EXPECT_THAT(fixture.Snapshot(StrCat(kLive, "max_bytes: 9")), FailsWith("PICTURE_TOO_LARGE", "9"));
}

TEST(SnapshotTest, PastTheLimitTheSmallestOnScreenAreLeftOut) {
  PicturesFixture fixture({.limits = {.max_instances = 2}});
  fixture.Apply({Arm("far", {0, 0, -9}), Arm("a", {-2, 0, 0}), Arm("b", {2, 0, 0})});
  const auto picture = fixture.Snapshot(StrCat(kIds, kFront));
  EXPECT_THAT(IdsIn(picture), ElementsAre(2, 3));
  EXPECT_EQ(picture->instances_over_budget(), 1);

  // So many are ranked before their motions are evaluated.
  for (int i = 0; i < 6; ++i) {
    Spawn spinner = Arm(StrCat("spinner-", i), {0, 0, -10.0 - i});
    spinner.motions = {{NewMotion{Spin{{0, 1, 0}, 90}}}};
    fixture.Apply({spinner});
  }
  const auto crowded = fixture.Snapshot(StrCat(kIds, kFront));
  EXPECT_THAT(IdsIn(crowded), ElementsAre(2, 3));
  EXPECT_EQ(crowded->instances_over_budget(), 7);
}

TEST(SnapshotTest, WithNoCameraShowsASmallWorldWholeWhereverItIs) {
  PicturesFixture fixture;
  EXPECT_THAT(IdsIn(fixture.Snapshot(kIds)), IsEmpty());
  fixture.Apply({Arm("a", {5e6, 0, 0}), Arm("b", {5e6 + 6, 0, 0}), Arm("c", {5e6, 3, -5})});
  const auto picture = fixture.Snapshot(kIds);
  EXPECT_THAT(IdsIn(picture), ElementsAre(1, 2, 3));
  EXPECT_EQ(picture->height(), 90);
  EXPECT_GT(Silhouette(picture).size().y, 40);
  EXPECT_THAT(IdsIn(fixture.Snapshot(StrCat(kIds, "orthographic: true"))), ElementsAre(1, 2, 3));

  fixture.Apply({Arm("stray", {-1e8, 0, 0})});
  EXPECT_THAT(IdsIn(fixture.Snapshot("width: 640 output: OUTPUT_IDS")), ElementsAre(1, 2, 3));
}

TEST(SnapshotTest, WithNoCameraShowsTheDemoFromCloseBy) {
  PicturesFixture fixture;
  for (const BuiltinModel& each : BuiltinModels()) fixture.models.AddBuiltin(each.name, each.model);
  fixture.Apply(DemoCommands());
  ASSERT_OK(fixture.Snapshot(kIds));
  EXPECT_THAT(fixture.last_list().camera.eye, IsNear(glm::dvec3(30, 14, 42), 10));
  const auto flat = fixture.Snapshot(StrCat(kIds, "orthographic: true"));
  EXPECT_NE(ArrayOf<uint64_t>(flat).back(), 0U) << "The ground reaches the foot of the picture.";
}

TEST(SnapshotTest, FollowsAnEntityAndExtrapolatesTime) {
  PicturesFixture fixture;
  Spawn mover = Arm("a");
  mover.motions = {{NewMotion{Linear{{100, 0, 0}}}}};
  mover.animation = {AnimationPatch{.clip = "lift"}};
  fixture.Apply({mover});
  EXPECT_THAT(IdsIn(fixture.Snapshot(StrCat(kIds, kFront, "time: 2.5"))), IsEmpty());
  EXPECT_THAT(IdsIn(fixture.Snapshot(StrCat(kIds, "time: 2.5 eye {x: 250 z: 9} target {x: 250}"))),
              ElementsAre(1));
  EXPECT_NEAR(fixture.last_list().matrices[kHand][3].y, 2.5, 1e-4);

  EXPECT_THAT(IdsIn(fixture.Snapshot(StrCat(kIds, "follow: 'a' time: 7"))), ElementsAre(1));
  const auto sheet = fixture.Snapshot(StrCat(kIds, kFront, "follow: 'a' frames: 3 columns: 3"));
  EXPECT_GT(Silhouette(sheet).size().x, 320);
  EXPECT_THAT(fixture.last_list().camera.eye, IsNear(glm::dvec3(20, 1, 10), 1e-9));
  EXPECT_THAT(fixture.Snapshot("follow: 'ghost'"), FailsWith("ENTITY_NOT_FOUND", "follow"));
}

TEST(SnapshotTest, TheRequestsLightingGoesOverTheWorlds) {
  PicturesFixture fixture;
  Spawn green = Arm("a");
  green.traits.tint = Color{0, 1, 0};
  fixture.Apply({green, SetLighting{{.sun_direction = glm::dvec3(2, 0, 0),
                                     .backdrop = Lighting::Backdrop::kColor,
                                     .background_color = Color{1, 0, 0}}}});
  const auto corner = [&](const char* request) {
    const auto rgba =
        ArrayOf<uint8_t>(fixture.Snapshot(StrCat(kLive, "format: FORMAT_NPY ", request)));
    return std::vector(rgba.begin(), rgba.begin() + 4);
  };
  EXPECT_THAT(corner(""), ElementsAre(255, 0, 0, 255));
  EXPECT_EQ(corner("background: 'transparent'")[3], 0);
  EXPECT_EQ(fixture.last_list().environment.sun.direction, glm::vec3(1, 0, 0));
  EXPECT_EQ(fixture.last_list().instances[0].tint, glm::vec4(0, 1, 0, 1));
}

TEST(SnapshotTest, ASessionSeesItsOwnEntitiesThroughItsOwnControllers) {
  PicturesFixture fixture;
  fixture.Apply({Arm("a"), Arm("outside", {6, 0, 0}),
                 Spawn{.name = "held", .model = "arm", .parent = "a", .socket = "hand"}});
  const std::string mine = Subscribe(fixture, "region {sphere {center {y: 2} radius: 1}}");
  const std::string theirs = Subscribe(fixture, "region {sphere {center {y: 2} radius: 1}}");
  const auto picture = [&](const std::string& session) {
    return fixture.Snapshot(StrCat(kIds, kFront, session));
  };
  const std::string shared = picture("")->data();
  const std::string before = picture(mine)->data();
  EXPECT_THAT(IdsIn(picture("")), ElementsAre(1, 2, 3));
  EXPECT_THAT(IdsIn(picture(mine)), ElementsAre(1, 3));
  EXPECT_THAT(IdsIn(fixture.Snapshot(kIds + mine)), ElementsAre(1, 3));

  BendPrivately(fixture, mine);
  EXPECT_TRUE(picture(mine)->data() != before);
  EXPECT_THAT(fixture.last_list().instances[1].transform.position,
              IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  EXPECT_TRUE(picture(theirs)->data() == before);
  EXPECT_TRUE(picture("")->data() == shared);
  EXPECT_THAT(picture("session: 'guess'"), FailsWith("SESSION_NOT_FOUND", ""));
}

TEST(SnapshotTest, ASessionsViewIsItsCamera) {
  PicturesFixture fixture;
  fixture.Apply({Arm("a", {50, 0, 0})});
  const std::string camera = Subscribe(
      fixture,
      "region {frustum {eye {x: 50 z: 8} target {x: 50} up {x: 1} fov_degrees: 70 far: 30}}");
  EXPECT_THAT(IdsIn(fixture.Snapshot(kIds + camera)), ElementsAre(1));
  const render::Camera seen = fixture.last_list().camera;
  EXPECT_THAT(seen.eye, IsNear(glm::dvec3(50, 0, 8), 1e-9));
  EXPECT_THAT(seen.forward(), IsNear(glm::dvec3(0, 0, -1), 1e-9));
  EXPECT_THAT(seen.up(), IsNear(glm::dvec3(1, 0, 0), 1e-9));
  EXPECT_NEAR(seen.fov_degrees, 70, 1e-9);

  const std::string follower = Subscribe(fixture, "region {sphere {radius: 10}} follow: 'a'");
  EXPECT_THAT(IdsIn(fixture.Snapshot(StrCat("width: 640 output: OUTPUT_IDS ", follower))),
              ElementsAre(1));
}

TEST(StreamTest, ViewersShareOneRenderAndAStillWorldIsNotRedrawn) {
  PicturesFixture fixture;
  fixture.Apply({Arm("a")});
  const auto first = fixture.Stream(kLive);
  const v1::Picture frame = first->Take();
  EXPECT_EQ(frame.content_type(), "image/jpeg");
  const auto second = fixture.Stream(StrCat(kLive, "max_bytes: 1000000"));
  EXPECT_EQ(second->Take().data(), frame.data());
  EXPECT_EQ(fixture.draws(), 1U);
  const render::Camera camera = fixture.last_list().camera;

  fixture.Apply({Move("a", {1, 0, 0})});
  EXPECT_EQ(first->Take().revision(), frame.revision() + 1);
  EXPECT_EQ(second->Take().revision(), frame.revision() + 1);
  EXPECT_EQ(fixture.draws(), 2U);
  EXPECT_EQ(fixture.last_list().camera.eye, camera.eye);

  EXPECT_THAT(fixture.Stream(StrCat(kLive, "max_bytes: 9"))->AwaitEnd(),
              FailsWith("PICTURE_TOO_LARGE", "maxBytes"));
  EXPECT_TRUE(first->ready());
}

TEST(StreamTest, ReusesSceneryButASnapshotDoesNot) {
  PicturesFixture fixture;
  fixture.Stream(kLive)->Take();
  EXPECT_TRUE(fixture.last_list().quality.reuses_scenery);
  EXPECT_OK(fixture.Snapshot("width: 64 quality: QUALITY_FAST"));
  EXPECT_FALSE(fixture.last_list().quality.reuses_scenery);
}

TEST(StreamTest, ASlowViewerMissesFramesAndHoldsUpNobody) {
  PicturesFixture fixture;
  fixture.Apply({Arm("a")});
  const auto quick = fixture.Stream(kLive);
  const uint64_t start = quick->Take().revision();
  const auto slow = fixture.Stream(kLive);
  for (int i = 1; i <= 5; ++i) {
    fixture.Apply({Move("a", {0, 0, i})});
    EXPECT_EQ(quick->Take().revision(), start + i);
  }
  EXPECT_EQ(slow->Take().revision(), start);
  EXPECT_EQ(slow->Take().revision(), start + 5);
}

TEST(StreamTest, SlowFramesOverlapOnlyToShowSomethingNewerAndStayInOrder) {
  PicturesFixture fixture({}, /*render_threads=*/3);
  fixture.Apply({Arm("a")});
  const auto viewer = fixture.Stream("width: 64 fps: 2");
  uint64_t revision = viewer->Take().revision();
  fixture.Shut(true);
  fixture.Apply({Move("a", {1, 0, 0})});
  fixture.AwaitDraws(2);
  fixture.Apply({Move("a", {2, 0, 0})});
  fixture.AwaitDraws(3);
  const uint64_t last = revision + 3;
  fixture.Apply({Move("a", {3, 0, 0})});
  EXPECT_EQ(fixture.draws(), 3U);

  fixture.Shut(false);
  while (revision < last) {
    const uint64_t next = viewer->Take().revision();
    ASSERT_GT(next, std::exchange(revision, next));
  }
  EXPECT_EQ(fixture.draws(), 4U);
}

TEST(StreamTest, KeepsToItsRateInARunningWorld) {
  PicturesFixture fixture;
  fixture.Do([](WorldHost& host) {
    host.SetClock({.paused = false, .pace = 50});
    return absl::OkStatus();
  });
  const auto start = std::chrono::steady_clock::now();
  const auto viewer = fixture.Stream("width: 64 fps: 20");
  for (uint64_t i = 0, revision = 0; i < 5; ++i) {
    const uint64_t next = viewer->Take().revision();
    EXPECT_GT(next, std::exchange(revision, next));
  }
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(200));
}

TEST(StreamTest, ShowsAPrivateChangeInAPausedWorldAndEndsWithTheSession) {
  PicturesFixture fixture;
  fixture.Apply({Arm("a")});
  const std::string session = Subscribe(fixture, "region {sphere {radius: 5}}");
  const auto viewer = fixture.Stream(StrCat(kIds, kFront, session));
  const std::string before = viewer->Take().data();
  BendPrivately(fixture, session);
  while (viewer->Take().data() == before) {
  }
  EXPECT_THAT(glm::dvec3(fixture.last_list().matrices[kHand][3]),
              IsNear(glm::dvec3(-1, 1, 0), 1e-3));

  v1::CloseSessionResponse closed;
  fixture.Do([&](WorldHost& host) {
    return fixture.sessions.Close(host, Parse<v1::CloseSessionRequest>(session), &closed);
  });
  EXPECT_THAT(viewer->AwaitEnd(), FailsWith("SESSION_NOT_FOUND", ""));
}

TEST(StreamTest, OutlivesALostContextButNotItsWorld) {
  PicturesFixture fixture;
  const auto viewer = fixture.Stream(kLive);
  const uint64_t start = viewer->Take().revision();
  fixture.gate->Use(
      [](Gate& gate) { gate.next_failure = Unavailable("RENDER_CONTEXT_LOST", "lost"); });
  fixture.Apply({Arm("a")});
  EXPECT_EQ(viewer->Take().revision(), start + 1);
  ASSERT_OK(fixture.worlds.Delete("w"));
  EXPECT_FALSE(viewer->AwaitEnd().ok());
}

TEST(StreamTest, IsLimitedAndGivesBackItsPlace) {
  PicturesFixture fixture({.max_viewers = 2, .max_streams = 1});
  EXPECT_THAT(fixture.Stream("fps: 61")->AwaitEnd(), FailsWith("INVALID_NUMBER", "--max-fps"));
  EXPECT_THAT(fixture.Stream("frames: 2")->AwaitEnd(), FailsWith("INVALID_NUMBER", "frames"));
  EXPECT_THAT(fixture.Stream("world: 'x'")->AwaitEnd(), FailsWith("WORLD_NOT_FOUND", "x"));
  const auto first = fixture.Stream(kLive);
  EXPECT_THAT(fixture.Stream(kIds)->AwaitEnd(), FailsWith("TOO_MANY_STREAMS", "--max-streams"));
  const auto second = fixture.Stream(kLive);
  EXPECT_THAT(fixture.Stream(kLive)->AwaitEnd(),
              FailsWith("TOO_MANY_VIEWERS", "--max-stream-viewers"));

  first->Abort();
  second->Abort();
  const auto third = fixture.Stream(kIds);
  EXPECT_EQ(third->Take().width(), 160);
  fixture.pictures.Stop();
  EXPECT_THAT(third->AwaitEnd(), FailsWith("SHUTTING_DOWN", ""));
  EXPECT_THAT(fixture.Stream(kIds)->AwaitEnd(), FailsWith("SHUTTING_DOWN", ""));
}

}  // namespace
}  // namespace orrery::server
