#include <gmock/gmock.h>

#include <string>
#include <tuple>
#include <vector>

#include "sim/base/random.h"
#include "sim/history/event_player.h"
#include "sim/history/event_search.h"
#include "sim/history/replay_clock.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

class ReplayTest : public WorldTest {
 protected:
  using Facts = std::tuple<double, uint64_t, EntityId, Event::Kind, std::string>;

  ReplayTest() { history_.SetSeconds(600); }

  static Facts FactsOf(const Event& event) {
    return {event.time, event.tick, event.entity_id, event.kind, std::string(event.marker)};
  }

  static std::vector<Facts> SortedEventsOf(const World& world) {
    std::vector<Facts> events;
    for (uint64_t number = world.events().begin(); number < world.events().end(); ++number) {
      events.push_back(FactsOf(world.events()[number]));
    }
    std::ranges::sort(events);
    return events;
  }

  void Step(int ticks) {
    for (; ticks > 0; --ticks) world_.Advance();
  }

  // More entities than one step of a search takes, most of them in phase, for several windows.
  void RecordCrowd() {
    Do({Scatter{
        .entity = {.name = "e", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}},
        .count = 140,
        .area = Sphere{.radius = 9}}});
    for (int round = 0; round < 50; ++round) {
      const std::string name = "e-" + std::to_string(round);
      const LoopMode loop = random_.Chance(0.5) ? LoopMode::kOnce : LoopMode::kRepeat;
      Do({MoveTo{name, kX, random_.Between(1, 9)},
          Animate{name, {AnimationPatch{.clip = "bend", .loop = loop}}},
          Despawn{"e-" + std::to_string(139 - round)}});
      Step(13 + static_cast<int>(random_.Below(6)));
    }
  }

  Random random_{TestSeed(1)};
  History history_{world_};
};

TEST_F(ReplayTest, TheClockRunsAtItsPaceAndStaysInsideTheHistory) {
  Step(300);
  ReplayClock clock(history_, *history_.AtTime(2), /*pace=*/2, /*lookback_seconds=*/9);
  const auto time_at = [&](double wall_seconds) {
    clock.Advance(wall_seconds);
    return clock.moment().time;
  };
  EXPECT_EQ(time_at(100), 2);
  EXPECT_EQ(time_at(101), 4);
  clock.Stop();
  EXPECT_EQ(time_at(200), 4);
  clock.SetPace(0);
  EXPECT_EQ(time_at(201), 4);
  EXPECT_EQ(clock.PaceBeside(1), 0);

  Step(150);
  EXPECT_EQ(time_at(202), 6);
  EXPECT_EQ(time_at(203), 6);
  EXPECT_EQ(clock.PaceBeside(1), 1);
  history_.SetSeconds(5);
  EXPECT_EQ(time_at(204), history_.oldest().time);
  EXPECT_OK(history_.Check(clock.moment()));

  clock.SetPace(8);
  EXPECT_EQ(time_at(210), 15);
  EXPECT_EQ(clock.PaceBeside(1), 1);
  Do({Spawn{.name = "late"}});
  clock.Advance(211);
  EXPECT_EQ(clock.moment(), history_.present());
}

TEST_F(ReplayTest, APausedClockKeepsARevisionBetweenTwoCommands) {
  Do({Spawn{.name = "a"}});
  const Moment between = history_.present();
  Do({Spawn{.name = "b"}});
  Step(3);
  ReplayClock clock(history_, between, /*pace=*/0, kNever);
  clock.Advance(1);
  clock.Advance(2);
  EXPECT_EQ(clock.moment(), between);
}

TEST_F(ReplayTest, EventsComeOnceHoweverTheTimeIsCut) {
  RecordCrowd();
  const std::vector<EntityId> ids =
      history_.IdsDuring(history_.oldest(), history_.present(), 0, 999);
  PastWorld past(history_);
  EventPlayer player(history_, 0);
  const auto play_to = [&](double time) {
    ASSERT_OK(past.Seek(*history_.AtTime(std::min(time, world_.time()))));
    player.Play(past, ids, /*markers=*/true, [](const Event&) { return true; });
  };
  while (past.moment().time < world_.time()) {
    const double time = past.moment().time + (random_.Chance(0.2) ? 0 : random_.Between(0, 1));
    play_to(random_.Chance(0.5) ? time : std::max(time, std::ceil(30 * time) / 30));
  }
  for (const EntityId id : {1, 2}) {
    world_.Raise({.kind = Event::Kind::kArrival, .time = world_.time(), .entity_id = id});
    play_to(world_.time());
  }
  EXPECT_EQ(SortedEventsOf(past.world()), SortedEventsOf(world_));
}

TEST_F(ReplayTest, PagesOfASearchHoldEveryEventOnceInOrder) {
  RecordCrowd();
  ASSERT_GT(world_.time(), 20);
  for (const size_t page_size : {37, 10'000}) {
    EventSearch::Options options{.until = world_.time(), .page_size = page_size};
    std::vector<Facts> listed;
    do {
      EventSearch search(history_, options);
      while (search.Step()) {
      }
      ASSERT_LE(search.page().size(), page_size);
      for (const auto& [key, event] : search.page()) listed.push_back(FactsOf(event.Get()));
      options.first = search.next_page();
    } while (options.first);
    EXPECT_TRUE(std::ranges::is_sorted(listed, {}, [](const Facts& f) { return std::get<0>(f); }));
    std::ranges::sort(listed);
    EXPECT_EQ(listed, SortedEventsOf(world_));
  }
}

}  // namespace
}  // namespace orrery
