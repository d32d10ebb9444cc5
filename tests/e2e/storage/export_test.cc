#include <algorithm>

#include "proto/scene/load.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"

namespace orrery {
namespace {

class ExportTest : public StorageTest {
 protected:
  // Exports a world, and loads that as "copy". Returns the whole answer.
  v1::ExportWorldResponse Copy(const std::string& world) {
    auto pieces =
        server_->Watch<v1::ExportWorldResponse>("ExportWorld", R"({"world": ")" + world + "\"}");
    v1::ExportWorldResponse whole;
    while (const auto piece = pieces.Next()) {
      whole.mutable_text()->append(piece->text());
      whole.mutable_models()->MergeFrom(piece->models());
    }
    EXPECT_OK(pieces.Finish());
    EXPECT_OK(
        LoadScene(server_->caller(), folder_.Write("scene.json", whole.text()), {.world = "copy"}));
    return whole;
  }

  void ExpectCopyEquals(const std::string& world) {
    const auto comparable = [&](const std::string& name) {
      std::pair all(GetWorld(name), Entities(name));
      all.first.clear_name();
      all.first.clear_revision();
      all.first.clear_incarnation();
      all.second.clear_revision();
      auto& entities = *all.second.mutable_entities();
      for (v1::Entity& entity : entities) {
        entity.clear_id();
        entity.clear_parent_id();
      }
      std::sort(entities.pointer_begin(), entities.pointer_end(),
                [](const v1::Entity* a, const v1::Entity* b) { return a->name() < b->name(); });
      return all;
    };
    const auto original = comparable(world);
    const auto copy = comparable("copy");
    EXPECT_EQ(Differences(copy.first, original.first), "");
    EXPECT_EQ(Differences(copy.second, original.second), "");
  }
};

TEST_F(ExportTest, AWorldInMidFlightLoadsBackEqualWithoutItsAvatars) {
  server_.emplace();
  Furnish();
  {
    const auto session = Join("yard");
    ASSERT_OK(Apply("yard", R"({"spawn": {"name": "hat", "model": "cone", "parent": "me"}})"));
    EXPECT_THAT(Copy("yard").models(), testing::ElementsAre("arm", "box"));
  }
  ASSERT_TRUE(Eventually([&] { return GetWorld("yard").entity_count() == 8; }));
  ExpectCopyEquals("yard");
  for (const std::string world : {"yard", "copy"}) {
    ASSERT_OK(server_->Do("Step", R"({"ticks": 30, "world": ")" + world + "\"}"));
  }
  ExpectCopyEquals("yard");
}

TEST_F(ExportTest, AWorldOverTheMessageLimitComesInPieces) {
  server_.emplace();
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w", "paused": true})"));
  std::string cups;
  for (int i = 0; i < 1300; ++i) cups += "☕";
  ASSERT_OK(Apply("w", R"({"scatter": {"count": 1200, "disc": {"radius": 99}, "entity":
                           {"name": "e", "attributes": {"order": ")" +
                           cups + "\"}}}}"));
  EXPECT_GT(Copy("w").text().size(), 4 << 20);
  ExpectCopyEquals("w");
}

TEST_F(ExportTest, AnUnreadExportKeepsItsPlaceUntilItIsCancelled) {
  server_.emplace(std::vector<std::string>{"--max-exports", "1"});
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w", "paused": true})"));
  // Far more than the transport buffers.
  ASSERT_OK(Apply("w", R"({"scatter": {"count": 20000, "disc": {"radius": 99}, "entity":
                           {"name": "e", "tags": ")" +
                           std::string(4000, 't') + "\"}}}"));
  const auto open = [&] {
    return server_->Watch<v1::ExportWorldResponse>("ExportWorld", R"({"world": "w"})");
  };
  auto unread = open();
  ASSERT_TRUE(unread.Next().has_value());
  EXPECT_THAT(open().Finish(), FailsWith("TOO_MANY_EXPORTS", "--max-exports"));
  unread.Cancel();
  EXPECT_TRUE(Eventually([&] { return open().Next().has_value(); }));
}

TEST_F(ExportTest, BadRequestsAndBadStateAreRefused) {
  server_.emplace();
  Furnish();
  EXPECT_THAT(server_->Watch<v1::ExportWorldResponse>("ExportWorld", R"({"world": "x"})").Finish(),
              FailsWith("WORLD_NOT_FOUND", ""));
  EXPECT_THAT(server_->Do("CreateWorld", R"({"name": "late", "tick": "18446744073709551615"})"),
              FailsWith("INVALID_NUMBER", "tick"));
  const auto spawn = [&](const std::string& fields) {
    return Apply("yard", R"({"spawn": {"name": "new", )" + fields + "}}");
  };
  EXPECT_THAT(spawn(R"("controller": {})"), FailsWith("NO_MODEL", ""));
  EXPECT_THAT(spawn(R"("model": "arm", "controller": {"layers": {"playing": {"clip": "fly"}}})"),
              FailsWith("CLIP_NOT_FOUND", "controller"));
  EXPECT_THAT(spawn(R"("glide": {"from": {"scale": -1}})"), FailsWith("ZERO_SCALE", "glide"));
  EXPECT_THAT(spawn(R"("glide": {"scale": {"seconds": -1}})"),
              FailsWith("INVALID_NUMBER", "glide"));
}

}  // namespace
}  // namespace orrery
