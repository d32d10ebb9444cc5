// The whole of what Orrery is for: a real model in, nearby entities and skinned pictures out.

#include <absl/strings/str_format.h>

#include <cmath>
#include <map>
#include <numbers>

#include "assets/export/glb.h"
#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::Key;

constexpr double kWest = -1000;
constexpr double kEast = 1000;

glm::dvec3 PositionOf(const v1::Entity& entity) {
  const v1::Vec3& position = entity.world_transform().position();
  return {position.x(), position.y(), position.z()};
}

// A client on a connection of its own, which sees 20 m around (x, 0, 0) in the plain encoding.
class Visitor {
 public:
  Visitor(const TestServer& server, double x)
      : caller_(rpc::OpenChannel(server.grpc_address()), {.timeout_seconds = kPatienceSeconds}),
        updates_(caller_.Watch<v1::SessionUpdate>(
            "Subscribe",
            FromJson<v1::SubscribeRequest>(absl::StrFormat(
                R"({"world": "w", "view": {"region": {"sphere": {"center": [%f, 0, 0], "radius": 20}}}})",
                x)))) {
    ReadUntil([](const v1::SessionUpdate& update) { return update.synced(); });
  }

  void CatchUp(uint64_t tick) {
    ReadUntil([&](const v1::SessionUpdate& update) { return update.tick() >= tick; });
  }

  absl::Status AnimatePrivately(std::string_view fields) const {
    const auto request = FromJson<v1::AnimatePrivatelyRequest>(
        absl::StrFormat(R"({"world": "w", "session": "%s", %s})", session, fields));
    return caller_.Unary<v1::AnimatePrivatelyResponse>("AnimatePrivately", request).status();
  }

  std::string session;
  std::map<std::string, v1::Entity> seen;

 private:
  void ReadUntil(const std::function<bool(const v1::SessionUpdate&)>& done) {
    while (const auto update = updates_.Next()) {
      session += update->session();
      for (const auto* entities : {&update->entered(), &update->changed()}) {
        for (const v1::Entity& entity : *entities) seen[entity.name()] = entity;
      }
      for (int i = 0; i < update->moved().ids_size(); ++i) Move(update->moved(), i);
      for (const auto& left : update->left()) {
        std::erase_if(seen, [&](const auto& entry) { return entry.second.id() == left.id(); });
      }
      if (done(*update)) return;
    }
    ADD_FAILURE() << "the stream ended: " << updates_.Finish();
  }

  void Move(const v1::SessionUpdate::Moved& moved, int i) {
    const auto entry = std::ranges::find(seen, moved.ids(i), [](auto& e) { return e.second.id(); });
    ASSERT_NE(entry, seen.end()) << "told of an entity that is not in view";
    v1::Vec3& position = *entry->second.mutable_world_transform()->mutable_position();
    position.set_x(moved.positions(3 * i));
    position.set_y(moved.positions(3 * i + 1));
    position.set_z(moved.positions(3 * i + 2));
  }

  rpc::Caller caller_;
  rpc::Answers<v1::SessionUpdate> updates_;
};

class MainJobTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "tickHz": 30, "paused": true})"));
  }

  void AddArms() const {
    ASSERT_OK(server.Upload("arm", assets::ExportGlb(*ArmModel()).value()));
    ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [
      {"spawn": {"name": "west", "model": "arm", "transform": {"position": {"x": -1000}},
                 "animation": {"clip": "bend"}}},
      {"spawn": {"name": "east", "model": "arm", "transform": {"position": {"x": 1000}},
                 "animation": {"clip": "bend"}}},
      {"spawn": {"name": "middle", "model": "arm"}}]})"));
  }

  void Step(int ticks) const {
    ASSERT_OK(server.Do("Step", absl::StrFormat(R"({"world": "w", "ticks": %d})", ticks)));
  }

  // An empty session asks for the shared state.
  glm::dvec3 Hand(const std::string& entity, const std::string& session) const {
    const std::string request =
        absl::StrFormat(R"({"world": "w", "entity": "%s", "session": "%s"})", entity, session);
    const v1::Pose pose = server.Call<v1::Pose>("GetPose", request).value();
    const auto& matrix = pose.nodes(kHand).matrix();
    return {matrix[12], matrix[13], matrix[14]};
  }

  static glm::dvec3 BentHand(double x, double clip_time) {
    const double angle = clip_time * std::numbers::pi / 2;
    return {x - std::sin(angle), 1 + std::cos(angle), 0};
  }

  // From the front, 40 pixels to the metre, with the elbow in the middle.
  DecodedPicture Picture(double x, const std::string& session) const {
    const std::string request = absl::StrFormat(
        R"({"world": "w", "session": "%s", "width": 120, "height": 120, "eye": [%f, 1, 5],
            "target": [%f, 1, 0], "orthographicHeight": 3, "background": "transparent",
            "shading": "unlit"})",
        session, x, x);
    return DecodePicture(server.Call<v1::Picture>("Snapshot", request).value().data());
  }

  static bool ShowsForearm(const DecodedPicture& picture, double clip_time) {
    const glm::dvec3 wrist = 0.8 * 40 * (BentHand(0, clip_time) - glm::dvec3(0, 1, 0));
    const auto [red, green, blue, alpha] = picture.At(60 + wrist.x, 60 - wrist.y);
    return alpha == 255 && blue > red;
  }

  TestServer server;
};

TEST_F(MainJobTest, ClientsFarApartGetOnlyTheirNeighbours) {
  AddArms();
  Visitor west(server, kWest);
  Visitor east(server, kEast);
  EXPECT_THAT(west.seen, ElementsAre(Key("west")));
  EXPECT_THAT(east.seen, ElementsAre(Key("east")));

  ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [{"spawn": {
    "name": "runner", "transform": {"position": {"x": -1000}},
    "motions": [{"linear": {"velocity": {"x": 300}}}]}}]})"));
  Step(1);
  for (Visitor* visitor : {&west, &east}) visitor->CatchUp(1);
  EXPECT_THAT(west.seen, ElementsAre(Key("runner"), Key("west")));
  EXPECT_THAT(east.seen, ElementsAre(Key("east")));

  Step(199);
  for (Visitor* visitor : {&west, &east}) visitor->CatchUp(200);
  EXPECT_THAT(west.seen, ElementsAre(Key("west")));
  EXPECT_THAT(east.seen, ElementsAre(Key("east"), Key("runner")));
  EXPECT_THAT(PositionOf(east.seen["runner"]), IsNear(glm::dvec3(kEast, 0, 0), 1e-9));
}

TEST_F(MainJobTest, APrivatePauseChangesOneClientsPoseAndPictureAlone) {
  AddArms();
  Visitor pauser(server, kWest);
  Visitor neighbour(server, kWest);
  Visitor stranger(server, kEast);
  Step(6);
  const DecodedPicture early = Picture(kWest, "");
  ASSERT_OK(pauser.AnimatePrivately(R"("entity": "west", "animation": {"paused": true})"));
  Step(18);

  for (Visitor* visitor : {&pauser, &neighbour, &stranger}) visitor->CatchUp(24);
  EXPECT_TRUE(pauser.seen["west"].controller().layers(0).playing().paused());
  EXPECT_FALSE(neighbour.seen["west"].controller().layers(0).playing().paused());
  EXPECT_THAT(stranger.seen, ElementsAre(Key("east")));

  EXPECT_THAT(Hand("west", pauser.session), IsNear(BentHand(kWest, 0.2), 1e-3));
  EXPECT_THAT(Hand("west", neighbour.session), IsNear(BentHand(kWest, 0.8), 1e-3));
  EXPECT_THAT(Hand("west", ""), IsNear(BentHand(kWest, 0.8), 1e-3));
  EXPECT_THAT(Hand("east", stranger.session), IsNear(BentHand(kEast, 0.8), 1e-3));

  const DecodedPicture late = Picture(kWest, "");
  EXPECT_TRUE(ShowsForearm(early, 0.2) && !ShowsForearm(early, 0.8));
  EXPECT_TRUE(ShowsForearm(late, 0.8) && !ShowsForearm(late, 0.2));
  EXPECT_EQ(DifferingPixels(Picture(kWest, pauser.session), early), 0);
  EXPECT_EQ(DifferingPixels(Picture(kWest, neighbour.session), late), 0);
  EXPECT_EQ(DifferingPixels(Picture(kEast, stranger.session), late), 0);

  ASSERT_OK(pauser.AnimatePrivately(R"("entity": "west", "release": true)"));
  EXPECT_EQ(DifferingPixels(Picture(kWest, pauser.session), late), 0);
}

TEST_F(MainJobTest, TheWindmillFollowsItsClosedForm) {
  ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [
    {"spawn": {"name": "foundation",
               "motions": [{"oscillate": {"axis": {"y": 1}, "amplitude": 3, "periodSeconds": 4}}]}},
    {"spawn": {"name": "tower", "parent": "foundation", "transform": {"position": {"y": 5}},
               "motions": [{"oscillate": {"axis": {"x": 1}, "amplitude": 2, "periodSeconds": 3}}]}},
    {"spawn": {"name": "blades", "parent": "tower", "transform": {"position": {"y": 8}},
               "motions": [{"spin": {"axis": {"z": 1}, "degreesPerSecond": 90}}]}}]})"));
  Visitor visitor(server, 0);

  int tick = 0;
  for (const int ticks : {1, 14, 22, 100, 1000}) {
    Step(ticks);
    visitor.CatchUp(tick += ticks);
    const double t = tick / 30.0;
    const double turn = 2 * std::numbers::pi;
    const glm::dvec3 hub(2 * std::sin(turn * t / 3), 13 + 3 * std::sin(turn * t / 4), 0);

    ASSERT_OK_AND_ASSIGN(
        const auto blades,
        server.Call<v1::Entity>("GetEntity", R"({"world": "w", "entity": "blades"})"));
    const v1::Quat& q = blades.world_transform().rotation();
    EXPECT_THAT(PositionOf(blades), IsNear(hub, 1e-9));
    EXPECT_THAT(glm::dquat(q.w(), q.x(), q.y(), q.z()),
                TurnsLike(glm::angleAxis(turn * t / 4, glm::dvec3(0, 0, 1)), 1e-4));
    EXPECT_THAT(PositionOf(visitor.seen["blades"]), IsNear(hub, 1e-9));
    EXPECT_THAT(PositionOf(visitor.seen["tower"]), IsNear(hub - glm::dvec3(0, 8, 0), 1e-9));
  }
}

}  // namespace
}  // namespace orrery
