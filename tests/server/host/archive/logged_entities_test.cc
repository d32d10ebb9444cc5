#include "server/host/archive/logged_entities.h"

#include <map>
#include <random>

#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::server {
namespace {

// Some placements are large, so that the log fills blocks of every size.
stored::WorldPart AnyPart(std::mt19937& random) {
  stored::WorldPart part;
  part.mutable_header()->set_tick(random());
  for (size_t count = random() % 4; count > 0; --count) part.add_despawned(1 + random() % 40);
  for (size_t count = random() % 8; count > 0; --count) {
    stored::EntityState& state = *part.add_entities();
    state.set_id(1 + random() % 40);
    if (random() % 2 == 0) state.set_identity(std::to_string(random()));
    if (random() % 2 == 0) state.set_controller("");
    if (random() % 4 == 0) state.set_placement(std::string(random() % 1'000'000, 'a' + count));
  }
  return part;
}

TEST(LoggedEntities, AreWhatMergingEachPartInTurnGives) {
  std::mt19937 random(TestSeed(1));
  LoggedEntities logged;
  std::map<EntityId, stored::EntityState> twin;
  for (int round = 0; round < 200; ++round) {
    stored::WorldPart part = AnyPart(random);
    for (const EntityId id : part.despawned()) twin.erase(id);
    for (const stored::EntityState& state : part.entities()) twin[state.id()].MergeFrom(state);
    stored::WorldPart rest;
    ASSERT_TRUE(logged.AddPart(part.SerializeAsString(), rest));
    part.clear_entities();
    EXPECT_EQ(rest.SerializeAsString(), part.SerializeAsString());
  }
  logged.Finish();

  ASSERT_EQ(logged.size(), twin.size());
  stored::EntityState state;
  for (size_t index = 0; const auto& [id, wanted] : twin) {
    EXPECT_EQ(logged.id(index), id);
    ASSERT_OK(logged.Read(index++, state));
    EXPECT_TRUE(state.SerializeAsString() == wanted.SerializeAsString()) << id;
  }
}

TEST(LoggedEntities, RefuseAPartThatIsCutWhereProtobufWould) {
  stored::WorldPart part;
  part.mutable_header()->set_tick(300);
  part.add_entities()->set_id(300);
  part.mutable_entities(0)->set_identity("name");
  part.add_receipts()->set_request_id("first");
  const std::string bytes = part.SerializeAsString();
  for (size_t size = 0; size <= bytes.size(); ++size) {
    const std::string cut = bytes.substr(0, size);
    EXPECT_EQ(LoggedEntities().AddPart(cut, part), stored::WorldPart().ParseFromString(cut))
        << size;
  }
}

}  // namespace
}  // namespace orrery::server
