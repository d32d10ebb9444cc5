// Tokens and TLS, from the command line.

#include <absl/strings/ascii.h>

#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/certificate.h"

namespace orrery {
namespace {

using testing::HasSubstr;

TEST(CliAccessTest, MintsAndSignsOverTls) {
  const TestCertificate certificate;
  const GuardedServer server(certificate.flags(), certificate.file());
  // Gives all that it prints.
  const auto run = [&](const std::string& token, const std::vector<std::string>& arguments,
                       int status) {
    Process orrery("orrery", arguments,
                   {{"ORRERY_SERVER", server.grpc_address()},
                    {"ORRERY_CA", certificate.file()},
                    {"ORRERY_TOKEN", token}});
    EXPECT_EQ(orrery.Wait(), status) << orrery.errors();
    return orrery.output() + orrery.errors();
  };

  EXPECT_THAT(run("", {"world", "list"}, 1), HasSubstr("--token or ORRERY_TOKEN"));
  // It keeps its line break, as a token from a file would.
  const std::string minted = run(kAdminToken, {"mint", "viewer", "--world", "w"}, 0);
  EXPECT_THAT(run(minted, {"watch", "w", "--once"}, 0), HasSubstr("0 entities in view"));
  EXPECT_THAT(run(minted, {"whoami"}, 0),
              testing::ContainsRegex("viewer\nworld +w\nexpires +2.*Z"));
  run(minted, {"spawn", "w", "a"}, 1);
  run(minted, {"spawn", "w", "a", "--token", kAdminToken}, 0);

  const std::string url = run(minted, {"sign", "/v1/worlds/w/snapshot.png?width=16"}, 0);
  EXPECT_EQ(server.As("").Get(std::string(absl::StripAsciiWhitespace(url))).status, 200);

  const std::string limited =
      run(kAdminToken, {"mint", "viewer", "--model", "b*", "--model", "oak"}, 0);
  run(limited, {"sign", "/v1/models/box/model.glb"}, 0);
  run(limited, {"sign", "/v1/models/oak/model.glb"}, 0);
  EXPECT_THAT(run(limited, {"sign", "/v1/models/cone/model.glb"}, 1), HasSubstr("cone"));

  const std::string player = run(kAdminToken,
                                 {"mint", "player", "--subject", "ada", "--avatar", "box",
                                  "--avatar-at", "1,2,3", "--max-speed", "4", "--command", "steer"},
                                 0);
  EXPECT_THAT(run(player, {"watch", "w", "--once"}, 0), HasSubstr("ada (box) at 1"));
  run(kAdminToken, {"message", "w", "lost", "--audience", "red"}, 0);
  run(kAdminToken, {"message", "w", "won", R"({"score": [3, 1]})", "--entity", "a"}, 0);
  EXPECT_THAT(run(minted, {"events", "w", "--after", "0", "--entity", "a", "--count", "1"}, 0),
              HasSubstr(R"(a  won  {"score":[3,1]})"));
  run(kAdminToken, {"message", "w", "won", "[1]"}, 2);

  const TestCertificate stranger;
  EXPECT_THAT(run(minted, {"world", "show", "w", "--ca", stranger.file()}, 3),
              HasSubstr("certificate"));
}

}  // namespace
}  // namespace orrery
