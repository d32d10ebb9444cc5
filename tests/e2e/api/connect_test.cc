// Methods over HTTP: the Connect protocol, plain JSON, and uploads.

#include <absl/strings/str_format.h>

#include "assets/export/glb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/api/matchers.h"
#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

constexpr char kSubscription[] = R"({"world": "w", "view": {"region": {"sphere": {"radius": 9}}}})";

std::string Envelope(const std::string& message) {
  return std::string{0, 0, 0, static_cast<char>(message.size() >> 8),
                     static_cast<char>(message.size())} +
         message;
}

struct Enveloped {
  int flags;
  std::string message;
};

// Those that are complete.
std::vector<Enveloped> Envelopes(std::string_view body) {
  std::vector<Enveloped> envelopes;
  while (body.size() >= 5) {
    size_t size = 0;
    for (const char byte : body.substr(1, 4)) size = size << 8 | static_cast<uint8_t>(byte);
    if (body.size() < 5 + size) break;
    envelopes.push_back({body[0], std::string(body.substr(5, size))});
    body.remove_prefix(5 + size);
  }
  return envelopes;
}

class ConnectTest : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
    ASSERT_OK(server.Do("Apply", R"({"world": "w", "commands": [{"spawn": {"name": "a"}}]})"));
  }

  HttpResponse Send(const std::string& method, const std::string& type, const std::string& body,
                    std::function<bool(const std::string&)> wants_more = {}) const {
    return Fetch(server.http_address(), {.method = "POST",
                                         .target = "/orrery.v1." + method,
                                         .headers = {{"Content-Type", type}},
                                         .body = body,
                                         .wants_more = std::move(wants_more)});
  }

  HttpResponse Put(const std::string& target, const std::string& body) const {
    return Fetch(server.http_address(), {.method = "PUT", .target = target, .body = body});
  }

  // Deletes the world once the first update has come, and reads on.
  HttpResponse SubscribeUntilDeleted(const std::string& type, const std::string& body) const {
    bool deleted = false;
    return Send("SessionService/Subscribe", type, body, [&](const std::string&) {
      return std::exchange(deleted, true) || server.Do("DeleteWorld", R"({"name": "w"})").ok();
    });
  }

  TestServer server;
};

TEST_F(ConnectTest, AnswersInJsonWithZeroValuesOrInBinary) {
  for (const char* type : {"application/json", "Application/JSON; charset=utf-8",
                           "application/x-www-form-urlencoded"}) {
    const HttpResponse json = Send("WorldService/GetWorld", type, R"({"name": "w"})");
    EXPECT_EQ(json.status, 200);
    EXPECT_EQ(json.Header("content-type"), "application/json");
    EXPECT_THAT(json.body, AllOf(HasSubstr(R"("tick":"0")"), HasSubstr(R"("entityCount":1)")));
  }
  EXPECT_EQ(server.Post("WorldService/ListWorlds", "").status, 200);
  EXPECT_EQ(server.Post("WorldService/GetWorld", "\xEF\xBB\xBF{\"name\":\r\n\"w\"}").status, 200);

  const auto step = FromJson<v1::StepRequest>(R"({"world": "w", "ticks": 15})");
  const HttpResponse binary =
      Send("WorldService/Step", "application/proto", step.SerializeAsString());
  EXPECT_EQ(binary.Header("content-type"), "application/proto");
  v1::World world;
  ASSERT_TRUE(world.ParseFromString(binary.body));
  EXPECT_EQ(world.time(), 0.5);
}

TEST_F(ConnectTest, RefusesABadCallWithItsCauseAndChangesNothing) {
  const auto apply = [&](const std::string& second) {
    return server.Post("WorldService/Apply",
                       R"({"world": "w", "commands": [{"spawn": {"name": "b"}}, )" + second + "]}");
  };
  EXPECT_THAT(apply(R"({"spawn": {"nmae": "c"}})"),
              IsRefusal(400, "UNKNOWN_FIELD", "commands[1].spawn: there is no field"));
  EXPECT_THAT(apply(R"({"spawn": {"transform": {"position": {"x": "NaN"}}}})"),
              IsRefusal(400, "BAD_VALUE", "position.x: expected a finite number"));
  EXPECT_THAT(apply(R"({"spawn": {"name": "c", "name": "d"}})"),
              IsRefusal(400, "DUPLICATE_FIELD", "twice"));
  EXPECT_THAT(apply(R"({"spawn": {}, "despawn": {}})"),
              IsRefusal(400, "CONFLICTING_FIELDS", "spawn or despawn"));
  EXPECT_THAT(apply("\n{"), IsRefusal(400, "BAD_JSON", "line 2"));
  EXPECT_THAT(apply(std::string(100'000, '[')), IsRefusal(400, "BAD_JSON", "nested"));
  EXPECT_THAT(apply(R"({"spawn": {"name": "a"}})"), IsRefusal(409, "ENTITY_EXISTS", "commands[1]"));
  EXPECT_THAT(apply(R"({"despawn": {"entity": "<b>\"\n"}})"),
              IsRefusal(404, "ENTITY_NOT_FOUND", "not_found"));

  EXPECT_THAT(Send("WorldService/Apply", "application/proto", "\xff\xff"),
              IsRefusal(400, "BAD_PROTOBUF", "ApplyRequest"));
  EXPECT_THAT(Send("WorldService/Apply", "text/xml", "<a/>"),
              IsRefusal(415, "UNSUPPORTED_CONTENT_TYPE", "application/json"));
  EXPECT_THAT(server.Post("WorldService/Aply", "{}"), IsRefusal(404, "UNKNOWN_METHOD", "Apply"));
  EXPECT_THAT(server.Post("WorldService/GetWorld?name=w", "{}"),
              IsRefusal(400, "UNKNOWN_FIELD", "JSON body"));
  EXPECT_THAT(server.Post("WorldService/ApplyStream", "{}"), IsRefusal(501, "NEEDS_GRPC", "gRPC"));
  EXPECT_THAT(server.Get("/orrery.v1.WorldService/ListWorlds"),
              IsRefusal(405, "METHOD_NOT_ALLOWED", "POST"));
  for (const auto& [name, value] :
       HttpHeaders{{"Connect-Timeout-Ms", "soon"}, {"Content-Encoding", "zstd"}}) {
    EXPECT_THAT(Fetch(server.http_address(), {.method = "POST",
                                              .target = "/orrery.v1.WorldService/ListWorlds",
                                              .headers = {{name, value}}})
                    .body,
                AllOf(HasSubstr(name), HasSubstr(value)));
  }

  EXPECT_EQ(server.Call<v1::World>("GetWorld", R"({"name": "w"})").value().entity_count(), 1);
}

TEST_F(ConnectTest, StreamsJsonInEnvelopesAndEndsWithTheOutcome) {
  const HttpResponse response =
      SubscribeUntilDeleted("application/connect+json", Envelope(kSubscription));
  EXPECT_EQ(response.Header("content-type"), "application/connect+json");
  const std::vector<Enveloped> envelopes = Envelopes(response.body);
  ASSERT_GE(envelopes.size(), 2);
  EXPECT_EQ(envelopes.front().flags, 0);
  EXPECT_EQ(FromJson<v1::SessionUpdate>(envelopes.front().message).entered(0).name(), "a");
  EXPECT_THAT(envelopes.front().message,
              HasSubstr(R"("moved":{"ids":[],"positions":[],"rotations":[]})"));
  EXPECT_EQ(envelopes.back().flags, 2);
  EXPECT_THAT(envelopes.back().message, HasSubstr(R"("reason":"WORLD_DELETED")"));

  // The protocol puts even the first error in an envelope.
  for (const auto& [body, reason] :
       HttpHeaders{{Envelope(kSubscription), "WORLD_NOT_FOUND"}, {kSubscription, "BAD_ENVELOPE"}}) {
    const HttpResponse refusal = Send("SessionService/Subscribe", "application/connect+json", body);
    EXPECT_EQ(refusal.status, 200);
    EXPECT_THAT(Envelopes(refusal.body).at(0).message, HasSubstr(reason));
  }
}

TEST_F(ConnectTest, StreamsBinaryInEnvelopes) {
  const auto request = FromJson<v1::DownloadModelRequest>(R"({"name": "box"})");
  const std::vector<Enveloped> envelopes =
      Envelopes(Send("ModelService/DownloadModel", "application/connect+proto",
                     Envelope(request.SerializeAsString()))
                    .body);
  ASSERT_EQ(envelopes.size(), 2);
  v1::DownloadModelResponse piece;
  ASSERT_TRUE(piece.ParseFromString(envelopes[0].message));
  EXPECT_EQ(piece.data(), server.Get("/v1/models/box/model.glb").body);
  EXPECT_EQ(envelopes[1].message, "{}");
}

TEST_F(ConnectTest, StreamsPlainJsonAsLines) {
  const HttpResponse response = SubscribeUntilDeleted("application/json", kSubscription);
  EXPECT_EQ(response.Header("content-type"), "application/x-ndjson");
  EXPECT_TRUE(
      FromJson<v1::SessionUpdate>(response.body.substr(0, response.body.find('\n'))).synced());
  EXPECT_THAT(response.body, EndsWith("\"reason\":\"WORLD_DELETED\"}}\n"));
  EXPECT_THAT(server.Post("SessionService/Subscribe", kSubscription),
              IsRefusal(404, "WORLD_NOT_FOUND", ""));
}

TEST_F(ConnectTest, HangingUpEndsAnIdleStreamsSession) {
  auto updates = server.Watch<v1::SessionUpdate>("Subscribe", kSubscription);
  ASSERT_TRUE(updates.Next());
  Send(
      "SessionService/Subscribe", "application/json",
      R"({"world": "w", "avatar": {"name": "guest"}, "view": {"region": {"sphere": {"radius": 9}}}})",
      [&](const std::string&) {
        while (updates.Next().value().entered().empty()) {
        }
        return false;
      });
  std::optional<v1::SessionUpdate> update;
  do {
    ASSERT_TRUE(update = updates.Next());
  } while (update->left().empty());
  EXPECT_EQ(update->left(0).reason(), v1::SessionUpdate::Left::REASON_DESPAWNED);
}

TEST_F(ConnectTest, UploadsWholeOrInChunks) {
  const std::string glb = assets::ExportGlb(*ArmModel()).value();
  const HttpResponse put = Put("/v1/models/arm?filename=My+Arm%20(2).glb", glb);
  ASSERT_EQ(put.status, 200) << put.body;
  EXPECT_EQ(put.body, server.Post("ModelService/GetModel", R"({"name": "arm"})").body);
  const auto arm = FromJson<v1::ModelInfo>(put.body);
  EXPECT_EQ(arm.sources(0).filename(), "My Arm (2).glb");

  // As curl sends a pipe.
  RawConnection connection(server.http_address());
  connection.Send(
      "PUT /v1/models/twin HTTP/1.1\r\nHost: localhost\r\n"
      "Transfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n");
  EXPECT_EQ(connection.ReadUntil("\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  for (const std::string& chunk : {glb.substr(0, 7), glb.substr(7), std::string()}) {
    connection.Send(absl::StrFormat("%x\r\n%s\r\n", chunk.size(), chunk));
  }
  EXPECT_THAT(connection.ReadUntil("}\n"), HasSubstr(arm.hash()));

  EXPECT_THAT(Put("/v1/models/arm?file=a.glb", glb), IsRefusal(400, "UNKNOWN_FIELD", "filename"));
  EXPECT_THAT(Put("/v1/models/arm?name=leg", glb), IsRefusal(400, "CONFLICTING_FIELDS", "name"));
  EXPECT_THAT(Put("/v1/models/a%2Fb", glb), IsRefusal(400, "INVALID_NAME", "URL-safe"));
  EXPECT_EQ(Put("/v1/models/arm", glb.substr(0, 200)).status, 400);
  EXPECT_EQ(Put("/v1/models/arm", "").status, 400);
  EXPECT_EQ(put.body, server.Post("ModelService/GetModel", R"({"name": "arm"})").body);
}

TEST_F(ConnectTest, TakesAJointMapAsParametersOrAsJson) {
  ASSERT_EQ(
      Put("/v1/models/stick?filename=a.obj", "o top.001\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
          .status,
      200);
  const auto add = [&](const std::string& parameters) {
    return Put("/v1/models/stick?addClips=true&" + parameters,
               "HIERARCHY\nROOT bone.l\n{\nOFFSET 0 0 0\nCHANNELS 1 Zrotation\n}\n"
               "MOTION\nFrames: 2\nFrame Time: 1\n0\n90\n");
  };
  EXPECT_THAT(add("clipName=a"), IsRefusal(400, "SKELETON_MISMATCH", "jointMap"));
  EXPECT_EQ(add("clipName=b&jointMap.bone.l=top.001").status, 200);
  EXPECT_EQ(add("clipName=c&joint_map=%7B%22bone.l%22:%22top.001%22%7D").status, 200);
  EXPECT_THAT(add("jointMap=%7Bbone"), IsRefusal(400, "BAD_JSON", "jointMap"));
  EXPECT_THAT(add("jointMap=bone"), IsRefusal(400, "BAD_VALUE", "jointMap"));
}

TEST_F(ConnectTest, TakesMarkersAsJson) {
  const std::string glb = server.Get("/v1/models/walker/model.glb").body;
  const auto marker = [](const std::string& name) {
    return "%7B%22clip%22:%22wave%22,%22time%22:0.25,%22name%22:%22" + name + "%22%7D";
  };
  for (const std::string between : {"&markers=", ","}) {
    const std::string both = marker("hello") + between + marker("goodbye");
    const std::string markers = between == "," ? "[" + both + "]" : both;
    EXPECT_THAT(Put("/v1/models/greeter?markers=" + markers, glb).body,
                testing::AllOf(HasSubstr("hello"), HasSubstr("goodbye")));
  }
}

TEST_F(ConnectTest, ReadsParametersAsBrowsersAndShellsSendThem) {
  const std::string url = "/v1/models/walker/thumbnail.png?width=24&";
  EXPECT_EQ(DecodePicture(server.Get(url + "eye=0%2C1,+3&skeleton&clip=").body).width, 24);
  EXPECT_EQ(server.Get(url + "fov_degrees=20").body, server.Get(url + "fovDegrees=20").body);
  EXPECT_THAT(server.Get(url + "clip=Skeleton|Spin[0]"),
              IsRefusal(404, "CLIP_NOT_FOUND", "Skeleton|Spin[0]"));
  EXPECT_THAT(server.Get(url + "hieght=9"), IsRefusal(400, "UNKNOWN_FIELD", "height"));
  EXPECT_THAT(server.Get(url + "width=9"), IsRefusal(400, "BAD_VALUE", "width"));
  EXPECT_THAT(server.Get(url + "eye=1,2"), IsRefusal(400, "BAD_VALUE", "three numbers"));
  EXPECT_THAT(server.Get(url + "clip=100%"), IsRefusal(400, "BAD_URL", "%25"));
  EXPECT_THAT(server.Get("/v1/models/box/model.glb?x=1"), IsRefusal(400, "UNKNOWN_FIELD", "hash"));
  EXPECT_THAT(server.Get("/v1/worlds/w/snapshot.gif"), IsRefusal(404, "UNKNOWN_ROUTE", ".png"));
  EXPECT_THAT(server.Get("/v2/%0d%0aX:%20y"), IsRefusal(404, "UNKNOWN_ROUTE", "/v2/"));
}

}  // namespace
}  // namespace orrery
