// Random commands, moving views, private controllers, stalls and reconnections, with clients of all
// encodings and features in one world. For other seeds: ./dev test-fresh tests/server/host/sessions

#include <algorithm>
#include <ranges>

#include "tests/server/host/sessions/random_inputs.h"
#include "tests/server/host/sessions/session_fixture.h"
#include "tests/support/anywhere.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

class Simulation : public testing::TestWithParam<int> {
 protected:
  struct Player {
    Player(const View& view, const server::ReplicationOptions& options) : client(view, options) {}

    RecordingClient client;
    bool animates = false;  // Privately, which keeps all its members awake.
    int stalled_for = 0;    // Rounds.
    uint64_t last_event = 0;
  };

  Simulation() {
    for (int i = 0; i < 100; ++i) Try(inputs_.AnySpawn());
    for (int i = 0; i < 9; ++i) {
      const server::ReplicationOptions options{
          .encoding = kEncodings[i % 3], .partial_changes = i >= 3, .quiet_ticks = i >= 6};
      sessions_.push_back(&players_.emplace_back(inputs_.AnyView(), options).client.session);
    }
  }

  void Try(const Command& command) { world_.Apply({&command, 1}, FindArm).IgnoreError(); }

  void RunCommands() {
    for (uint64_t count = random_.Below(6); count > 0; --count) Try(inputs_.AnyCommand());
    // An outside simulator drives a third of the entities, smoothly enough to predict.
    for (const auto& [id, slot] : world_.entities().by_id()) {
      const Placement& placement = world_.entity(slot).placement;
      if (id % 3 != 0 || !placement.motions.empty() || random_.Chance(0.1)) continue;
      Try(SetTransform{id,
                       {placement.transform.position + 0.03 * kX + Anywhere(random_, 0.003),
                        placement.transform.rotation * Turned(3, kY)}});
    }
    if (random_.Chance(0.005)) RebindAll(world_, NamedArm("arm", world_.revision()));
  }

  void ChangeWorld() {
    // Spells without commands let members fall asleep, and ticks be quiet.
    if (random_.Chance(commanding_ ? 0.03 : 0.1)) commanding_ = !commanding_;
    if (commanding_) {
      RunCommands();
    } else if (random_.Chance(0.2)) {
      Try(inputs_.AnyCommand());
    }
    if (random_.Chance(pace_ > 0 ? 0.02 : 0.15)) pace_ = 1 - pace_;
    if (pace_ > 0) world_.Advance(random_.Chance(0.05) ? 1 + random_.Below(20) : 1);
    wall_seconds_ += 1.0 / 30;
  }

  void ChangeSession(Player& player) {
    server::Session& session = player.client.session;
    if (random_.Chance(0.02)) session.SetView(inputs_.AnyView());
    if (View view = session.replicator().interest().view(); commanding_ && random_.Chance(0.3)) {
      view.region = Carried(view.region, Anywhere(random_, 1), Transform().rotation);
      session.SetView(view);
    }
    if (const Slot slot = world_.entities().SlotOf(inputs_.AnyName());
        slot != kNoSlot && player.animates && random_.Chance(0.3)) {
      const ControllerEdit edit = inputs_.AnyEdit();
      session.Animate(world_, slot, {&edit, 1}, /*max_controllers=*/8).IgnoreError();
      if (random_.Chance(0.5)) session.Release(world_, world_.entity(slot).id);
    }
    if (random_.Chance(0.01)) player.animates = !player.animates;
    if (!player.animates && !session.Controllers(world_).empty()) {
      const auto ids = std::views::keys(session.Controllers(world_));
      session.Release(world_, std::ranges::min(ids));
    }
    if (random_.Chance(0.015)) {
      player.client.Reconnect({.encoding = kEncodings[random_.Below(3)],
                               .posed_joints = random_.Chance(0.3),
                               .partial_changes = random_.Chance(0.6),
                               .quiet_ticks = random_.Chance(0.6)},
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
    const server::PublishContext context{world_, 1, pace_, wall_seconds_};
    server::Session::Publish(context, cache_, sessions_);
    // A sweep is seldom due in so small a world.
    for (const server::Session* session : sessions_) session->replicator().MarkMembers(cache_);
    cache_.Sweep();
    size_t caught_up = 0;
    for (Player& player : players_) {
      if (player.stalled_for-- > 0) continue;
      const server::ReplicationOptions& options = player.client.session.replicator().options();
      SCOPED_TRACE(v1::Encoding_Name(options.encoding));
      EXPECT_OK(player.client.Read());
      CheckIntegrity(player);
      if (player.client.session.IsOwedUpdate(context)) continue;
      EXPECT_OK(CheckAgainstBruteForce(world_, player.client, pace_ > 0));
      patch_bytes_ += player.client.last.patches().size();
      quiet_ticks_ += player.client.mirror.tick() < world_.tick() ? 1 : 0;
      entities_checked_[options.encoding] += player.client.mirror.size();
      ++caught_up;
    }
    return caught_up;
  }

  const int seed_ = GetParam();
  Random random_{TestSeed(seed_)};
  RandomInputs inputs_{random_, seed_ % 2 == 0 ? glm::dvec3(0) : kFarAway};
  Workers workers_{1 + seed_ % 3};
  World world_{{.octree = {.leaf_size = 4}}, workers_};
  bool commanding_ = true;
  double pace_ = 1;
  double wall_seconds_ = 0;
  server::SharedUpdateCache cache_;
  std::list<Player> players_;
  std::vector<server::Session*> sessions_;
  std::map<v1::Encoding, size_t> entities_checked_;
  size_t patch_bytes_ = 0;
  int quiet_ticks_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, Simulation, testing::Range(0, 12));

TEST_P(Simulation, EveryCaughtUpClientAgreesWithBruteForce) {
  for (int round = 0; round < 600; ++round) {
    ChangeWorld();
    for (Player& player : players_) ChangeSession(player);
    Exchange();
    ASSERT_FALSE(HasFailure()) << "in round " << round << " of seed " << seed_;
  }
  EXPECT_OK(world_.Validate());
  for (const v1::Encoding encoding : kEncodings) EXPECT_GT(entities_checked_[encoding], 1000);
  EXPECT_GT(patch_bytes_, 0);
  EXPECT_GT(quiet_ticks_, 0);

  // Once the world holds still, everybody catches up, however small the budget.
  pace_ = 0;
  for (int second = 0; Exchange() < players_.size(); ++second, ++wall_seconds_) {
    ASSERT_LT(second, 100) << "with seed " << seed_;
  }
}

}  // namespace
}  // namespace orrery
