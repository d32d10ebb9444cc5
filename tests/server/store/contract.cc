#include "tests/server/store/contract.h"

#include <absl/strings/str_cat.h>

#include <array>
#include <thread>

#include "server/store/file_parts.h"
#include "tests/support/matchers.h"

namespace orrery::server {

absl::Status AppendOne(Store& store, const LogEntry& entry) {
  ORRERY_ASSIGN_OR_RETURN(const auto verdicts, store.Append(std::array{&entry}));
  return verdicts.at(0);
}

absl::StatusOr<std::vector<std::string>> PartsOf(Store& store, const WorldKey& world) {
  std::vector<std::string> parts;
  ORRERY_RETURN_IF_ERROR(store.ReadWorld(world, [&](uint64_t sequence, std::string_view part) {
    parts.push_back(absl::StrFormat("%d:%s", sequence, part));
    return absl::OkStatus();
  }));
  return parts;
}

namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::IsEmpty;

const WorldKey kMeadow{"meadow", 7};
const WorldKey kHarbour{"harbour", (uint64_t{1} << 63) - 1};

auto IsStale() { return FailsWith("STALE_WRITE", ""); }

TEST_P(StoreContract, TheFirstSecretOfANameStays) {
  EXPECT_EQ(store_->Secret("key", "a\0\xff"s).value(), "a\0\xff"s);
  EXPECT_EQ(store_->Secret("other", "b").value(), "b");
  Reopen();
  EXPECT_EQ(store_->Secret("key", "c").value(), "a\0\xff"s);
}

TEST_P(StoreContract, EnvironmentsAreReplacedListedInOrderAndDeleted) {
  const StoredEnvironment hall{{"hall", "hash", 1024, 512}, std::string(2 << 20, '\0')};
  const StoredEnvironment yard{{"Yard", "other", 2, 1}, "\xff"};
  ASSERT_OK(store_->PutEnvironment({{"hall", "old", 1, 1}, "old"}));
  ASSERT_OK(store_->PutEnvironment(hall));
  ASSERT_OK(store_->PutEnvironment(yard));
  Reopen();
  EXPECT_THAT(store_->ListEnvironments("", 9).value(), ElementsAre(yard.header, hall.header));
  EXPECT_THAT(store_->ListEnvironments("Yard", 1).value(), ElementsAre(yard.header));
  EXPECT_THAT(store_->ListEnvironments("a", 9).value(), ElementsAre(hall.header));
  EXPECT_TRUE(store_->ReadEnvironment("hall").value().file == hall.file);
  ASSERT_OK(store_->DeleteEnvironment("hall"));
  EXPECT_THAT(store_->ReadEnvironment("hall"), FailsWith("ENVIRONMENT_NOT_FOUND", "hall"));
}

TEST_P(StoreContract, AModelIsReadOnlyAtItsPresentRevision) {
  const ModelHeader fox{"fox", 2, "hash2", "\0summary"s};
  const ModelHeader odd{"'; DROP TABLE models; --", 1, "hash", ""};
  ASSERT_OK(store_->PutModel({"fox", 1, "hash1", "old"}, "old", "old"));
  ASSERT_OK(store_->PutModel(fox, "compiled\0"s, "source"));
  ASSERT_OK(store_->PutModel(odd, "", ""));
  Reopen();

  EXPECT_THAT(store_->ListModels().value(), ElementsAre(odd, fox));
  EXPECT_EQ(store_->ReadModel("fox", 2, ModelFile::kCompiled).value(), "compiled\0"s);
  EXPECT_EQ(store_->ReadModel("fox", 2, ModelFile::kSource).value(), "source");
  EXPECT_EQ(store_->ReadModel(odd.name, 1, ModelFile::kSource).value(), "");
  EXPECT_THAT(store_->ReadModel("fox", 1, ModelFile::kSource), FailsWith("MODEL_NOT_FOUND", "fox"));
}

TEST_P(StoreContract, NoRevisionIsStoredTwice) {
  ASSERT_OK(store_->PutModel({"fox", 2, "hash", "summary"}, "compiled", "source"));
  for (const uint64_t revision : {1, 2}) {
    EXPECT_TRUE(absl::IsAborted(store_->PutModel({"fox", revision, "late"}, "late", "late")));
  }
  EXPECT_EQ(store_->HeaderOf("fox").value(), (ModelHeader{"fox", 2, "hash", "summary"}));
  EXPECT_EQ(store_->HeaderOf("owl").value(), (ModelHeader{"owl", 0}));
  ASSERT_OK(store_->DeleteModel("fox"));
  EXPECT_TRUE(absl::IsAborted(store_->PutModel({"fox", 2, "late"}, "late", "late")));
}

TEST_P(StoreContract, OnlyThePresentRevisionIsCompiledAgain) {
  ASSERT_OK(store_->PutModel({"fox", 2, "hash", "summary"}, "compiled", "source"));
  const ModelHeader anew{"fox", 2, "new hash", "new summary"};
  ASSERT_OK(store_->PutCompiled(anew, "anew"));
  EXPECT_TRUE(absl::IsAborted(store_->PutCompiled({"fox", 1, "late"}, "late")));
  EXPECT_EQ(store_->HeaderOf("fox").value(), anew);
  EXPECT_EQ(store_->ReadModel("fox", 2, ModelFile::kCompiled).value(), "anew");
  EXPECT_EQ(store_->ReadModel("fox", 2, ModelFile::kSource).value(), "source");
  ASSERT_OK(store_->DeleteModel("fox"));
  EXPECT_TRUE(absl::IsAborted(store_->PutCompiled(anew, "anew")));
}

TEST_P(StoreContract, LargeValuesComeBackWhole) {
  std::string large(24 << 20, 'x');
  large.back() = '\0';
  ASSERT_OK(store_->PutModel({"fox", 1, "hash"}, large, ""));
  EXPECT_TRUE(store_->ReadModel("fox", 1, ModelFile::kCompiled).value() == large);
}

TEST_P(StoreContract, AFileOfAnySizeReplacesALongerOneWhole) {
  uint64_t revision = 0;
  for (const size_t size :
       {2 * kFilePartBytes + 1, 2 * kFilePartBytes, kFilePartBytes - 1, size_t{0}}) {
    std::string file(size, '\0');
    for (size_t i = 0; i < size; i += 4093) file[i] = static_cast<char>(i);
    ASSERT_OK(
        store_->PutModel({"fox", ++revision, "hash"}, std::string(3 * kFilePartBytes, 'x'), file));
    ASSERT_OK(store_->PutCompiled({"fox", revision, "hash"}, file));
    EXPECT_TRUE(store_->ReadModel("fox", revision, ModelFile::kCompiled).value() == file) << size;
    EXPECT_TRUE(store_->ReadModel("fox", revision, ModelFile::kSource).value() == file) << size;
  }
}

TEST_P(StoreContract, ADeletedModelLeavesOnlyItsRevision) {
  ASSERT_OK(store_->PutModel({"fox", 3, "hash", "summary"}, "compiled", "source"));
  ASSERT_OK(store_->DeleteModel("fox"));
  ASSERT_OK(store_->DeleteModel("never-there"));
  Reopen();
  EXPECT_THAT(store_->ListModels().value(), ElementsAre(ModelHeader{"fox", 3}));
  EXPECT_THAT(store_->ReadModel("fox", 3, ModelFile::kSource), FailsWith("MODEL_NOT_FOUND", ""));
}

TEST_P(StoreContract, EntriesComeBackInOrderAndOnce) {
  ASSERT_OK(AppendOne(*store_, {kMeadow, 1, {"a", "b"}}));
  ASSERT_OK(AppendOne(*store_, {kHarbour, 1, {"x"}}));
  for (int attempt = 0; attempt < 2; ++attempt) ASSERT_OK(AppendOne(*store_, {kMeadow, 2, {""}}));
  Reopen();
  EXPECT_THAT(store_->ListWorlds().value(), ElementsAre(kHarbour, kMeadow));
  EXPECT_THAT(PartsOf(*store_, kMeadow).value(), ElementsAre("1:a", "1:b", "2:"));
}

TEST_P(StoreContract, AnEntryOutOfTurnFailsAloneInItsGroup) {
  ASSERT_OK(AppendOne(*store_, {kMeadow, 1, {"a"}}));
  const LogEntry gap{kMeadow, 3, {"gap"}};
  const LogEntry unknown{{"unknown", 8}, 2, {"unknown"}};
  const LogEntry usurper{{"meadow", 9}, 1, {"usurper"}};
  const LogEntry good{kHarbour, 1, {"x"}};
  ASSERT_OK_AND_ASSIGN(const auto verdicts,
                       store_->Append(std::array{&gap, &unknown, &good, &usurper}));
  EXPECT_THAT(verdicts, ElementsAre(IsStale(), IsStale(), absl::OkStatus(), IsStale()));
  EXPECT_TRUE(absl::IsAborted(verdicts[0]));
  EXPECT_THAT(store_->ListWorlds().value(), ElementsAre(kHarbour, kMeadow));
  EXPECT_THAT(PartsOf(*store_, kMeadow).value(), ElementsAre("1:a"));
}

TEST_P(StoreContract, ACheckpointReplacesOnlyWhatItCovers) {
  for (uint64_t sequence = 1; sequence <= 3; ++sequence) {
    ASSERT_OK(AppendOne(*store_, {kMeadow, sequence, {"a", "b"}}));
  }
  ASSERT_OK(store_->Compact({kMeadow, 2, {"whole"}}));
  EXPECT_THAT(store_->Compact({kMeadow, 1, {"older"}}), IsStale());
  EXPECT_THAT(store_->Compact({kMeadow, 4, {"ahead"}}), IsStale());
  ASSERT_OK(AppendOne(*store_, {kMeadow, 4, {"c"}}));
  Reopen();
  EXPECT_THAT(PartsOf(*store_, kMeadow).value(), ElementsAre("2:whole", "3:a", "3:b", "4:c"));
}

TEST_P(StoreContract, ADeletedWorldsKeyIsWorthless) {
  ASSERT_OK(AppendOne(*store_, {kMeadow, 1, {"old"}}));
  ASSERT_OK(store_->DeleteWorld(kMeadow));
  EXPECT_THAT(store_->ListWorlds().value(), IsEmpty());
  EXPECT_THAT(PartsOf(*store_, kMeadow), FailsWith("WORLD_NOT_FOUND", "meadow"));

  const WorldKey successor{"meadow", 8};
  ASSERT_OK(AppendOne(*store_, {successor, 1, {"new"}}));
  EXPECT_THAT(AppendOne(*store_, {kMeadow, 2, {"late"}}), IsStale());
  EXPECT_THAT(store_->Compact({kMeadow, 1, {"late"}}), IsStale());
  ASSERT_OK(store_->DeleteWorld(kMeadow));
  EXPECT_THAT(PartsOf(*store_, successor).value(), ElementsAre("1:new"));
}

TEST_P(StoreContract, AReadSeesOneMomentAndHoldsUpNoWrite) {
  ASSERT_OK(AppendOne(*store_, {kMeadow, 1, {"a"}}));
  ASSERT_OK(AppendOne(*store_, {kMeadow, 2, {"b"}}));
  std::string seen;
  ASSERT_OK(store_->ReadWorld(kMeadow, [&](uint64_t sequence, std::string_view part) {
    seen += part;
    if (sequence > 1) return absl::OkStatus();
    ORRERY_RETURN_IF_ERROR(AppendOne(*store_, {kMeadow, 3, {"c"}}));
    return store_->Compact({kMeadow, 3, {"whole"}});
  }));
  EXPECT_EQ(seen, "ab");
  EXPECT_THAT(PartsOf(*store_, kMeadow).value(), ElementsAre("3:whole"));
}

TEST_P(StoreContract, AHistoryChangesWithItsEntriesAndOutlastsCompaction) {
  const auto chunks_of = [&](const WorldKey& world) {
    std::vector<std::string> chunks;
    EXPECT_OK(store_->ReadHistory(world, [&](uint64_t number, std::string_view bytes) {
      chunks.push_back(absl::StrFormat("%d:%s:%d", number, bytes.substr(0, 1), bytes.size()));
      return absl::OkStatus();
    }));
    return chunks;
  };
  const LogEntry second{kMeadow, 2, {"b"}, {{2, std::string(kFilePartBytes + 1, 'y')}, {3, "z"}}};
  ASSERT_OK(AppendOne(*store_, {kMeadow, 1, {"a"}, {{1, "x"}}}));
  ASSERT_OK(AppendOne(*store_, second));
  ASSERT_OK(AppendOne(*store_, second));
  EXPECT_THAT(AppendOne(*store_, {kMeadow, 9, {"late"}, {{9, "late"}}, 9}), IsStale());
  ASSERT_OK(AppendOne(*store_, {kMeadow, 3, {"c"}, {}, /*history_start=*/2}));
  ASSERT_OK(store_->Compact({kMeadow, 3, {"whole"}}));
  Reopen();
  EXPECT_THAT(chunks_of(kMeadow), ElementsAre("2:y:1048577", "3:z:1"));
  EXPECT_THAT(chunks_of(kHarbour), IsEmpty());
  ASSERT_OK(store_->DeleteWorld(kMeadow));
  EXPECT_THAT(chunks_of(kMeadow), IsEmpty());
}

TEST_P(StoreContract, ThreadsShareIt) {
  std::vector<std::jthread> threads;
  for (uint64_t id = 1; id <= 4; ++id) {
    threads.emplace_back([this, world = WorldKey{absl::StrCat("w", id), id}] {
      for (uint64_t sequence = 1; sequence <= 10; ++sequence) {
        EXPECT_OK(AppendOne(*store_, {world, sequence, {"a"}}));
        EXPECT_EQ(PartsOf(*store_, world).value().size(), sequence);
      }
    });
  }
}

}  // namespace
}  // namespace orrery::server
