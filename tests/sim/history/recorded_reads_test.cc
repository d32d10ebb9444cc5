// A random world is read as it goes, and each read is asked again of its history.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "sim/collision/contacts.h"
#include "sim/collision/raycast.h"
#include "sim/history/history_tables.h"
#include "sim/history/past_events.h"
#include "sim/history/past_world.h"
#include "tests/random_commands/random_commands.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

struct EntityFacts {
  static EntityFacts Of(const Observer& observer, Slot slot) {
    const Entity& entity = observer.world().entity(slot);
    return {entity.name,
            entity.parent == kNoSlot ? 0 : observer.world().entity(entity.parent).id,
            entity.transient,
            CopyOf<EntityPart::kIdentity>(entity),
            entity.placement,
            entity.controller,
            observer.TransformOf(slot)};
  }

  bool operator==(const EntityFacts&) const = default;

  std::string name;
  EntityId parent_id = 0;
  bool transient = false;
  decltype(CopyOf<EntityPart::kIdentity>(Entity())) identity;
  Placement placement;
  Controller controller;
  Transform transform;
};

using EventFacts = std::tuple<double, EntityId, Event::Kind, int, std::string, EntityId>;

EventFacts FactsOf(const Event& event) {
  return {event.time,  event.entity_id,         event.kind,
          event.layer, std::string(event.clip), event.other_id};
}

std::vector<EntityId> IdsIn(const Observer& observer, const Region& region) {
  std::vector<Slot> slots;
  observer.Query(region, slots);
  std::vector<EntityId> ids;
  ids.reserve(slots.size());
  for (const Slot slot : slots) ids.push_back(observer.world().entity(slot).id);
  std::ranges::sort(ids);
  return ids;
}

std::vector<std::pair<EntityId, double>> HitsOf(const World& world, const Ray& ray) {
  std::vector<std::pair<EntityId, double>> hits;
  for (const RayHit& hit : Raycast(world, ray, {.max_hits = 5})) {
    hits.emplace_back(hit.entity_id, hit.distance);
  }
  return hits;
}

// What was read at one revision.
struct Reading {
  Moment moment;
  std::map<EntityId, EntityFacts> entities;
  Lighting lighting;
  Sphere region;
  std::vector<EntityId> in_region;
  Ray ray;
  std::vector<std::pair<EntityId, double>> hits;
  double other_time = 0;  // As a client that had the revision might show it.
  std::vector<EntityId> in_region_at_other_time;
};

class RecordedReadsTest : public testing::TestWithParam<int> {
 protected:
  RecordedReadsTest() {
    history_.SetSeconds(600);
    history_.StartLogging();
  }

  void Run(int rounds) {
    for (int i = 0; i < 30; ++i) Apply({commands_.NewSpawn(commands_.Name(), 0)});
    for (int round = 0; round < rounds; ++round) {
      for (size_t batches = random_.Below(3); batches > 0; --batches) Apply(NextBatch());
      if (random_.Chance(0.02)) ReplaceModel();
      world_.Advance(random_.Chance(0.9) ? 1 : random_.Below(40));
      ASSERT_OK(contacts_.Update(world_));
      Read();
      if (random_.Chance(0.2)) chunks_.push_back(history_.TakeChunk().value_or(HistoryChunk()));
    }
    chunks_.push_back(history_.TakeChunk().value_or(HistoryChunk()));
  }

  std::vector<Command> NextBatch() {
    std::vector<Command> batch;
    for (size_t count = 1 + random_.Below(3); count > 0; --count) {
      batch.push_back(commands_.Next(world_.time()));
      if (auto* const spawn = std::get_if<Spawn>(&batch.back())) {
        spawn->transient = random_.Chance(0.2);
      }
    }
    if (random_.Chance(0.05)) batch.emplace_back(SetLighting{{.exposure = random_.Between(0, 2)}});
    // A fed entity with a child, whose footprints stay open for a while.
    fed_position_ += commands_.Vector(random_.Chance(0.98) ? 0.5 : 30);
    batch.emplace_back(Spawn{.name = "fed", .model = "arm", .if_exists = IfExists::kKeep});
    batch.emplace_back(Spawn{
        .name = "cargo", .parent = "fed", .transform = {kX * 3.0}, .if_exists = IfExists::kKeep});
    batch.emplace_back(
        SetTransform{"fed", {fed_position_, commands_.Rotation()}, GetParam() % 2 * 0.1});
    return batch;
  }

  void Apply(const std::vector<Command>& batch) {
    if (world_.Apply(batch, [&](std::string_view) { return arm_; }).ok()) Read();
  }

  void ReplaceModel() {
    arm_ = NamedArm("arm", arm_->revision + 1);
    RebindAll(world_, arm_);
    Read();
  }

  void Read() {
    const Observer observer(world_);
    Reading& reading = readings_.emplace_back(history_.present());
    for (const auto& [id, slot] : world_.entities().by_id()) {
      reading.entities[id] = EntityFacts::Of(observer, slot);
    }
    reading.lighting = world_.lighting();
    reading.region = {random_.Chance(0.3) ? fed_position_ : commands_.Place(),
                      random_.Between(0, 20)};
    reading.in_region = IdsIn(observer, reading.region);
    reading.ray = {commands_.Place(), glm::normalize(commands_.Vector(1))};
    reading.hits = HitsOf(world_, reading.ray);
    reading.other_time = world_.time() + random_.Between(-0.3, 0.3);
    reading.in_region_at_other_time =
        IdsIn(Observer(world_, nullptr, reading.other_time), reading.region);
  }

  static void ExpectEntities(const PastWorld& past, const Reading& reading) {
    const Observer observer(past.world());
    for (const auto& [id, slot] : past.world().entities().by_id()) {
      ASSERT_TRUE(reading.entities.contains(id)) << id;
      const EntityFacts facts = EntityFacts::Of(observer, slot);
      EXPECT_EQ(facts.transform.position, reading.entities.at(id).transform.position) << id;
      EXPECT_TRUE(facts == reading.entities.at(id)) << id;
    }
    EXPECT_TRUE(past.world().lighting() == reading.lighting);
  }

  // Each read gets a past world of its own, which holds only what that read asks for.
  static void ExpectSameReads(const History& history, const Reading& reading) {
    SCOPED_TRACE(reading.moment.revision);
    const auto past_at = [&](std::optional<double> time) {
      auto past = std::make_unique<PastWorld>(history);
      EXPECT_OK(past->Seek(history.AtRevision(reading.moment.revision, time).value()));
      return past;
    };
    auto past = past_at(std::nullopt);
    EXPECT_EQ(past->moment(), reading.moment);
    past->Include(reading.region);
    EXPECT_EQ(IdsIn(Observer(past->world()), reading.region), reading.in_region);
    ExpectEntities(*past, reading);

    past = past_at(std::nullopt);
    past->Include(reading.ray);
    EXPECT_EQ(HitsOf(past->world(), reading.ray), reading.hits);

    past = past_at(reading.other_time);
    past->Include(reading.region);
    EXPECT_EQ(IdsIn(Observer(past->world()), reading.region), reading.in_region_at_other_time);

    std::vector<EntityId> ids;
    for (const auto& [id, facts] : reading.entities) {
      ids.push_back(id);
      EXPECT_EQ(history.IdAt(facts.name, reading.moment.revision), id);
      if (facts.parent_id == 0) continue;
      EXPECT_THAT(history.ChildCandidates(facts.parent_id), testing::Contains(id));
    }
    EXPECT_EQ(history.IdsDuring(reading.moment, reading.moment, 0, SIZE_MAX), ids);
  }

  void ExpectAllKeptReads() const {
    for (const Reading& reading : readings_) {
      if (HasFailure()) return;
      if (history_.Check(reading.moment).ok()) ExpectSameReads(history_, reading);
    }
  }

  Random random_{TestSeed(GetParam())};
  RandomCommands commands_{random_, glm::dvec3(0)};
  ModelRef arm_ = NamedArm();
  glm::dvec3 fed_position_{0};
  World world_;
  Contacts contacts_;
  History history_{world_};
  std::vector<Reading> readings_;
  std::vector<HistoryChunk> chunks_;
};

TEST_P(RecordedReadsTest, EveryReadIsTheSameAgain) {
  Run(150);
  ExpectAllKeptReads();
}

TEST_P(RecordedReadsTest, WhatIsLeftOfAShortHistoryIsStillExact) {
  history_.SetSeconds(3);
  Run(150);
  EXPECT_EQ(history_.oldest().tick, world_.tick() - 90);
  ExpectAllKeptReads();
}

TEST_P(RecordedReadsTest, TheChunksFromAnySegmentOnMakeTheSameHistory) {
  Run(150);
  const auto first = std::find_if(chunks_.begin() + 1, chunks_.end(),
                                  [](const HistoryChunk& chunk) { return chunk.starts_segment; });
  ASSERT_NE(first, chunks_.end());
  RestoredHistory restored;
  restored.seconds = 600;
  restored.tables = std::make_unique<HistoryTables>(first->marks.front(), 30);
  for (auto chunk = first; chunk != chunks_.end(); ++chunk) {
    restored.tables->Append(*chunk, world_.revision());
  }
  history_.Resume(std::move(restored));
  EXPECT_EQ(history_.oldest().revision, first->from_revision());
  Run(20);
  ExpectAllKeptReads();
}

TEST_P(RecordedReadsTest, APastWorldPlaysForwardAndSeeksBack) {
  Run(100);
  PastWorld past(history_);
  for (size_t i = 0; i < readings_.size() && !HasFailure(); ++i) {
    const Reading& reading = readings_[random_.Chance(0.95) ? i : random_.Below(readings_.size())];
    SCOPED_TRACE(reading.moment.revision);
    ASSERT_OK(past.Seek(reading.moment));
    if (random_.Chance(0.1)) past.Retain([&](Slot) { return random_.Chance(0.5); });
    past.Include(reading.region);
    EXPECT_EQ(IdsIn(Observer(past.world()), reading.region), reading.in_region);
    ExpectEntities(past, reading);
  }
}

TEST_P(RecordedReadsTest, ThePastEventsAreThoseThatWereRaised) {
  Run(150);
  std::vector<EventFacts> raised;
  for (uint64_t n = world_.events().begin(); n < world_.events().end(); ++n) {
    raised.push_back(FactsOf(world_.events()[n]));
  }
  const std::vector<EntityId> ids =
      history_.IdsDuring(history_.oldest(), history_.present(), 0, SIZE_MAX);
  std::vector<EventFacts> again;
  for (const KeptEvent& event : PastEvents(history_, -1, world_.time(), ids)) {
    again.push_back(FactsOf(event.Get()));
  }
  std::ranges::sort(raised);
  std::ranges::sort(again);
  EXPECT_GT(raised.size(), 50);
  EXPECT_EQ(again, raised);
}

INSTANTIATE_TEST_SUITE_P(Seeds, RecordedReadsTest, testing::Values(1, 2));

}  // namespace
}  // namespace orrery
