#include "assets/export/glb.h"
#include "proto/wire/geometry/geometry.h"
#include "tests/e2e/sessions/served_world.h"
#include "tests/fixtures/arm.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

// The arm of tests/fixtures, whose elbow bends toward -X over a second.
class Collisions : public ServedWorld {
 protected:
  Collisions() {
    EXPECT_OK(server_.Upload("arm", assets::ExportGlb(*ArmModel()).value()));
    Apply(R"({"spawn": {"name": "arm", "model": "arm", "collider": true, "tags": "limb",
                        "transform": {"position": [5e6, 0, 0]},
                        "animation": {"clip": "bend", "loop": "ping_pong"}}},
             {"spawn": {"name": "crate", "model": "box", "collider": true,
                        "transform": {"position": [4999999.2, 0.9, 0], "scale": 0.2}}})");
  }

  // Straight down, 0.8 m beside the arm.
  std::vector<v1::RaycastResponse::Hit> Cast(const std::string& fields) const {
    const auto response = Ask<v1::RaycastResponse>(
        "Raycast", R"("origin": [4999999.2, 5, 0], "direction": [0, -2, 0], )" + fields);
    return {response.hits().begin(), response.hits().end()};
  }
};

TEST_F(Collisions, ARayMeetsTheAnimatedPose) {
  EXPECT_THAT(Cast(R"("ignore": "crate")"), IsEmpty());
  Step(30);
  for (const char* triangles : {"false", "true"}) {
    const auto hits = Cast(absl::StrCat(R"("tags": {"any": "limb"}, "triangles": )", triangles));
    ASSERT_THAT(hits, SizeIs(1));
    EXPECT_EQ(hits[0].entity(), "arm");
    EXPECT_EQ(hits[0].node(), "elbow");
    // A box leaves room for the morph target, which doubles the width.
    const double tolerance = triangles == std::string("true") ? 1e-4 : 0.1001;
    EXPECT_NEAR(hits[0].distance(), 3.9, tolerance);
    EXPECT_THAT(wire::FromProto(hits[0].point()),
                IsNear(glm::dvec3(4999999.2, 5 - hits[0].distance(), 0), 1e-6));
    EXPECT_THAT(wire::FromProto(hits[0].normal()), IsNear(glm::dvec3(0, 1, 0), 1e-4));
  }
  EXPECT_THAT(Cast(R"("maxHits": 9)"), SizeIs(2));
  EXPECT_THAT(Cast(R"("maxDistance": 3)"), IsEmpty());
}

TEST_F(Collisions, ASweptCapsuleMeetsWhatARayPasses) {
  for (const char* triangles : {"false", "true"}) {
    const auto hits = Cast(absl::StrCat(
        R"("ignore": "arm", "radius": 0.5, "capsuleAxis": [0, -1, 0], "triangles": )", triangles));
    ASSERT_THAT(hits, SizeIs(1));
    EXPECT_NEAR(hits[0].distance(), 2.5, 1e-6);
    EXPECT_THAT(wire::FromProto(hits[0].point()), IsNear(glm::dvec3(4999999.2, 1, 0), 1e-6));
  }
  EXPECT_THAT(Cast(R"("ignore": "crate", "radius": 0.8)"), SizeIs(1));
  EXPECT_THAT(Try("Raycast", R"("direction": [0, 1, 0], "radius": -1)"),
              FailsWith("INVALID_NUMBER", "radius"));
  EXPECT_THAT(Try("Raycast", R"("direction": [0, 1, 0], "capsuleAxis": [0, 1, 0])"),
              FailsWith("INVALID_NUMBER", "a capsule needs"));
}

TEST_F(Collisions, OverlapNamesThePartsThatTouch) {
  const std::string pair = R"("entity": "arm", "other": "crate")";
  EXPECT_FALSE(Ask<v1::OverlapResponse>("Overlap", pair).touching());
  Step(30);
  const auto overlap = Ask<v1::OverlapResponse>("Overlap", pair);
  EXPECT_TRUE(overlap.touching());
  ASSERT_THAT(overlap.contacts(), SizeIs(1));
  EXPECT_EQ(overlap.contacts(0).node(), "elbow");
  EXPECT_EQ(overlap.contacts(0).other_node(), "box");
}

TEST_F(Collisions, ContactsReachWatchersAndSessions) {
  auto watch = server_.Watch<v1::EventBatch>("WatchEvents", InWorld(R"("after": 0)"));
  Subscriber client = Join(R"("view": {"include": "crate"})");
  for (const auto kind : {v1::Event::KIND_CONTACT_BEGIN, v1::Event::KIND_CONTACT_END}) {
    Step(30);
    ASSERT_OK(client.ReadUntil([&] { return !client.last.events().empty(); }));
    const v1::Event event = std::exchange(client.last, {}).events(0);
    EXPECT_EQ(event.kind(), kind);
    EXPECT_THAT((std::array{event.entity(), event.other()}), ElementsAre("arm", "crate"));

    const auto is_the_same = [&](const v1::Event& other) {
      return other.SerializeAsString() == event.SerializeAsString();
    };
    while (std::ranges::none_of(watch.Next().value().events(), is_the_same)) continue;
  }
}

TEST_F(Collisions, BadQuestionsAreNamed) {
  EXPECT_THAT(Try("Raycast", R"("direction": [0, 0, 0])"),
              FailsWith("INVALID_NUMBER", "direction"));
  EXPECT_THAT(Try("Raycast", R"("direction": [0, 1, 0], "maxHits": 1001)"),
              FailsWith("INVALID_NUMBER", "maxHits"));
  EXPECT_THAT(Try("Overlap", R"("entity": "arm", "other": "ghost")"),
              FailsWith("ENTITY_NOT_FOUND", "ghost"));
}

}  // namespace
}  // namespace orrery
