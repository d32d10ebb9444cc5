// Work that is cut into slices must give the answers that it would give in one piece.

#include <absl/strings/str_cat.h>

#include "server/host/reads/entity_pages.h"
#include "server/host/worlds/journal.h"
#include "server/store/sqlite/sqlite_store.h"
#include "sim/base/random.h"
#include "tests/server/host/overload/crowded_world.h"
#include "tests/support/anywhere.h"
#include "tests/support/files.h"
#include "tests/support/seeds.h"

namespace orrery::server {
namespace {

// Changes every part of some entities, and destroys and reuses slots. Some are refused and undone.
void ApplyRandomBatches(WorldHost& host, Random& random, uint32_t crowd) {
  const auto name = [&] { return absl::StrCat("e-", random.Below(40) * (crowd / 40)); };
  const auto command = [&]() -> Command {
    switch (random.Below(6)) {
      case 0:
        return Despawn{name()};
      case 1:
        return Spawn{.name = name(), .model = "arm", .transient = random.Chance(0.2)};
      case 2:
        return SetParent{name(), random.Chance(0.2) ? "" : name()};
      case 3:
        return Update{.entity = name(),
                      .model = random.Chance(0.5) ? "arm" : "",
                      .traits = {.add_tags = {name()}}};
      case 4:
        return Animate{name(), {AnimationPatch{.clip = "bend"}}};
      default:
        return SetTransform{name(), {.position = Anywhere(random, 9)}, random.Between(0, 1)};
    }
  };
  for (int i = 0; i < 40; ++i) host.Apply(std::vector{command(), command()}).IgnoreError();
}

class Slices : public CrowdedWorld {
 protected:
  static constexpr uint32_t kCrowd = kEntitiesPerSlice + 500;

  std::string ExportOf(Worlds& worlds) {
    const auto client = std::make_shared<ExportClient>();
    OnStrandOf(worlds, "big", [&](WorldHost& host) {
      ExportWorld(host, {}, worlds.threads().heavy_reads(), client, client->NewQuotaSlot());
    });
    return client->ReadAll();
  }

  Random random_{TestSeed(1)};
};

TEST_F(Slices, AnExportIsOneMomentWhateverHappensWhileItIsRead) {
  Populate(kCrowd);
  const auto change = [&](WorldHost& host) { ApplyRandomBatches(host, random_, kCrowd); };
  On("big", change);
  const std::string undisturbed = ExportOf(worlds_);

  std::shared_ptr<ExportClient> client;
  On("big", [&](WorldHost& host) {
    client = StartExport(host);
    change(host);
  });
  EXPECT_TRUE(client->ReadAll([&] { On("big", change); }) == undisturbed);
  EXPECT_FALSE(ExportOf(worlds_) == undisturbed);
}

TEST_F(Slices, ASnapshotCopiesOnlyWhatChanges) {
  Populate(100);
  On("big", [](WorldHost& host) {
    const EntitySnapshot snapshot(host.world().entities());
    EXPECT_OK(host.Apply(std::vector<Command>{Despawn{"e-1"}, Spawn{.name = "new"},
                                              SetParent{"e-2", "new"},
                                              SetTransform{"e-2", {.position = glm::dvec3(1)}}}));
    EXPECT_EQ(snapshot.preserved_count(), 2);
  });
}

TEST_F(Slices, AnExportOutlivesItsWorld) {
  Populate(kCrowd);
  std::shared_ptr<ExportClient> client;
  On("big", [&](WorldHost& host) { client = StartExport(host); });
  ASSERT_OK(worlds_.Delete("big"));
  EXPECT_THAT(client->ReadAll(), testing::HasSubstr(R"("name":"arm")"));
}

TEST_F(Slices, AWorldThatChangesWhileItIsFirstStoredLoadsBackEqual) {
  const TemporaryFolder folder;
  const std::unique_ptr<Store> store = OpenSqliteStore(folder.path()).value();
  std::string expected;
  {
    Archive archive(*store, /*compact_log_bytes=*/SIZE_MAX);
    Worlds worlds(models_, {.heavy_reads = {.niceness = 0}});
    ASSERT_OK(worlds.Create({.name = "big", .clock = {.paused = true}}));
    FutureStatus stored;
    OnStrandOf(worlds, "big", [&](WorldHost& host) {
      const Command crowd =
          Scatter{.entity = {.name = "e"}, .count = kCrowd, .area = Sphere{.radius = 9}};
      EXPECT_OK(host.Apply({&crowd, 1}));
      ApplyRandomBatches(host, random_, kCrowd);
      // An avatar holds "held" when the copy begins, and puts it down before that ends.
      EXPECT_OK(host.Apply(std::vector<Command>{Spawn{.name = "avatar", .transient = true},
                                                Spawn{.name = "held", .parent = "avatar"}}));
      host.StartStoring(archive);
      const size_t backlog = host.strand().backlog();
      host.journal().WhenDurable(Fulfil(stored));
      EXPECT_EQ(host.strand().backlog(), backlog + 1) << "the second slice should be waiting";
      EXPECT_OK(host.Apply(std::vector<Command>{SetParent{"held", ""}}));
      ApplyRandomBatches(host, random_, kCrowd);
    });
    ASSERT_OK(stored.get());
    expected = ExportOf(worlds);
  }
  Worlds restarted(models_, {.heavy_reads = {.niceness = 0}}, store.get());
  ASSERT_OK(restarted.persistence().LoadAll());
  EXPECT_TRUE(ExportOf(restarted) == expected);
}

TEST_F(Slices, PagesOfAHugeRegionTogetherScanTheWorldOnce) {
  constexpr uint32_t kHuge = PageSearch::kMaxOctreeCandidates + 3000;
  Populate(kHuge);
  auto request =
      FromText<v1::QueryRequest>("world: 'big' region {sphere {radius: 97}} page_size: 3000");
  std::vector<EntityId> expected;
  On("big", [&](WorldHost& host) {
    std::vector<Slot> slots;
    ASSERT_FALSE(Observer(host.world())
                     .Query(Sphere{.radius = 97}, slots, PageSearch::kMaxOctreeCandidates));
    slots.clear();
    Observer(host.world()).Query(Sphere{.radius = 97}, slots);
    for (const Slot slot : slots) expected.push_back(host.world().entity(slot).id);
  });
  std::ranges::sort(expected);

  std::vector<EntityId> listed;
  size_t tasks = 0;
  size_t pages = 0;
  do {
    v1::QueryResponse page;
    FutureStatus answer;
    tasks += CountTasks([&](WorldHost&) { reads_.Query(request, &page, {}, Fulfil(answer)); });
    ASSERT_OK(answer.get());
    ++pages;
    if (!page.next_page_token().empty()) {
      EXPECT_EQ(page.entities_size(), 3000);
    }
    for (const v1::Entity& entity : page.entities()) listed.push_back(entity.id());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, expected);
  EXPECT_LE(tasks, kHuge / kEntitiesPerSlice + pages);
}

TEST_F(Slices, APageLeavesOutWhatStoppedMatchingDuringItsScan) {
  Populate(kCrowd);
  const auto tag = [](const std::string& name) {
    return Update{.entity = name, .traits = {.add_tags = {"rare"}}};
  };
  Apply({tag("e-1"), tag("e-2"), tag("e-3")});
  const auto request = FromText<v1::ListEntitiesRequest>("world: 'big' tags {any: 'rare'}");
  v1::ListEntitiesResponse page;
  FutureStatus answer;
  uint64_t revision = 0;
  On("big", [&](WorldHost& host) {
    reads_.ListEntities(request, &page, {}, Fulfil(answer));
    // This runs between the two slices.
    host.Post([&] {
      revision = host.Apply(std::vector<Command>{
                                Despawn{"e-1"},
                                Update{.entity = "e-2", .traits = {.remove_tags = {"rare"}}}})
                     ->revision;
    });
  });
  ASSERT_OK(answer.get());
  ASSERT_EQ(page.entities_size(), 2);
  EXPECT_EQ(page.entities(0).name(), "e-3");
  EXPECT_EQ(page.entities(1).name(), "arm");
  EXPECT_EQ(page.revision(), revision);
}

TEST_F(Slices, AReplacedModelReachesACrowdASliceAtATime) {
  Apply({Scatter{.entity = {.name = "e", .model = "arm"},
                 .count = 3 * kEntitiesPerSlice,
                 .area = Sphere{.radius = 100}}});
  const ModelRef replacement = NamedArm("arm", 9);
  const auto count_users = [&](const World& world) {
    return std::ranges::count_if(world.entities().by_id(), [&](const auto& entry) {
      return world.entity(entry.second).model == replacement;
    });
  };
  CountTasks([&](WorldHost& host) {
    host.Rebind(replacement);
    EXPECT_EQ(count_users(host.world()), kEntitiesPerSlice);
  });
  On("big", [&](WorldHost& host) { EXPECT_EQ(count_users(host.world()), 3 * kEntitiesPerSlice); });
}

TEST_F(Slices, AReplacedModelReachesUsersInEverySlice) {
  Populate(kCrowd);
  Apply({Update{.entity = "e-0", .model = "arm"}});
  const ModelRef replacement = NamedArm("arm", 9);
  EXPECT_GE(CountTasks([&](WorldHost& host) { host.Rebind(replacement); }), 1);
  On("big", [&](WorldHost& host) {
    for (const char* name : {"e-0", "arm"}) {
      EXPECT_EQ(host.world().entity(host.world().entities().SlotOf(name)).model, replacement);
    }
  });
}

}  // namespace
}  // namespace orrery::server
