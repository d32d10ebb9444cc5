#include "client/cpp/replica/replica.h"

#include "proto/wire/geometry/geometry.h"
#include "tests/e2e/sessions/cable.h"
#include "tests/e2e/sessions/served_world.h"

namespace orrery::client {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

constexpr std::chrono::seconds kPatience(kPatienceSeconds);

class Replicas : public ServedWorld {
 protected:
  // They note their news, which the replica's lock guards.
  ReplicaOptions Noting() {
    const auto note = [this](const char* what) {
      return
          [=, this](const SeenEntity& entity, auto...) { news_.push_back(what + entity.name()); };
    };
    return {.callbacks = {.on_leave = note("leave "),
                          .on_enter = note("enter "),
                          .on_event = [this](const v1::Event& event) {
                            news_.push_back("event " + event.entity());
                          }}};
  }

  std::vector<std::string> NewsUpTo(const Replica& replica, uint64_t revision) {
    EXPECT_OK(replica.WaitUntil(
        [&](const Mirror& mirror) { return mirror.synced() && mirror.revision() >= revision; },
        kPatience));
    std::vector<std::string> news;
    replica.Read([&](const Mirror&) { news.swap(news_); });
    return news;
  }

  std::vector<std::string> news_;
};

class EncodedReplicas : public Replicas, public testing::WithParamInterface<std::string> {
 protected:
  static v1::SubscribeRequest Request() {
    return Subscription(absl::StrCat(R"("encoding": ")", GetParam(), "\""));
  }
};

INSTANTIATE_TEST_SUITE_P(, EncodedReplicas, testing::Values("plain", "compact", "predicted"),
                         [](const auto& encoding) { return encoding.param; });

TEST_P(EncodedReplicas, SteerTheirAvatarAheadOfTheServerAndEndWhereItDoes) {
  Apply(R"({"spawn": {"name": "floor", "model": "box", "solid": true,
                      "transform": {"position": [0, -0.5, 0], "scale": [6, 1, 6]}}})");
  v1::SubscribeRequest request = Request();
  request.mutable_avatar()->set_name("ada");
  // At the slowest pace the server's next tick is half a minute away.
  ASSERT_OK(Try("SetClock", R"("paused": false, "pace": 0.001)"));
  Replica replica(server_.caller(), request, Noting());
  ASSERT_OK(replica.WaitUntilSynced(kPatience));
  const auto drawn_x = [&] { return replica.AvatarTransform().value().position.x; };
  const auto true_x = [&] {
    return Ask<v1::Entity>("GetEntity", R"("entity": "ada")").world_transform().position().x();
  };
  EXPECT_EQ(drawn_x(), 0);
  replica.Steer({4, 0, 0});
  EXPECT_EQ(true_x(), 0);
  EXPECT_GT(drawn_x(), 0);

  // It walks to the floor's edge, of which only the server knows.
  ASSERT_OK(Try("SetClock", R"("pace": 1)"));
  EXPECT_OK(replica.WaitUntil(
      [&](const Mirror&) { return drawn_x() > 2 && std::abs(drawn_x() - true_x()) < 0.002; },
      kPatience));

  ASSERT_OK(replica.Apply(FromJson<v1::Command>(R"({"message": {"name": "done"}})")));
  EXPECT_THAT(NewsUpTo(replica, Apply(R"({"despawn": {"entity": "ada"}})")),
              testing::Contains("event ada"));
  replica.Read([](const Mirror& mirror) { EXPECT_TRUE(mirror.avatar_despawned()); });
  EXPECT_FALSE(replica.AvatarTransform());
}

TEST_P(EncodedReplicas, TellOfEntitiesAndEventsAndPoseLikeTheServer) {
  Apply(R"({"spawn": {"name": "walker", "model": "walker", "animation": "walk"}})");
  const std::string joint =
      Ask<v1::Pose>("GetPose", R"("entity": "walker")").nodes().rbegin()[1].name();
  Replica replica(server_.caller(), Request(), Noting());
  EXPECT_THAT(NewsUpTo(replica, 0), ElementsAre("enter walker"));
  const uint64_t revision = Apply(absl::StrFormat(
      R"({"spawn": {"name": "prop", "parent": "walker", "socket": "%s"}},
         {"spawn": {"name": "ball"}}, {"moveTo": {"entity": "ball", "position": [0.1, 0, 0]}},
         {"animate": {"entity": "walker", "animation": {"clip": "wave", "fadeSeconds": 9}}})",
      joint));
  EXPECT_THAT(NewsUpTo(replica, revision), UnorderedElementsAre("enter prop", "enter ball"));
  // Many windows' worth of updates, so it has to acknowledge them.
  std::vector<std::string> news;
  for (int i = 0; i < 90; ++i) std::ranges::move(NewsUpTo(replica, Step()), back_inserter(news));
  EXPECT_EQ(std::ranges::count(news, "event ball"), 1);

  const auto prop = Ask<v1::Entity>("GetEntity", R"("entity": "prop")");
  const auto later = Ask<v1::Pose>("GetPose", R"("entity": "walker", "time": 2.345)");
  replica.Read([&](const Mirror& mirror) {
    EXPECT_THAT(mirror.TransformOf(*mirror.Find("prop")).position,
                IsNear(wire::FromProto(prop.world_transform().position()), 0.002));
    const Pose pose = mirror.PoseAt(*mirror.Find("walker"), 2.345);
    ASSERT_EQ(pose.matrices.size(), later.nodes().size());
    for (int i = 0; i < 16 * later.nodes().size(); ++i) {
      ASSERT_NEAR(pose.matrices[i / 16][i / 4 % 4][i % 4], later.nodes(i / 16).matrix(i % 16),
                  1e-5);
    }
  });
  EXPECT_EQ(replica.ServerTime(), 90.0 / 30);

  ASSERT_OK(replica.UpdateView(FromJson<v1::View>(
      R"({"region": {"sphere": {"center": [99, 0, 0], "radius": 1}}, "include": "ball"})")));
  EXPECT_THAT(NewsUpTo(replica, Step()), ElementsAre("leave prop", "leave walker"));
}

TEST_P(EncodedReplicas, FollowARunningWorldBetweenItsTicks) {
  Apply(R"({"spawn": {"name": "cart", "alwaysVisible": true,
                      "motions": {"linear": {"velocity": [1, 0, 0]}}}})");
  const Replica replica(server_.caller(), Request());
  ASSERT_OK(replica.WaitUntilSynced(kPatience));
  ASSERT_OK(Try("SetClock", R"("paused": false, "pace": 2)"));
  double last_time = 0;
  EXPECT_OK(replica.WaitUntil(
      [&](const Mirror& mirror) {
        const double display_time = replica.DisplayTime();
        const double server_time = replica.ServerTime();
        EXPECT_GE(server_time, std::max(mirror.time(), display_time));
        EXPECT_GE(display_time, std::exchange(last_time, display_time));
        const double between = std::max(mirror.time() - 0.05, 0.0);
        EXPECT_NEAR(mirror.TransformAt(*mirror.Find("cart"), between).position.x, between, 0.001);
        return mirror.time() > 1;
      },
      kPatience));
  EXPECT_GT(last_time, 0.5);
}

TEST_F(Replicas, GiveCallbacksWholeDescriptionsAndFetchTheRigOfAPatch) {
  Apply(R"({"spawn": {"name": "a", "tags": ["kept"]}})");
  std::vector<v1::Entity> changed;
  const auto note = [&](const v1::SessionUpdate& update) {
    changed.insert(changed.end(), update.changed().begin(), update.changed().end());
  };
  const Replica replica(server_.caller(), Subscription(), {.callbacks = {.on_update = note}});
  NewsUpTo(replica, 0);
  NewsUpTo(replica, Apply(R"({"update": {"entity": "a", "model": "walker"}})"));
  replica.Read([&](const Mirror& mirror) {
    EXPECT_NE(mirror.Find("a")->rig(), nullptr);
    ASSERT_EQ(changed.size(), 1);
    EXPECT_EQ(changed[0].model(), "walker");
    EXPECT_THAT(changed[0].tags(), ElementsAre("kept"));
  });
}

TEST_F(Replicas, DoNotPredictTheirAvatarInAReplay) {
  ASSERT_OK(Try("SetClock", R"("historySeconds": 60)"));
  Replica replica(server_.caller(), Subscription(R"("avatar": {"name": "ada"})"));
  ASSERT_OK(replica.WaitUntilSynced(kPatience));
  ASSERT_OK(Try("Step", R"("ticks": 30)"));
  NewsUpTo(replica,
           Apply(R"({"setTransform": {"entity": "ada", "transform": {"position": [3, 0, 0]}}})"));
  EXPECT_EQ(replica.AvatarTransform().value().position.x, 3);

  ASSERT_OK(replica.Seek(FromJson<v1::Moment>(R"({"time": 0.5})"), 0));
  ASSERT_OK(replica.WaitUntil(
      [](const Mirror& mirror) { return mirror.replaying() && mirror.synced(); }, kPatience));
  EXPECT_EQ(replica.AvatarTransform().value().position.x, 0);
}

TEST_F(Replicas, GoOnAcknowledgingAfterABreakWithAWindowOfOne) {
  Cable cable(server_.grpc_address());
  const Replica replica(rpc::Caller(rpc::OpenChannel(cable.address())),
                        Subscription(R"("maxUnacknowledged": 1)"));
  for (int i = 0; i < 12; ++i) {
    NewsUpTo(replica, Step());
    if (i % 4 == 1) cable.Cut();
  }
  replica.Read([](const Mirror& mirror) { EXPECT_EQ(mirror.tick(), 12); });
}

TEST_F(Replicas, ResumeAfterABreakAndTellOnlyWhatChanged) {
  Apply(R"({"spawn": {"name": "stays", "model": "walker"}}, {"spawn": {"name": "goes"}})");
  Cable cable(server_.grpc_address());
  ReplicaOptions options = Noting();
  std::once_flag once;
  options.on_disconnect = [&](const absl::Status&) {
    std::call_once(once, [&] {
      Apply(R"({"despawn": {"entity": "goes"}}, {"spawn": {"name": "comes"}},
               {"moveTo": {"entity": "stays", "position": [0.1, 0, 0]}})");
      Step(10);
    });
  };
  Replica replica(rpc::Caller(rpc::OpenChannel(cable.address())),
                  Subscription(R"("avatar": {"name": "me"}, "encoding": "compact")"), options);
  NewsUpTo(replica, 0);
  const std::string session = replica.session();
  ASSERT_OK(replica.AnimatePrivately(FromJson<v1::AnimatePrivatelyRequest>(
      R"({"entity": "stays", "animation": {"clip": "wave", "paused": true}})")));

  cable.Cut();
  ASSERT_OK(replica.WaitUntil([](const Mirror& mirror) { return mirror.tick() == 10; }, kPatience));
  EXPECT_THAT(NewsUpTo(replica, 0), ElementsAre("leave goes", "enter comes", "event stays"));
  EXPECT_EQ(replica.session(), session);
  replica.Read([](const Mirror& mirror) {
    EXPECT_TRUE(mirror.Find("stays")->description().private_controller());
  });

  replica.Close();
  EXPECT_OK(replica.Wait());
  EXPECT_THAT(Try("GetEntity", R"("entity": "me")"), FailsWith("ENTITY_NOT_FOUND", "me"));
}

TEST_F(Replicas, StartAfreshOnARestartedServer) {
  Apply(R"({"spawn": {"name": "old"}})");
  Cable cable(server_.grpc_address());
  const Replica replica(rpc::Caller(rpc::OpenChannel(cable.address())),
                        Subscription(R"("avatar": {"name": "me"})"), Noting());
  NewsUpTo(replica, 0);

  const TestServer successor;
  cable.PlugInto(successor.grpc_address());
  ASSERT_EQ(server_.Stop(), 0);
  ASSERT_OK(successor.Do("CreateWorld", R"({"name": "w"})"));
  ASSERT_OK(successor.Do("Apply", InWorld(R"("commands": {"spawn": {"name": "new"}})")));
  ASSERT_OK(replica.WaitUntil([](const Mirror& mirror) { return mirror.Find("new"); }, kPatience));
  EXPECT_THAT(NewsUpTo(replica, 0),
              UnorderedElementsAre("leave old", "leave me", "enter me", "enter new"));
}

TEST_F(Replicas, GiveUpWithTheReasonWhenTryingAgainCannotHelp) {
  const Replica refused(server_.caller(), Subscription(R"("view": {"margin": -1})"));
  EXPECT_THAT(refused.WaitUntilSynced(kPatience), FailsWith("INVALID_NUMBER", "margin"));

  const Replica kicked(server_.caller(), Subscription());
  ASSERT_OK(kicked.WaitUntilSynced(kPatience));
  ASSERT_OK(Try("CloseSession", R"("id": 1)"));
  EXPECT_THAT(kicked.Wait(), FailsWith("SESSION_CLOSED", "operator"));
}

}  // namespace
}  // namespace orrery::client
