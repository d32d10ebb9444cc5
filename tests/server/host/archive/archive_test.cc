#include "server/host/archive/archive.h"

#include <future>
#include <random>

#include "server/store/sqlite/sqlite_store.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"
#include "sim/world/entities/hierarchy.h"
#include "tests/sim/world/world_fixture.h"
#include "tests/support/files.h"
#include "tests/support/seeds.h"

namespace orrery::server {
namespace {

class ArchiveTest : public WorldTest {
 protected:
  // Stores what has changed since the last time.
  void Commit() {
    Changes changes = tracker_.Take(world_);
    changes.header = {.options = {.tick_hz = 30},
                      .tick = world_.tick(),
                      .revision = world_.revision(),
                      .highest_id = world_.last_id()};
    std::promise<absl::Status> promise;
    std::future<absl::Status> committed = promise.get_future();
    archive_.Append(log_, std::move(changes),
                    [promise = std::move(promise)](absl::Status status) mutable {
                      promise.set_value(std::move(status));
                    });
    ASSERT_OK(committed.get());
  }

  void Note(const std::vector<Command>& commands) {
    if (const auto applied = world_.Apply(commands, FindArm); applied.ok()) {
      tracker_.Note(applied->touched);
    }
  }

  absl::Status Load(World& world, ModelLookup find_model = FindArm) {
    ORRERY_ASSIGN_OR_RETURN(StoredWorld stored, archive_.Load(key_, find_model, /*threads=*/3));
    ORRERY_RETURN_IF_ERROR(world.Restore(std::move(stored.state)));
    return world.Validate();
  }

  void ExpectStoredLessAvatars() {
    World stored;
    ASSERT_OK(Load(stored));
    EXPECT_EQ(stored.tick(), world_.tick());
    EXPECT_EQ(stored.revision(), world_.revision());
    EXPECT_EQ(stored.last_id(), world_.last_id());
    size_t count = 0;
    for (const auto& [id, slot] : world_.entities().by_id()) {
      if (IsTransient(world_.entities(), slot)) continue;
      ++count;
      ASSERT_OK_AND_ASSIGN(const Slot twin, stored.entities().Find(id));
      EXPECT_TRUE(Facts(stored, twin) == Facts(world_, slot)) << world_.entity(slot).name;
    }
    EXPECT_EQ(stored.entities().size(), count);
  }

  static std::tuple<EntityId, std::string, std::string, int, ModelRef, Traits, Placement,
                    Controller>
  Facts(const World& world, Slot slot) {
    const Entity& entity = world.entity(slot);
    return {entity.parent == kNoSlot ? 0 : world.entity(entity.parent).id,
            entity.name,
            *entity.socket,
            entity.socket_node,
            entity.model,
            *entity.traits,
            entity.placement,
            entity.controller};
  }

  const WorldKey key_{"w", 1};
  TemporaryFolder folder_;
  std::unique_ptr<Store> store_ = OpenSqliteStore(folder_.path()).value();
  Archive archive_{*store_, /*compact_log_bytes=*/0};
  std::shared_ptr<WorldLog> log_ = Archive::NewLog(key_);
  ChangeTracker tracker_;
};

// Among so few names that most commands meet an entity. Many are refused, as they should be.
Command AnyCommand(std::mt19937& random) {
  const auto one_in = [&](int n) { return random() % n == 0; };
  const auto name = [&] { return std::to_string(random() % 12); };
  const auto number = [&] { return std::uniform_real_distribution(0.1, 2.0)(random); };
  const auto point = [&] { return glm::dvec3{number(), number(), number()}; };
  const std::string socket = one_in(3) ? "hand" : "";
  switch (random() % 12) {
    case 0:
      return Despawn{name()};
    case 1:
    case 2:
      return SetParent{name(), one_in(3) ? "" : name(), socket, /*keep_world=*/one_in(2)};
    case 3:
      return SetTransform{name(), {point(), Turned(90 * number(), kY)}, one_in(2) ? number() : 0};
    case 4:
      return SetMotions{name(), Motions({Spin{point(), number()}, Oscillate{point(), 1, number()},
                                         Path::Through(std::vector{point(), point()}, number())})};
    case 5:
      return MoveTo{name(), point()};
    case 6:
      return Animate{name(),
                     {AnimationPatch{.clip = std::to_string(random() % 4),
                                     .fade_seconds = number(),
                                     .one_shot = one_in(3),
                                     .layer = one_in(2),
                                     .weight = number() / 2}}};
    case 7:
      return Animate{
          name(),
          {NodePatch{.node = "elbow", .axis = kZ, .degrees = 9, .over_seconds = number()},
           MorphPatch{.target = "bulge", .weight = number()}}};
    case 8:
      return Update{name(), one_in(3) ? "" : "arm", {.add_tags = {name()}}};
    default:
      return Spawn{.name = name(),
                   .model = one_in(4) ? "" : "arm",
                   .parent = one_in(2) ? "" : name(),
                   .socket = socket,
                   .transient = one_in(4)};
  }
}

TEST_F(ArchiveTest, TheLogAlwaysAddsUpToTheWorldWithoutItsAvatars) {
  std::mt19937 random(TestSeed(1));
  for (int round = 0; round < 400 && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    for (size_t count = random() % 12; count > 0; --count) Note({AnyCommand(random)});
    world_.Advance(random() % 20);
    Commit();
    ExpectStoredLessAvatars();
  }
}

TEST_F(ArchiveTest, ALargeEntryComesInParts) {
  Note({Scatter{
      .entity = {.name = "arm", .model = "arm"}, .count = 20'000, .area = Sphere{{}, 99}}});
  Commit();
  int parts = 0;
  ASSERT_OK(store_->ReadWorld(key_, [&](uint64_t, std::string_view) {
    ++parts;
    return absl::OkStatus();
  }));
  EXPECT_GT(parts, 1);
  ExpectStoredLessAvatars();
}

TEST_F(ArchiveTest, ThreadsThatShareALoadAskForEachModelOnceAndGiveTheFirstError) {
  Note({Scatter{.entity = {.name = "arm", .model = "arm"},
                .count = 10'000,
                .area = Sphere{{}, 999},
                .wander = Scatter::Wander()}});
  Commit();
  Note({Despawn{"arm-0"}, Despawn{"arm-4096"}, SetParent{"arm-1", "arm-9999"},
        MoveTo{"arm-5000", kX}});
  Commit();
  ExpectStoredLessAvatars();

  int lookups = 0;
  World stored;
  const absl::Status status = Load(stored, [&](std::string_view) {
    ++lookups;
    return NotFound("MODEL_NOT_FOUND", "it is gone");
  });
  EXPECT_THAT(status, FailsWith("MODEL_NOT_FOUND", "entity 2: "));
  EXPECT_EQ(lookups, 1);
}

TEST_F(ArchiveTest, AModelThatHasChangedLeavesWhatARebindWould) {
  Note({Spawn{.name = "arm",
              .model = "arm",
              .animation = {AnimationPatch{.clip = "bend", .mask = {{"elbow", "hand"}}},
                            AnimationPatch{.clip = "swing", .one_shot = true},
                            AnimationPatch{.clip = "swing", .layer = 1},
                            AnimationPatch{.clip = "lift", .layer = 2, .mask = {{"hand"}}},
                            NodePatch{.node = "hand", .position = kX},
                            NodePatch{.node = "elbow", .position = kY}}},
        Spawn{.name = "cup", .parent = "arm", .socket = "hand"}});
  Commit();

  Asset asset = ArmAsset();
  asset.nodes[kHand].name = "claw";
  std::erase_if(asset.clips, [](const auto& clip) { return clip.name == "swing"; });
  auto changed = std::make_shared<const NamedModel>(
      NamedModel{"arm", 2, "hash", CompileModel(std::move(asset)).value()});
  World stored;
  ASSERT_OK(Load(stored, [&](std::string_view) { return changed; }));

  RebindAll(world_, changed);
  ASSERT_EQ(EntityOf("arm").controller.layers.size(), 1);
  for (const char* name : {"arm", "cup"}) {
    EXPECT_TRUE(Facts(stored, stored.entities().SlotOf(name)) == Facts(world_, SlotOf(name)))
        << name;
  }
}

TEST_F(ArchiveTest, NoIdIsGivenOutBeyondTheLimit) {
  world_.LimitIds(1);
  EXPECT_THAT(Try({Spawn{.name = "a"}, Spawn{.name = "b"}}), FailsWith("IDS_NOT_RESERVED", ""));
  Do({Spawn{.name = "a"}});
  EXPECT_EQ(EntityOf("a").id, 1);
}

TEST_F(ArchiveTest, AStateThatMakesNoSenseIsRefused) {
  const auto restore = [&](EntityId first_parent, EntityId second_parent, const std::string& name) {
    return world_.Restore({.entities = {{.id = 1, .name = "a"}, {.id = 2, .name = name}},
                           .parent_ids = {first_parent, second_parent}});
  };
  EXPECT_THAT(restore(2, 1, "b"), FailsWith("PARENT_CYCLE", ""));
  EXPECT_THAT(restore(0, 3, "b"), FailsWith("ENTITY_NOT_FOUND", "3"));
  EXPECT_THAT(restore(0, 0, "a"), FailsWith("BAD_STATE", "\"a\""));
  EXPECT_OK(restore(2, 0, "b"));
  EXPECT_OK(world_.Validate());
}

}  // namespace
}  // namespace orrery::server
