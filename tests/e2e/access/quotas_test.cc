// What one caller may take of a server.

#include "server/access/quotas.h"

#include <absl/strings/str_cat.h>

#include "orrery/v1/render.pb.h"
#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

TestClient ViewerNamed(const GuardedServer& server, const std::string& subject) {
  return server.As(server.Mint(R"({"role": "viewer", "subject": ")" + subject + "\"}"));
}

// Keeps streams open, and tells whether each has started.
class OpenStreams {
 public:
  template <typename Response>
  absl::Status Open(const TestClient& client, std::string_view method, const std::string& json) {
    auto stream = std::make_shared<rpc::Answers<Response>>(client.Watch<Response>(method, json));
    if (!stream->Next()) return stream->Finish();
    streams_.push_back(std::move(stream));
    return absl::OkStatus();
  }

  absl::Status Subscribe(const TestClient& client, const std::string& fields = kWideView) {
    return Open<v1::SessionUpdate>(client, "Subscribe", R"({"world": "w", )" + fields + "}");
  }

 private:
  std::vector<std::shared_ptr<void>> streams_;
};

TEST(Quotas, HoldForAllOfASubjectsTokensAndLeaveRoomForAdmins) {
  const GuardedServer server({"--max-sessions", "4", "--max-caller-sessions", "2"});
  OpenStreams streams;
  const Subscriber first(ViewerNamed(server, "ada"), kWideView + R"(, "resumable": true)");
  EXPECT_OK(streams.Subscribe(ViewerNamed(server, "ada")));
  EXPECT_THAT(streams.Subscribe(ViewerNamed(server, "ada")),
              FailsWith("QUOTA_EXCEEDED", "--max-caller-sessions"));
  EXPECT_OK(streams.Subscribe(first.client(), R"("session": ")" + first.secret() + '"'))
      << "resuming takes no further session";

  EXPECT_OK(streams.Subscribe(server.As(kViewerToken)));
  EXPECT_THAT(streams.Subscribe(ViewerNamed(server, "bob")),
              FailsWith("TOO_MANY_SESSIONS", "for admins"));
  EXPECT_OK(streams.Subscribe(server));

  ASSERT_OK(first.client().Do("CloseSession", first.Request()));
  EXPECT_OK(streams.Subscribe(first.client()));
}

TEST(Quotas, CountViewersOfOnePictureStreamAsOneStream) {
  const GuardedServer server({"--max-caller-streams", "1", "--max-caller-stream-viewers", "2"});
  OpenStreams streams;
  const auto watch = [&](const TestClient& client, int width) {
    return streams.Open<v1::Picture>(client, "StreamFrames",
                                     absl::StrCat(R"({"world": "w", "width": )", width, "}"));
  };
  const TestClient ada = ViewerNamed(server, "ada");
  EXPECT_OK(watch(ada, 8));
  EXPECT_OK(watch(ada, 8));
  EXPECT_THAT(watch(ada, 8), FailsWith("QUOTA_EXCEEDED", "--max-caller-stream-viewers"));
  const TestClient bob = ViewerNamed(server, "bob");
  EXPECT_OK(watch(bob, 8));
  EXPECT_THAT(watch(bob, 16), FailsWith("QUOTA_EXCEEDED", "--max-caller-streams"));
}

TEST(Quotas, BoundExportsAndOpenCalls) {
  const GuardedServer server({"--max-caller-exports", "1", "--max-caller-calls", "2"});
  // Far more than the transport buffers, so that an unread export stays open.
  ASSERT_OK(server.Apply(R"({"scatter": {"count": 20000, "disc": {"radius": 99}, "entity":
                             {"name": "e", "tags": ")" +
                         std::string(4000, 't') + "\"}}}"));
  OpenStreams streams;
  const auto start_export = [&](const TestClient& client) {
    return streams.Open<v1::ExportWorldResponse>(client, "ExportWorld", R"({"world": "w"})");
  };
  const TestClient ada = ViewerNamed(server, "ada");
  EXPECT_OK(start_export(ada));
  EXPECT_THAT(start_export(ada), FailsWith("QUOTA_EXCEEDED", "--max-caller-exports"));
  EXPECT_OK(start_export(server));

  const TestClient bob = ViewerNamed(server, "bob");
  const std::string far = R"("view": {"region": {"sphere": {"center": [1e6, 0, 0], "radius": 1}}})";
  EXPECT_OK(streams.Subscribe(bob, far));
  EXPECT_OK(streams.Subscribe(bob, far));
  EXPECT_THAT(bob.Do("ListWorlds", "{}"), FailsWith("QUOTA_EXCEEDED", "--max-caller-calls"));
}

TEST(Quotas, LimitTheRateOnBothPortsAndInStreams) {
  // One request in 1,000 seconds.
  const GuardedServer server({"--max-caller-rate", "0.001"});
  const TestClient ada = ViewerNamed(server, "ada");
  const Subscriber session(ada, kWideView);
  EXPECT_THAT(ada.Do("ListWorlds", "{}"), FailsWith("RATE_LIMITED", "--max-caller-rate"));
  EXPECT_EQ(ada.Post("WorldService/ListWorlds", "{}").status, 429);
  EXPECT_OK(ada.Do("Acknowledge", session.Request(R"("sequence": 1)")));
  EXPECT_OK(ViewerNamed(server, "bob").Do("ListWorlds", "{}"));

  rpc::Stream stream = server.As(kPlayerToken).caller().Open("ApplyStream");
  v1::ApplyStreamResponse answer;
  ASSERT_TRUE(stream.Write(FromJson<v1::ApplyRequest>(R"({"world": "w"})")) && stream.Read(answer));
  EXPECT_EQ(answer.error().reason(), "RATE_LIMITED");
}

TEST(Quotas, DoNotHoldOnAServerThatAsksForNoToken) {
  const TestServer server({"--max-caller-rate", "0.001", "--max-caller-sessions", "1"});
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
  OpenStreams streams;
  for (int i = 0; i < 3; ++i) EXPECT_OK(streams.Subscribe(server));
}

TEST(Quotas, AreAPartOfTheServersLimitByDefault) {
  server::Quotas::Options options;
  options[server::Resource::kDownloads].of_server = 256;
  const auto quotas = std::make_shared<server::Quotas>(options);
  std::vector<server::Permit> held;
  const auto take_all = [&](const std::string& caller) {
    const size_t before = held.size();
    while (auto permit = quotas->Take(caller, server::Resource::kDownloads).value_or(nullptr)) {
      held.push_back(std::move(permit));
    }
    return held.size() - before;
  };
  EXPECT_EQ(take_all("a"), 128);
  EXPECT_EQ(take_all("b"), 125);
  held.clear();
  EXPECT_EQ(take_all("b"), 128);
}

TEST(RateLimiter, RefillsSteadilyAndForgetsIdleCallers) {
  using std::chrono::milliseconds;
  server::RateLimiter limiter(10);
  const server::RateLimiter::Clock::time_point start;
  const auto admitted_at = [&](milliseconds time) {
    int count = 0;
    while (limiter.Count("a", start + time).ok()) ++count;
    return count;
  };
  EXPECT_EQ(admitted_at(milliseconds(0)), 20);
  EXPECT_EQ(admitted_at(milliseconds(350)), 3);
  EXPECT_EQ(admitted_at(milliseconds(60'000)), 20);

  for (int i = 0; i < 10'000; ++i) {
    ASSERT_OK(limiter.Count(absl::StrCat(i), start + milliseconds(60'000 + 10 * i)));
  }
  EXPECT_LT(limiter.size(), 2000);
}

}  // namespace
}  // namespace orrery
