// Renewing the TLS files and the token file while the server runs.

#include <csignal>

#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/certificate.h"

namespace orrery {
namespace {

TEST(Reload, ANewTokenFileTakesEffectAndEndsTheStreamsOfRevokedTokens) {
  const TemporaryFolder folder;
  TestServer server(
      {"--token-file", folder.Write("tokens", "admin kept\nviewer gone\nadmin demoted\n")}, {},
      {"kept"});
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
  const auto watch = [&](const char* token) {
    auto events = server.As(token).Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
    EXPECT_TRUE(events.Next());
    return events;
  };
  auto kept = watch("kept");
  auto gone = watch("gone");
  auto demoted = watch("demoted");

  folder.Write("tokens", "admin kept\nadmn typo\n");
  ASSERT_TRUE(server.process().WaitForErrors("line 2"));
  EXPECT_OK(server.As("gone").Do("ListWorlds", "{}"));

  folder.Write("tokens", "admin kept\nviewer new\nviewer demoted\n");
  ASSERT_TRUE(server.process().WaitForErrors("reloaded the token file"));
  EXPECT_THAT(gone.Finish(), FailsWith("INVALID_TOKEN", "token file"));
  EXPECT_THAT(demoted.Finish(), FailsWith("INVALID_TOKEN", "token file"));
  EXPECT_THAT(server.As("gone").Do("ListWorlds", "{}"), FailsWith("INVALID_TOKEN", ""));
  EXPECT_THAT(server.As("demoted").Do("Step", R"({"world": "w"})"), FailsWith("ROLE_FORBIDS", ""));
  EXPECT_EQ(server.As("new").Post("WorldService/ListWorlds", "{}").status, 200);
  ASSERT_OK(server.Do("DeleteWorld", R"({"name": "w"})"));
  EXPECT_TRUE(absl::IsNotFound(kept.Finish()));
}

TEST(Reload, SighupReadsTheFilesAtOnce) {
  GuardedServer server;
  server.process().Signal(SIGHUP);
  EXPECT_TRUE(server.process().WaitForErrors("reloaded the token file"));
  EXPECT_OK(server.Do("ListWorlds", "{}"));
}

TEST(Reload, BothPortsPresentARenewedCertificateOnceItMatchesItsKey) {
  const TestCertificate old;
  const TestCertificate renewed;
  const TemporaryFolder folder;
  const auto install = [&](const char* name, const std::string& file) {
    return folder.Write(name, FileContents(file));
  };
  GuardedServer server(
      {"--tls-cert", install("cert", old.file()), "--tls-key", install("key", old.key_file())},
      old.file());
  const auto ports_that_present = [&](const TestCertificate& certificate) {
    const TestClient client(server.grpc_address(), server.http_address(),
                            {kAdminToken, certificate.file()});
    return std::string(client.Do("ListWorlds", "{}").ok() ? "gRPC " : "") +
           (client.Get("/healthz").status == 200 ? "HTTP" : "");
  };
  Subscriber open(server, kWideView);

  install("cert", renewed.file());
  ASSERT_TRUE(server.process().WaitForErrors("could not reload the TLS files"));
  EXPECT_EQ(ports_that_present(old), "gRPC HTTP");

  install("key", renewed.key_file());
  ASSERT_TRUE(server.process().WaitForErrors("reloaded the TLS files"));
  EXPECT_EQ(ports_that_present(renewed), "gRPC HTTP");
  EXPECT_EQ(ports_that_present(old), "");
  ASSERT_OK(server.Apply(R"({"spawn": {"name": "a"}})"));
  while (open.Names().empty()) open.ReadUpdate();
}

}  // namespace
}  // namespace orrery
