// Every field of an entity must come back from each place that it goes. The fields are found by
// reflection, so a new one fails here until every_field.h has it and every path carries it.

#include <google/protobuf/util/message_differencer.h>

#include <set>

#include "assets/export/glb.h"
#include "client/cpp/replica/replica.h"
#include "proto/scene/load.h"
#include "sim/model/compile/compile.h"
#include "tests/e2e/storage/fixture/every_field.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/fixtures/looks.h"

namespace orrery {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using FieldNames = std::set<std::string>;

bool IsOurs(const Descriptor* type) {
  return type != nullptr && type->file()->package() == "orrery.v1";
}

void AddDeclared(const Descriptor& type, FieldNames& names) {
  for (int i = 0; i < type.field_count(); ++i) {
    const FieldDescriptor& field = *type.field(i);
    const bool is_new = names.insert(field.full_name()).second;
    if (is_new && IsOurs(field.message_type())) AddDeclared(*field.message_type(), names);
  }
}

void RemoveSet(const rpc::Message& message, FieldNames& names) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const FieldDescriptor* const field : fields) {
    names.erase(field->full_name());
    if (!IsOurs(field->message_type())) continue;
    if (!field->is_repeated()) RemoveSet(reflection.GetMessage(message, field), names);
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i) {
      RemoveSet(reflection.GetRepeatedMessage(message, field, i), names);
    }
  }
}

TEST(EveryField, IsInTheTestsEntityUnlessTheServerWorksItOut) {
  FieldNames unset;
  AddDeclared(*v1::Entity::descriptor(), unset);
  RemoveSet(FromJson<v1::Entity>(kEveryField), unset);
  // Only a root can be an agent, and sessions are not sent that part. navigation_test.cc has it.
  std::erase_if(unset, [](const std::string& name) {
    return name.starts_with("orrery.v1.Agent.") || name == "orrery.v1.Entity.agent";
  });
  RemoveSet(FromJson<v1::Entity>(kCarrier), unset);
  EXPECT_THAT(unset, testing::ElementsAre("orrery.v1.Entity.id", "orrery.v1.Entity.model_hash",
                                          "orrery.v1.Entity.parent_id",
                                          "orrery.v1.Entity.private_controller",
                                          "orrery.v1.Entity.world_transform"));
}

TEST(EveryField, OfASpawnIsAnEntitysUnlessItIsAnInstruction) {
  FieldNames own;
  for (int i = 0; i < v1::Spawn::descriptor()->field_count(); ++i) {
    const std::string& name = v1::Spawn::descriptor()->field(i)->name();
    if (v1::Entity::descriptor()->FindFieldByName(name) == nullptr) own.insert(name);
  }
  EXPECT_THAT(own, testing::ElementsAre("animation", "if_exists", "ik", "layers", "look_at",
                                        "morphs", "nodes"));
}

class RoundTrip : public StorageTest {
 protected:
  void SetUp() override {
    Start();
    ASSERT_OK(
        server_->Upload("arm", assets::ExportGlb(*CompileModel(ArmWithChoices()).value()).value()));
    ASSERT_OK(server_->Do("CreateWorld",
                          R"({"name": "w", "paused": true, "markers": "MARKERS_WATCHED"})"));
    ASSERT_OK(Apply(
        "w", R"({"spawn": )" + std::string(kCarrier) + R"(}, {"spawn": )" + kEveryField + "}"));
  }

  static void ExpectWhole(const v1::Entity& entity, const char* json = kEveryField) {
    google::protobuf::util::MessageDifferencer differencer;
    std::string differences;
    differencer.set_scope(google::protobuf::util::MessageDifferencer::PARTIAL);
    differencer.ReportDifferencesToString(&differences);
    EXPECT_TRUE(differencer.Compare(FromJson<v1::Entity>(json), entity)) << differences;
  }

  void ExpectWholeIn(const std::string& world) {
    ASSERT_EQ(Entities(world).entities_size(), 2);
    ExpectWhole(Entities(world).entities(0), kCarrier);
    ExpectWhole(Entities(world).entities(1));
    EXPECT_EQ(GetWorld(world).markers(), v1::MARKERS_WATCHED);
  }
};

TEST_F(RoundTrip, ThroughASpawnAndTheStore) {
  ExpectWholeIn("w");
  Kill();
  Start();
  ExpectWholeIn("w");
}

TEST_F(RoundTrip, ThroughAnExport) {
  auto pieces = server_->Watch<v1::ExportWorldResponse>("ExportWorld", R"({"world": "w"})");
  std::string text;
  while (const auto piece = pieces.Next()) text += piece->text();
  ASSERT_OK(pieces.Finish());
  ASSERT_OK(LoadScene(server_->caller(), folder_.Write("scene.json", text), {.world = "copy"}));
  ExpectWholeIn("copy");
}

TEST_F(RoundTrip, ThroughAMirrorAsAnEntranceAndAsAChange) {
  const client::Replica replica(server_->caller(), FromJson<v1::SubscribeRequest>(R"({
      "world": "w", "encoding": "predicted", "view": {"region": {"sphere": {"radius": 99}}}})"));
  const auto expect_whole_at = [&](uint64_t revision) {
    ASSERT_OK(replica.WaitUntil(
        [&](const client::Mirror& view) { return view.synced() && view.revision() >= revision; }));
    replica.Read([](const client::Mirror& view) {
      ASSERT_NE(view.Find("whole"), nullptr);
      ExpectWhole(view.Find("whole")->description());
      ExpectWhole(view.Find("carrier")->description(), kCarrier);
    });
  };
  expect_whole_at(1);

  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "whole"}}, {"spawn": {"name": "whole"}})"));
  ASSERT_OK(replica.WaitUntil([](const client::Mirror& view) {
    return view.Find("whole") != nullptr && view.Find("whole")->description().model().empty();
  }));
  const std::string update = R"({"ifExists": "update",)" + std::string(kEveryField + 1);
  ASSERT_OK_AND_ASSIGN(const v1::ApplyResponse applied, Apply("w", R"({"spawn": )" + update + "}"));
  expect_whole_at(applied.revision());
}

}  // namespace
}  // namespace orrery
