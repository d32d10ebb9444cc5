// Where tokens come from, and how long they last.

#include <absl/strings/escaping.h>
#include <absl/time/clock.h>

#include "orrery/v1/model.pb.h"
#include "server/access/authority.h"
#include "server/access/signed_token.h"
#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/decoded_picture.h"

namespace orrery {
namespace {

using server::Authority;
using server::Grant;
using server::Role;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr char kKey[] = "0123456789abcdef0123456789abcdef";

absl::StatusOr<Authority> WithTokenFile(std::string_view bytes) {
  const TemporaryFolder folder;
  return Authority::Open(
      {.token_file = folder.Write("tokens", bytes)}, false,
      [](const std::string& fresh) -> absl::StatusOr<std::string> { return fresh; });
}

std::string AsUtf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char letter : ascii) bytes += {letter, '\0'};
  return bytes;
}

TEST(TokenFile, IsReadHoweverItWasSaved) {
  for (const std::string& bytes : std::vector<std::string>{
           "admin one\nviewer t#2=\n", "admin one\nviewer t#2=", "admin one\r\nviewer t#2=\r\n",
           "admin one\rviewer t#2=\r", "\uFEFFadmin one\n\uFEFFviewer t#2=\n",
           AsUtf16("admin one\r\nviewer t#2=\r\n"),
           "# Caf\xE9\n\n  ADMIN\tone  # Ours.\n\t\nViewer\u00A0t#2= \nadmin one\n\x1A"}) {
    SCOPED_TRACE(absl::CHexEscape(bytes));
    ASSERT_OK_AND_ASSIGN(const Authority authority, WithTokenFile(bytes));
    EXPECT_EQ(authority.Identify("Bearer one").value().role, Role::kAdmin);
    EXPECT_EQ(authority.Identify("bearer  t#2=").value().role, Role::kViewer);
    EXPECT_THAT(authority.Identify("Bearer ONE"), FailsWith("INVALID_TOKEN", ""));
    EXPECT_THAT(authority.Identify("Bearer "), FailsWith("TOKEN_REQUIRED", ""));
    EXPECT_THAT(authority.Identify("one"), FailsWith("TOKEN_REQUIRED", "Bearer"));
  }
}

TEST(TokenFile, ErrorNamesTheLineAndNeverTheToken) {
  const std::pair<const char*, const char*> cases[] = {
      {"admin a\nhush admin", "line 2: it does not start with admin"},
      {"hush", "line 1: it does not start"},
      {"\n\nviewer", "line 3: it has no token"},
      {"admin hush hush", "more than two words"},
      {"admin \"hush\"", "no quotes"},
      {"admin hush\u00E9", "printable ASCII"},
      {"admin hush\nviewer hush", "line 2: an earlier line"},
      {"# admin hush\n", "it has no tokens"}};
  for (const auto& [text, cause] : cases) {
    const absl::Status error = WithTokenFile(text).status();
    EXPECT_THAT(error, FailsWith("INVALID_TOKEN_FILE", cause));
    EXPECT_THAT(error.ToString(), Not(HasSubstr("hush")));
  }
}

TEST(SignedToken, HoldsItsGrantUntilItExpires) {
  const absl::Time expiry = absl::FromUnixSeconds(2'000'000'000);
  const Grant grant = {.role = Role::kPlayer,
                       .world = "w",
                       .subject = "Zo\u00EB \"z\"",
                       .audiences = {"red", "blue"},
                       .expiry = expiry};
  const std::string token = SignToken(grant, kKey);
  EXPECT_EQ(server::VerifyToken(token, kKey, expiry - absl::Milliseconds(1)).value(), grant);
  EXPECT_THAT(server::VerifyToken(token, kKey, expiry),
              FailsWith("TOKEN_EXPIRED", "2033-05-18T03:33:20Z"));

  const auto verify = [](const std::string& text, const char* key = kKey) {
    return server::VerifyToken(text, key, absl::UnixEpoch());
  };
  EXPECT_THAT(verify(token, "another key"), FailsWith("INVALID_TOKEN", ""));
  for (size_t i = 0; i < token.size(); ++i) {
    std::string changed = token;
    changed[i] ^= 1;
    EXPECT_THAT(verify(changed), FailsWith("INVALID_TOKEN", "")) << i;
    EXPECT_THAT(verify(token.substr(0, i)), FailsWith("INVALID_TOKEN", "")) << i;
  }
  const std::string claims = absl::WebSafeBase64Escape(R"({"role": "admin", "exp": 2e9})");
  EXPECT_THAT(verify(absl::WebSafeBase64Escape(R"({"alg": "none"})") + "." + claims + "."),
              FailsWith("INVALID_TOKEN", ""));
}

// These were made with Python's hmac module.
TEST(SignedToken, MayComeFromAnotherSigner) {
  const auto verify = [](const std::string& claims, const std::string& signature) {
    return server::VerifyToken(absl::WebSafeBase64Escape(R"({"alg":"HS256"})") + "." +
                                   absl::WebSafeBase64Escape(claims) + "." + signature,
                               kKey, absl::FromUnixSeconds(1000));
  };
  EXPECT_EQ(verify(R"({"role":"viewer","exp":2000.5,"iat":1})",
                   "t6DcNhCrE9yunCkJ91V4U33RAcY-H7IsXNjPMqmGA7Y")
                .value()
                .role,
            Role::kViewer);
  EXPECT_THAT(verify(R"({"role":"admin"})", "hc73DWbQ-WluMd_NaA2AbbAFFBuGZZd-Z7uhvZ9FWIw"),
              FailsWith("INVALID_TOKEN", "exp"));
  EXPECT_THAT(
      verify(R"({"role":"root","exp":2000})", "S5G42XFZtW_cfOTaTIwb4qwyRDW4IXSl5r1BT0pDOmc"),
      FailsWith("INVALID_TOKEN", "role"));
  EXPECT_THAT(verify(R"({"role":"admin","exp":2000,"world":7})",
                     "ek242J7tKbwCVMpFcTPi5HoReRb5NpxHTuchqBLNcFk"),
              FailsWith("INVALID_TOKEN", "strings"));
  EXPECT_THAT(verify(R"({"role":"admin","exp":2000,"nbf":1900})",
                     "XUyEaV73nuoC6Bn_V22HLemE-9YfA5PtWIw16T766xI"),
              FailsWith("INVALID_TOKEN", "nbf"));
}

// The signatures for these were made with Python's hmac module too.
constexpr char kPlainHeader[] = R"({"alg":"HS256"})";

std::string TokenOf(const char* header, const char* claims, const char* signature) {
  return absl::WebSafeBase64Escape(header) + "." + absl::WebSafeBase64Escape(claims) + "." +
         signature;
}

TEST(SignedToken, IsRefusedWithACriticalExtensionOrForAnotherAudience) {
  const GuardedServer any({"--signing-key", kKey});
  const GuardedServer ours({"--signing-key", kKey, "--token-audience", "orrery"});
  const auto use = [](const TestClient& server, const std::string& token) {
    return server.As(token).Do("ListWorlds", "{}");
  };
  EXPECT_THAT(
      use(any, TokenOf(R"({"alg":"HS256","crit":["x"],"x":1})", R"({"role":"viewer","exp":4e9})",
                       "YANzt39GQ7WucLNSDfeIR3qCicFSGREnsorOfJYbKR4")),
      FailsWith("INVALID_TOKEN", "crit"));

  for (const std::string& token :
       {TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9})",
                "SCq7axS3_mTZ9PuJMyMr5swI1oTs4YIHQcLI4tDdiv4"),
        TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9,"aud":"mail"})",
                "tUoJnBdctRu0QYdGguiW86kQZimQgI2iiKBWYzYdBgg")}) {
    EXPECT_OK(use(any, token));
    EXPECT_THAT(use(ours, token), FailsWith("INVALID_TOKEN", "--token-audience"));
  }
  EXPECT_OK(
      use(ours, TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9,"aud":["mail","orrery"]})",
                        "IzgiSbDoGEjcVxJ4cza6Bd9O0chV05cgFlKv6zvzy7k")));
  EXPECT_OK(use(ours, ours.Mint(R"({"role": "viewer"})")));
  EXPECT_EQ(ours.As("").Get(Signed(ours, "/v1/models/box/model.glb").value()).status, 200);
}

TEST(SignedToken, WithAnEmptyListOfModelsHasNone) {
  const GuardedServer server({"--signing-key", kKey});
  EXPECT_THAT(server
                  .As(TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9,"models":[]})",
                              "A1U5SSkIILtz8p8QnoWE30mFhPLK1H8KWV5tTG8ry00"))
                  .Do("GetModel", R"({"name": "box"})"),
              FailsWith("OTHER_MODEL", "box"));
}

TEST(SignedToken, IsRememberedUntilItExpiresAndStillIsNoSignature) {
  const absl::Time expiry = absl::FromUnixSeconds(4'000'000'000);
  const Grant grant = {.role = Role::kViewer, .expiry = expiry};
  server::VerifiedTokens verified;
  verified.Add("one", grant);
  EXPECT_EQ(verified.Find("one", expiry - absl::Milliseconds(1)), grant);
  EXPECT_EQ(verified.Find("one", expiry), std::nullopt);
  EXPECT_EQ(verified.Find("other", absl::UnixEpoch()), std::nullopt);

  const auto authority = server::Authority::OfKey(kKey);
  const std::string token = authority.Sign(grant);
  ASSERT_OK_AND_ASSIGN(const Grant first, authority.Identify("Bearer " + token));
  EXPECT_EQ(authority.Identify("Bearer " + token).value(), first);
  EXPECT_THAT(authority.Identify("Signature " + token), FailsWith("INVALID_SIGNATURE", ""));
}

TEST(SigningKeyFile, IsReadAsBytesAndStillAsText) {
  const TemporaryFolder folder;
  const std::string bytes = "\n\x80\xFF\r\x01" + std::string(kKey) + " ";
  const GuardedServer server({"--signing-key-file", folder.Write("key", bytes)});
  const std::string by_bytes = TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9})",
                                       "HHBAK6sty-B_VVxSRK4IuCIv7vJHu0Z7b5NVFDd1RvU");
  // The release read the file as text, in which 0x80 is the euro sign of Windows-1252.
  const std::string by_text = TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9})",
                                      "bsoAxWGCHs2Dm-gZaakOHMm7HVU4Z3D3eDq_SlgGxY0");
  EXPECT_OK(server.As(by_bytes).Do("ListWorlds", "{}"));
  EXPECT_OK(server.As(by_text).Do("ListWorlds", "{}"));
  EXPECT_TRUE(server::IsSignedBy(server.Mint(R"({"role": "viewer"})"), bytes));

  const GuardedServer with_text(
      {"--signing-key-file", folder.Write("hex", kKey + std::string("\n"))});
  EXPECT_TRUE(server::IsSignedBy(with_text.Mint(R"({"role": "viewer"})"), kKey));
  // A key that is given as text has no second form, which must not count as an empty key.
  EXPECT_THAT(GuardedServer({"--signing-key", kKey})
                  .As(TokenOf(kPlainHeader, R"({"role":"viewer","exp":4e9})",
                              "h9PlIDSyoWQyPaeExqBXYnewYNnwlnP_x89kQRY0-2A"))
                  .Do("ListWorlds", "{}"),
              FailsWith("INVALID_TOKEN", ""));
}

TEST(Tokens, ReachNoFurtherThanTheirMinter) {
  const GuardedServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "a"})"));
  ASSERT_OK_AND_ASSIGN(const auto first,
                       server.Call<v1::MintTokenResponse>(
                           "MintToken", R"({"role": "admin", "world": "w", "ttlSeconds": 600})"));
  const TestClient admin = server.As(first.token());
  EXPECT_THAT(admin.Do("MintToken", R"({"role": "viewer"})"), FailsWith("OTHER_WORLD", "w"));
  EXPECT_EQ(admin.Call<v1::MintTokenResponse>("MintToken", R"({"role": "admin", "world": "w"})")
                ->expire_time(),
            first.expire_time());
  EXPECT_THAT(Signed(admin, "/v1/worlds/a/snapshot.png"), FailsWith("OTHER_WORLD", ""));
  ASSERT_OK_AND_ASSIGN(const auto listed,
                       admin.Call<v1::ListWorldsResponse>("ListWorlds", R"({"pageSize": 1})"));
  ASSERT_EQ(listed.worlds_size(), 1);
  EXPECT_EQ(listed.worlds(0).name(), "w");
  EXPECT_EQ(listed.next_page_token(), "");

  EXPECT_THAT(server.Do("MintToken", "{}"), FailsWith("INVALID_ENUM", "role"));
  EXPECT_THAT(server.Do("MintToken", R"({"role": "player", "ttlSeconds": 0})"),
              FailsWith("INVALID_NUMBER", "ttlSeconds"));
  EXPECT_THAT(server.Do("MintToken", R"({"role": "player", "audiences": [""]})"),
              FailsWith("INVALID_NAME", "audiences"));
  EXPECT_THAT(server.Do("MintToken", R"({"role": "viewer", "audiences": ["red"]})"),
              FailsWith("CONFLICTING_FIELDS", "players"));
}

TEST(Tokens, EndOpenStreamsWhenTheyExpire) {
  const GuardedServer server;
  // On a slow machine a token may expire before the stream opens, which gives the same error.
  const TestClient brief = server.As(server.Mint(R"({"role": "admin", "ttlSeconds": 1})"));
  auto events = brief.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
  auto updates =
      brief.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", )" + kWithAvatar + "}");
  rpc::Stream batches = brief.caller().Open("ApplyStream");
  batches.Write(FromJson<v1::ApplyRequest>(R"({"world": "w"})"));
  const std::string url = Signed(server, "/v1/worlds/w/stream.mjpeg?width=16", 1).value();

  EXPECT_THAT(events.Finish(), FailsWith("TOKEN_EXPIRED", "token"));
  EXPECT_THAT(updates.Finish(), FailsWith("TOKEN_EXPIRED", "token"));
  EXPECT_THAT(batches.Finish().code(),
              testing::AnyOf(absl::StatusCode::kCancelled, absl::StatusCode::kUnauthenticated));
  EXPECT_THAT(brief.Do("ListWorlds", "{}"), FailsWith("TOKEN_EXPIRED", ""));
  server.As("").Get(url);  // It returns when the stream ends.
  EXPECT_EQ(server.As("").Get(url).Header("orrery-reason"), "TOKEN_EXPIRED");
}

TEST(Tokens, HoldOnEveryServerThatHasTheKey) {
  const TemporaryFolder folder;
  const GuardedServer first({"--signing-key", kKey});
  const std::string token = first.Mint(R"({"role": "viewer"})");
  const std::string url =
      Signed(first, "/v1/models/box/thumbnail.png?width=8&quality=fast").value();

  const TestServer second(
      {"--signing-key-file", folder.Write("key", AsUtf16(kKey + std::string("\r\n")))});
  EXPECT_OK(second.As(token).Do("ListWorlds", "{}"));
  EXPECT_EQ(second.Get(url).status, 200);
  EXPECT_THAT(second.Do("ListWorlds", "{}"), FailsWith("TOKEN_REQUIRED", ""));
  EXPECT_THAT(GuardedServer().As(token).Do("ListWorlds", "{}"), FailsWith("INVALID_TOKEN", ""));
}

TEST(Tokens, AndAudiencesHoldAcrossARestartWithAStore) {
  const TemporaryFolder folder;
  const std::vector<std::string> flags = {"--data-dir", folder.path() / "data"};
  std::string token;
  {
    const GuardedServer before(flags);
    token = before.Mint(R"({"role": "player", "subject": "ada", "audiences": ["red"]})");
    ASSERT_OK(before.Apply(R"({"spawn": {"name": "ours", "audience": ["red"]}},
                              {"spawn": {"name": "theirs", "audience": ["blue"]}})"));
  }
  const GuardedServer after(flags);
  EXPECT_THAT(Subscriber(after.As(token), kWithAvatar).Names(),
              testing::ElementsAre("ours", "ada"));
  const std::string scene = after.Post("WorldService/ExportWorld", R"({"world": "w"})").body;
  EXPECT_THAT(scene, HasSubstr("blue"));
}

TEST(SignedUrl, GrantsOnePictureAndIsNotForSharedCaches) {
  const GuardedServer server;
  const TestClient anyone = server.As("");
  const std::string path = "/v1/models/box/thumbnail.png?width=24&quality=fast";
  ASSERT_OK_AND_ASSIGN(const std::string url, Signed(server.As(kViewerToken), path));
  const HttpResponse picture = anyone.Get(url);
  EXPECT_EQ(DecodePicture(picture.body).width, 24);
  EXPECT_EQ(anyone.Get(url, {{"If-None-Match", picture.Header("etag")}}).status, 304);
  EXPECT_EQ(picture.Header("cache-control"), "private, no-cache");
  EXPECT_THAT(server.Get(path).Header("cache-control"), StartsWith("private"));
  EXPECT_THAT(server.Get("/v1/models/box/model.glb").Header("cache-control"),
              StartsWith("private"));
  EXPECT_EQ(server.Get("/v1/worlds/w/snapshot.png?width=8&quality=fast").Header("cache-control"),
            "no-store");

  for (const auto& [from, to] : {std::pair("box", "cone"),
                                 {"=24", "=25"},
                                 {".png", ".jpg"},
                                 {"?", "?height=9&"},
                                 {"models/box/thumbnail", "worlds/w/snapshot"}}) {
    EXPECT_EQ(anyone.Get(absl::StrReplaceAll(url, {{from, to}})).Header("orrery-reason"),
              "OTHER_URL")
        << to;
  }
  for (const std::string& token : {std::string(kAdminToken), server.Mint(R"({"role": "admin"})")}) {
    EXPECT_EQ(anyone.Get(absl::StrFormat("%s&signature=%s", path, token)).Header("orrery-reason"),
              "INVALID_SIGNATURE");
  }
  EXPECT_THAT(Signed(server, "https://example.com" + path).value(),
              StartsWith("https://example.com" + path + "&signature="));
  for (const std::string& other : std::vector<std::string>{"/metrics", "/v1/models/box", "", url}) {
    EXPECT_THAT(Signed(server, other), FailsWith("BAD_URL", "url: ")) << other;
  }
  EXPECT_THAT(Signed(server.As(kPlayerToken), "/v1/worlds/w/snapshot.png"),
              FailsWith("SESSION_REQUIRED", ""));
}

TEST(SignedUrl, LeavesOutTheHashOfAModel) {
  const GuardedServer server;
  const TestClient anyone = server.As("");
  const std::string path = "/v1/models/box/model.glb";
  ASSERT_OK_AND_ASSIGN(const auto box,
                       server.Call<v1::ModelInfo>("GetModel", R"({"name": "box"})"));
  ASSERT_OK_AND_ASSIGN(const std::string url, Signed(server, path));
  EXPECT_EQ(anyone.Get(url + "&hash=" + box.hash()).status, 200);
  EXPECT_EQ(anyone.Get(url + "&hash=0").Header("orrery-reason"), "MODEL_CHANGED");
  EXPECT_EQ(anyone.Get(Signed(server, path + "?hash=" + box.hash()).value()).status, 200);
}

TEST(ExposedServer, MakesAnAdminTokenAndPrintsItOnce) {
  for (const char* const port : {"--grpc", "--http"}) {
    TestServer server({port, "0.0.0.0:0"});
    const std::string output = server.process().output();
    const size_t start = output.find("  admin ") + 8;
    const std::string token = output.substr(start, output.find('\n', start) - start);
    EXPECT_THAT(server.Do("ListWorlds", "{}"), FailsWith("TOKEN_REQUIRED", ""));
    EXPECT_EQ(server.Post("WorldService/ListWorlds", "{}").Header("www-authenticate"), "Bearer");
    EXPECT_OK(server.As(token).Do("CreateWorld", R"({"name": "w"})"));
    EXPECT_EQ(server.Stop(), 0);
    EXPECT_EQ(server.process().output().rfind(token), start);
    EXPECT_THAT(server.log(), Not(HasSubstr(token)));
  }
}

TEST(ExposedServer, IsOpenOnlyWhenToldSo) {
  TestServer server({"--grpc", "0.0.0.0:0", "--http", "0.0.0.0:0", "--allow-anonymous"});
  EXPECT_THAT(server.process().output(), Not(HasSubstr("admin")));
  EXPECT_OK(server.As("unknown").Do("CreateWorld", R"({"name": "w"})"));
  EXPECT_EQ(server.Get("/healthz", {{"Host", "orrery.example.com"}}).status, 200);
  // What it has signed still counts.
  const auto viewer = server.Call<v1::MintTokenResponse>("MintToken", R"({"role": "viewer"})");
  EXPECT_THAT(server.As(viewer->token()).Do("DeleteWorld", R"({"name": "w"})"),
              FailsWith("ROLE_FORBIDS", "viewer"));
}

TEST(Secrets, NeverReachTheLog) {
  const TemporaryFolder folder;
  GuardedServer server({"--log-level", "debug", "--signing-key", kKey, "--scene",
                        folder.Write("s.yaml", "world: s\n")});
  const std::string token = server.Mint(R"({"role": "player"})");
  const Subscriber player(server.As(token), kWithAvatar);
  const std::string url =
      Signed(player.client(),
             "/v1/worlds/w/snapshot.png?width=8&quality=fast&session=" + player.secret())
          .value();
  EXPECT_EQ(server.As("").Get(url).status, 200);
  EXPECT_EQ(server.As("").Get(url + "&%").status, 400);
  EXPECT_FALSE(player.client().Do("GetEntity", player.Request()).ok());
  EXPECT_FALSE(server.As("mistyped-token").Do("ListWorlds", "{}").ok());
  const std::string metrics = server.Get("/metrics").body;
  ASSERT_EQ(server.Stop(), 0);

  for (const std::string& secret :
       std::vector<std::string>{kAdminToken, kKey, "mistyped-token", token, player.secret(),
                                url.substr(url.rfind('.'))}) {
    EXPECT_THAT(server.log() + server.process().output() + metrics, Not(HasSubstr(secret)));
  }
}

}  // namespace
}  // namespace orrery
