#include "tests/e2e/pictures/picture_server.h"

#include <absl/strings/str_format.h>
#include <webp/demux.h>

#include <chrono>
#include <cstring>

#include "assets/export/glb.h"
#include "sim/model/compile/compile.h"
#include "tests/fixtures/arm.h"

namespace orrery {
namespace {

// At its usual priority, drawing would wait for every other test on the machine.
std::vector<std::string> AtFullPriority(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--render-nice", "0"});
  return flags;
}

HttpResponse ExpectServed(HttpResponse response) {
  EXPECT_EQ(response.status, 200) << response.body;
  return response;
}

}  // namespace

PictureServer::PictureServer(std::vector<std::string> flags, const Environment& environment)
    : TestServer(AtFullPriority(std::move(flags)), environment) {
  EXPECT_OK(Add("arm", ArmAsset()));
  EXPECT_OK(Do("CreateWorld", R"({"name": "w", "tickHz": 10, "paused": true})"));
}

absl::StatusOr<v1::ModelInfo> PictureServer::Add(const std::string& name, Asset asset) const {
  return Upload(name, assets::ExportGlb(*CompileModel(std::move(asset)).value()).value());
}

void PictureServer::Apply(std::string_view commands) const {
  EXPECT_OK(Do("Apply", absl::StrFormat(R"({"world": "w", "commands": [%s]})", commands)));
}

HttpResponse PictureServer::OfArm(std::string_view file) const {
  return ExpectServed(Get(absl::StrFormat("/v1/models/arm/%s", file)));
}

HttpResponse PictureServer::OfWorld(std::string_view file) const {
  return ExpectServed(Get(absl::StrFormat("/v1/worlds/w/%s", file)));
}

void ExpectRefusal(const HttpResponse& response, int status, const std::string& reason) {
  EXPECT_EQ(response.status, status) << reason;
  EXPECT_THAT(response.body, testing::HasSubstr('"' + reason + '"'));
  EXPECT_EQ(response.Header("cache-control"), "no-store") << reason;
  EXPECT_EQ(response.Header("etag"), "") << reason;
}

HttpResponse OnceThereIsRoom(const TestServer& server, const HttpRequest& request) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(kPatienceSeconds);
  while (true) {
    HttpResponse response = Fetch(server.http_address(), request);
    if (response.status != 429 || std::chrono::steady_clock::now() > end) return response;
  }
}

std::vector<DecodedPicture> DecodeWebp(std::string_view file) {
  const WebPData data = {reinterpret_cast<const uint8_t*>(file.data()), file.size()};
  const std::unique_ptr<WebPAnimDecoder, void (*)(WebPAnimDecoder*)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo info;
  if (WebPAnimDecoderGetInfo(decoder.get(), &info) == 0) return {};

  std::vector<DecodedPicture> frames;
  uint8_t* rgba = nullptr;
  int end_milliseconds = 0;
  while (WebPAnimDecoderGetNext(decoder.get(), &rgba, &end_milliseconds) != 0) {
    DecodedPicture& frame = frames.emplace_back();
    frame.width = static_cast<int>(info.canvas_width);
    frame.height = static_cast<int>(info.canvas_height);
    frame.pixels.resize(frame.width * frame.height);
    std::memcpy(frame.pixels.data(), rgba, 4 * frame.pixels.size());
  }
  return frames;
}

}  // namespace orrery
