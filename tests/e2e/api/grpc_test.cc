// The gRPC server around the services: health, reflection, message sizes, ports and shutdown.

#include <absl/strings/str_format.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>

#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/methods.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr size_t kDefaultClientLimit = 4 << 20;
constexpr char kNearOrigin[] = R"({"world": "w", "view": {"region": {"sphere": {"radius": 9}}}})";

// As much of gRPC's own services as the tests ask, since Debian ships no headers for them.
constexpr char kHealthFile[] = R"(
  name: "health" package: "grpc.health.v1"
  message_type { name: "Q" field { name: "service" number: 1 type: TYPE_STRING } }
  message_type { name: "A" field { name: "status" number: 1 type: TYPE_INT32 } }
  service { name: "Health" method { name: "Check" input_type: "Q" output_type: "A" } })";
constexpr char kReflectionFile[] = R"(
  name: "reflection" package: "grpc.reflection.v1alpha"
  message_type {
    name: "Q"
    field { name: "file_containing_symbol" number: 4 type: TYPE_STRING }
    field { name: "list_services" number: 7 type: TYPE_STRING }
  }
  message_type {
    name: "A"
    field { name: "files" number: 4 type: TYPE_BYTES }
    field { name: "services" number: 6 type: TYPE_BYTES }
  }
  service {
    name: "ServerReflection"
    method { name: "ServerReflectionInfo" input_type: "Q" output_type: "A" }
  })";

// Calls the only method of `file`, and gives its answer in protobuf's text form.
absl::StatusOr<std::string> Ask(const TestServer& server, const char* file, std::string_view json) {
  google::protobuf::FileDescriptorProto description;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(file, &description));
  google::protobuf::DescriptorPool pool;
  const rpc::Method& method = *pool.BuildFile(description)->service(0)->method(0);
  google::protobuf::DynamicMessageFactory factory;
  const std::unique_ptr<rpc::Message> request(factory.GetPrototype(method.input_type())->New());
  const std::unique_ptr<rpc::Message> answer(factory.GetPrototype(method.output_type())->New());
  ORRERY_RETURN_IF_ERROR(fields::FromJson(json, *request));

  rpc::Stream stream(rpc::Link::Over(server.channel()), method, {});
  stream.Write(*request, /*last=*/true);
  ORRERY_RETURN_IF_ERROR(stream.Finish(*answer));
  return answer->ShortDebugString();
}

TEST(GrpcTest, ReportsHealthAndDescribesEveryService) {
  const TestServer server;
  EXPECT_EQ(Ask(server, kHealthFile, "{}").value(), "status: 1");
  EXPECT_TRUE(absl::IsNotFound(Ask(server, kHealthFile, R"({"service": "Nothing"})").status()));

  const std::string services = Ask(server, kReflectionFile, R"({"listServices": "*"})").value();
  for (const rpc::Method* method : rpc::AllMethods()) {
    const std::string& service = method->service()->full_name();
    EXPECT_THAT(services, HasSubstr(service));
    EXPECT_EQ(Ask(server, kHealthFile, R"({"service": ")" + service + "\"}").value_or(service),
              "status: 1");
    EXPECT_THAT(
        Ask(server, kReflectionFile, R"({"fileContainingSymbol": ")" + service + "\"}").value(),
        HasSubstr(method->name()));
  }
}

TEST(GrpcTest, RefusesToShareATakenPort) {
  const TestServer first;
  for (const auto& [grpc, http, flag] :
       {std::array<std::string, 3>{first.grpc_address(), "127.0.0.1:0", "--grpc"},
        std::array<std::string, 3>{"127.0.0.1:0", first.http_address(), "--http"}}) {
    Process second("orrery-server", {"--grpc", grpc, "--http", http});
    EXPECT_EQ(second.Wait(), 1);
    EXPECT_THAT(second.errors(), AllOf(HasSubstr("in use"), HasSubstr(flag)));
  }
  EXPECT_OK(first.Do("ListWorlds", "{}"));
}

TEST(GrpcTest, KeepsAnswersWithinWhatADefaultClientTakes) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
  ASSERT_OK(server.Do("Apply", absl::StrFormat(R"({"world": "w", "commands": [{"scatter": {
    "count": 2000, "disc": {"radius": 5}, "entity": {"name": "e", "attributes": {"a": "%s"}}}}]})",
                                               std::string(3000, 'a'))));

  auto updates = server.Watch<v1::SessionUpdate>("Subscribe", kNearOrigin);
  int entered = 0;
  for (bool synced = false; !synced;) {
    const v1::SessionUpdate update = updates.Next().value();
    EXPECT_LE(update.ByteSizeLong(), kDefaultClientLimit);
    entered += update.entered_size();
    synced = update.synced();
  }
  EXPECT_EQ(entered, 2000);

  ASSERT_OK_AND_ASSIGN(const auto page, server.Call<v1::ListEntitiesResponse>(
                                            "ListEntities", R"({"world": "w", "pageSize": 2000})"));
  EXPECT_LE(page.ByteSizeLong(), kDefaultClientLimit);
  EXPECT_NE(page.next_page_token(), "");

  EXPECT_THAT(server.Do("Thumbnail", R"({"model": "box", "format": "npy", "width": 1100,
                                         "quality": "fast"})"),
              FailsWith("PICTURE_TOO_LARGE", "maxBytes"));
  EXPECT_GT(server.Get("/v1/models/box/thumbnail.npy?width=1100&quality=fast").body.size(),
            kDefaultClientLimit);
}

TEST(GrpcTest, OutlivesStreamsThatAreCancelledAtAnyPoint) {
  const TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "tickHz": 200})"));
  for (int i = 0; i < 30; ++i) {
    auto updates = server.Watch<v1::SessionUpdate>("Subscribe", kNearOrigin);
    auto events = server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
    auto frames = server.Watch<v1::Picture>("StreamFrames", R"({"world": "w", "width": 16})");
    auto pieces = server.Watch<v1::DownloadModelResponse>("DownloadModel", R"({"name": "box"})");
    for (int read = 0; read < i % 3; ++read) ASSERT_TRUE(updates.Next());
  }
  EXPECT_OK(server.Do("DeleteWorld", R"({"name": "w"})"));
}

TEST(GrpcTest, ExitsCleanlyOnSigtermWithEveryKindOfCallOpen) {
  TestServer server;
  ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
  auto updates = server.Watch<v1::SessionUpdate>("Subscribe", kNearOrigin);
  auto events = server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
  auto frames = server.Watch<v1::Picture>("StreamFrames", R"({"world": "w", "width": 16})");
  rpc::Stream upload = server.caller().Open("UploadModel");
  upload.Write(FromJson<v1::UploadModelRequest>(R"({"header": {"name": "half"}})"));
  rpc::Stream feed = server.caller().Open("ApplyStream");
  feed.Write(FromJson<v1::ApplyRequest>(R"({"world": "w"})"));
  v1::ApplyStreamResponse answer;
  ASSERT_TRUE(updates.Next() && events.Next() && frames.Next() && feed.Read(answer));

  RawConnection idle(server.http_address());
  RawConnection put(server.http_address());
  put.Send("PUT /v1/models/half HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n\r\nglTF");
  RawConnection mjpeg(server.http_address());
  mjpeg.Send("GET /v1/worlds/w/stream.mjpeg?width=16 HTTP/1.1\r\nHost: localhost\r\n\r\n");
  ASSERT_THAT(mjpeg.ReadUntil("image/jpeg"), HasSubstr("200 OK"));

  EXPECT_EQ(server.Stop(), 0);
  for (const absl::Status& end : {updates.Finish(), events.Finish(), frames.Finish()}) {
    EXPECT_THAT(end, FailsWith("SHUTTING_DOWN", ""));
  }
  EXPECT_TRUE(absl::IsUnavailable(upload.Finish())) << upload.Finish();
  EXPECT_TRUE(absl::IsUnavailable(feed.Finish())) << feed.Finish();
}

}  // namespace
}  // namespace orrery
