// The vectors of docs/wire-format.md, read from the page itself.

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <google/protobuf/util/json_util.h>
#include <google/protobuf/util/message_differencer.h>

#include <sstream>

#include "client/cpp/mirror/mirror.h"
#include "proto/wire/compact/deltas.h"
#include "proto/wire/patch/patches.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::client {
namespace {

using Row = std::vector<std::string>;

std::vector<Row> TableUnder(const std::string& heading) {
  std::string page = FileContents("docs/wire-format.md");
  std::erase(page, '`');
  const size_t start = page.find('\n', page.find("|---", page.find(heading)));
  const std::string table = page.substr(start, page.find("\n\n", start) - start);
  std::vector<Row> rows;
  for (const absl::string_view line : absl::StrSplit(table, '\n', absl::SkipEmpty())) {
    rows.push_back(absl::StrSplit(line.substr(2, line.size() - 4), " | "));
  }
  EXPECT_GE(rows.size(), 4);
  return rows;
}

Transform TransformIn(const std::string& position, const std::string& rotation) {
  Transform t;
  std::istringstream(position) >> t.position.x >> t.position.y >> t.position.z;
  std::istringstream(rotation) >> t.rotation.x >> t.rotation.y >> t.rotation.z >> t.rotation.w;
  return t;
}

wire::GridPoint GridPointIn(const std::string& text) {
  std::istringstream numbers(text);
  wire::GridPoint point;
  for (int64_t& value : point.position) numbers >> value;
  for (int16_t& value : point.rotation) numbers >> value;
  return point;
}

TEST(WireFormat, GridVectors) {
  for (const Row& row : TableUnder("### Grid vectors")) {
    EXPECT_TRUE(wire::ToGrid(TransformIn(row[0], row[1])) == GridPointIn(row[2])) << row[2];
  }
}

TEST(WireFormat, DeltaVectorsAreWhatIsWrittenAndRead) {
  std::array<wire::Track, 3> written;
  std::array<wire::Track, 3> read;
  for (const Row& row : TableUnder("### Delta vectors")) {
    wire::DeltaWriter writer;
    for (const absl::string_view move : absl::StrSplit(row[1], "; ")) {
      const Row sides = absl::StrSplit(move, ':');
      const int index = std::stoi(sides[0]);
      writer.Write(index, written.at(index), GridPointIn(sides[1]));
    }
    const std::string bytes = absl::HexStringToBytes(row[0]);
    EXPECT_EQ(writer.bytes(), bytes);
    EXPECT_OK(wire::ReadDeltas(bytes, read, [](size_t) {}));
    EXPECT_TRUE(read == written) << row[1];
  }
}

v1::Entity EntityIn(const std::string& json) {
  v1::Entity entity;
  EXPECT_TRUE(google::protobuf::util::JsonStringToMessage(json, &entity).ok()) << json;
  return entity;
}

void ExpectPatchToGive(const Row& row) {
  v1::Entity entity = EntityIn(row[0]);
  EXPECT_OK(wire::ReadPatches(absl::HexStringToBytes(row[1]), {.tick = 100, .tick_hz = 30},
                              [&](uint64_t index) { return index == 2 ? &entity : nullptr; }));
  EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(entity, EntityIn(row[2])))
      << entity.ShortDebugString();
}

TEST(WireFormat, PatchVectorsAreWhatIsWrittenAndRead) {
  const std::vector<Row> rows = TableUnder("### Patch vectors");
  for (const Row& row : rows) {
    ExpectPatchToGive(row);
    if (&row == &rows.back()) break;  // It has fields that this writer does not know.
    wire::BitWriter patches;
    wire::AppendPatch(2,
                      wire::MakePatch(EntityIn(row[0]).SerializeAsString(),
                                      EntityIn(row[2]).SerializeAsString(), {100, 30}),
                      patches);
    EXPECT_EQ(absl::BytesToHexString(std::string(patches.bytes())), row[1]);
  }
}

TEST(WireFormat, MotionVectors) {
  for (const Row& row : TableUnder("### Motion vectors")) {
    SCOPED_TRACE(row[0]);
    v1::SessionUpdate update;
    update.set_session("secret");
    update.set_time(std::stod(row[1]));
    ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(row[0], update.add_entered()).ok());
    update.mutable_entered(0)->set_id(1);
    Mirror mirror;
    ASSERT_OK(mirror.Apply(update));
    const Transform actual = mirror.TransformOf(*mirror.Find(1));
    const Transform expected = TransformIn(row[2], row[3]);
    EXPECT_THAT(actual.position, IsNear(expected.position, 1e-6));
    EXPECT_THAT(actual.rotation, TurnsLike(expected.rotation, glm::degrees(2e-6)));
  }
}

}  // namespace
}  // namespace orrery::client
