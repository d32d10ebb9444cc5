// HTTP itself: framing, and the limits on connections, sizes and time.

#include <absl/strings/str_format.h>

#include "tests/e2e/api/matchers.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

std::string Head(std::string_view method_and_target, std::string_view headers = "") {
  return absl::StrFormat("%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", method_and_target, headers);
}

constexpr char kListWorlds[] = "POST /orrery.v1.WorldService/ListWorlds";

// All that the server says before it hangs up.
std::string Reply(const TestServer& server, std::string_view request) {
  RawConnection connection(server.http_address());
  connection.Send(request);
  return connection.ReadToEnd();
}

auto IsRawRefusal(int status, const char* text) {
  return AllOf(StartsWith(absl::StrFormat("HTTP/1.1 %d ", status)), HasSubstr(text));
}

TEST(HttpTest, KeepsAConnectionForRequestsInTurn) {
  const TestServer server;
  RawConnection connection(server.http_address());
  connection.Send(Head("GET /healthz") + Head(kListWorlds, "Content-Length: 2\r\n") + "{}" +
                  Head("HEAD /v1/models/box/model.glb") + Head("GET /readyz"));
  EXPECT_THAT(connection.ReadUntil("\r\n\r\nok\n"), StartsWith("HTTP/1.1 200 "));
  EXPECT_THAT(connection.ReadUntil("}\n"), HasSubstr(R"({"worlds":[])"));
  EXPECT_THAT(connection.ReadUntil("\r\n\r\n"), HasSubstr("model/gltf-binary"));
  EXPECT_THAT(connection.ReadUntil("\r\n\r\nok\n"), StartsWith("HTTP/1.1 200 "));

  EXPECT_THAT(Reply(server, "GET /healthz HTTP/1.0\r\n\r\n"), EndsWith("\r\n\r\nok\n"));

  // A body that was not read is never taken for a request.
  const std::string inner = Head("GET /healthz");
  const std::string outer =
      Head("POST /v1/nowhere", absl::StrFormat("Content-Length: %d\r\n", inner.size()));
  EXPECT_THAT(Reply(server, outer + inner), AllOf(StartsWith("HTTP/1.1 404 "), EndsWith("}\n")));
}

TEST(HttpTest, ExplainsMalformedRequests) {
  const TestServer server;
  for (const std::string& request : {
           std::string("hello\r\n\r\n"),
           std::string("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
           std::string("\x16\x03\x01\x02\x01\x01\xfc\x03\x03"),  // The start of TLS.
           Head("GET /", "No colon\r\n"),
           Head(kListWorlds, "Content-Length: -1\r\n"),
           Head(kListWorlds, "Content-Length: 2\r\nContent-Length: 3\r\n") + "{} ",
           Head(kListWorlds, "Content-Length: 2\r\nTransfer-Encoding: chunked\r\n") + "0\r\n\r\n",
           Head(kListWorlds, "Transfer-Encoding: chunked\r\n") + "zz\r\n",
           Head(kListWorlds, "Transfer-Encoding: gzip\r\n") + "{}",
       }) {
    EXPECT_THAT(Reply(server, request), IsRawRefusal(400, "BAD_HTTP")) << request;
  }
  EXPECT_THAT(Reply(server, Head("GET /" + std::string(20'000, 'a'))),
              IsRawRefusal(431, "HEADER_TOO_LARGE"));
  EXPECT_EQ(server.Get("/healthz").status, 200);
}

TEST(HttpTest, LimitsTheSizeOfABody) {
  const TestServer server({"--max-request-bytes", "1MiB", "--max-upload-bytes", "1000"});
  const std::string most(1 << 20, ' ');
  EXPECT_EQ(server.Post("WorldService/ListWorlds", most).status, 200);
  EXPECT_THAT(server.Post("WorldService/ListWorlds", most + " "),
              IsRefusal(413, "REQUEST_TOO_LARGE", "--max-request-bytes"));

  const std::string chunked = "Transfer-Encoding: chunked\r\nConnection: close\r\n";
  const std::string chunks = "100000\r\n" + most + "\r\n1\r\n \r\n0\r\n\r\n";
  EXPECT_THAT(Reply(server, Head(kListWorlds, chunked) + chunks),
              IsRawRefusal(413, "--max-request-bytes"));
  EXPECT_THAT(Reply(server, Head("PUT /v1/models/big", chunked) + chunks),
              IsRawRefusal(413, "--max-upload-bytes"));
  EXPECT_THAT(
      Fetch(server.http_address(), {.method = "PUT", .target = "/v1/models/big", .body = most}),
      IsRefusal(413, "UPLOAD_TOO_LARGE", "--max-upload-bytes"));
}

TEST(HttpTest, LimitsTheTimeOfAHeader) {
  const TestServer server({"--http-header-seconds", "0.3"});
  EXPECT_THAT(Reply(server, "GET /healthz HTTP/1.1\r\nHo"),
              IsRawRefusal(408, "--http-header-seconds"));
  EXPECT_EQ(Reply(server, ""), "");
}

TEST(HttpTest, TheHeaderFlagLimitsIdleTimeUnlessTheIdleFlagDoes) {
  for (const char* const flag : {"--http-header-seconds", "--http-idle-seconds"}) {
    EXPECT_THAT(Reply(TestServer({flag, "0.5"}), Head("GET /healthz")), EndsWith("ok\n")) << flag;
  }

  const TestServer server({"--http-header-seconds", "0.5", "--http-idle-seconds", "1000"});
  RawConnection idle(server.http_address());
  idle.Send(Head("GET /healthz"));
  idle.ReadUntil("ok\n");
  EXPECT_EQ(Reply(server, ""), "");  // This outlasts the header's time.
  idle.Send(Head("GET /healthz") + "GET /hea");
  EXPECT_THAT(idle.ReadUntil("ok\n"), StartsWith("HTTP/1.1 200 "));
  EXPECT_THAT(idle.ReadToEnd(), IsRawRefusal(408, "--http-header-seconds"));
}

TEST(HttpTest, AnIdleConnectionMakesRoomForANewOne) {
  const TestServer server({"--max-http-connections", "1", "--http-header-seconds", "0.5",
                           "--http-idle-seconds", "1000"});
  RawConnection idle(server.http_address());
  idle.Send(Head("GET /healthz"));
  ASSERT_THAT(idle.ReadUntil("ok\n"), StartsWith("HTTP/1.1 200 "));
  while (server.Get("/healthz").status != 200) continue;
  EXPECT_EQ(idle.ReadToEnd(), "");
}

TEST(HttpTest, LimitsTheTimeOfABodyAndKeepsNothingOfIt) {
  const TestServer server({"--http-body-seconds", "0.3"});
  const std::string triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
  for (const std::string& request : {
           Head(kListWorlds, "Content-Length: 9\r\n") + "{}",
           Head("PUT /v1/models/part", "Content-Length: 999\r\n") + triangle,
           Head("PUT /v1/models/part", "Transfer-Encoding: chunked\r\n") + "20\r\n" + triangle,
       }) {
    EXPECT_THAT(Reply(server, request), IsRawRefusal(408, "--http-body-seconds"));
  }
  EXPECT_THAT(server.Do("GetModel", R"({"name": "part"})"), FailsWith("MODEL_NOT_FOUND", ""));
}

TEST(HttpTest, LimitsConnectionsAndTakesNewOnesWhenOldOnesEnd) {
  TestServer server({"--max-http-connections", "1"});
  {
    RawConnection first(server.http_address());
    first.Send(Head("GET /healthz"));
    ASSERT_THAT(first.ReadUntil("ok\n"), StartsWith("HTTP/1.1 200 "));
    EXPECT_THAT(server.Get("/healthz"),
                IsRefusal(503, "TOO_MANY_CONNECTIONS", "--max-http-connections"));
    EXPECT_TRUE(server.process().WaitForErrors("--max-http-connections"));
  }
  int status = 0;
  for (int tries = 0; tries < 10'000 && status != 200; ++tries) {
    status = server.Get("/healthz").status;
  }
  EXPECT_EQ(status, 200);
}

}  // namespace
}  // namespace orrery
