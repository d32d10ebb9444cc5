// Text that clients compare or read: the order of JSON maps, and the numbers in errors.

#include <absl/strings/str_join.h>

#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

TEST(Answers, ListAttributesByKey) {
  const GuardedServer server;
  std::vector<std::string> entries;
  for (char key = 'a'; key <= 'z'; ++key) entries.push_back(absl::StrFormat(R"("%c":1)", key));
  ASSERT_OK(server.Apply(R"({"spawn": {"name": "e", "attributes": {)" +
                         absl::StrJoin(entries.rbegin(), entries.rend(), ",") + "}}}"));
  const auto in_order = testing::HasSubstr(absl::StrJoin(entries, ","));
  EXPECT_THAT(server.Post("WorldService/GetEntity", R"({"world": "w", "entity": "e"})").body,
              in_order);
  EXPECT_THAT(server.Post("WorldService/ListEntities", R"({"world": "w"})").body, in_order);

  auto pieces = server.Watch<v1::ExportWorldResponse>("ExportWorld", R"({"world": "w"})");
  std::string scene;
  while (const auto piece = pieces.Next()) scene += piece->text();
  EXPECT_THAT(scene, in_order);
}

TEST(Answers, TellANumberFromTheLimitThatItPasses) {
  const GuardedServer server;
  for (const auto& [fields, text] :
       {std::pair(R"("transform": {"position": [1000000001, 0.1, 0]})", "(1000000001, 0.1, 0)"),
        {R"("tint": [1.0000002, 0.1, 0, 1])", "(1.0000002, 0.1, 0, 1)"},
        {R"("transform": {"scale": 1e-10})", "nearer to zero than 1e-09"},
        {R"("model": "walker", "animation": {"weight": 1.00000001})", "is 1.00000001; it must"},
        {R"("motions": [{"oscillate": {"axis": [0, 1, 0], "periodSeconds": 1e-13}}])",
         "is 1e-13; it must be from 1e-12"}}) {
    EXPECT_THAT(server.Apply(absl::StrFormat(R"({"spawn": {"name": "e", %s}})", fields)).ToString(),
                testing::HasSubstr(text));
  }
  EXPECT_THAT(server.Do("CreateWorld", R"({"name": "x", "tickHz": 1000.0001})"),
              FailsWith("TICK_RATE_TOO_HIGH", "1000.0001, over 1000"));
}

}  // namespace
}  // namespace orrery
