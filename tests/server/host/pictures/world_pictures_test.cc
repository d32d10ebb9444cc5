#include <absl/strings/str_cat.h>

#include <set>

#include "orrery/v1/session.pb.h"
#include "server/demo/builtin_models.h"
#include "server/demo/demo_world.h"
#include "tests/fixtures/arm.h"
#include "tests/server/host/pictures/studio.h"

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
std::string Subscribe(Studio& studio, const std::string& view) {
  const auto inbox = std::make_shared<Inbox<v1::SessionUpdate>>();
  studio.Do([&](WorldHost& host) {
    return studio.sessions.Subscribe(host, Parse<v1::SubscribeRequest>(StrCat("view {", view, "}")),
                                     inbox);
  });
  return StrCat("session: '", inbox->Take().session(), "' ");
}

void BendPrivately(Studio& studio, const std::string& session) {
  const auto request = Parse<v1::AnimatePrivatelyRequest>(
      session + "entity: 'a' animation {clip: 'bend' time: 1 paused: true}");
  v1::AnimatePrivatelyResponse response;
  studio.Do(
      [&](WorldHost& host) { return studio.sessions.AnimatePrivately(host, request, &response); });
}

TEST(SnapshotTest, CopiesOnlyWhatTheCameraSees) {
  Studio studio;
  studio.Apply({Arm("a"), Arm("behind", {0, 0, 20}), Arm("aside", {100, 0, 0}),
                Spawn{.name = "point"}, Arm("b", {2, 0, 0})});
  EXPECT_THAT(IdsIn(studio.Snapshot(StrCat(kIds, kFront))), ElementsAre(1, 5));
  EXPECT_EQ(studio.last_list().instances.size(), 2U);
  EXPECT_THAT(studio.Snapshot("world: 'nowhere'"), FailsWith("WORLD_NOT_FOUND", "nowhere"));
  EXPECT_THAT(studio.Snapshot(StrCat(kLive, "max_bytes: 9")), FailsWith("PICTURE_TOO_LARGE", "9"));
}

TEST(SnapshotTest, PastTheLimitTheSmallestOnScreenAreLeftOut) {
  Studio studio({.limits = {.max_instances = 2}});
  studio.Apply({Arm("far", {0, 0, -9}), Arm("a", {-2, 0, 0}), Arm("b", {2, 0, 0})});
  const auto picture = studio.Snapshot(StrCat(kIds, kFront));
  EXPECT_THAT(IdsIn(picture), ElementsAre(2, 3));
  EXPECT_EQ(picture->instances_over_budget(), 1);
}

TEST(SnapshotTest, WithNoCameraShowsASmallWorldWholeWhereverItIs) {
  Studio studio;
  EXPECT_THAT(IdsIn(studio.Snapshot(kIds)), IsEmpty());
  studio.Apply({Arm("a", {5e6, 0, 0}), Arm("b", {5e6 + 6, 0, 0}), Arm("c", {5e6, 3, -5})});
  const auto picture = studio.Snapshot(kIds);
  EXPECT_THAT(IdsIn(picture), ElementsAre(1, 2, 3));
  EXPECT_EQ(picture->height(), 90);
  EXPECT_GT(Silhouette(picture).size().y, 40);
  EXPECT_THAT(IdsIn(studio.Snapshot(StrCat(kIds, "orthographic: true"))), ElementsAre(1, 2, 3));

  studio.Apply({Arm("stray", {-1e8, 0, 0})});
  EXPECT_THAT(IdsIn(studio.Snapshot("width: 640 output: OUTPUT_IDS")), ElementsAre(1, 2, 3));
}

TEST(SnapshotTest, WithNoCameraShowsTheDemoFromCloseBy) {
  Studio studio;
  for (const BuiltinModel& each : BuiltinModels()) studio.models.AddBuiltin(each.name, each.model);
  studio.Apply(DemoCommands());
  ASSERT_OK(studio.Snapshot(kIds));
  EXPECT_THAT(studio.last_list().camera.eye, IsNear(glm::dvec3(30, 14, 42), 10));
  const auto flat = studio.Snapshot(StrCat(kIds, "orthographic: true"));
  EXPECT_NE(ArrayOf<uint64_t>(flat).back(), 0U) << "The ground reaches the foot of the picture.";
}

TEST(SnapshotTest, FollowsAnEntityAndExtrapolatesTime) {
  Studio studio;
  Spawn mover = Arm("a");
  mover.motions = {{NewMotion{Linear{{100, 0, 0}}}}};
  mover.animation = {AnimationPatch{.clip = "lift"}};
  studio.Apply({mover});
  EXPECT_THAT(IdsIn(studio.Snapshot(StrCat(kIds, kFront, "time: 2.5"))), IsEmpty());
  EXPECT_THAT(IdsIn(studio.Snapshot(StrCat(kIds, "time: 2.5 eye {x: 250 z: 9} target {x: 250}"))),
              ElementsAre(1));
  EXPECT_NEAR(studio.last_list().matrices[kHand][3].y, 2.5, 1e-4);

  EXPECT_THAT(IdsIn(studio.Snapshot(StrCat(kIds, "follow: 'a' time: 7"))), ElementsAre(1));
  const auto sheet = studio.Snapshot(StrCat(kIds, kFront, "follow: 'a' frames: 3 columns: 3"));
  EXPECT_GT(Silhouette(sheet).size().x, 320);
  EXPECT_THAT(studio.last_list().camera.eye, IsNear(glm::dvec3(20, 1, 10), 1e-9));
  EXPECT_THAT(studio.Snapshot("follow: 'ghost'"), FailsWith("ENTITY_NOT_FOUND", "follow"));
}

TEST(SnapshotTest, TheRequestsLightingGoesOverTheWorlds) {
  Studio studio;
  Spawn green = Arm("a");
  green.traits.tint = Color{0, 1, 0};
  studio.Apply({green, SetLighting{{.sun_direction = glm::dvec3(2, 0, 0),
                                    .backdrop = Lighting::Backdrop::kColor,
                                    .background_color = Color{1, 0, 0}}}});
  const auto corner = [&](const char* request) {
    const auto rgba =
        ArrayOf<uint8_t>(studio.Snapshot(StrCat(kLive, "format: FORMAT_NPY ", request)));
    return std::vector(rgba.begin(), rgba.begin() + 4);
  };
  EXPECT_THAT(corner(""), ElementsAre(255, 0, 0, 255));
  EXPECT_EQ(corner("background: 'transparent'")[3], 0);
  EXPECT_EQ(studio.last_list().environment.sun.direction, glm::vec3(1, 0, 0));
  EXPECT_EQ(studio.last_list().instances[0].tint, glm::vec4(0, 1, 0, 1));
}

TEST(SnapshotTest, ASessionSeesItsOwnEntitiesThroughItsOwnControllers) {
  Studio studio;
  studio.Apply({Arm("a"), Arm("outside", {6, 0, 0}),
                Spawn{.name = "held", .model = "arm", .parent = "a", .socket = "hand"}});
  const std::string mine = Subscribe(studio, "region {sphere {center {y: 2} radius: 1}}");
  const std::string theirs = Subscribe(studio, "region {sphere {center {y: 2} radius: 1}}");
  const auto picture = [&](const std::string& session) {
    return studio.Snapshot(StrCat(kIds, kFront, session));
  };
  const std::string shared = picture("")->data();
  const std::string before = picture(mine)->data();
  EXPECT_THAT(IdsIn(picture("")), ElementsAre(1, 2, 3));
  EXPECT_THAT(IdsIn(picture(mine)), ElementsAre(1, 3));
  EXPECT_THAT(IdsIn(studio.Snapshot(kIds + mine)), ElementsAre(1, 3));

  BendPrivately(studio, mine);
  EXPECT_TRUE(picture(mine)->data() != before);
  EXPECT_THAT(studio.last_list().instances[1].transform.position,
              IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  EXPECT_TRUE(picture(theirs)->data() == before);
  EXPECT_TRUE(picture("")->data() == shared);
  EXPECT_THAT(picture("session: 'guess'"), FailsWith("SESSION_NOT_FOUND", ""));
}

TEST(SnapshotTest, ASessionsViewIsItsCamera) {
  Studio studio;
  studio.Apply({Arm("a", {50, 0, 0})});
  const std::string camera = Subscribe(
      studio,
      "region {frustum {eye {x: 50 z: 8} target {x: 50} up {x: 1} fov_degrees: 70 far: 30}}");
  EXPECT_THAT(IdsIn(studio.Snapshot(kIds + camera)), ElementsAre(1));
  const render::Camera seen = studio.last_list().camera;
  EXPECT_THAT(seen.eye, IsNear(glm::dvec3(50, 0, 8), 1e-9));
  EXPECT_THAT(seen.forward(), IsNear(glm::dvec3(0, 0, -1), 1e-9));
  EXPECT_THAT(seen.up(), IsNear(glm::dvec3(1, 0, 0), 1e-9));
  EXPECT_NEAR(seen.fov_degrees, 70, 1e-9);

  const std::string follower = Subscribe(studio, "region {sphere {radius: 10}} follow: 'a'");
  EXPECT_THAT(IdsIn(studio.Snapshot(StrCat("width: 640 output: OUTPUT_IDS ", follower))),
              ElementsAre(1));
}

TEST(StreamTest, ViewersShareOneRenderAndAStillWorldIsNotRedrawn) {
  Studio studio;
  studio.Apply({Arm("a")});
  const auto first = studio.Stream(kLive);
  const v1::Picture frame = first->Take();
  EXPECT_EQ(frame.content_type(), "image/jpeg");
  const auto second = studio.Stream(StrCat(kLive, "max_bytes: 1000000"));
  EXPECT_EQ(second->Take().data(), frame.data());
  EXPECT_EQ(studio.draws(), 1U);
  const render::Camera camera = studio.last_list().camera;

  studio.Apply({Move("a", {1, 0, 0})});
  EXPECT_EQ(first->Take().revision(), frame.revision() + 1);
  EXPECT_EQ(second->Take().revision(), frame.revision() + 1);
  EXPECT_EQ(studio.draws(), 2U);
  EXPECT_EQ(studio.last_list().camera.eye, camera.eye);

  EXPECT_THAT(studio.Stream(StrCat(kLive, "max_bytes: 9"))->AwaitEnd(),
              FailsWith("PICTURE_TOO_LARGE", "maxBytes"));
  EXPECT_TRUE(first->ready());
}

TEST(StreamTest, ASlowViewerMissesFramesAndHoldsUpNobody) {
  Studio studio;
  studio.Apply({Arm("a")});
  const auto quick = studio.Stream(kLive);
  const uint64_t start = quick->Take().revision();
  const auto slow = studio.Stream(kLive);
  for (int i = 1; i <= 5; ++i) {
    studio.Apply({Move("a", {0, 0, i})});
    EXPECT_EQ(quick->Take().revision(), start + i);
  }
  EXPECT_EQ(slow->Take().revision(), start);
  EXPECT_EQ(slow->Take().revision(), start + 5);
}

TEST(StreamTest, KeepsToItsRateInARunningWorld) {
  Studio studio;
  studio.Do([](WorldHost& host) {
    host.SetClock({.paused = false, .pace = 50});
    return absl::OkStatus();
  });
  const auto start = std::chrono::steady_clock::now();
  const auto viewer = studio.Stream("width: 64 fps: 20");
  for (uint64_t i = 0, revision = 0; i < 5; ++i) {
    const uint64_t next = viewer->Take().revision();
    EXPECT_GT(next, std::exchange(revision, next));
  }
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(200));
}

TEST(StreamTest, ShowsAPrivateChangeInAPausedWorldAndEndsWithTheSession) {
  Studio studio;
  studio.Apply({Arm("a")});
  const std::string session = Subscribe(studio, "region {sphere {radius: 5}}");
  const auto viewer = studio.Stream(StrCat(kIds, kFront, session));
  const std::string before = viewer->Take().data();
  BendPrivately(studio, session);
  while (viewer->Take().data() == before) {
  }
  EXPECT_THAT(glm::dvec3(studio.last_list().matrices[kHand][3]),
              IsNear(glm::dvec3(-1, 1, 0), 1e-3));

  v1::CloseSessionResponse closed;
  studio.Do([&](WorldHost& host) {
    return studio.sessions.Close(host, Parse<v1::CloseSessionRequest>(session), &closed);
  });
  EXPECT_THAT(viewer->AwaitEnd(), FailsWith("SESSION_NOT_FOUND", ""));
}

TEST(StreamTest, OutlivesALostContextButNotItsWorld) {
  Studio studio;
  const auto viewer = studio.Stream(kLive);
  const uint64_t start = viewer->Take().revision();
  studio.gate->Use(
      [](Gate& gate) { gate.next_failure = Unavailable("RENDER_CONTEXT_LOST", "lost"); });
  studio.Apply({Arm("a")});
  EXPECT_EQ(viewer->Take().revision(), start + 1);
  ASSERT_OK(studio.worlds.Delete("w"));
  EXPECT_FALSE(viewer->AwaitEnd().ok());
}

TEST(StreamTest, IsLimitedAndGivesBackItsPlace) {
  Studio studio({.max_viewers = 2, .max_streams = 1});
  EXPECT_THAT(studio.Stream("fps: 61")->AwaitEnd(), FailsWith("INVALID_NUMBER", "--max-fps"));
  EXPECT_THAT(studio.Stream("frames: 2")->AwaitEnd(), FailsWith("INVALID_NUMBER", "frames"));
  EXPECT_THAT(studio.Stream("world: 'x'")->AwaitEnd(), FailsWith("WORLD_NOT_FOUND", "x"));
  const auto first = studio.Stream(kLive);
  EXPECT_THAT(studio.Stream(kIds)->AwaitEnd(), FailsWith("TOO_MANY_STREAMS", "--max-streams"));
  const auto second = studio.Stream(kLive);
  EXPECT_THAT(studio.Stream(kLive)->AwaitEnd(),
              FailsWith("TOO_MANY_VIEWERS", "--max-stream-viewers"));

  first->Abort();
  second->Abort();
  const auto third = studio.Stream(kIds);
  EXPECT_EQ(third->Take().width(), 160);
  studio.pictures.Stop();
  EXPECT_THAT(third->AwaitEnd(), FailsWith("SHUTTING_DOWN", ""));
  EXPECT_THAT(studio.Stream(kIds)->AwaitEnd(), FailsWith("SHUTTING_DOWN", ""));
}

}  // namespace
}  // namespace orrery::server
