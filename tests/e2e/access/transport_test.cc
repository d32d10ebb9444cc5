// TLS, and the checks against other sites' pages.

#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/certificate.h"
#include "tests/e2e/harness/decoded_picture.h"

namespace orrery {
namespace {

TEST(Tls, ServesBothPortsAndNothingInTheClear) {
  const TestCertificate certificate;
  GuardedServer server(certificate.flags(), certificate.file());
  EXPECT_THAT(server.process().output(), testing::HasSubstr("https://127.0.0.1:"));
  EXPECT_OK(server.Do("GetWorld", R"({"name": "w"})"));

  // Each of these takes many records.
  const std::string model = server.Get("/v1/models/valley/model.glb").body;
  ASSERT_GT(model.size(), 100'000);
  EXPECT_EQ(server.Send({.method = "PUT", .target = "/v1/models/copy", .body = model}).status, 200);
  EXPECT_EQ(DecodePicture(server.Get("/v1/worlds/w/snapshot.png?width=32&quality=fast").body).width,
            32);

  const TestClient plain(server.grpc_address(), server.http_address(), {kAdminToken});
  EXPECT_EQ(plain.Do("ListWorlds", "{}").code(), absl::StatusCode::kUnavailable);
  EXPECT_EQ(plain.Get("/healthz").Header("orrery-reason"), "TLS_REQUIRED");

  const TestCertificate other;
  const TestClient wary(server.grpc_address(), server.http_address(), {kAdminToken, other.file()});
  EXPECT_EQ(wary.Do("ListWorlds", "{}").code(), absl::StatusCode::kUnavailable);
  EXPECT_EQ(wary.Get("/healthz").status, 0);
}

TEST(Tls, NoticesClientsThatLeaveOrStall) {
  const TestCertificate certificate;
  std::vector<std::string> flags = certificate.flags();
  flags.insert(flags.end(), {"--http-header-seconds", "2"});
  const GuardedServer server(flags, certificate.file());
  RawConnection stalled(server.http_address());
  stalled.Send("\x16\x03\x01");

  // In a paused world there is no next write to fail.
  Subscriber watcher(server, kWideView);
  const HttpResponse stream = server.Send(
      {.method = "POST",
       .target = "/orrery.v1.SessionService/Subscribe",
       .body = R"({"world": "w", )" + kWithAvatar + "}",
       .wants_more = [&](const std::string& /*body*/) { return watcher.Names().empty(); }});
  EXPECT_EQ(stream.status, 200);
  while (!watcher.Names().empty()) watcher.ReadUpdate();
  EXPECT_EQ(stalled.ReadToEnd(), "");
}

TEST(AccessFlags, ThatAreWrongStopTheServerAndSayWhy) {
  const TestCertificate one;
  const TestCertificate other;
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"--tls-cert", one.file()}, "both --tls-cert and --tls-key"},
      {{"--tls-cert", one.file(), "--tls-key", other.key_file()}, "is not the key of"},
      {{"--tls-cert", one.key_file(), "--tls-key", one.file()}, "holds no certificate"},
      {{"--tls-cert", one.file(), "--tls-key", one.file()}, "holds no private key"},
      {{"--token-file", one.file() + ".missing"}, "No such file"},
      {{"--token-file", "."}, "Is a directory"},
      {{"--token-file", ""}, "--token-file"},
      {{"--token-file", one.file(), "--allow-anonymous"}, "excludes"},
      {{"--signing-key", "short"}, "needs 32"},
      {{"--trusted-proxy", "proxy.example"}, "10.0.0.0/8"},
      {{"--cors-origin", "example.com"}, "https://example.com"}};
  for (auto [flags, cause] : cases) {
    flags.insert(flags.begin(), {"--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"});
    Process server("orrery-server", flags);
    ASSERT_TRUE(server.WaitForErrors(cause)) << cause << " in " << server.errors();
    EXPECT_NE(server.Wait(), 0);
  }
}

TEST(Strangers, AreRefusedBeforeALargeBodyIsRead) {
  const GuardedServer server;
  for (const std::string framing : {"Content-Length: 4000000", "Transfer-Encoding: chunked"}) {
    RawConnection stranger(server.http_address());
    stranger.Send("POST /orrery.v1.WorldService/Apply HTTP/1.1\r\nHost: localhost\r\n" + framing +
                  "\r\n\r\n");
    EXPECT_THAT(stranger.ReadUntil("\r\n"), testing::StartsWith("HTTP/1.1 401"));
  }
  EXPECT_EQ(server.Post("WorldService/ListWorlds", "{" + std::string(100'000, ' ') + "}").status,
            200);
}

TEST(OtherSites, CannotDriveALoopbackServer) {
  const TestServer server({"--allowed-host", "Orrery.Example.com"});
  const auto create = [&](const HttpHeaders& headers) {
    return server
        .Send({.method = "POST",
               .target = "/orrery.v1.WorldService/CreateWorld",
               .headers = headers,
               .body = R"({"name": "w", "ifExists": "keep"})"})
        .Header("orrery-reason");
  };
  for (const char* const origin : {"https://other.example", "null", "http://127.0.0.1:1"}) {
    EXPECT_EQ(create({{"Origin", origin}}), "CROSS_ORIGIN") << origin;
  }
  for (const std::string host : {"other.example:8080", "127.0.0.1.other.example", "notlocalhost"}) {
    EXPECT_EQ(
        create({{"Host", host}, {"Origin", "http://" + host}, {"Sec-Fetch-Site", "same-origin"}}),
        "UNKNOWN_HOST");
  }
  EXPECT_EQ(server.Call<v1::ListWorldsResponse>("ListWorlds", "{}")->worlds_size(), 0);
  for (const std::string host :
       {"localhost:1", "127.0.0.1:1", "[::1]:1", "app.localhost", "orrery.example.com:443"}) {
    EXPECT_EQ(create({{"Host", host}, {"Origin", "https://" + host}}), "") << host;
  }

  const std::string picture = "/v1/models/box/thumbnail.png?width=8&quality=fast";
  const HttpHeaders embedded = {{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Dest", "image"}};
  EXPECT_EQ(server.Get(picture, embedded).status, 403);
  EXPECT_EQ(server.Get(Signed(server, picture).value(), embedded).status, 200);
  EXPECT_EQ(
      server.Get("/", {{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Dest", "document"}}).status,
      200);
}

TEST(OtherSites, MayCallWhenTheyAreCorsOrigins) {
  const GuardedServer server({"--cors-origin", "https://a.example,https://B.example:8443/"});
  const TestClient anyone = server.As("");
  const std::string model = "/v1/models/box/model.glb";
  const auto preflight = [&](const char* origin) {
    return anyone.Send({.method = "OPTIONS",
                        .target = model,
                        .headers = {{"Origin", origin}, {"Access-Control-Request-Method", "GET"}}});
  };
  const HttpResponse allowed = preflight("https://b.example:8443");
  EXPECT_EQ(allowed.status, 200);
  EXPECT_EQ(allowed.Header("access-control-allow-origin"), "https://b.example:8443");
  EXPECT_THAT(allowed.Header("access-control-allow-headers"), testing::HasSubstr("Authorization"));
  for (const char* const origin :
       {"https://b.example", "http://a.example", "https://a.example.other.example"}) {
    EXPECT_EQ(preflight(origin).status, 403) << origin;
    EXPECT_EQ(preflight(origin).Header("access-control-allow-origin"), "");
  }

  // The page can read errors too.
  for (const auto& [client, status] : {std::pair(server.As(kViewerToken), 200), {anyone, 401}}) {
    const HttpResponse response = client.Get(model, {{"Origin", "https://a.example"}});
    EXPECT_EQ(response.status, status);
    EXPECT_EQ(response.Header("access-control-allow-origin"), "https://a.example");
    EXPECT_EQ(response.Header("vary"), "Origin");
  }
}

}  // namespace
}  // namespace orrery
