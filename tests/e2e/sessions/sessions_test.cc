#include <grpcpp/create_channel.h>

#include "tests/e2e/sessions/cable.h"
#include "tests/e2e/sessions/served_world.h"

namespace orrery {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

constexpr char kSpawnWalker[] =
    R"({"spawn": {"name": "walker", "model": "walker", "animation": "walk"}})";
constexpr char kPauseWalker[] = R"("entity": "walker", "animation": {"paused": true})";

class Sessions : public ServedWorld {};

TEST_F(Sessions, AnAvatarCarriesTheViewAndEndsWithTheStream) {
  Apply(R"({"spawn": {"name": "inn", "transform": {"position": [500, 0, 0]}}})");
  Subscriber bystander = Join();
  Subscriber player = Join(R"("avatar": {"model": "walker"}, "view": {"followAvatar": true})");
  const std::string avatar = player.last.avatar();
  EXPECT_EQ(player.mirror.Find(avatar)->id(), player.last.avatar_id());
  ASSERT_OK(bystander.ReadUntil([&] { return bystander.Sees(avatar); }));

  const uint64_t revision = Apply(absl::StrFormat(
      R"({"spawn": {"name": "hat", "parent": "%s"}},
         {"setTransform": {"entity": "%s", "transform": {"position": [499, 0, 0]}}})",
      avatar, avatar));
  ASSERT_OK(CatchUp(player, revision));
  ASSERT_OK(CatchUp(bystander, revision));
  EXPECT_TRUE(player.Sees("inn"));
  EXPECT_EQ(bystander.mirror.size(), 0);

  ASSERT_OK(TryAs(bystander.mirror.session(), "UpdateView",
                  R"("view": {"region": {"sphere": {"radius": 1000}}})"));
  ASSERT_OK(bystander.ReadUntil([&] { return bystander.mirror.size() == 3; }));
  player.stream.Cancel();
  ASSERT_OK(bystander.ReadUntil([&] { return bystander.mirror.size() == 1; }));
  EXPECT_EQ(bystander.last.left(0).reason(), v1::SessionUpdate::Left::REASON_DESPAWNED);
}

TEST_F(Sessions, APrivatePauseShowsInOneStreamAndItsPoses) {
  Apply(kSpawnWalker);
  Subscriber owner = Join(R"("posedJoints": true)");
  Subscriber other = Join(R"("posedJoints": true)");
  const auto pose = [](const Subscriber& client) {
    return client.mirror.PoseAt(*client.mirror.Find("walker"), 0).matrices;
  };
  const auto before = pose(owner);
  ASSERT_THAT(before, Not(SizeIs(0)));
  ASSERT_OK(TryAs(owner.mirror.session(), "AnimatePrivately", kPauseWalker));
  const uint64_t revision = Step(7);
  ASSERT_OK(CatchUp(owner, revision));
  ASSERT_OK(CatchUp(other, revision));
  EXPECT_TRUE(pose(owner) == before);
  EXPECT_FALSE(pose(other) == before);

  ASSERT_OK(
      TryAs(owner.mirror.session(), "AnimatePrivately", R"("entity": "walker", "release": true)"));
  EXPECT_OK(owner.ReadUntil([&] { return pose(owner) == pose(other); }));
}

TEST_F(Sessions, APredictedWalkerCostsNothingUnlessItsMarkersAreWanted) {
  Apply(R"({"scatter": {"entity": {"name": "a", "model": "walker", "animation": "walk"},
                        "count": 9, "disc": {"radius": 5}, "paths": {}}})");
  Subscriber quiet = Join(R"("encoding": "predicted")");
  const size_t entering = quiet.last.ByteSizeLong();
  Subscriber curious = Join(R"("encoding": "predicted", "markers": true)");
  const uint64_t revision = Step(60);
  ASSERT_OK(CatchUp(quiet, revision));
  ASSERT_OK(curious.ReadUntil([&] { return !curious.last.events().empty(); }));
  // Headers alone.
  EXPECT_LE(Ask<v1::ListSessionsResponse>("ListSessions").sessions(0).bytes_sent() - entering,
            40 * (quiet.mirror.sequence() - 1));
}

TEST_F(Sessions, AStalledClientIsSentNoMoreAndWakesInThePresent) {
  Apply(
      R"({"spawn": {"name": "a", "motions": [{"spin": {"axis": [0, 1, 0], "degreesPerSecond": 9}}]}})");
  Subscriber stalled = Join(R"("maxUnacknowledged": 3, "encoding": "compact")");
  Subscriber lively = Join();
  uint64_t revision = 0;
  for (int i = 0; i < 50; ++i) ASSERT_OK(CatchUp(lively, revision = Step()));
  EXPECT_EQ(Ask<v1::ListSessionsResponse>("ListSessions").sessions(0).sequence(), 3);

  ASSERT_OK(TryAs(stalled.mirror.session(), "Acknowledge", R"("sequence": 1)"));
  ASSERT_OK(CatchUp(stalled, revision));
  EXPECT_EQ(stalled.mirror.sequence(), 4);
}

v1::AcknowledgeRequest AcknowledgementOf(const Subscriber& client, uint64_t sequence) {
  v1::AcknowledgeRequest request;
  request.set_world("w");
  request.set_session(client.mirror.session());
  request.set_sequence(sequence);
  return request;
}

TEST_F(Sessions, AcknowledgementsTravelOnAStreamUntilTheFirstError) {
  Subscriber client = Join(R"("maxUnacknowledged": 1)");
  rpc::Stream stream = server_.caller().Open("AcknowledgeStream");
  for (int i = 0; i < 20; ++i) {
    const uint64_t revision = Step();
    ASSERT_TRUE(stream.Write(AcknowledgementOf(client, client.mirror.sequence())));
    ASSERT_OK(CatchUp(client, revision));
  }
  stream.Write(AcknowledgementOf(client, 99));
  EXPECT_THAT(stream.Finish(), FailsWith("INVALID_SEQUENCE", "99"));
  EXPECT_EQ(Ask<v1::ListSessionsResponse>("ListSessions").sessions(0).acknowledged(), 20);
}

TEST_F(Sessions, AnIdleStreamOfAcknowledgementsIsToldThatTheServerStops) {
  Subscriber client = Join(R"("maxUnacknowledged": 1)");
  rpc::Stream stream = server_.caller().Open("AcknowledgeStream");
  ASSERT_TRUE(stream.Write(AcknowledgementOf(client, 1)));
  ASSERT_OK(CatchUp(client, Step()));
  EXPECT_EQ(server_.Stop(), 0);
  EXPECT_THAT(stream.Finish(), FailsWith("SHUTTING_DOWN", ""));
}

TEST_F(Sessions, OnlyAClientThatAsksGetsPatchesAndQuietTicks) {
  Apply(kSpawnWalker);
  v1::SubscribeRequest request = Subscription(
      R"("markers": false, "features": ["FEATURE_QUIET_TICKS", "FEATURE_PARTIAL_CHANGES"])");
  request.add_features(static_cast<v1::Feature>(999));  // Of a later release.
  Subscriber asking(server_.caller(), request);
  ASSERT_OK(asking.Sync());
  EXPECT_THAT(asking.last.features(),
              testing::ElementsAre(v1::FEATURE_PARTIAL_CHANGES, v1::FEATURE_QUIET_TICKS));
  Subscriber released = Join(R"("markers": false)");
  EXPECT_THAT(released.last.features(), SizeIs(0));

  const uint64_t revision =
      Apply(R"({"animate": {"entity": "walker", "animation": {"speed": 2}}})");
  ASSERT_OK(CatchUp(asking, revision));
  ASSERT_OK(CatchUp(released, revision));
  EXPECT_THAT(asking.last.changed(), SizeIs(0));
  EXPECT_EQ(released.last.patches(), "");
  EXPECT_EQ(asking.mirror.Find("walker")->description().DebugString(),
            released.last.changed(0).DebugString());

  ASSERT_OK(Try("SetClock", R"("paused": false)"));
  ASSERT_OK(asking.ReadUntil([&] { return asking.last.has_pace(); }));
  const uint64_t resumed = asking.mirror.tick();
  ASSERT_OK(asking.Read());
  EXPECT_GT(asking.mirror.tick(), resumed + 1) << "the next update is a heartbeat";
}

TEST_F(Sessions, AClientThatNeverReadsIsHeldBackByTheTransportAlone) {
  Apply(R"({"scatter": {"count": 10000, "disc": {"radius": 5},
            "entity": {"name": "a", "motions": [{"linear": {"velocity": [0, 0.01, 0]}}]}}})");
  const rpc::Caller own_connection(rpc::OpenChannel(server_.grpc_address()),
                                   {.timeout_seconds = kPatienceSeconds});
  Subscriber stalled(own_connection, Subscription());
  ASSERT_OK(stalled.Sync());
  constexpr int kSteps = 300;  // 130 MB, if all were sent.
  uint64_t revision = 0;
  for (int i = 0; i < kSteps; ++i) revision = Step();
  EXPECT_LT(Ask<v1::ListSessionsResponse>("ListSessions").sessions(0).sequence(), kSteps / 2);
  EXPECT_OK(CatchUp(stalled, revision));
}

TEST_F(Sessions, AHundredThousandEntitiesReachADefaultClient) {
  Apply(R"({"scatter": {"count": 100000, "disc": {"radius": 400}, "entity": {"name": "a",
            "tags": "crowd", "motions": [{"linear": {"velocity": [0, 30, 0]}}]}}})");
  grpc::ChannelArguments direct;
  direct.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  const rpc::Caller caller(
      grpc::CreateCustomChannel(server_.grpc_address(), grpc::InsecureChannelCredentials(), direct),
      {.timeout_seconds = kPatienceSeconds});
  Subscriber client(caller, Subscription(R"("view": {"region": {"sphere": {"radius": 500}}})"));
  ASSERT_OK(client.Sync());
  EXPECT_GT(client.mirror.sequence(), 1);
  EXPECT_EQ(client.mirror.size(), 100'000);

  // One move each is over 4 MiB as well.
  ASSERT_OK(CatchUp(client, Step()));
  for (const client::SeenEntity& entity : client.mirror.entities()) {
    ASSERT_EQ(client.mirror.TransformOf(entity).position.y, 1);
  }
  ASSERT_OK(CatchUp(client, Apply(R"({"despawn": {"tag": "crowd"}})")));
  EXPECT_EQ(client.mirror.size(), 0);
}

TEST_F(Sessions, AResumedSessionKeepsItsAvatarViewAndPrivateControllers) {
  Apply(kSpawnWalker);
  Subscriber first = Join(R"("avatar": {"name": "me"}, "resumable": true)");
  const std::string session = first.mirror.session();
  ASSERT_OK(TryAs(session, "AnimatePrivately", kPauseWalker));
  first.stream.Cancel();
  while (Ask<v1::ListSessionsResponse>("ListSessions").sessions(0).connected()) continue;

  Subscriber second(server_.caller(),
                    FromJson<v1::SubscribeRequest>(InWorld(SessionField(session))));
  ASSERT_OK(second.Sync());
  EXPECT_FALSE(second.last.reset());
  EXPECT_EQ(second.mirror.session(), session);
  EXPECT_EQ(second.mirror.Find("me")->id(), first.mirror.avatar_id());
  EXPECT_TRUE(second.mirror.Find("walker")->description().private_controller());

  // A client can come back before the server has noticed that it was gone.
  const Subscriber third = Join(SessionField(session));
  EXPECT_TRUE(third.Sees("me"));
  EXPECT_THAT(second.stream.Finish(), FailsWith("SESSION_RESUMED_ELSEWHERE", ""));
}

TEST_F(Sessions, ADeadPeerIsReapedWhetherTheWorldIsQuietOrBusy) {
  ASSERT_OK(server_.Do("CreateWorld", R"({"name": "busy"})"));
  ASSERT_OK(server_.Do("Apply", R"({"world": "busy", "commands": {"scatter": {"count": 5000,
      "disc": {"center": [100, 0, 0], "radius": 5},
      "entity": {"name": "a", "motions": {"spin": {"axis": [0, 1, 0], "degreesPerSecond": 9}}}}}})"));
  Cable cable(server_.grpc_address());
  std::list<Subscriber> victims;
  std::list<Subscriber> witnesses;
  for (const char* world : {"w", "busy"}) {
    v1::SubscribeRequest request = Subscription();
    request.set_world(world);
    Subscriber& witness = witnesses.emplace_back(server_.caller(), request);
    request.mutable_avatar()->set_name("victim");
    request.mutable_view()->mutable_region()->mutable_sphere()->set_radius(200);
    ASSERT_OK(victims.emplace_back(rpc::Caller(rpc::OpenChannel(cable.address())), request).Sync());
    ASSERT_OK(witness.ReadUntil([&] { return witness.Sees("victim"); }));
  }
  cable.FallSilent();
  for (Subscriber& witness : witnesses) {
    EXPECT_OK(witness.ReadUntil([&] { return !witness.Sees("victim"); }));
  }
}

TEST_F(Sessions, AnOperatorListsThemWithoutSecretsAndClosesOne) {
  Subscriber kicked = Join(R"("avatar": {"name": "me"}, "encoding": "predicted")");
  Subscriber leaving = Join();
  const auto page = Ask<v1::ListSessionsResponse>("ListSessions", R"("pageSize": 1)");
  ASSERT_THAT(page.sessions(), SizeIs(1));
  EXPECT_EQ(page.sessions(0).avatar(), "me");
  EXPECT_EQ(page.sessions(0).encoding(), v1::ENCODING_PREDICTED);
  EXPECT_NE(page.next_page_token(), "");
  EXPECT_THAT(page.SerializeAsString() + server_.log(), Not(HasSubstr(kicked.mirror.session())));

  ASSERT_OK(Try("CloseSession", absl::StrCat(R"("id": )", page.sessions(0).id())));
  EXPECT_THAT(kicked.stream.Finish(), FailsWith("SESSION_CLOSED", "operator"));
  EXPECT_THAT(Try("GetEntity", R"("entity": "me")"), FailsWith("ENTITY_NOT_FOUND", "me"));
  ASSERT_OK(TryAs(leaving.mirror.session(), "CloseSession"));
  EXPECT_OK(leaving.stream.Finish());
}

TEST_F(Sessions, DeletingTheWorldEndsItsStreams) {
  Subscriber client = Join();
  ASSERT_OK(server_.Do("DeleteWorld", R"({"name": "w"})"));
  EXPECT_TRUE(absl::IsNotFound(client.stream.Finish())) << client.stream.Finish();
}

TEST_F(Sessions, APausedWorldFinishesWhatABudgetHeldBack) {
  Apply(R"({"scatter": {"count": 150, "disc": {"radius": 5}, "entity": {"name": "a"}}})");
  const Subscriber client = Join(R"("view": {"maxBytesPerSecond": 10000})");
  EXPECT_GT(client.mirror.sequence(), 1);
  EXPECT_EQ(client.mirror.size(), 150);
}

class StrictSessions : public ServedWorld {
 protected:
  StrictSessions()
      : ServedWorld({"--session-grace-seconds", "0.05", "--max-sessions", "2",
                     "--max-private-controllers", "1"}) {}

  absl::Status Refusal(const std::string& fields) const {
    return Subscriber(server_.caller(), Subscription(fields)).Read();
  }
};

TEST_F(StrictSessions, AClientThatComesBackTooLateIsToldToReset) {
  Subscriber first = Join(R"("avatar": {"name": "me"}, "resumable": true)");
  Subscriber witness = Join();
  first.stream.Cancel();
  ASSERT_OK(witness.ReadUntil([&] { return !witness.Sees("me"); }));

  const Subscriber second =
      Join(R"("avatar": {"name": "me"}, )" + SessionField(first.mirror.session()));
  EXPECT_TRUE(second.last.reset());
  EXPECT_NE(second.mirror.session(), first.mirror.session());
  EXPECT_NE(second.mirror.avatar_id(), first.mirror.avatar_id());
}

TEST_F(StrictSessions, BadRequestsAreNamedAndChangeNothing) {
  Apply(absl::StrCat(kSpawnWalker, R"(, {"spawn": {"name": "box", "model": "walker"}})"));
  EXPECT_THAT(Refusal(R"("avatar": {"name": "me"}, "view": {"follow": "ghost"})"),
              FailsWith("ENTITY_NOT_FOUND", "view.follow"));
  EXPECT_THAT(Refusal(R"("avatar": {"name": "walker"})"), FailsWith("ENTITY_EXISTS", "avatar"));
  EXPECT_THAT(Refusal(R"("avatar": {"name": "walker", "ifExists": "keep"})"),
              FailsWith("INVALID_AVATAR", "ifExists"));
  const Subscriber first = Join();
  const Subscriber second = Join();
  EXPECT_THAT(Refusal(R"("avatar": {})"), FailsWith("TOO_MANY_SESSIONS", "--max-sessions"));
  EXPECT_EQ(server_.Call<v1::World>("GetWorld", R"({"name": "w"})")->entity_count(), 2);

  const std::string& session = first.mirror.session();
  EXPECT_THAT(TryAs("guess", "Acknowledge"), FailsWith("SESSION_NOT_FOUND", "subscribe again"));
  EXPECT_THAT(TryAs(session, "Acknowledge", R"("sequence": 99)"),
              FailsWith("INVALID_SEQUENCE", "99"));
  EXPECT_THAT(TryAs(session, "UpdateView"), FailsWith("INVALID_REGION", "view.region"));
  EXPECT_THAT(TryAs(session, "AnimatePrivately", R"("entity": "box")"),
              FailsWith("INVALID_ANIMATION", "release"));
  EXPECT_THAT(TryAs(session, "AnimatePrivately", R"("entity": "box", "animation": "fly")"),
              FailsWith("CLIP_NOT_FOUND", "fly"));
  EXPECT_OK(TryAs(session, "AnimatePrivately", kPauseWalker));
  EXPECT_THAT(TryAs(session, "AnimatePrivately", R"("entity": "box", "animation": "run")"),
              FailsWith("TOO_MANY_PRIVATE_CONTROLLERS", "--max-private-controllers"));
}

}  // namespace
}  // namespace orrery
