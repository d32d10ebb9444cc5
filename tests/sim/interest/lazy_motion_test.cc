// A world evaluates motion only where someone looks. Every answer must still be the eager twin's.

#include <memory>
#include <set>

#include "sim/collision/contacts.h"
#include "sim/interest/interest.h"
#include "sim/spatial/ray.h"
#include "tests/eager_world/eager_world.h"
#include "tests/random_commands/random_commands.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using Ids = std::set<EntityId>;
using Places = std::map<EntityId, EagerWorld::Place>;

// What a client should hold, by looking at every entity.
class PlainView {
 public:
  PlainView(const EagerWorld& twin, const Places& places, const Interest& interest, EntityId avatar)
      : entities_(twin.entities()), places_(places), interest_(interest), avatar_(avatar) {
    for (const Interest::Member& member : interest.members()) members_.insert(member.id);
  }

  Ids Select() const {
    const View& view = interest_.view();
    std::vector<std::pair<double, Slot>> ranked;
    for (const auto& [id, slot] : entities_.by_id()) {
      const bool member = members_.contains(id);
      const Region border = Grown(interest_.region(), member ? view.Margin() : 0);
      if (!Touches(border, places_.at(id).bounds) || IsWithheld(slot)) continue;
      if (!view.tags.Admits(*entities_[slot].traits)) continue;
      const double distance =
          glm::distance(places_.at(id).transform.position, FocusOf(interest_.region()));
      ranked.emplace_back(distance * (member && view.Margin() > 0 ? 0.95 : 1), slot);
    }
    std::ranges::sort(ranked);
    if (view.nearest != 0 && ranked.size() > view.nearest) ranked.resize(view.nearest);

    Ids chosen;
    const auto choose = [&](Slot slot) {
      for (; slot != kNoSlot; slot = entities_[slot].parent) chosen.insert(entities_[slot].id);
    };
    for (const auto& [distance, slot] : ranked) choose(slot);
    for (const auto& [id, slot] : entities_.by_id()) {
      const Entity& entity = entities_[slot];
      const bool named =
          entity.name == view.follow || std::ranges::count(view.include, entity.name);
      if (named && !IsWithheld(slot)) choose(slot);
      if ((entity.traits->always_visible || id == avatar_) && !IsHidden(slot)) choose(slot);
    }
    return chosen;
  }

 private:
  bool IsHidden(Slot slot) const {
    return interest_.clearance() && !interest_.clearance()->Admits(entities_, slot);
  }

  bool IsWithheld(Slot slot) const {
    if (!interest_.clearance()) return false;
    if (!places_.contains(avatar_) || IsHidden(slot)) return true;
    const Sphere reach{places_.at(avatar_).transform.position, interest_.clearance()->radius};
    return !Touches(reach, places_.at(entities_[slot].id).bounds);
  }

  const EntityTable& entities_;
  const Places& places_;
  const Interest& interest_;
  EntityId avatar_;
  Ids members_;
};

class Simulation {
 public:
  Simulation(uint64_t seed, const WorldOptions& options, const glm::dvec3& origin)
      : random_(TestSeed(seed)),
        commands_(random_, origin),
        world_(options, workers_),
        twin_(options) {
    for (int i = 0; i < RandomCommands::kNames; ++i)
      Apply(commands_.NewSpawn(std::to_string(i), 0));
    Apply(Spawn{.name = "avatar",
                .transform = {origin},
                .motions = Motions({Oscillate{kX, 30, 25}, Spin{kY, 20}})});
    for (int i = 0; i < 6; ++i) {
      const EntityId avatar = i < 2 ? world_.last_id() : 0;
      clients_.push_back({std::make_unique<Interest>(avatar), avatar});
      clients_.back().interest->SetView(RandomView());
      if (avatar != 0) clients_.back().interest->SetClearance({{"a"}, 25});
    }
  }

  void RunRound() {
    for (size_t count = random_.Chance(0.7) ? 0 : random_.Below(4); count > 0; --count) {
      Apply(commands_.Next(world_.time()));
    }
    Advance(random_.Chance(0.9) ? 1 : random_.Below(random_.Chance(0.8) ? 6 : 90));
    ASSERT_OK(world_.Validate());
    const Places places = twin_.PlacesAt(twin_.time());
    CheckViews(places);
    CheckPlaces(Observer(world_), places);
    if (!random_.Chance(0.2)) return;
    const double time = world_.time() + random_.Between(-20, 20);
    CheckPlaces(Observer(world_, nullptr, time), twin_.PlacesAt(time));
  }

  // So that a test can tell that it has tested something.
  int crossings = 0;
  int found = 0;
  uint64_t missed_events = 0;
  uint64_t contact_events = 0;

 private:
  struct Client {
    std::unique_ptr<Interest> interest;
    EntityId avatar = 0;
  };

  void Apply(const Command& command) {
    EXPECT_EQ(world_.Apply({&command, 1}, FindArm).status(), twin_.Apply({&command, 1}, FindArm));
  }

  void Advance(uint64_t ticks) {
    Ids watched;
    for (const Client& client : clients_) {
      for (const Interest::Member& member : client.interest->members()) watched.insert(member.id);
    }
    const bool all = world_.options().markers == MarkerScope::kAll;
    const size_t first = twin_.events().size();
    for (uint64_t i = 0; i < ticks; ++i) {
      twin_.Tick([&](EntityId id) { return all || watched.contains(id); });
    }
    const uint64_t first_number = world_.events().end();
    world_.Advance(ticks);
    CheckEvents(first_number, std::span(twin_.events()).subspan(first));
    CheckContacts();
  }

  void CheckEvents(uint64_t first, std::span<const EagerWorld::RaisedEvent> expected) {
    const EventLog& log = world_.events();
    ASSERT_EQ(log.end() - first, expected.size());
    ASSERT_EQ(log.end() - log.begin(), std::min<uint64_t>(log.end() - 1, log.capacity()));
    missed_events += std::max(first, log.begin()) - first;
    for (uint64_t number = std::max(first, log.begin()); number < log.end(); ++number) {
      const Event event = log[number];
      const EagerWorld::RaisedEvent raised{event.kind, event.time, event.entity_id,
                                           std::string(event.marker)};
      ASSERT_TRUE(raised == expected[number - first]) << "event " << number;
    }
  }

  void CheckContacts() {
    const uint64_t first = world_.events().end();
    ASSERT_OK(contacts_.Update(world_));
    contact_events += world_.events().end() - first;

    std::vector<std::pair<Sphere, Body>> bodies;
    for (const auto& [id, place] : twin_.PlacesAt(twin_.time())) {
      const Entity& entity = twin_.entities()[twin_.entities().SlotOf(id)];
      if (!entity.traits->collider) continue;
      const Pose pose =
          entity.model ? PoseOf(entity.model->rig(), entity.controller, twin_.time()) : Pose();
      bodies.emplace_back(place.bounds, Body())
          .second.Assign(entity.model, place.transform, pose.matrices);
    }
    size_t touching = 0;
    for (size_t a = 0; a < bodies.size(); ++a) {
      for (size_t b = 0; b < a; ++b) {
        if (!Touches(bodies[a].first, bodies[b].first)) continue;
        bodies[b].second.ForEachTouch(bodies[a].second, [&](int, int) {
          ++touching;
          return false;
        });
      }
    }
    ASSERT_EQ(contacts_.size(), touching);
  }

  Region RandomRegion(const glm::dvec3& center) {
    const double size = random_.Between(5, 35);
    if (random_.Chance(0.5)) return Sphere{center, size};
    if (random_.Chance(0.5)) return Box{center - size, center + size / 2};
    return Frustum::Perspective(center, commands_.Rotation(), 70, 1.5, 0.1, 2 * size);
  }

  View RandomView() {
    View view;
    if (random_.Chance(0.5)) view.follow = random_.Chance(0.5) ? "avatar" : commands_.Name();
    view.region = RandomRegion(view.follow.empty() ? commands_.Place() : glm::dvec3(0));
    view.turn = random_.Chance(0.3);
    if (random_.Chance(0.3)) view.margin = random_.Below(3);
    if (random_.Chance(0.2)) view.nearest = 1 + random_.Below(10);
    if (random_.Chance(0.2)) view.tags.any = {"red"};
    if (random_.Chance(0.2)) view.include = {commands_.Name()};
    return view;
  }

  void MoveView(Interest& interest) {
    if (random_.Chance(0.005)) return interest.SetView(RandomView());
    if (random_.Chance(0.002)) return interest.Clear();
    if (!random_.Chance(0.1)) return;
    View view = interest.view();
    view.region = Carried(view.region, commands_.Vector(0.5), Transform().rotation);
    interest.SetView(view);
  }

  // Some clients share a cache, some skip a round, and some take only part of their news.
  void CheckViews(const Places& places) {
    cache_.Begin(world_);
    for (const Client& client : clients_) {
      MoveView(*client.interest);
      if (random_.Chance(0.2)) continue;
      client.interest->Plan(world_);
      client.interest->Declare(world_, cache_);
    }
    cache_.Resolve(world_);
    const Observer observer(world_, cache_);
    for (const auto& [id, slot] : world_.entities().by_id()) {
      ASSERT_EQ(observer.TransformOf(slot), Observer(world_).TransformOf(slot));
    }
    for (const auto& [interest, avatar] : clients_) {
      if (random_.Chance(0.05)) continue;
      interest->Survey(observer);
      Ids seen;
      for (const Slot slot : interest->SlotsInView()) {
        ASSERT_TRUE(seen.insert(world_.entity(slot).id).second);
      }
      ASSERT_EQ(seen, PlainView(twin_, places, *interest, avatar).Select());
      Settle(*interest);
    }
  }

  void Settle(Interest& interest) {
    const bool slow = random_.Chance(0.1);
    const std::span<const Slot> entering = interest.entering();
    for (const Slot slot : entering.first(slow ? entering.size() / 2 : entering.size())) {
      interest.Admit(world_, slot);
      ++crossings;
    }
    for (uint32_t index = 0; index < interest.members().size(); ++index) {
      if (!interest.members()[index].leaving) interest.Redescribe(world_, index);
    }
    interest.Dismiss(slow ? 1 : SIZE_MAX, [](uint32_t) {});
  }

  void CheckPlaces(const Observer& observer, const Places& places) {
    const Region region = RandomRegion(commands_.Place());
    const Ray ray{commands_.Place(), glm::normalize(commands_.Vector(1)), 80};
    Ids in_region;
    Ids on_ray;
    ASSERT_EQ(places.size(), world_.entities().size());
    for (const auto& [id, place] : places) {
      const Slot slot = world_.entities().SlotOf(id);
      const Transform transform = observer.TransformOf(slot);
      // A PathSegment's heading differs in its last bits, and a far child is a long lever.
      const double tolerance = 1e-9 * (1000 + glm::length(place.transform.position));
      ASSERT_THAT(transform.position, IsNear(place.transform.position, tolerance)) << id;
      ASSERT_GT(std::abs(glm::dot(transform.rotation, place.transform.rotation)), 1 - 1e-9) << id;
      ASSERT_EQ(world_.IsMoving(slot), place.moving) << id;
      if (Touches(region, place.bounds)) in_region.insert(id);
      if (Entry(ray, place.bounds)) on_ray.insert(id);
    }
    found += static_cast<int>(in_region.size());

    std::vector<Slot> slots;
    observer.Query(region, slots);
    ASSERT_EQ(slots.size(), in_region.size());
    for (const Slot slot : slots) ASSERT_TRUE(in_region.contains(world_.entity(slot).id));
    std::vector<Crossing> crossed;
    observer.Query(ray, crossed);
    ASSERT_EQ(crossed.size(), on_ray.size());
    ASSERT_TRUE(std::is_sorted(crossed.begin(), crossed.end()));
    for (const Crossing& one : crossed) ASSERT_TRUE(on_ray.contains(world_.entity(one.slot).id));
  }

  Random random_;
  RandomCommands commands_;
  Workers workers_{2};
  World world_;
  EagerWorld twin_;
  Contacts contacts_;
  TransformCache cache_;
  std::vector<Client> clients_;
};

class LazyMotion : public testing::TestWithParam<int> {};

TEST_P(LazyMotion, GivesWhatTheEagerTickGives) {
  const int variant = GetParam();
  Simulation simulation(TestSeed(variant),
                        {.octree = {.leaf_size = 4},
                         .limits = {.max_events = 12},
                         .markers = variant % 2 == 0 ? MarkerScope::kAll : MarkerScope::kWatched},
                        variant < 4 ? glm::dvec3(0) : glm::dvec3(3e6, 0, -7e5));
  for (int round = 0; round < 1000; ++round) {
    simulation.RunRound();
    ASSERT_FALSE(HasFailure()) << "in round " << round;
  }
  EXPECT_GT(simulation.crossings, 100);
  EXPECT_GT(simulation.found, 500);
  EXPECT_GT(simulation.missed_events, 10);
  EXPECT_GT(simulation.contact_events, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, LazyMotion, testing::Range(0, 6));

// A crowd at one density, whatever its size.
std::vector<Command> Walkers(uint32_t count) {
  const glm::dvec3 corner = glm::dvec3(1, 0, 1) * std::sqrt(10.0 * count);
  return {Scatter{
      .entity = {.name = "walker", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}},
      .count = count,
      .area = Box{-corner, corner},
      .random_phase = true,
      .wander = Scatter::Wander{}}};
}

struct Work {
  double evaluations = 0;  // In a tick.
  double events = 0;
  size_t seen = 0;
};

Work WorkOfOneMovingView(uint32_t walkers) {
  constexpr int kTicks = 600;
  World world({.markers = MarkerScope::kWatched});
  EXPECT_OK(world.Apply(Walkers(walkers), FindArm));
  TransformCache cache;
  Interest interest;
  for (int tick = 0; tick < kTicks; ++tick) {
    world.Advance();
    interest.SetView({.region = Sphere{kX * world.time(), 60}});
    cache.Begin(world);
    interest.Plan(world);
    interest.Declare(world, cache);
    cache.Resolve(world);
    interest.Survey(Observer(world, cache));
    for (const Slot slot : interest.entering()) interest.Admit(world, slot);
    interest.Dismiss(SIZE_MAX, [](uint32_t) {});
  }
  return {static_cast<double>(cache.evaluations()) / kTicks,
          static_cast<double>(world.events().end()) / kTicks, interest.members().size()};
}

TEST(Attention, WorkFollowsTheViewAndNotTheWorld) {
  const Work small = WorkOfOneMovingView(2'000);
  const Work large = WorkOfOneMovingView(20'000);
  EXPECT_GT(large.seen, 250);
  EXPECT_LT(large.evaluations, large.seen / 5.0);
  EXPECT_LT(large.evaluations, 1.3 * small.evaluations);
  EXPECT_GT(large.events, 1);
  EXPECT_LT(large.events, 1.3 * small.events);
}

// This is how a picture with `time` or `frames` finds its entities.
TEST(Attention, AQueryAtAnotherTimeLooksOnlyAtWhatCouldBeThere) {
  World world;
  std::vector<Command> commands = Walkers(10'000);
  Scatter drifters = std::get<Scatter>(commands[0]);
  drifters.entity = {.name = "drifter", .motions = Motions({Linear{2.0 * kX}})};
  drifters.wander.reset();
  commands.emplace_back(drifters);
  commands.emplace_back(Spawn{.name = "bullet", .motions = Motions({Linear{900.0 * kZ}})});
  ASSERT_OK(world.Apply(commands, FindArm));

  std::vector<Slot> slots;
  const Observer later(world, nullptr, 10.0);
  ASSERT_TRUE(later.Query(Sphere{.radius = 20}, slots, /*max_candidates=*/600));
  EXPECT_GT(slots.size(), 30);
}

TEST(Attention, ALargeAudienceRaisesOnlyTheMarkersThatSomebodyTakes) {
  World world({.markers = MarkerScope::kWatched});
  const std::vector<Command> commands = {
      Spawn{.name = "taken", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}},
      Spawn{.name = "unread", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}}};
  ASSERT_OK(world.Apply(commands, FindArm));
  using Names = std::set<std::string>;
  const auto raisers = [&] {
    Names names;
    uint64_t number = world.events().end();
    world.Advance(90);
    for (; number < world.events().end(); ++number) names.emplace(world.events()[number].entity);
    return names;
  };
  WatchedSet& watched = *world.watched();
  watched.Add(1, /*takes_markers=*/true);
  for (EntityId id = 1; id <= WatchedSet::kMaxUnreadEntities; ++id) watched.Add(id, false);
  EXPECT_EQ(raisers(), (Names{"taken", "unread"}));

  const EntityId one_more = WatchedSet::kMaxUnreadEntities + 1;
  watched.Add(one_more, false);
  EXPECT_EQ(raisers(), Names{"taken"});
  watched.AddListener();
  EXPECT_EQ(raisers(), (Names{"taken", "unread"}));
  watched.RemoveListener();
  watched.Remove(1, true);
  EXPECT_EQ(raisers(), Names{});
  watched.Remove(one_more, false);
  EXPECT_EQ(raisers(), (Names{"taken", "unread"}));
}

TEST(Attention, MarkersEndWithTheLastWatcherButClipEndsNeedNone) {
  World world({.markers = MarkerScope::kWatched});
  const std::vector<Command> commands = {
      Spawn{.name = "seen", .model = "arm", .animation = {AnimationPatch{.clip = "bend"}}},
      Spawn{.name = "far",
            .model = "arm",
            .transform = {1000.0 * kX},
            .animation = {AnimationPatch{.clip = "bend", .loop = LoopMode::kOnce}}}};
  ASSERT_OK(world.Apply(commands, FindArm));
  {
    Interest interest;
    interest.SetView({.region = Sphere{.radius = 10}});
    interest.Survey(Observer(world));
    interest.Admit(world, interest.entering().front());
    world.Advance(90);
  }
  std::set<std::pair<std::string, Event::Kind>> raised;
  const uint64_t end = world.events().end();
  for (uint64_t number = 1; number < end; ++number) {
    raised.emplace(world.events()[number].entity, world.events()[number].kind);
  }
  EXPECT_EQ(raised,
            (decltype(raised){{"seen", Event::Kind::kMarker}, {"far", Event::Kind::kClipEnd}}));
  world.Advance(90);
  EXPECT_EQ(world.events().end(), end);
}

}  // namespace
}  // namespace orrery
