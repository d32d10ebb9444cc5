// A world is read in every way as it goes, and each read is asked again with `at`.

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "sim/base/random.h"
#include "tests/e2e/harness/readings.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/support/seeds.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// One request, and its answer in the present.
struct RecordedRead {
  std::string method;
  std::string fields;  // JSON, each with a comma after it. Of a snapshot, URL parameters.
  uint64_t revision = 0;
  std::optional<double> time;  // If no later revision has the same.
  std::string answer;
};

class StoredHistoryTest : public StorageTest {
 protected:
  void Create(std::vector<std::string> flags = {}) {
    Start(std::move(flags));
    ASSERT_OK(server_->Upload("arm", ArmGlb()));
    ASSERT_OK(
        server_->Do("CreateWorld", R"({"name": "w", "paused": true, "historySeconds": 1e5})"));
  }

  void Step(int ticks) const {
    ASSERT_OK(server_->Do("Step", absl::StrFormat(R"({"world": "w", "ticks": %d})", ticks)));
  }

  void Move(const std::string& entity, double x) const {
    ASSERT_OK(Apply("w", absl::StrFormat(R"({"spawn": {"name": "%s", "ifExists": "update",
        "transform": {"position": [%f, 0, 0]}}})",
                                         entity, x)));
  }

  absl::StatusOr<v1::Entity> EntityAt(const std::string& entity, const std::string& at) const {
    return server_->Call<v1::Entity>(
        "GetEntity", absl::StrFormat(R"({"world": "w", "entity": "%s", "at": %s})", entity, at));
  }

  double XAt(const std::string& entity, const std::string& at) const {
    return EntityAt(entity, at).value().world_transform().position().x();
  }
};

class RandomHistoryTest : public StoredHistoryTest {
 protected:
  std::string Name() { return absl::StrCat("e", random_.Below(10)); }
  std::string Place() {
    const double x = random_.Between(-6, 6);
    return absl::StrFormat("[%.3f, 0, %.3f]", x, random_.Between(-6, 6));
  }

  // Many name an entity that is not there, and are refused.
  std::string NextCommand() {
    const std::string name = Name();
    const std::string other = Name();
    const std::string place = Place();
    const double number = random_.Between(0.2, 2);
    const auto about = [&](const char* kind, const std::string& fields) {
      return absl::StrFormat(R"({"%s": {"entity": "%s" %s}})", kind, name, fields);
    };
    switch (random_.Below(14)) {
      case 0:
        return about("despawn", "");
      case 1:
        return about("setParent", absl::StrFormat(R"(, "parent": "%s", "socket": "hand")", other));
      case 2:
        return about("setTransform", R"(, "transform": {"position": )" + place + "}");
      case 3:
        return about("moveTo", absl::StrCat(R"(, "speed": 9, "position": )", place));
      case 4:
        return about("animate", absl::StrFormat(R"(, "animation": {"clip": "swing", "speed": %f,
            "fadeSeconds": 0.3}, "nodes": [{"node": "elbow", "axis": [0, 0, 1], "degrees": 50}])",
                                                number));
      case 5:
        return about("update", absl::StrFormat(R"(, "attributes": {"n": %f}, "tags": ["%s"])",
                                               number, number < 1 ? "odd" : "even"));
      case 6:
        return about("navigate", absl::StrCat(R"(, "speed": 3, "position": )", place));
      case 7:
        return absl::StrFormat(R"({"setLighting": {"lighting": {"exposure": %f}}})", number);
      case 8:
        return about("animate", absl::StrFormat(R"(, "lookAt": {"nodes": ["elbow"],
            "target": {"entity": "%s"}})",
                                                other));
      default:
        return absl::StrFormat(R"({"spawn": {"name": "%s", "model": "arm", "animation": "lift",
            "collider": true, "transform": {"position": %s, "scale": 2},
            "motions": [{"path": {"points": [[0, 0, 0], [3, 0, 1], [1, 0, 3]], "speed": %f,
                                  "smooth": true, "faceForward": true}}]}})",
                               name, place, number);
    }
  }

  // `at` is JSON, or the same as URL parameters.
  std::string Ask(const RecordedRead& read, const std::string& at, const std::string& query) const {
    if (read.method == "Snapshot") {
      const HttpResponse picture = server_->Get("/v1/worlds/w/snapshot.png?" + read.fields + query);
      return absl::StrCat(picture.status, picture.Header("orrery-revision"), picture.body);
    }
    const std::string request = absl::StrCat("{", read.fields, at, R"("world": "w"})");
    if (read.method != "ExportWorld") {
      return server_->Post("WorldService/" + read.method, request).body;
    }
    std::string text;
    auto pieces = server_->Watch<v1::ExportWorldResponse>("ExportWorld", request);
    while (const auto piece = pieces.Next()) text += piece->text();
    EXPECT_OK(pieces.Finish());
    return text;
  }

  void Record() {
    const v1::World world = GetWorld("w");
    for (RecordedRead& earlier : reads_) {
      if (earlier.time == world.time()) earlier.time.reset();
    }
    const auto record = [&](const char* method, const std::string& fields) {
      RecordedRead read{method, fields, world.revision(), world.time()};
      read.answer = Ask(read, "", "");
      reads_.push_back(std::move(read));
    };
    const std::string entity = absl::StrFormat(R"("entity": "%s",)", Name());
    record("GetEntity", entity);
    record("GetPose", entity);
    record("Overlap", absl::StrFormat(R"(%s "other": "ground",)", entity));
    record("ListEntities",
           random_.Chance(0.7) ? "" : R"("pageSize": 2, "tags": {"none": ["odd"]},)");
    record("Query", R"("region": {"sphere": {"radius": 3, "center": )" + Place() + "}},");
    record("Raycast", R"("origin": [0, 1, -9], "maxHits": 9, "direction": [0.1, -0.05, 1],)");
    record("Raycast",
           R"("origin": [-9, 1, 0], "radius": 1.5, "maxHits": 9, "direction": [1, 0, 0],)");
    if (!random_.Chance(0.15)) return;
    record("ExportWorld", "");
    record("Snapshot", random_.Chance(0.5) ? "width=64&quality=fast"
                                           : "width=64&quality=fast&follow=" + Name());
  }

  // A time names its last revision. Navigation can add one as the next tick begins.
  bool IsLastAtItsTime(const RecordedRead& read) const {
    if (!read.time) return false;
    const std::string request = absl::StrFormat(R"({"world": "w", "at": %.17g})", *read.time);
    const uint64_t last =
        server_->Call<v1::ListEntitiesResponse>("ListEntities", request).value().revision();
    EXPECT_GE(last, read.revision);
    return last == read.revision;
  }

  void ExpectSameAnswers() const {
    size_t asked_by_time = 0;
    for (const RecordedRead& read : reads_) {
      SCOPED_TRACE(absl::StrCat(read.method, " ", read.fields, " revision ", read.revision));
      ASSERT_EQ(Ask(read, absl::StrFormat(R"("at": {"revision": %d},)", read.revision),
                    absl::StrCat("&at.revision=", read.revision)),
                read.answer);
      if (!IsLastAtItsTime(read)) continue;
      ++asked_by_time;
      ASSERT_EQ(Ask(read, absl::StrFormat(R"("at": %.17g,)", *read.time),
                    absl::StrFormat("&at=%.17g", *read.time)),
                read.answer);
    }
    EXPECT_GT(asked_by_time, reads_.size() / 3);
  }

  // At the highest pace no server keeps up.
  void SkipTicks() const {
    const uint64_t skipped = GetWorld("w").skipped_ticks();
    ASSERT_OK(server_->Do("SetClock", R"({"world": "w", "paused": false, "pace": 1000})"));
    ASSERT_TRUE(Eventually([&] { return GetWorld("w").skipped_ticks() > skipped; }));
    ASSERT_OK(server_->Do("SetClock", R"({"world": "w", "paused": true, "pace": 1})"));
  }

  Random random_{TestSeed(1)};
  std::vector<RecordedRead> reads_;
};

TEST_F(RandomHistoryTest, EveryReadIsTheSameAgainAndAfterAKill) {
  Create({"--compact-log-bytes", "0"});
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "ground", "model": "box", "solid": true,
      "transform": {"position": [0, -0.5, 0], "scale": [20, 1, 20]}}})"));
  std::optional<rpc::Answers<v1::SessionUpdate>> player;
  std::string session;
  for (int round = 0; round < 45; ++round) {
    for (int i = 0; i < 2; ++i) {
      if (Apply("w", NextCommand()).ok() && random_.Chance(0.3)) Record();
    }
    if (round % 20 == 3) player.emplace(Join("w", &session));
    if (player) {
      ASSERT_OK(Apply("w", R"({"moveTo": {"entity": "me", "position": )" + Place() + "}}",
                      R"("session": ")" + session + "\","));
    }
    if (round % 20 == 10) {
      ASSERT_OK(server_->Do("CloseSession", R"({"world": "w", "session": ")" + session + "\"}"));
      player.reset();
    }
    if (round % 15 == 14) {
      ASSERT_OK(server_->Upload("arm", ArmGlb(absl::StrCat("bend", round))));
    }
    if (round == 30) {
      Record();
      SkipTicks();
    }
    Record();
    Step(1 + static_cast<int>(random_.Below(9)));
  }
  for (const auto& [method, sign] : {std::pair("GetEntity", "worldTransform"),
                                     {"GetPose", "matrix"},
                                     {"Overlap", "otherNode"},
                                     {"ListEntities", R"("name":"me")"},
                                     {"Query", "worldTransform"},
                                     {"Raycast", "distance"},
                                     {"ExportWorld", "spawn"},
                                     {"Snapshot", "PNG"}}) {
    const std::string_view wanted = method;
    const std::string_view text = sign;
    EXPECT_TRUE(std::ranges::any_of(reads_,
                                    [&](const RecordedRead& read) {
                                      return read.method == wanted &&
                                             read.answer.find(text) != std::string::npos;
                                    }))
        << wanted << " never found anything";
  }
  ExpectSameAnswers();

  Kill();
  Start();
  ExpectSameAnswers();
  EXPECT_THAT(Names("w"), testing::Not(testing::Contains("me")));
  Record();
  Step(1);
  Stop();
  Start();
  ExpectSameAnswers();
}

TEST_F(StoredHistoryTest, TheRangeIsReportedAndCanBeChanged) {
  Create();
  Move("ball", 1);
  Step(60);
  Move("ball", 2);
  Step(60);
  EXPECT_EQ(XAt("ball", "1.99"), 1);
  EXPECT_EQ(XAt("ball", R"({"secondsAgo": 2})"), 2);
  EXPECT_GT(GetWorld("w").history().stored_bytes(), 0);
  EXPECT_EQ(ReadMetrics(*server_).at(R"(orrery_history_seconds{world="w"})"), 4);

  ASSERT_OK(server_->Do("SetClock", R"({"world": "w", "historySeconds": 3})"));
  ASSERT_OK(
      server_->Do("CreateWorld", R"({"name": "w", "ifExists": "update", "historySeconds": 9})"));
  Kill();
  Start();
  EXPECT_EQ(GetWorld("w").history_seconds(), 9);
  EXPECT_EQ(GetWorld("w").history().oldest_time(), 1);
  EXPECT_EQ(XAt("ball", "1"), 1);
  EXPECT_TRUE(absl::IsOutOfRange(EntityAt("ball", "0.5").status()));
  EXPECT_THAT(EntityAt("ball", "4.5"), FailsWith("OUT_OF_HISTORY", "times 1 to 4"));

  ASSERT_OK(server_->Do("SetClock", R"({"world": "w", "historySeconds": 0})"));
  EXPECT_FALSE(GetWorld("w").has_history());
  EXPECT_THAT(EntityAt("ball", "3"), FailsWith("OUT_OF_HISTORY", "historySeconds"));
  EXPECT_EQ(Count("SELECT count(*) FROM history"), 0);
}

TEST_F(StoredHistoryTest, ATimeOfDayMeansWhatTheClockShowedThen) {
  Create();
  Move("ball", 1);
  Step(30);
  const std::string then = absl::FormatTime(absl::Now(), absl::UTCTimeZone());
  Step(30);
  Move("ball", 2);
  EXPECT_EQ(XAt("ball", "\"" + then + "\""), 1);
  EXPECT_THAT(EntityAt("ball", R"({"utc": "2001-01-01T00:00:00Z"})"),
              FailsWith("OUT_OF_HISTORY", ""));
  EXPECT_TRUE(absl::IsInvalidArgument(EntityAt("ball", R"("noon")").status()));
}

TEST_F(StoredHistoryTest, BadMomentsAndLengthsAreRefused) {
  Create();
  Move("ball", 1);
  EXPECT_THAT(EntityAt("ball", "{}"), FailsWith("INVALID_MOMENT", "give one of"));
  EXPECT_THAT(EntityAt("ball", R"({"time": 0, "secondsAgo": 0})"), FailsWith("INVALID_MOMENT", ""));
  EXPECT_THAT(EntityAt("ball", R"({"secondsAgo": -1})"), FailsWith("INVALID_NUMBER", "secondsAgo"));
  EXPECT_THAT(server_->Do("GetPose", R"({"world": "w", "entity": "ball", "at": 0, "time": 0})"),
              FailsWith("CONFLICTING_FIELDS", "at or time"));
  EXPECT_THAT(server_->Get("/v1/worlds/w/snapshot.png?at=0&time=0").body, HasSubstr("at or time"));
  EXPECT_THAT(server_->Do("SetClock", R"({"world": "w", "historySeconds": 1e8})"),
              FailsWith("HISTORY_TOO_LONG", "--max-history-seconds"));
  EXPECT_THAT(server_->Do("CreateWorld", R"({"name": "x", "historySeconds": -1})"),
              FailsWith("INVALID_NUMBER", "historySeconds"));
}

TEST_F(StoredHistoryTest, AnAnswerThatWasExtrapolatedIntoThePastSaysSo) {
  Create();
  Move("ball", 1);
  Step(30);
  const auto says_so = [&](const std::string& field) {
    const auto pose =
        server_->Call<v1::Pose>("GetPose", R"({"world": "w", "entity": "ball", )" + field + "}");
    return pose.value().extrapolated();
  };
  EXPECT_TRUE(says_so(R"("time": 0.5)"));
  EXPECT_FALSE(says_so(R"("time": 1.5)"));
  EXPECT_FALSE(says_so(R"("at": 0.5)"));
  const std::string url = "/v1/worlds/w/snapshot.png?width=8&";
  EXPECT_EQ(server_->Get(url + "time=0.5").Header("orrery-extrapolated"), "true");
  EXPECT_EQ(server_->Get(url + "at=0.5&frames=16").status, 200);
  EXPECT_THAT(server_->Get(url + "at=0.5&frames=17").body, HasSubstr("outside the history"));
}

TEST_F(StoredHistoryTest, ADeletedModelStaysInTheHistory) {
  Create();
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "arm", "model": "arm", "animation": "bend"}})"));
  Step(30);
  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "arm"}})"));
  const std::string request = R"({"world": "w", "entity": "arm", "at": 0.5, "exactBounds": true})";
  ASSERT_OK_AND_ASSIGN(const auto before, server_->Call<v1::Pose>("GetPose", request));
  const std::string url = "/v1/models/arm/model.glb?hash=" + EntityAt("arm", "0.5")->model_hash();
  ASSERT_OK(server_->Do("DeleteModel", R"({"name": "arm"})"));
  EXPECT_EQ(server_->Get(url).status, 200);
  Kill();
  Start();
  EXPECT_EQ(server_->Get(url).status, 200);
  ASSERT_OK_AND_ASSIGN(const auto after, server_->Call<v1::Pose>("GetPose", request));
  EXPECT_EQ(Differences(before, after), "");
}

TEST_F(StoredHistoryTest, ACrashWhileAModelIsReplacedCostsNoHistory) {
  Create();
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "arm", "model": "arm", "animation": "bend"}})"));
  Step(30);
  const std::string request = R"({"world": "w", "entity": "arm", "at": 0.5, "exactBounds": true})";
  ASSERT_OK_AND_ASSIGN(const auto before, server_->Call<v1::Pose>("GetPose", request));
  Kill();
  // The world stores nothing once the new revision is committed, as if the server had died then.
  Tamper(R"(CREATE TRIGGER crash BEFORE INSERT ON log
            WHEN (SELECT revision FROM models WHERE name = 'arm') > 1
            BEGIN SELECT RAISE(ABORT, 'the crash'); END)");
  Start();
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo replacement, server_->Upload("arm", ArmGlb("flex")));
  Kill();
  Tamper("DROP TRIGGER crash");

  for (int start = 0; start < 2; ++start) {
    Start();
    EXPECT_EQ(EntityAt("arm", "null").value().model_hash(), replacement.hash());
    ASSERT_OK_AND_ASSIGN(const auto after, server_->Call<v1::Pose>("GetPose", request));
    EXPECT_EQ(Differences(before, after), "");
    Kill();
  }
}

TEST_F(StoredHistoryTest, ReplacingAModelThatHasLeftTheHistoryCostsNoneOfIt) {
  Create();
  ASSERT_OK(server_->Do("SetClock", R"({"world": "w", "historySeconds": 10})"));
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "arm", "model": "arm"}})"));
  ASSERT_OK(Apply("w", R"({"despawn": {"entity": "arm"}})"));
  Step(90);
  Move("ball", 1);
  Step(240);
  Move("ball", 2);
  ASSERT_OK(server_->Upload("arm", ArmGlb("flex")));
  Kill();
  Start();
  ASSERT_EQ(GetWorld("w").history().oldest_time(), 1);
  EXPECT_EQ(XAt("ball", "5"), 1);
}

TEST_F(StoredHistoryTest, TheStoreDropsItsOldestAtItsLimit) {
  Create({"--max-stored-history-bytes", "4000"});
  for (int second = 0; second < 40; ++second) {
    Move("ball", second);
    Step(30);
  }
  EXPECT_EQ(XAt("ball", "0"), 0);
  EXPECT_LE(GetWorld("w").history().stored_bytes(), 4000);
  EXPECT_LE(Count("SELECT sum(length(bytes)) FROM history"), 4000);
  Kill();
  Start();
  EXPECT_THAT(EntityAt("ball", "0"), FailsWith("OUT_OF_HISTORY", ""));
  EXPECT_EQ(XAt("ball", "35.5"), 35);
}

TEST_F(StoredHistoryTest, DamageCostsOnlyTheOlderHistory) {
  Create();
  for (int i = 0; i < 6; ++i) {
    Move("ball", i);
    Step(150);
  }
  Stop();
  Tamper("UPDATE history SET crc32 = crc32 + 1 WHERE chunk = 4");
  Start();
  EXPECT_THAT(Names("w"), ElementsAre("ball"));
  EXPECT_THAT(EntityAt("ball", "1"), FailsWith("OUT_OF_HISTORY", ""));
  EXPECT_EQ(XAt("ball", "21"), 4);
  EXPECT_THAT(server_->log(), HasSubstr("has lost the older part of its history"));
  EXPECT_EQ(Count("SELECT count(*) FROM history WHERE chunk <= 4"), 0);
}

}  // namespace
}  // namespace orrery
