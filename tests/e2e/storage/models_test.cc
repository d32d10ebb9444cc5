#include "tests/e2e/storage/fixture/storage_fixture.h"

namespace orrery {
namespace {

class StoredModelsTest : public StorageTest {
 protected:
  absl::StatusOr<v1::ModelInfo> GetModel(const std::string& name) const {
    return server_->Call<v1::ModelInfo>("GetModel", R"({"name": ")" + name + "\"}");
  }
};

TEST_F(StoredModelsTest, ModelsKeepTheirSourcesAndNeverRepeatARevision) {
  Start();
  Furnish();
  ASSERT_OK(server_->Upload("torus", ArmGlb()));
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo arm, GetModel("arm"));
  ASSERT_OK_AND_ASSIGN(const auto list, server_->Call<v1::ListModelsResponse>("ListModels", ""));
  Kill();

  Start({"--max-model-cache-bytes", "0"});
  EXPECT_EQ(Differences(server_->Call<v1::ListModelsResponse>("ListModels", "").value(), list), "");
  EXPECT_EQ(Differences(GetModel("arm").value(), arm), "");
  EXPECT_EQ(SourceOf("torus").value(), ArmGlb());
  EXPECT_EQ(server_->Upload("torus", ArmGlb())->revision(), 2);
  EXPECT_EQ(server_->Upload("gone", ArmGlb())->revision(), 2);
  ASSERT_OK(server_->Do("DeleteModel", R"({"name": "torus"})"));
  ASSERT_OK(server_->Upload("arm", ArmGlb("curl")));
  const v1::ListEntitiesResponse rebound = Entities("yard");
  Kill();

  Start();
  EXPECT_TRUE(GetModel("torus")->builtin());
  EXPECT_EQ(GetModel("torus")->revision(), 3);
  EXPECT_EQ(Differences(Entities("yard"), rebound), "");
}

TEST_F(StoredModelsTest, AModelThatCannotBeReadIsImportedAgainFromItsSources) {
  Start();
  Furnish();
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo arm, GetModel("arm"));
  const v1::ListEntitiesResponse entities = Entities("yard");
  Stop();

  // Its checksum is right, as an earlier importer's would be, but this server cannot load it.
  Tamper("UPDATE model_parts SET bytes = x'', crc32 = 0 WHERE kind = 'compiled'");
  Start();
  EXPECT_THAT(server_->log(), testing::HasSubstr("arm is imported again"));
  EXPECT_EQ(Differences(GetModel("arm").value(), arm), "");
  EXPECT_EQ(Differences(Entities("yard"), entities), "");
  Stop();

  Start();
  EXPECT_EQ(Differences(GetModel("arm").value(), arm), "");
  EXPECT_THAT(server_->log(), testing::Not(testing::HasSubstr("imported again")));
}

// As if its JPEGs now decoded to other pixels. Render workers would refuse it under the old hash.
TEST_F(StoredModelsTest, AModelThatUnpacksToAnotherHashTakesThatHash) {
  Start();
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo arm, server_->Upload("arm", ArmGlb()));
  Stop();
  Tamper("UPDATE models SET hash = 'earlier'");
  Start();
  EXPECT_OK(
      server_->Do("Thumbnail", R"({"model": "arm", "width": 8, "hash": ")" + arm.hash() + "\"}"));
  EXPECT_THAT(server_->log(), testing::Not(testing::HasSubstr("imported again")));
  EXPECT_EQ(Count("SELECT count(*) FROM models WHERE hash = 'earlier'"), 0);
}

TEST_F(StoredModelsTest, FiftyThousandAreListedWithoutLoadingAny) {
  Start();
  ASSERT_OK(server_->Upload("m", ArmGlb()));
  Stop();
  // Only the last few have files, so a server that loaded any other would fail.
  Tamper(R"(
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 50000)
        INSERT INTO models SELECT 'm' || i, revision, hash, summary FROM n, models WHERE name = 'm';
      INSERT INTO model_parts SELECT name, kind, part, parts, crc32, bytes FROM models, model_parts
        WHERE name LIKE 'm4999_')");

  Start();
  size_t uploaded = 0;
  v1::ListModelsRequest request;
  request.set_page_size(10'000);
  request.set_page_token("m4");
  ASSERT_OK_AND_ASSIGN(const auto page,
                       server_->caller().Unary<v1::ListModelsResponse>("ListModels", request));
  for (const v1::ModelInfo& model : page.models()) uploaded += model.clips_size() == 4;
  EXPECT_GT(uploaded, 5000);
  EXPECT_THAT(GetModel("m1"), FailsWith("MODEL_NOT_FOUND", "the store has no"));

  // Each of these is the first use of its model.
  EXPECT_EQ(GetModel("m49990")->nodes_size(), 4);
  EXPECT_OK(server_->Do("Thumbnail", R"({"model": "m49991", "width": 16, "height": 16})"));
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w"})"));
  EXPECT_OK(Apply("w", R"({"spawn": {"name": "a", "model": "m49992", "animation": "bend"}})"));
  EXPECT_THAT(server_->Do("DeleteModel", R"({"name": "m49992"})"), FailsWith("MODEL_IN_USE", ""));
  EXPECT_OK(server_->Do("DeleteModel", R"({"name": "m1"})"));
}

TEST_F(StoredModelsTest, DeletingAModelFirstStoresThatItsLastUserIsGone) {
  Start();
  ASSERT_OK(server_->Upload("arm", ArmGlb()));
  ASSERT_OK(server_->Do("CreateWorld", R"({"name": "w"})"));
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "a", "model": "arm"}})"));
  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "a"}})", R"("writeBehind": true,)"));
  ASSERT_OK(server_->Do("DeleteModel", R"({"name": "arm"})"));
  Kill();
  Start();
  EXPECT_THAT(Names("w"), testing::IsEmpty());
}

}  // namespace
}  // namespace orrery
