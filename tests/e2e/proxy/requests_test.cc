// Streams, uploads, pages and callers' names through nginx.

#include <absl/strings/str_split.h>

#include <algorithm>

#include "orrery/v1/access.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "server/net/trusted_proxies.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/e2e/proxy/test_proxy.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using Site = TestProxy::Site;

// The first three lines of a method's stream.
template <typename Message>
std::vector<Message> FirstThree(const TestClient& client, const std::string& method,
                                const std::string& json) {
  const HttpResponse response = client.Send(
      {.method = "POST",
       .target = "/orrery.v1." + method,
       .body = json,
       .wants_more = [](const std::string& body) { return std::ranges::count(body, '\n') < 3; }});
  std::vector<std::string> lines = absl::StrSplit(response.body, '\n');
  lines.resize(3);
  return {FromJson<Message>(lines[0]), FromJson<Message>(lines[1]), FromJson<Message>(lines[2])};
}

// A paused world sends nothing by itself, and what it does send would not fill nginx's buffer.
TEST(ProxiedStreams, ArriveAtOnceAndAreNeverQuiet) {
  const TestServer server({"--http-heartbeat-seconds", "0.2"});
  const TestProxy proxy(server, Site::kDefaults);
  EXPECT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));

  const auto batches =
      FirstThree<v1::EventBatch>(proxy.client(), "WorldService/WatchEvents", R"({"world": "w"})");
  EXPECT_NE(batches[0].incarnation(), 0);
  EXPECT_EQ(batches[2].SerializeAsString(), batches[0].SerializeAsString());

  const auto updates = FirstThree<v1::SessionUpdate>(
      proxy.client(), "SessionService/Subscribe",
      R"({"world": "w", "view": {"region": {"sphere": {"radius": 5}}}})");
  EXPECT_EQ(updates[2].sequence(), updates[0].sequence() + 2);
  EXPECT_EQ(updates[2].session(), "");

  const auto has_two_frames = [](const std::string& body) {
    return body.find("image/jpeg") != body.rfind("image/jpeg");
  };
  const HttpResponse frames =
      proxy.client().Send({.target = "/v1/worlds/w/stream.mjpeg?width=8&quality=fast",
                           .wants_more = std::not_fn(has_two_frames)});
  EXPECT_TRUE(has_two_frames(frames.body));

  EXPECT_THAT(server
                  .Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", "heartbeatSeconds": -1,
      "view": {"region": {"sphere": {"radius": 5}}}})")
                  .Finish(),
              FailsWith("INVALID_NUMBER", "heartbeatSeconds"));
}

TEST(ProxiedUploads, PassTheShippedSiteAndSayWhyAnotherRefusesThem) {
  const TestServer server;
  const std::string model = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n" + std::string(3 << 20, '\n');
  const TestProxy shipped(server, Site::kShipped);
  EXPECT_OK(shipped.client().Upload("a", model, "a.obj"));
  EXPECT_EQ(shipped.client()
                .Send({.method = "PUT", .target = "/v1/models/b?filename=b.obj", .body = model})
                .status,
            200);

  const TestProxy defaults(server, Site::kDefaults);
  EXPECT_THAT(std::string(defaults.client().Upload("c", model, "c.obj").status().message()),
              testing::StartsWith("a proxy may have refused the upload's size"));
}

TEST(ProxiedPages, MayPostToTheirOwnOriginOnly) {
  const TestServer server({"--trusted-proxy", "127.0.0.1"});
  const auto refusal = [](const TestClient& client, const HttpHeaders& headers,
                          const char* method = "POST") {
    return client
        .Send({.method = method,
               .target = "/orrery.v1.WorldService/ListWorlds",
               .headers = headers,
               .body = "{}"})
        .Header("orrery-reason");
  };
  // By default nginx passes on nothing of the name by which it was reached.
  const TestProxy defaults(server, Site::kDefaults);
  const std::pair<std::string, std::string> origin = {"Origin", "http://orrery.example:81"};
  const std::pair<std::string, std::string> connect = {"Connect-Protocol-Version", "1"};
  EXPECT_EQ(defaults.client().Get("/viewer.js", {origin}).status, 200);
  EXPECT_EQ(defaults.client().Get("/v1/models/box/model.glb", {origin}).status, 403);
  EXPECT_EQ(refusal(defaults.client(), {origin, connect}), "");
  EXPECT_EQ(refusal(defaults.client(), {origin}), "CROSS_ORIGIN");
  EXPECT_EQ(refusal(defaults.client(), {origin, connect, {"Sec-Fetch-Site", "cross-site"}}),
            "CROSS_ORIGIN");
  EXPECT_EQ(refusal(defaults.client(), {origin, connect, {"Access-Control-Request-Method", "POST"}},
                    "OPTIONS"),
            "CROSS_ORIGIN");

  const TestProxy shipped(server, Site::kShipped);
  const std::pair<std::string, std::string> forwarded = {"X-Forwarded-Host", "orrery.example"};
  EXPECT_EQ(refusal(shipped.client(), {{"Origin", "https://" + shipped.client().http_address()}}),
            "");
  EXPECT_EQ(refusal(shipped.client(), {origin, forwarded}), "CROSS_ORIGIN");
  EXPECT_EQ(refusal(server, {origin, forwarded}), "");
  EXPECT_EQ(refusal(TestServer(), {origin, forwarded}), "CROSS_ORIGIN");
}

TEST(Callers, AreNamedByForwardedHeadersFromATrustedProxyOnly) {
  for (const auto& [trusted, caller] :
       {std::pair("127.0.0.0/8", "192.0.2.7"), {"192.0.2.1", "127.0.0.1"}}) {
    TestServer server({"--trusted-proxy", trusted, "--log-level", "debug"});
    const TestProxy proxy(server, Site::kDefaults);
    const std::string header = "198.51.100.1, 192.0.2.7";
    proxy.client().Get("/v1/models/none/thumbnail.png", {{"X-Forwarded-For", header}});
    // A gRPC call of ListWorlds with an empty request.
    const TemporaryFolder folder;
    Process("/usr/bin/curl",
            {"--http2-prior-knowledge", "-H", "Content-Type: application/grpc", "-H",
             "TE: trailers", "-H", "X-Forwarded-For: " + header, "--data-binary",
             "@" + folder.Write("empty", std::string(5, '\0')).string(),
             "http://" + proxy.client().grpc_address() + "/orrery.v1.WorldService/ListWorlds"})
        .Wait();
    for (const std::string method : {"Thumbnail", "ListWorlds"}) {
      EXPECT_TRUE(server.process().WaitForErrors(method + " called by address " + caller + "\n"));
    }
  }
}

TEST(Callers, AreNamedBySubjectOrElseByToken) {
  const TemporaryFolder folder;
  TestServer server(
      {"--token-file", folder.Write("tokens", "admin one\nadmin two\n"), "--log-level", "debug"},
      {}, {"one"});
  const TestProxy proxy(server, Site::kShipped);
  const std::string ada =
      server.Call<v1::MintTokenResponse>("MintToken", R"({"role": "viewer", "subject": "ada"})")
          ->token();
  for (const char* const token : {"one", "two", "one"})
    EXPECT_OK(proxy.client().As(token).Do("ListModels", "{}"));
  EXPECT_EQ(proxy.client().As(ada).Post("WorldService/ListWorlds", "{}").status, 200);
  ASSERT_TRUE(server.process().WaitForErrors("ListWorlds called by subject ada\n"));

  std::vector<std::string> ids = absl::StrSplit(server.log(), "ListModels called by token ");
  for (std::string& id : ids) id.erase(id.find('\n'));
  ASSERT_EQ(ids.size(), 4);
  EXPECT_NE(ids[1], ids[2]);
  EXPECT_EQ(ids[1], ids[3]);
}

TEST(TrustedProxiesTest, TheClientIsTheLastHopThatIsNotTrusted) {
  server::TrustedProxies proxies;
  for (const char* const range : {"10.0.0.0/9", "192.0.2.1", "2001:db8::/32"})
    EXPECT_TRUE(proxies.Add(range));
  for (const char* const range :
       {"", "proxy", "abcd", "10.0.0.0/33", "10.0.0.0/", "::/129", "10.0.0/8"}) {
    EXPECT_FALSE(proxies.Add(range)) << range;
  }
  EXPECT_EQ(proxies.ClientAddress("10.127.0.1:5", "203.0.113.1, 203.0.113.2:80,192.0.2.1"),
            "203.0.113.2");
  EXPECT_EQ(proxies.ClientAddress("10.128.0.1:5", "203.0.113.1"), "10.128.0.1");
  EXPECT_EQ(proxies.ClientAddress("::ffff:192.0.2.1", "[2001:0DB9::1]:80"), "2001:db9::1");
  EXPECT_EQ(proxies.ClientAddress("[2001:db8::5]:80", "203.0.113.1, unknown"), "2001:db8::5");
  EXPECT_EQ(proxies.ClientAddress("192.0.2.1", ""), "192.0.2.1");
}

}  // namespace
}  // namespace orrery
