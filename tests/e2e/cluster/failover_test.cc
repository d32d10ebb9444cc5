// One thing goes wrong at a time.

#include "client/cpp/replica/replica.h"
#include "tests/e2e/cluster/cluster_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;

class Failover : public ClusterTest {
 protected:
  // The running world "w", in which a hand turns once in four seconds of its time.
  void StartWithWorld(const char* lease_seconds) {
    flags_ = {"--lease-seconds", lease_seconds};
    StartAll();
    ASSERT_OK(Create(*pods_[0], "w"));
    ASSERT_OK(Apply(*pods_[0], "w", R"({"spawn": {"name": "hand",
        "motions": [{"oscillate": {"axis": [1, 0, 0], "amplitude": 1, "periodSeconds": 4}}]}})"));
    ASSERT_OK(pods_[0]->Do("SetClock", R"({"world": "w", "paused": false})"));
    owner_ = OwnerOf("w");
    other_ = (owner_ + 1) % kPods;
  }

  static void ExpectInPhase(const v1::ListEntitiesResponse& world) {
    EXPECT_NEAR(world.entities(0).world_transform().position().x(),
                std::sin(world.time() * std::numbers::pi / 2), 1e-5);
  }

  static v1::SubscribeRequest Everything() {
    return FromJson<v1::SubscribeRequest>(
        R"({"world": "w", "view": {"region": {"sphere": {"radius": 10}}}})");
  }

  static absl::Status AwaitSight(const client::Replica& replica, const char* entity) {
    return replica.WaitUntil([&](const client::Mirror& mirror) { return mirror.Find(entity); },
                             std::chrono::seconds(kPatienceSeconds));
  }

  static constexpr const char* kWriteBehind = R"(, "writeBehind": true)";

  int owner_ = 0;
  int other_ = 0;
};

TEST_F(Failover, TheHistoryMovesWithItsWorld) {
  flags_ = {"--lease-seconds", "3600"};
  Start(0);
  ASSERT_OK(Create(*pods_[0], "w", R"(, "paused": true, "historySeconds": 60)"));
  ASSERT_OK(Apply(*pods_[0], "w", Spawn("gone", "box")));
  ASSERT_OK(pods_[0]->Do("Step", R"({"world": "w", "ticks": 30})"));
  ASSERT_OK(Apply(*pods_[0], "w", R"({"despawn": {"entity": "gone"}})", kWriteBehind));
  Start(1);
  pods_[0].reset();

  EXPECT_EQ(AwaitWorld(*pods_[1], "w").entity_count(), 0);
  const auto past =
      pods_[1]->Call<v1::ListEntitiesResponse>("ListEntities", R"({"world": "w", "at": 0.5})");
  EXPECT_THAT(NamesIn(past.value()), ElementsAre("gone"));
}

TEST_F(Failover, TheHistoryOutlastsAnOwnerThatDiesWhileAModelIsReplaced) {
  flags_ = {"--lease-seconds", "3"};
  Start(0);
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo first, pods_[0]->Upload("arm", ArmGlb()));
  ASSERT_OK(Create(*pods_[0], "w", R"(, "paused": true, "historySeconds": 60)"));
  ASSERT_OK(Apply(*pods_[0], "w", Spawn("arm", "arm")));
  ASSERT_OK(pods_[0]->Do("Step", R"({"world": "w", "ticks": 30})"));
  Start(1);
  // The owner stores nothing once the new revision is committed.
  postgres_.Ask(R"(
    CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF (SELECT max(revision) FROM orrery.models) > 1 THEN RAISE 'the crash'; END IF;
      RETURN NEW;
    END $$;
    CREATE TRIGGER crash BEFORE INSERT ON orrery.log FOR EACH ROW EXECUTE FUNCTION crash())");
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo second, pods_[1]->Upload("arm", ArmGlb("flex")));
  Kill(0);
  postgres_.Ask("DROP TRIGGER crash ON orrery.log");

  EXPECT_EQ(AwaitEntities(*pods_[1], "w").entities(0).model_hash(), second.hash());
  const auto past =
      pods_[1]->Call<v1::Entity>("GetEntity", R"({"world": "w", "entity": "arm", "at": 0.5})");
  EXPECT_EQ(past.value().model_hash(), first.hash());
}

// No lease could expire within the test.
TEST_F(Failover, OnSigtermAPodHandsOverAllThatItHas) {
  StartWithWorld("3600");
  const TestServer& pod = *pods_[other_];
  auto updates = pod.caller().Watch<v1::SessionUpdate>("Subscribe", Everything());
  const uint64_t incarnation = AwaitWorld(pod, "w").incarnation();
  ASSERT_TRUE(updates.Next());
  ASSERT_OK_AND_ASSIGN(const auto last, Apply(pod, "w", Spawn("unflushed"), kWriteBehind));

  pods_[owner_].reset();
  EXPECT_THAT(updates.Finish(), FailsWith("WORLD_MOVED", "retry"));
  ASSERT_OK_AND_ASSIGN(const auto next, Apply(pod, "w", Spawn("next")));
  EXPECT_EQ(next.ids(0), last.ids(0) + 1);
  EXPECT_GE(next.tick(), last.tick());
  EXPECT_NE(AwaitWorld(pod, "w").incarnation(), incarnation);
  EXPECT_THAT(NamesIn(AwaitEntities(pod, "w")), ElementsAre("hand", "unflushed", "next"));
  EXPECT_EQ(postgres_.Ask("SELECT count(*) FROM orrery.pods"), "2");
}

TEST_F(Failover, AReplayIsControlledThroughAnyPodAndGoesOnAfterAMove) {
  StartAll();
  ASSERT_OK(Create(*pods_[0], "w", R"(, "paused": true, "historySeconds": 600)"));
  for (const char* name : {"first", "second", "third"}) {
    ASSERT_OK(Apply(*pods_[0], "w", Spawn(name)));
    ASSERT_OK(pods_[0]->Do("Step", R"({"world": "w", "ticks": 30})"));
  }
  const int owner = OwnerOf("w");
  client::Replica replica(Bystander("w").caller(), Everything());
  ASSERT_OK(AwaitSight(replica, "third"));
  const std::string old_session = replica.session();
  ASSERT_OK(replica.Seek(FromJson<v1::Moment>(R"({"time": 1.5})"), /*pace=*/0));

  pods_[owner].reset();
  ASSERT_OK(replica.WaitUntil(
      [&](const client::Mirror& mirror) { return mirror.session() != old_session; },
      std::chrono::seconds(kPatienceSeconds)));
  replica.Read([](const client::Mirror& mirror) {
    EXPECT_EQ(mirror.time(), 1.5);
    EXPECT_EQ(mirror.size(), 2);
  });
  ASSERT_OK(replica.SetPace(100));
  EXPECT_OK(AwaitSight(replica, "third"));
}

TEST_F(Failover, ADrainingPodForwardsWhatWasItsOwn) {
  flags_ = {"--drain-seconds", "3600"};
  Start(0);
  ASSERT_OK(Create(*pods_[0], "w"));
  flags_.clear();
  Start(1);
  pods_[0]->process().Signal(SIGTERM);
  ASSERT_TRUE(pods_[0]->process().WaitForErrors("handed over world"));
  EXPECT_EQ(pods_[0]->Get("/readyz").status, 503);
  EXPECT_OK(Apply(*pods_[0], "w", Spawn("late")));
  EXPECT_EQ(OwnerOf("w"), 1);
  Kill(0);
}

TEST_F(Failover, AModelIsNotDeletedWhileItsUsersWorldIsOnItsWay) {
  StartWithWorld("3600");
  const TestServer& pod = *pods_[other_];
  ASSERT_OK(pod.Upload("arm", ArmGlb()));
  ASSERT_OK(Apply(pod, "w", Spawn("user", "arm")));
  // The world's last entry waits for as long as the table `gate` is empty.
  postgres_.Ask(R"(
      CREATE TABLE public.gate ();
      CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        WHILE NOT EXISTS (SELECT FROM public.gate) LOOP PERFORM pg_sleep(0.01); END LOOP;
        RETURN new;
      END $$;
      CREATE TRIGGER waiting BEFORE INSERT ON orrery.log FOR EACH ROW EXECUTE FUNCTION wait();)");
  pods_[owner_]->process().Signal(SIGTERM);
  ASSERT_TRUE(Eventually([&] { return WorldsOn(owner_) == 0; }));

  EXPECT_THAT(pod.Do("DeleteModel", R"({"name": "arm"})"), FailsWith("WORLD_MOVED", "may use"));
  postgres_.Ask("INSERT INTO public.gate DEFAULT VALUES");
  EXPECT_EQ(pods_[owner_]->process().Wait(), 0);
  EXPECT_THAT(NamesIn(AwaitEntities(pod, "w")), ElementsAre("hand", "user"));
}

TEST_F(Failover, ADeadPodsWorldGoesOnElsewhereAndAReplicaFollows) {
  StartWithWorld("5");
  const TestServer& pod = *pods_[other_];
  const client::Replica replica(pod.caller(), Everything());
  const std::string once = R"(, "requestId": "once")";
  ASSERT_OK_AND_ASSIGN(const auto last, Apply(pod, "w", Spawn("last"), once));
  ASSERT_OK(AwaitSight(replica, "last"));

  const auto death = std::chrono::steady_clock::now();
  Kill(owner_);
  const v1::ListEntitiesResponse world = AwaitEntities(pod, "w");
  const std::chrono::duration<double> gap = std::chrono::steady_clock::now() - death;
  std::cout << "served again after " << gap.count() << " s\n";
  EXPECT_GE(world.tick(), last.tick());
  ExpectInPhase(world);
  EXPECT_EQ(Differences(Apply(pod, "w", Spawn("last"), once).value(), last), "");
  ASSERT_OK(Apply(pod, "w", Spawn("next")));
  EXPECT_OK(AwaitSight(replica, "next"));
}

TEST_F(Failover, APodThatWakesServesNothingOfWhatItHad) {
  StartWithWorld("2");
  TestServer& sleeper = *pods_[owner_];
  const TestServer& pod = *pods_[other_];
  auto direct = sleeper.caller().Watch<v1::SessionUpdate>("Subscribe", Everything());
  auto forwarded = pod.caller().Watch<v1::SessionUpdate>("Subscribe", Everything());
  ASSERT_TRUE(direct.Next() && forwarded.Next());

  sleeper.process().Signal(SIGSTOP);
  EXPECT_THAT(forwarded.Finish(), FailsWith("OWNER_LOST", "Retry"));
  ExpectInPhase(AwaitEntities(pod, "w"));
  ASSERT_OK(pod.Upload("arm", ArmGlb()));
  ASSERT_OK(Apply(pod, "w", Spawn("meanwhile", "arm")));
  // This one waits in the sleeper's socket, and would be answered without the database.
  rpc::Stream waiting = sleeper.caller().Open("Apply");
  waiting.Write(FromJson<v1::ApplyRequest>(absl::StrFormat(R"({"world": "w", "commands": [%s] %s})",
                                                           Spawn("waiting"), kWriteBehind)),
                /*last=*/true);
  sleeper.process().Signal(SIGCONT);

  EXPECT_OK(waiting.Finish());
  EXPECT_THAT(direct.Finish(), FailsWith("WORLD_MOVED", ""));
  EXPECT_THAT(NamesIn(AwaitEntities(sleeper, "w")), ElementsAre("hand", "meanwhile", "waiting"));
  EXPECT_TRUE(Eventually([&] { return sleeper.Do("GetModel", R"({"name": "arm"})").ok(); }));
}

TEST_F(Failover, AnOutageOfTheDatabaseLosesNothingAndHeals) {
  StartWithWorld("5");
  const TestServer& owner = *pods_[owner_];
  auto updates = owner.caller().Watch<v1::SessionUpdate>("Subscribe", Everything());
  ASSERT_TRUE(updates.Next());
  postgres_.Signal(SIGSTOP);
  ASSERT_OK(Apply(owner, "w", Spawn("unflushed"), kWriteBehind));
  postgres_.Kill();

  EXPECT_THAT(updates.Finish(), FailsWith("WORLD_MOVED", ""));
  for (const auto& pod : pods_) {
    EXPECT_TRUE(Eventually([&] { return pod->Get("/readyz").body == "no database\n"; }));
    EXPECT_EQ(pod->Get("/healthz").status, 200);
    EXPECT_THAT(pod->Do("GetWorld", R"({"name": "w"})"), FailsWith("STORE_FAILED", "database"));
  }

  postgres_.Start();
  for (const auto& pod : pods_) {
    EXPECT_THAT(NamesIn(AwaitEntities(*pod, "w")), ElementsAre("hand", "unflushed"));
    EXPECT_TRUE(Eventually([&] { return pod->Get("/readyz").status == 200; }));
  }
  ExpectInPhase(AwaitEntities(owner, "w"));
  EXPECT_EQ(OwnerOf("w"), owner_);
}

TEST_F(Failover, ANewPodIsGivenWorldsThatNobodyWatches) {
  flags_ = {"--lease-seconds", "2", "--threads", "8"};
  Start(0);
  for (const char* world : {"w", "x", "y", "z"}) {
    ASSERT_OK(Create(*pods_[0], world));
    ASSERT_OK(Apply(*pods_[0], world, Spawn("kept")));
  }
  auto updates = pods_[0]->caller().Watch<v1::SessionUpdate>("Subscribe", Everything());
  ASSERT_TRUE(updates.Next());
  Start(1);
  ASSERT_TRUE(Eventually([&] { return WorldsOn(0) == 2 && WorldsOn(1) == 2; }));
  EXPECT_EQ(OwnerOf("w"), 0);
  for (const char* world : {"x", "y", "z"}) {
    EXPECT_THAT(NamesIn(AwaitEntities(*pods_[0], world)), ElementsAre("kept"));
  }
}

TEST_F(Failover, ADamagedWorldIsSetAsideAndCanBeDeleted) {
  Start(0);
  for (const char* world : {"good", "bad"}) ASSERT_OK(Create(*pods_[0], world));
  pods_[0].reset();
  postgres_.Ask(R"(UPDATE orrery.log SET bytes = 'x'
                   WHERE world = (SELECT id FROM orrery.worlds WHERE name = 'bad'))");
  StartAll();
  EXPECT_OK(Apply(*pods_[1], "good", Spawn("a")));
  EXPECT_THAT(Apply(*pods_[1], "bad", Spawn("a")), FailsWith("WORLD_SET_ASIDE", "checksum"));
  ASSERT_OK(pods_[2]->Do("DeleteWorld", R"({"name": "bad"})"));
  EXPECT_OK(Create(*pods_[1], "bad"));
}

}  // namespace
}  // namespace orrery
