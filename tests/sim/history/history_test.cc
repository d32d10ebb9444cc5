#include "sim/history/history.h"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "sim/base/random.h"
#include "sim/history/heap_bytes.h"
#include "sim/history/past_events.h"
#include "sim/history/past_world.h"
#include "sim/model/baked.h"
#include "sim/model/compile/compile.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using testing::ElementsAre;

class HistoryTest : public WorldTest {
 protected:
  HistoryTest() { history_.SetSeconds(600); }

  void Step(int ticks) {
    for (; ticks > 0; --ticks) world_.Advance();
  }

  glm::dvec3 PositionAt(const absl::StatusOr<Moment>& moment, const std::string& name) const {
    PastWorld past(history_);
    EXPECT_OK(past.Seek(moment.value()));
    past.Include(name);
    const Observer observer(past.world());
    return observer.TransformOf(observer.Find(name).value()).position;
  }

  // Feeds `count` entities at 10 Hz for a minute, and returns the history's bytes for each sample.
  double BytesPerSample(int count, bool rotations) {
    Do({Scatter{.entity = {.name = "fed", .model = "arm"},
                .count = static_cast<uint32_t>(count),
                .area = Sphere{{}, 500}}});
    Random random(TestSeed(1));
    std::vector<Command> batch = {Bulk<SetTransform>()};
    std::vector<SetTransform>& items = std::get<Bulk<SetTransform>>(batch[0]).items;
    for (const auto& [id, slot] : world_.entities().by_id()) {
      items.push_back({id, {world_.entity(slot).placement.transform.position}});
    }
    constexpr int kRounds = 600;
    for (int round = 0; round < kRounds; ++round) {
      for (SetTransform& item : items) {
        TransformPatch& patch = item.transform;
        patch.position = patch.position.value_or(kX) +
                         glm::dvec3{0.14, random.Between(-0.01, 0.01), random.Between(-0.1, 0.1)};
        if (rotations) patch.rotation = Turned(random.Between(0, 90), {0.6, 0.64, 0.48});
      }
      EXPECT_OK(world_.Apply(batch, FindArm));
      Step(3);
    }
    return static_cast<double>(history_.bytes()) / (count * kRounds);
  }

  History history_{world_};
};

TEST_F(HistoryTest, ATimeGivesItsTicksLastRevisionAndARevisionGivesEach) {
  Do({Spawn{.name = "ball", .motions = Motions({Linear{kX}})}});
  Step(30);
  const uint64_t before = world_.revision();
  Do({SetTransform{"ball", {kY}}});
  Do({SetTransform{"ball", {kZ}}});
  Step(30);
  Do({Despawn{"ball"}});

  EXPECT_THAT(PositionAt(history_.AtTime(0.51), "ball"), IsAt(0.51, 0, 0));
  EXPECT_THAT(PositionAt(history_.AtTime(1), "ball"), IsAt(1, 0, 1));
  EXPECT_THAT(PositionAt(history_.SecondsAgo(1), "ball"), IsAt(1, 0, 1));
  EXPECT_THAT(PositionAt(history_.AtRevision(before), "ball"), IsAt(1, 0, 0));
  EXPECT_THAT(PositionAt(history_.AtRevision(before + 1), "ball"), IsAt(1, 1, 0));
  EXPECT_THAT(PositionAt(history_.AtRevision(before, 1.25), "ball"), IsAt(1.25, 0, 0));
  EXPECT_EQ(history_.IdAt("ball", world_.revision()), 0);
}

TEST_F(HistoryTest, OutsideTheRangeTheErrorGivesTheRange) {
  history_.SetSeconds(2);
  Step(90);
  EXPECT_EQ(history_.oldest(), (Moment{31, 30, 1}));
  EXPECT_OK(history_.SecondsAgo(2));
  for (const double time : {0.99, 3.01, -1.0, std::nan("")}) {
    EXPECT_THAT(history_.AtTime(time), FailsWith("OUT_OF_HISTORY", "times 1 to 3"));
  }
  EXPECT_THAT(history_.AtRevision(30), FailsWith("OUT_OF_HISTORY", "revisions 31 to 91"));
  EXPECT_THAT(history_.AtRevision(92), FailsWith("OUT_OF_HISTORY", "revisions 31 to 91"));

  // What has been dropped does not come back.
  history_.SetSeconds(600);
  EXPECT_EQ(history_.oldest().time, 1);
  history_.SetSeconds(0);
  EXPECT_EQ(history_.SecondsAgo(0).value(), history_.present());
  EXPECT_THAT(history_.SecondsAgo(0.1), FailsWith("OUT_OF_HISTORY", "historySeconds"));
}

TEST_F(HistoryTest, SteadyMotionCostsNothing) {
  Do({Scatter{.entity = {.name = "walker", .model = "arm", .animation = {AnimationPatch{"bend"}}},
              .count = 200,
              .area = Sphere{{}, 100},
              .wander = Scatter::Wander{.radius = 60}}});
  const size_t bytes = history_.bytes();
  Step(600);
  EXPECT_EQ(history_.bytes(), bytes);
  EXPECT_LT(bytes, 100);
}

TEST_F(HistoryTest, ASampleOfPositionTakesAtMost32Bytes) {
  EXPECT_LE(BytesPerSample(20, false), 32);
}

TEST_F(HistoryTest, ASampleWithRotationTakesAtMost56Bytes) {
  EXPECT_LE(BytesPerSample(20, true), 56);
}

TEST_F(HistoryTest, ASearchOfThePastLooksOnlyNearby) {
  BytesPerSample(100, false);
  for (const double seconds : {0.1, 50.0}) {
    const Moment moment = history_.SecondsAgo(seconds).value();
    const glm::dvec3 place = PositionAt(moment, "fed-0");
    const std::vector<EntityId> near =
        history_.Candidates(moment, Sphere{place, 5}).value_or(std::vector<EntityId>());
    EXPECT_THAT(near, testing::Contains(1));
    EXPECT_LE(near.size(), 5);
    EXPECT_LE(history_.Candidates(moment, Ray{place, kY}).size(), 5);
  }
}

TEST_F(HistoryTest, TheOldestGoesFirstAtTheLimitOnBytesAndAllMemoryComesBack) {
  history_.SetSeconds(0);
  History small(world_, {.max_bytes = 50'000});
  small.SetSeconds(600);
  Do({Spawn{.name = "sign"}});
  for (int i = 0; i < 300; ++i) {
    Do({Update{"sign", {}, {.attributes = {{"text", std::to_string(i) + std::string(999, '!')}}}},
        Spawn{.name = "spark"}});
    Do({Despawn{"spark"}, RaiseMessage{.message = {.name = "gone"}}});
    Step(1);
    ASSERT_LE(small.bytes(), 50'000);
  }
  EXPECT_GT(small.oldest().time, 8);
  EXPECT_LT(small.oldest().time, 9.8);
  const std::optional<PastEntity> sign = small.EntityAt(1, small.AtTime(9.8)->revision);
  ASSERT_TRUE(sign);
  EXPECT_THAT(std::get<std::string>(sign->member.entity.traits->attributes[0].value),
              testing::StartsWith("294!"));

  small.SetSeconds(1);
  Step(31);
  EXPECT_EQ(small.bytes(), 0);
}

TEST_F(HistoryTest, TheBytesCountABlendAndAModelsBakedClips) {
  Do({Spawn{.name = "arm", .model = "arm", .animation = {AnimationPatch{"bend"}}}});
  const Controller& controller = world_.entity(world_.entities().SlotOf("arm")).controller;
  EXPECT_EQ(HeapBytes(controller), 0);
  Do({Animate{"arm", {AnimationPatch{.blend_space = BlendSpace{{{"bend", 0}, {"lift", 1}}}}}}});
  EXPECT_GE(HeapBytes(controller), sizeof(Blend));

  Asset asset{.nodes = std::vector<Asset::Node>(1)};
  asset.clips = {{"spin", {TurnTrack(0, {0, 1, 0}, {0, 170, 340})}}};
  ASSERT_OK_AND_ASSIGN(const auto model, CompileModel(asset));
  EXPECT_GE(HeapBytes(*model), model->rig.clips[0].baked->rows.size() * sizeof(Row));
}

TEST_F(HistoryTest, AnOldModelLivesAsLongAsTheHistoryNeedsIt) {
  history_.SetSeconds(1);
  ModelRef first = NamedArm("arm", 1);
  const std::weak_ptr<const NamedModel> watched = first;
  const Command spawn = Spawn{.name = "arm", .model = "arm"};
  ASSERT_OK(world_.Apply({&spawn, 1}, [&](std::string_view) { return first; }));
  first.reset();
  Step(1);
  RebindAll(world_, NamedArm("arm", 2));
  Step(29);
  EXPECT_EQ(
      history_.EntityAt(1, history_.AtTime(0)->revision).value_or(PastEntity()).member.entity.model,
      watched.lock());
  EXPECT_FALSE(watched.expired());
  Step(2);
  EXPECT_TRUE(watched.expired());
}

TEST_F(HistoryTest, EventsAreKeptOrWorkedOutAgain) {
  Do({Spawn{.name = "arm", .model = "arm", .animation = {AnimationPatch{"bend"}}},
      MoveTo{"arm", kX * 0.75}});
  Wait(2);
  Do({Animate{"arm", {AnimationPatch{.clip = "lift", .loop = LoopMode::kOnce}}},
      RaiseMessage{"arm", {.name = "hello"}}});
  Wait(2);
  Do({Despawn{"arm"}});
  Wait(1);

  std::vector<std::pair<Event::Kind, double>> events;
  for (const KeptEvent& event : PastEvents(history_, 0.5, 5, std::vector<EntityId>{1})) {
    events.emplace_back(event.Get().kind, event.time());
  }
  using enum Event::Kind;
  using testing::Pair;
  EXPECT_THAT(events, ElementsAre(Pair(kArrival, 0.75), Pair(kMarker, 1.5), Pair(kMessage, 2),
                                  Pair(kClipEnd, 3)));
}

}  // namespace
}  // namespace orrery
