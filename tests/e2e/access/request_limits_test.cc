// What a request may cost before it is refused.

#include "server/access/request_limits.h"

#include <absl/strings/str_cat.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/unknown_field_set.h>

#include <fstream>

#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

std::string Repeated(std::string_view text, size_t count) {
  std::string whole;
  whole.reserve(text.size() * count);
  for (size_t i = 0; i < count; ++i) whole += text;
  return whole;
}

// A serialised field of `number` that holds a message or a string.
std::string WireField(int number, const std::string& contents) {
  google::protobuf::UnknownFieldSet fields;
  fields.AddLengthDelimited(number, contents);
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

class LargeRequests : public testing::Test {
 protected:
  static HttpResponse PostProto(const TestClient& client, const std::string& method,
                                std::string bytes) {
    return client.Send({.method = "POST",
                        .target = "/orrery.v1." + method,
                        .headers = {{"Content-Type", "application/proto"}},
                        .body = std::move(bytes)});
  }

  // The most memory that the server has had in use.
  size_t PeakMebibytes() {
    std::ifstream status(absl::StrCat("/proc/", server_.process().pid(), "/status"));
    std::string word;
    while (status >> word && word != "VmHWM:") continue;
    size_t kibibytes = 0;
    EXPECT_TRUE(status >> kibibytes);
    return kibibytes >> 10;
  }

  GuardedServer server_{{"--max-batch", "1000"}};
};

TEST_F(LargeRequests, AreRefusedWithoutBeingParsed) {
  // An ApplyRequest of 4 MB, which would take over 400 MB to parse. This process need not parse it
  // either: it sends the commands as unknown fields.
  v1::ApplyRequest batch;
  batch.set_world("w");
  const std::string empty_spawn = WireField(v1::Command::kSpawnFieldNumber, "");
  auto* const unknown = v1::ApplyRequest::GetReflection()->MutableUnknownFields(&batch);
  for (int i = 0; i < 1'000'000; ++i) {
    unknown->AddLengthDelimited(v1::ApplyRequest::kCommandsFieldNumber, empty_spawn);
  }
  const std::string bytes = batch.SerializeAsString();

  const size_t before = PeakMebibytes();
  for (const auto& [token, reason] : {std::pair<std::string, std::string>("", "TOKEN_REQUIRED"),
                                      {"wrong", "INVALID_TOKEN"},
                                      {kViewerToken, "ROLE_FORBIDS"},
                                      {kPlayerToken, "REQUEST_TOO_LARGE"},
                                      {kAdminToken, "BATCH_TOO_LARGE"}}) {
    const TestClient client = server_.As(token);
    EXPECT_EQ(ReasonOf(client.caller().Unary<v1::ApplyResponse>("Apply", batch).status()), reason);
    EXPECT_EQ(PostProto(client, "WorldService/Apply", bytes).Header("orrery-reason"), reason);

    rpc::Stream stream = client.caller().Open("ApplyStream");
    stream.Write(batch);
    v1::ApplyStreamResponse answer;
    EXPECT_EQ(stream.Read(answer) ? answer.error().reason() : ReasonOf(stream.Finish()), reason);
  }
  EXPECT_LT(PeakMebibytes() - before, 150);
}

TEST_F(LargeRequests, WithManyEmptyPartsAreRefusedWithoutBeingParsed) {
  const std::string layers = Repeated(WireField(v1::Spawn::kLayersFieldNumber, ""), 3'000'000);
  const size_t before = PeakMebibytes();
  const HttpResponse response =
      PostProto(server_.As(kViewerToken), "SessionService/AnimatePrivately",
                Repeated(WireField(v1::AnimatePrivatelyRequest::kNodesFieldNumber, ""), 3'000'000));
  EXPECT_EQ(response.Header("orrery-reason"), "REQUEST_TOO_LARGE");
  EXPECT_THAT(response.body, testing::HasSubstr("--max-request-bytes"));

  const std::string command = WireField(v1::Command::kSpawnFieldNumber, layers + layers);
  EXPECT_EQ(PostProto(server_, "WorldService/Apply",
                      WireField(v1::ApplyRequest::kCommandsFieldNumber, command))
                .Header("orrery-reason"),
            "REQUEST_TOO_LARGE");
  EXPECT_LT(PeakMebibytes() - before, 150);
}

TEST(RequestLimits, AllowTheDensestUsefulBatch) {
  // 16 MB of paths whose points are all at the origin, and so take two bytes each.
  const std::string path = Repeated(WireField(v1::Motion::Path::kPointsFieldNumber, ""), 10'000);
  const std::string motion = WireField(v1::Motion::kPathFieldNumber, path);
  const std::string spawn = WireField(v1::Spawn::kMotionsFieldNumber, motion);
  const std::string command = WireField(v1::ApplyRequest::kCommandsFieldNumber,
                                        WireField(v1::Command::kSpawnFieldNumber, spawn));
  const server::RequestLimits limits;
  const std::string bytes = Repeated(command, limits.max_request_bytes / command.size());
  google::protobuf::io::ArrayInputStream input(bytes.data(), static_cast<int>(bytes.size()));
  EXPECT_OK(limits.Check(*v1::ApplyRequest::descriptor(), input));
}

TEST_F(LargeRequests, WithinTheLimitsAreApplied) {
  v1::ApplyRequest batch;
  batch.set_world("w");
  for (int i = 0; i < 1000; ++i) {
    v1::Spawn& spawn = *batch.add_commands()->mutable_spawn();
    spawn.set_name(absl::StrCat("e", i));
    (*spawn.mutable_attributes())["note"].set_string_value(std::string(3000, 'n'));
  }
  ASSERT_OK_AND_ASSIGN(const auto applied,
                       server_.caller().Unary<v1::ApplyResponse>("Apply", batch));
  EXPECT_EQ(applied.ids_size(), 1000);

  const std::string cut = batch.SerializeAsString().substr(0, 2'500'000);
  EXPECT_EQ(PostProto(server_, "WorldService/Apply", cut).Header("orrery-reason"), "BAD_PROTOBUF");
}

TEST_F(LargeRequests, InJsonAreNotParsedForAStranger) {
  const auto reason = [&](const std::string& token, const std::string& method,
                          const std::string& json) {
    return server_.As(token).Post(method, json).Header("orrery-reason");
  };
  for (const std::string& broken : {std::string("{"), std::string(100'000, '{')}) {
    EXPECT_EQ(reason("", "WorldService/Apply", broken), "TOKEN_REQUIRED");
    EXPECT_EQ(reason(kViewerToken, "WorldService/Apply", broken), "ROLE_FORBIDS");
    EXPECT_EQ(reason(kAdminToken, "WorldService/Apply", broken), "BAD_JSON");
  }
  // Reading these commands would fail, so the count has to come first.
  EXPECT_EQ(reason(kAdminToken, "WorldService/Apply",
                   R"({"world": "w", "commands": [)" + Repeated("7,", 1000) + "7]}"),
            "BATCH_TOO_LARGE");
  EXPECT_THAT(server_
                  .Post("SessionService/AnimatePrivately",
                        R"({"nodes": [)" + Repeated("{},", 250'000) + "{}]}")
                  .body,
              testing::HasSubstr("more than 250000 values"));
}

}  // namespace
}  // namespace orrery
