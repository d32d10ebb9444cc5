#include <csignal>
#include <future>
#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/readings.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::HasSubstr;

TEST(StopTest, ServesButIsNotReadyWhileItDrains) {
  TestServer server({"--drain-seconds", "3600"});
  EXPECT_EQ(server.Get("/readyz").status, 200);

  server.process().Signal(SIGTERM);
  HttpResponse ready;
  while ((ready = server.Get("/readyz")).status == 200) std::this_thread::yield();
  EXPECT_EQ(ready.status, 503);
  EXPECT_EQ(ready.body, "stopping\n");
  EXPECT_EQ(server.Get("/healthz").status, 200);
  EXPECT_OK(server.Do("CreateWorld", R"({"name": "w"})"));

  EXPECT_EQ(server.Stop(), 128 + SIGTERM) << "a second signal ends it at once";
}

TEST(StopTest, LetsAnOpenCallFinish) {
  TestServer server({"--stop-seconds", "3600"});
  RawConnection upload(server.http_address());
  const std::string obj = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
  upload.Send("PUT /v1/models/m?filename=m.obj HTTP/1.1\r\nHost: localhost\r\nContent-Length: " +
              std::to_string(obj.size()) + "\r\n\r\n");
  ASSERT_TRUE(AwaitMetric(server, "orrery_open_calls", 1));

  auto status = std::async(std::launch::async, [&] { return server.Stop(); });
  ASSERT_TRUE(server.process().WaitForErrors("stopping"));
  upload.Send(obj);
  EXPECT_THAT(upload.ReadToEnd(), testing::StartsWith("HTTP/1.1 200"));
  EXPECT_EQ(status.get(), 0);
}

TEST(StopTest, DoesNotWaitForACallForEver) {
  TestServer server({"--stop-seconds", "0.05"});
  RawConnection upload(server.http_address());
  upload.Send("PUT /v1/models/m HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n");
  ASSERT_TRUE(AwaitMetric(server, "orrery_open_calls", 1));
  EXPECT_EQ(server.Stop(), 0);
}

TEST(LogTest, EachLineIsJsonWhateverAUserWrote) {
  const TemporaryFolder folder;
  const auto scene = folder.Write("a \"b\"\n\\\xe9.yaml", "world: {name: w}\n");
  TestServer server({"--scene", scene}, {{"ORRERY_LOG_FORMAT", "JSON"}});
  ASSERT_EQ(server.Stop(), 0);

  std::vector<std::string> messages;
  std::istringstream lines(server.log());
  for (std::string line; std::getline(lines, line);) {
    const auto entry = nlohmann::json::parse(line);
    EXPECT_EQ(entry.at("level"), "info");
    EXPECT_THAT(entry.at("time").get<std::string>(), testing::MatchesRegex("20..-..-..T.*Z"));
    messages.push_back(entry.at("message"));
  }
  EXPECT_THAT(messages, testing::Contains(R"(created world "w", at 30 Hz)"));
  EXPECT_THAT(messages, testing::Contains(testing::StartsWith("loaded ")));
}

TEST(LogTest, DropsWhatIsBelowTheLevel) {
  TestServer server({"--log-level", "warning"});
  ASSERT_EQ(server.Stop(), 0);
  EXPECT_EQ(server.log(), "");
}

TEST(FlagTest, AFlagWinsOverItsVariable) {
  const TestServer server({"--max-tick-hz", "50"},
                          {{"ORRERY_MAX_TICK_HZ", "500"}, {"ORRERY_MAX_WORLDS", "1"}});
  EXPECT_THAT(server.Do("CreateWorld", R"({"name": "a", "tickHz": 60})"),
              FailsWith("TICK_RATE_TOO_HIGH", "--max-tick-hz"));
  EXPECT_THAT(server.Do("CreateWorld", R"({"name": "a", "tickHz": 0})"),
              FailsWith("INVALID_NUMBER", "from 0.01 to 50"));
  EXPECT_OK(server.Do("CreateWorld", R"({"name": "a"})"));
  EXPECT_THAT(server.Do("CreateWorld", R"({"name": "b"})"),
              FailsWith("TOO_MANY_WORLDS", "--max-worlds"));
}

TEST(FlagTest, ABadOneIsNamed) {
  for (const std::vector<std::string>& flags : std::vector<std::vector<std::string>>{
           {"--threads", "0"},
           {"--threads", "1.5"},
           {"--max-worlds", "nan"},
           {"--max-upload-bytes", "lots"},
           {"--max-request-bytes", "16"},
           {"--max-request-bytes", "2GiB"},
           {"--log-format", "xml"},
           {"--no-such-flag"},
       }) {
    Process server("orrery-server", flags);
    EXPECT_EQ(server.Wait(), 2);
    EXPECT_THAT(server.errors(), HasSubstr(flags[0]));
  }
}

TEST(FlagTest, PrintsItsVersion) {
  Process server("orrery-server", {"--version"});
  EXPECT_EQ(server.Wait(), 0);
  EXPECT_THAT(server.output(), testing::MatchesRegex("orrery-server [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(FlagTest, TheManualHasEveryOneAndNoOther) {
  Process server("orrery-server", {"--help"});
  ASSERT_EQ(server.Wait(), 0);
  const std::string help = server.output();
  const std::string manual = FileContents("docs/flags.md");

  // With its default.
  const std::regex flag(R"(\n  (--[a-z-]+)(?: [A-Z:]+(?:=(\S+))?)?(?: \.\.\.)? \(Env)");
  std::sregex_iterator match(help.begin(), help.end(), flag);
  ASSERT_GT(std::distance(match, {}), 40);
  for (; match != std::sregex_iterator(); ++match) {
    const std::string row = "`" + match->str(1) + "` | " + match->str(2);
    EXPECT_NE(manual.find(row), std::string::npos) << row;
  }

  // `./dev compat` goes by the manual.
  const std::regex listed(R"(\n\| `(--[a-z-]+)`)");
  for (match = {manual.begin(), manual.end(), listed}; match != std::sregex_iterator(); ++match) {
    EXPECT_THAT(help, HasSubstr("\n  " + match->str(1) + " "));
  }
}

}  // namespace
}  // namespace orrery
