#include <map>

#include "sim/base/random.h"
#include "sim/world/observer.h"
#include "tests/allocations/allocations.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

// Commands over a few names, so that many of them clash.
Command RandomCommand(Random& random) {
  const auto name = [&] { return std::to_string(random.Below(12)); };
  const auto vector = [&] {
    return glm::dvec3{random.Between(-9, 9), random.Between(-9, 9), random.Between(-9, 9)};
  };
  const auto motions = [&]() -> std::vector<NewMotion> {
    const Motion::Kind kinds[] = {
        Linear{vector()}, Spin{vector(), 50, vector()}, Oscillate{vector(), 2, 3},
        Path::Through(std::vector{vector(), vector()}, 20, LoopMode::kOnce),
        Path::Through(std::vector{vector(), vector(), vector()}, 3, LoopMode::kRepeat, true, true)};
    return random.Chance(0.3) ? Motions({}) : Motions({kinds[random.Below(5)]});
  };
  const auto socket = [&] { return random.Chance(0.5) ? "hand" : ""; };
  switch (random.Below(11)) {
    case 0:
      return Despawn{name(), random.Chance(0.9)};
    case 1:
      return SetTransform{name(), {vector()}, random.Between(0, 1)};
    case 2:
      return SetTransform{name(), {.scale = glm::dvec3(1, random.Chance(0.2) ? 2 : 1, 1)}};
    case 3:
      return SetMotions{name(), motions()};
    case 4:
      return MoveTo{name(), vector(), 30};
    case 5:
      return SetParent{name(), name(), socket(), random.Chance(0.5)};
    case 6:
      return Animate{name(), {AnimationPatch{.clip = "bend", .time = 0, .loop = LoopMode::kOnce}}};
    case 7:
      return Update{name(), random.Chance(0.2) ? "" : "arm", {.collider = random.Chance(0.5)}};
    default:
      return Spawn{
          .name = name(), .model = "arm", .motions = motions(), .if_exists = IfExists::kUpdate};
  }
}

auto StateOf(const World& world) {
  std::map<EntityId, std::tuple<std::string, EntityId, int, Placement, ModelRef, Controller, Traits,
                                Transform>>
      state;
  for (const auto& [id, slot] : world.entities().by_id()) {
    const Entity& entity = world.entity(slot);
    const EntityId parent = entity.parent == kNoSlot ? 0 : world.entity(entity.parent).id;
    state[id] = {entity.name,        parent,
                 entity.socket_node, entity.placement,
                 entity.model,       entity.controller,
                 *entity.traits,     Observer(world).TransformOf(slot)};
  }
  return state;
}

// The twin is never shown the batches that fail.
TEST(World, RefusedBatchesLeaveNoTrace) {
  Random random(TestSeed(1));
  World world;
  World twin;
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::vector<Command> batch(1 + random.Below(5));
    for (Command& command : batch) command = RandomCommand(random);
    if (world.Apply(batch, FindArm).ok()) {
      ASSERT_OK(twin.Apply(batch, FindArm));
    } else {
      ++refused;
    }
    const uint64_t ticks = random.Below(4);
    world.Advance(ticks);
    twin.Advance(ticks);
    ASSERT_OK(world.Validate()) << "round " << round;
    ASSERT_TRUE(StateOf(world) == StateOf(twin)) << "round " << round;
  }
  EXPECT_GT(refused, 200);
  EXPECT_LT(refused, 1800);
  EXPECT_EQ(world.events().end(), twin.events().end());
}

std::vector<Command> Crowd() {
  const Spawn walker{
      .name = "walker", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}};
  return {Scatter{.entity = walker,
                  .count = 2500,
                  .area = Sphere{.radius = 200},
                  .random_phase = true,
                  .wander = Scatter::Wander{}},
          Scatter{.entity = {.name = "held", .parent = "walker-0", .socket = "hand"},
                  .count = 1500,
                  .area = Sphere{.radius = 1}}};
}

TEST(World, StateIsTheSameAtAnyThreadCountAndStride) {
  Workers workers(4);
  World parallel({}, workers);
  World serial;
  ASSERT_OK(parallel.Apply(Crowd(), FindArm));
  ASSERT_OK(serial.Apply(Crowd(), FindArm));
  for (int tick = 0; tick < 20; ++tick) parallel.Advance();
  serial.Advance(20);
  EXPECT_OK(parallel.Validate());
  EXPECT_TRUE(StateOf(parallel) == StateOf(serial));
  ASSERT_EQ(parallel.events().end(), serial.events().end());
  for (uint64_t n = 1; n < serial.events().end(); ++n) {
    ASSERT_EQ(parallel.events()[n].entity_id, serial.events()[n].entity_id);
  }
}

TEST(TimerTable, TakesWhatAPlainListWould) {
  Random random(TestSeed(1));
  TimerTable timers;
  std::vector<double> plain(2000, kNever);
  for (int now = 0; now < 300; ++now) {
    for (size_t edits = random.Below(6); edits > 0; --edits) {
      const auto slot = static_cast<Slot>(random.Below(plain.size()));
      plain[slot] = random.Chance(0.1) ? kNever : now + static_cast<double>(random.Below(20));
      timers.Set(slot, plain[slot]);
    }
    std::vector<Slot> expected;
    for (Slot slot = 0; slot < plain.size(); ++slot) {
      if (plain[slot] > now) continue;
      expected.push_back(slot);
      plain[slot] = kNever;
    }
    std::vector<Slot> due;
    timers.TakeDue(now, due);
    ASSERT_EQ(due, expected) << now;
  }
}

// If each marker were built, or each tick taken, these strides would take hours.
TEST(World, CountsTheEventsThatItsLogCannotKeep) {
  const Spawn walker{.name = "walker",
                     .model = "arm",
                     .animation = {AnimationPatch{.clip = "bend", .speed = 100}}};
  const std::vector<Command> crowd = {
      Scatter{.entity = walker, .count = 1000, .area = Sphere{.radius = 1}, .random_phase = true}};
  World world({.limits = {.max_events = 500}});
  ASSERT_OK(world.Apply(crowd, FindArm));
  const Clip& clip = ArmModel()->rig.clips[*ArmModel()->rig.FindClip("bend")];
  const double a_second = 1000.0 * 100 * clip.markers.size() / clip.duration;

  world.Advance(30 * 36'000);
  const size_t allocations = AllocationCount();
  world.Advance(30 * 36'000);
  EXPECT_EQ(AllocationCount(), allocations);
  const EventLog& log = world.events();
  EXPECT_NEAR(static_cast<double>(log.end()), a_second * 72'000, 1000);
  ASSERT_EQ(log.end() - log.begin(), 500);
  EXPECT_NEAR(log[log.begin()].time, world.time() - 500 / a_second, 100 / a_second);
  for (uint64_t number = log.begin() + 1; number < log.end(); ++number) {
    ASSERT_LE(log[number - 1].time, log[number].time);
  }
  EXPECT_OK(world.Validate());
}

TEST(World, SteadyTickAllocatesNothing) {
  World world({.limits = {.max_events = 100}});
  const Spawn bobbing{.name = "a",
                      .model = "arm",
                      .motions = Motions({Oscillate{kX, 20, 1}}),
                      .animation = {AnimationPatch{.clip = "bend"}}};
  const std::vector<Command> commands = {
      Scatter{.entity = bobbing, .count = 500, .area = Sphere{.radius = 50}, .random_phase = true},
      Spawn{.name = "held", .parent = "a-0", .socket = "hand"}};
  ASSERT_OK(world.Apply(commands, FindArm));
  for (int tick = 0; tick < 90; ++tick) world.Advance();
  const size_t before = AllocationCount();
  for (int tick = 0; tick < 30; ++tick) world.Advance();
  EXPECT_EQ(AllocationCount(), before);
}

}  // namespace
}  // namespace orrery
