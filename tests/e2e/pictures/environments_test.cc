#include "orrery/v1/environment.pb.h"
#include "tests/e2e/pictures/picture_server.h"
#include "tests/fixtures/looks.h"
#include "tests/support/files.h"

namespace orrery {
namespace {

HttpResponse PutPanorama(const TestServer& server, const std::string& name,
                         const std::string& file) {
  return server.Send({.method = "PUT", .target = "/v1/environments/" + name, .body = file});
}

std::vector<std::string> EnvironmentNames(const TestServer& server, int page_size = 0) {
  std::vector<std::string> names;
  v1::ListEnvironmentsRequest request;
  request.set_page_size(page_size);
  do {
    const auto page =
        server.caller().Unary<v1::ListEnvironmentsResponse>("ListEnvironments", request).value();
    for (const v1::EnvironmentInfo& info : page.environments()) names.push_back(info.name());
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return names;
}

// 'r', 'g' or 'b' for the channel that stands out in the middle of a picture, or else '-'.
char HueOf(const HttpResponse& response) {
  const DecodedPicture picture = DecodePicture(response.body);
  const DecodedPicture::Pixel pixel = picture.At(picture.width / 2, picture.height / 2);
  for (int i = 0; i < 3; ++i) {
    if (pixel[i] > 80 + std::max(pixel[(i + 1) % 3], pixel[(i + 2) % 3])) return "rgb"[i];
  }
  return '-';
}

constexpr char kFromTheFront[] =
    ".png?width=16&eye=0,0,3&target=0,0,0&lighting.sun_intensity=0&lighting.fill_intensity=0";

TEST(EnvironmentsTest, AreListedBoundedKeptAndDeleted) {
  const TemporaryFolder folder;
  const std::vector<std::string> flags = {"--data-dir",         folder.path() / "data",
                                          "--max-environments", "2",
                                          "--max-upload-bytes", "64KiB"};
  const std::string file = TwoColorPanorama('r', 'g');
  {
    const TestServer server(flags);
    EXPECT_THAT(PutPanorama(server, "yard", file).body, testing::HasSubstr(R"("width":16)"));
    ExpectRefusal(PutPanorama(server, "yard", file.substr(0, 99)), 400, "BAD_PANORAMA");
    ExpectRefusal(PutPanorama(server, "yard", std::string(70'000, '#')), 413, "UPLOAD_TOO_LARGE");
    ExpectRefusal(PutPanorama(server, "a%20b", file), 400, "INVALID_NAME");
    ExpectRefusal(PutPanorama(server, "none", file), 400, "INVALID_NAME");
    EXPECT_EQ(PutPanorama(server, "hall", file).status, 200);
    ExpectRefusal(PutPanorama(server, "third", file), 429, "TOO_MANY_ENVIRONMENTS");
    EXPECT_EQ(PutPanorama(server, "hall", file).status, 200);
  }
  const TestServer server(flags);
  EXPECT_THAT(EnvironmentNames(server), testing::ElementsAre("hall", "studio", "yard"));
  EXPECT_EQ(EnvironmentNames(server, 1), EnvironmentNames(server));
  EXPECT_EQ(
      server.Call<v1::DownloadEnvironmentResponse>("DownloadEnvironment", R"({"name": "yard"})")
          .value()
          .data(),
      file);
  EXPECT_OK(server.Do("DeleteEnvironment", R"({"name": "yard"})"));
  EXPECT_THAT(server.Do("GetEnvironment", R"({"name": "yard"})"),
              FailsWith("ENVIRONMENT_NOT_FOUND", "yard"));

  // An upload hides the built-in one until it is deleted.
  const auto studio = [&] {
    return server.Call<v1::EnvironmentInfo>("GetEnvironment", R"({"name": "studio"})").value();
  };
  EXPECT_EQ(PutPanorama(server, "studio", file).status, 200);
  EXPECT_FALSE(studio().builtin());
  EXPECT_THAT(EnvironmentNames(server), testing::ElementsAre("hall", "studio"));
  EXPECT_OK(server.Do("DeleteEnvironment", R"({"name": "studio"})"));
  EXPECT_TRUE(studio().builtin());
  EXPECT_THAT(server.Do("DeleteEnvironment", R"({"name": "studio"})"),
              FailsWith("ENVIRONMENT_IS_BUILTIN", ""));
}

TEST(EnvironmentsTest, LightThumbnailsAndWorlds) {
  const PictureServer server;
  const std::string thumbnail =
      std::string("/v1/models/box/thumbnail") + kFromTheFront + "&lighting.environment=e";
  ExpectRefusal(server.Get(thumbnail), 404, "ENVIRONMENT_NOT_FOUND");
  ASSERT_EQ(PutPanorama(server, "e", TwoColorPanorama('r', 'g')).status, 200);
  const HttpResponse first = server.Get(thumbnail);
  EXPECT_EQ(HueOf(first), 'g');
  EXPECT_EQ(HueOf(server.Get(thumbnail + "&quality=fast")), 'g');
  EXPECT_EQ(HueOf(server.Get(thumbnail + "&lighting.environment_yaw_degrees=180")), 'r');

  ASSERT_EQ(PutPanorama(server, "e", TwoColorPanorama('r', 'b')).status, 200);
  const HttpResponse second =
      server.Get(thumbnail + "&revision=1", {{"If-None-Match", first.Header("etag")}});
  EXPECT_EQ(HueOf(second), 'b');
  EXPECT_EQ(second.Header("cache-control"), "no-cache");

  const std::string snapshot = std::string("snapshot") + kFromTheFront;
  server.Apply(R"({"setLighting": {"lighting": {"environment": "e"}}})");
  EXPECT_EQ(HueOf(server.OfWorld(snapshot + "&background=environment")), 'r');
  server.Apply(R"({"spawn": {"name": "box", "model": "box"}})");
  EXPECT_EQ(HueOf(server.OfWorld(snapshot)), 'b');
  ExpectRefusal(server.Get("/v1/worlds/w/" + snapshot + "&lighting.environment=f"), 404,
                "ENVIRONMENT_NOT_FOUND");
  EXPECT_EQ(HueOf(server.OfWorld(snapshot + "&lighting.environment=none")), '-');
  EXPECT_NE(server.OfArm("thumbnail.png?width=16&lighting.environment=none").body,
            server.OfArm("thumbnail.png?width=16").body);

  ASSERT_OK(server.Do("DeleteEnvironment", R"({"name": "e"})"));
  ASSERT_OK_AND_ASSIGN(const auto picture,
                       server.Call<v1::Picture>("Snapshot", R"({"world": "w", "width": 16})"));
  EXPECT_THAT(picture.warnings(), testing::ElementsAre(testing::HasSubstr("the studio lights it")));
}

}  // namespace
}  // namespace orrery
