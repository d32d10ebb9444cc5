// Random commands, moving views, private controllers, stalls and reconnections, with clients of all
// encodings in one world. For more seeds: sessions_test --gtest_filter='Simulation*'
// --gtest_shuffle --gtest_repeat=100.

#include "tests/server/host/sessions/mischief.h"
#include "tests/server/host/sessions/session_fixture.h"
#include "tests/support/anywhere.h"

namespace orrery {
namespace {

class Simulation : public testing::TestWithParam<int> {
 protected:
  struct Player {
    Player(const View& view, v1::Encoding encoding) : client(view, {encoding}) {}

    Watcher client;
    int stalled_for = 0;  // Rounds.
    uint64_t last_event = 0;
  };

  Simulation() {
    for (int i = 0; i < 100; ++i) Try(mischief_.AnySpawn());
    for (int i = 0; i < 9; ++i) {
      sessions_.push_back(
          &players_.emplace_back(mischief_.AnyView(), kEncodings[i % 3]).client.session);
    }
  }

  void Try(const Command& command) { world_.Apply({&command, 1}, FindArm).IgnoreError(); }

  void StirWorld() {
    for (uint64_t count = random_.Below(6); count > 0; --count) Try(mischief_.AnyCommand());
    // An outside simulator drives a third of the entities, smoothly enough to predict.
    for (const auto& [id, slot] : world_.entities().by_id()) {
      const Placement& placement = world_.entity(slot).placement;
      if (id % 3 != 0 || !placement.motions.empty() || random_.Chance(0.1)) continue;
      Try(SetTransform{id,
                       {placement.transform.position + 0.03 * kX + Anywhere(random_, 0.003),
                        placement.transform.rotation * Turned(3, kY)}});
    }
    if (random_.Chance(0.005)) world_.Rebind(NamedArm("arm", world_.revision()));
    if (random_.Chance(pace_ > 0 ? 0.02 : 0.15)) pace_ = 1 - pace_;
    if (pace_ > 0) world_.Advance(random_.Chance(0.05) ? 1 + random_.Below(20) : 1);
    wall_seconds_ += 1.0 / 30;
  }

  void Stir(Player& player) {
    server::Session& session = player.client.session;
    if (random_.Chance(0.02)) session.SetView(mischief_.AnyView());
    if (View view = session.feed().interest().view(); random_.Chance(0.3)) {
      view.region = Carried(view.region, Anywhere(random_, 1), Transform().rotation);
      session.SetView(view);
    }
    if (const Slot slot = world_.entities().SlotOf(mischief_.AnyName());
        slot != kNoSlot && random_.Chance(0.3)) {
      const ControllerEdit edit = mischief_.AnyEdit();
      session.Animate(world_, slot, {&edit, 1}, /*max_controllers=*/8).IgnoreError();
      if (random_.Chance(0.5)) session.Release(world_, world_.entity(slot).id);
    }
    if (random_.Chance(0.015)) {
      player.client.Reconnect({kEncodings[random_.Below(3)], /*posed_joints=*/random_.Chance(0.3)},
                              /*max_unacknowledged=*/random_.Below(4));
      player.client.pipe->capacity = 1 + random_.Below(8);
    }
    if (random_.Chance(0.02)) player.stalled_for = static_cast<int>(random_.Below(30));
  }

  // What holds after every update, caught up or not.
  static void CheckIntegrity(Player& player) {
    const client::Mirror& mirror = player.client.mirror;
    for (const v1::Event& event : std::exchange(player.client.events, {})) {
      if (event.number() == 0) continue;
      ASSERT_GT(event.number(), std::exchange(player.last_event, event.number()));
    }
    if (!mirror.synced()) return;
    for (const client::SeenEntity& entity : mirror.entities()) {
      size_t depth = 0;
      for (const auto* up = &entity; up->description().parent_id() != 0; ++depth) {
        up = mirror.ParentOf(*up);
        ASSERT_NE(up, nullptr) << entity.name() << " is an orphan";
        ASSERT_LT(depth, mirror.size()) << entity.name() << " is in a cycle";
      }
    }
  }

  // Returns how many players have caught up.
  size_t Exchange() {
    const server::Moment moment{world_, 1, pace_, wall_seconds_};
    server::Session::Publish(moment, digest_, sessions_);
    size_t caught_up = 0;
    for (Player& player : players_) {
      if (player.stalled_for-- > 0) continue;
      const server::FeedOptions& options = player.client.session.feed().options();
      SCOPED_TRACE(v1::Encoding_Name(options.encoding));
      EXPECT_OK(player.client.Read());
      CheckIntegrity(player);
      if (player.client.session.IsOwedUpdate(moment)) continue;
      EXPECT_OK(CheckAgainstBruteForce(world_, player.client, pace_ > 0));
      entities_checked_[options.encoding] += player.client.mirror.size();
      ++caught_up;
    }
    return caught_up;
  }

  // The same in every run, unless GoogleTest shuffles.
  const int seed_ =
      GetParam() +
      100 * (GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0);
  Random random_{static_cast<uint64_t>(seed_)};
  Mischief mischief_{random_, seed_ % 2 == 0 ? glm::dvec3(0) : kFarAway};
  Workers workers_{1 + seed_ % 3};
  World world_{{.octree = {.leaf_size = 4}}, workers_};
  double pace_ = 1;
  double wall_seconds_ = 0;
  server::Digest digest_;
  std::list<Player> players_;
  std::vector<server::Session*> sessions_;
  std::map<v1::Encoding, size_t> entities_checked_;
};

INSTANTIATE_TEST_SUITE_P(, Simulation, testing::Range(0, 12));

TEST_P(Simulation, EveryCaughtUpClientAgreesWithBruteForce) {
  for (int round = 0; round < 600; ++round) {
    StirWorld();
    for (Player& player : players_) Stir(player);
    Exchange();
    ASSERT_FALSE(HasFailure()) << "in round " << round << " of seed " << seed_;
  }
  EXPECT_OK(world_.Validate());
  for (const v1::Encoding encoding : kEncodings) EXPECT_GT(entities_checked_[encoding], 1000);

  // Once the world holds still, everybody catches up, however small the budget.
  pace_ = 0;
  for (int second = 0; Exchange() < players_.size(); ++second, ++wall_seconds_) {
    ASSERT_LT(second, 100) << "with seed " << seed_;
  }
}

}  // namespace
}  // namespace orrery
