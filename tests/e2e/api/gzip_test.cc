// Compressed requests, and the viewer's compressed files. The gzip program is the other side.

#include "tests/e2e/api/matchers.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

std::string ThroughGzip(const char* flag, std::string_view bytes) {
  const TemporaryFolder folder;
  Process gzip("/bin/gzip", {flag, folder.Write("bytes", bytes)});
  EXPECT_EQ(gzip.Wait(), 0) << gzip.errors();
  return gzip.output();
}

std::string Gzipped(std::string_view bytes) { return ThroughGzip("-c", bytes); }

HttpResponse SendGzip(const TestClient& client, const char* method, const char* target,
                      const std::string& body) {
  return client.Send({.method = method,
                      .target = target,
                      .headers = {{"Content-Encoding", "gzip"}},
                      .body = body});
}

TEST(GzipTest, ACallMayBeCompressedWithinTheSizeLimit) {
  const TestServer server({"--max-request-bytes", "128KiB"});
  const auto create = [&](const std::string& body) {
    return SendGzip(server, "POST", "/orrery.v1.WorldService/CreateWorld", body);
  };
  const auto padded = [](std::string json, size_t size) {
    return json.append(size - json.size(), ' ');
  };
  EXPECT_EQ(create(Gzipped(padded(R"({"name": "a"})", 128 << 10))).status, 200);
  EXPECT_THAT(create(Gzipped(padded(R"({"name": "b"})", (128 << 10) + 1))),
              IsRefusal(413, "REQUEST_TOO_LARGE", "--max-request-bytes"));
  EXPECT_EQ(create(Gzipped(R"({"name": )") + Gzipped(R"("c"})")).status, 200);
  EXPECT_EQ(SendGzip(server, "POST", "/orrery.v1.WorldService/ListWorlds", "").status, 200);

  const std::string whole = Gzipped(R"({"name": "d"})");
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT(create(whole.substr(0, size)), IsRefusal(400, "BAD_GZIP", "ends early")) << size;
  }
  EXPECT_THAT(create(R"({"name": "d"})"), IsRefusal(400, "BAD_GZIP", "header"));
}

TEST(GzipTest, AStreamsRequestMayBeCompressed) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w"})"));
  const std::string message = Gzipped(R"({"world": "w"})");
  const HttpResponse response =
      server.Send({.method = "POST",
                   .target = "/orrery.v1.WorldService/ExportWorld",
                   .headers = {{"Content-Type", "application/connect+json"},
                               {"Connect-Content-Encoding", "gzip"}},
                   .body = std::string{1, 0, 0, 0, static_cast<char>(message.size())} + message});
  EXPECT_THAT(response.body,
              testing::AllOf(testing::HasSubstr("\"text\""), testing::EndsWith("{}")));
}

TEST(GzipTest, AnUploadMayBeCompressedWithinItsSizeLimit) {
  const TestServer server({"--max-upload-bytes", "1MiB"});
  const auto upload = [&](const std::string& body) {
    return SendGzip(server, "PUT", "/v1/models/m?filename=m.obj", body);
  };
  const std::string triangle = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";
  const std::string large = Gzipped(std::string(500'000, '\n') + triangle);
  EXPECT_THAT(upload(large.substr(0, large.size() - 1)), IsRefusal(400, "BAD_GZIP", "ends early"));
  EXPECT_THAT(upload(Gzipped(std::string(4 << 20, '\n') + triangle)),
              IsRefusal(413, "UPLOAD_TOO_LARGE", "--max-upload-bytes"));
  EXPECT_THAT(server.Do("GetModel", R"({"name": "m"})"), FailsWith("MODEL_NOT_FOUND", ""));
  EXPECT_EQ(upload(large).status, 200);
}

TEST(GzipTest, TheViewersFilesAreCompressedForThoseWhoAcceptIt) {
  const TestServer server;
  // The head and the body. An HTTP library would decompress it.
  const auto get = [&](const std::string& accepted) {
    RawConnection connection(server.http_address());
    connection.Send("GET /viewer.js HTTP/1.0\r\nAccept-Encoding: " + accepted + "\r\n\r\n");
    const std::string head = connection.ReadUntil("\r\n\r\n");
    return std::pair(head, connection.ReadToEnd());
  };
  const auto [plain_head, plain] = get("br, gzip;q=0");
  const auto [head, compressed] = get("br, GZIP; q=0.5");
  EXPECT_THAT(plain_head, testing::Not(testing::HasSubstr("Content-Encoding")));
  EXPECT_THAT(head, testing::AllOf(testing::HasSubstr("Content-Encoding: gzip"),
                                   testing::HasSubstr("Vary: Accept-Encoding")));
  EXPECT_LT(compressed.size(), plain.size() / 2);
  EXPECT_TRUE(ThroughGzip("-dc", compressed) == plain);
}

}  // namespace
}  // namespace orrery
