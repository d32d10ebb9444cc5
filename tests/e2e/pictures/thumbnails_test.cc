#include <absl/strings/str_cat.h>

#include "tests/e2e/pictures/picture_server.h"
#include "tests/fixtures/arm.h"

namespace orrery {
namespace {

using absl::StrCat;

TEST(ThumbnailsTest, EveryFormatShowsTheSamePictureOverGrpcAndHttp) {
  const PictureServer server;
  ASSERT_OK_AND_ASSIGN(const auto picture,
                       server.Call<v1::Picture>("Thumbnail", R"({"model": "arm"})"));
  const HttpResponse png = server.OfArm("thumbnail.png");
  EXPECT_EQ(png.Header("content-type"), "image/png");
  EXPECT_TRUE(png.body == picture.data());
  const DecodedPicture drawn = DecodePicture(png.body);
  ASSERT_EQ(drawn.width, 512);
  EXPECT_EQ(drawn.At(0, 0)[3], 0);
  // The red upper arm is below the blue forearm.
  EXPECT_GT(drawn.At(250, 400)[0], drawn.At(250, 400)[2] + 80);
  EXPECT_GT(drawn.At(250, 100)[2], drawn.At(250, 100)[0] + 80);

  const HttpResponse webp = server.OfArm("thumbnail.webp");
  EXPECT_EQ(webp.Header("content-type"), "image/webp");
  EXPECT_EQ(OpaquePixels(DecodeWebp(webp.body).at(0)), OpaquePixels(drawn));

  const DecodedPicture on_white =
      DecodePicture(server.OfArm("thumbnail.png?background=white").body);
  const HttpResponse jpeg = server.OfArm("thumbnail.jpg?image_quality=98");
  EXPECT_EQ(jpeg.Header("content-type"), "image/jpeg");
  EXPECT_EQ(DifferingPixels(DecodePicture(jpeg.body), on_white, 16), 0);
  const HttpResponse lossless = server.OfArm("thumbnail.webp?background=white&image_quality=100");
  EXPECT_EQ(DifferingPixels(DecodeWebp(lossless.body).at(0), on_white), 0);
}

TEST(ThumbnailsTest, APreviewHasTheFramesOfTheContactSheet) {
  const PictureServer server;
  const std::string look = "?width=48&background=black&shading=unlit&clip=bend";
  const std::vector<DecodedPicture> frames =
      DecodeWebp(server.OfArm(StrCat("preview.webp", look, "&image_quality=100&frames=3")).body);
  const DecodedPicture sheet =
      DecodePicture(server.OfArm(StrCat("thumbnail.png", look, "&frames=3&columns=1")).body);
  ASSERT_EQ(frames.size(), 3U);
  DecodedPicture stacked = {.width = 48, .height = 3 * 48};
  for (const DecodedPicture& frame : frames) {
    stacked.pixels.insert(stacked.pixels.end(), frame.pixels.begin(), frame.pixels.end());
  }
  EXPECT_EQ(DifferingPixels(stacked, sheet), 0);
  EXPECT_GT(DifferingPixels(frames[0], frames[2]), 50);

  EXPECT_EQ(DecodeWebp(server.OfArm("preview.webp" + look).body).size(), 20U);
  const auto turn = DecodeWebp(server.Get("/v1/models/house/preview.webp?width=32&fps=2").body);
  ASSERT_EQ(turn.size(), 8U);
  EXPECT_GT(DifferingPixels(turn[0], turn[2], 16), 50);
}

TEST(ThumbnailsTest, SuitsACdn) {
  const PictureServer server;
  const std::string url = "/v1/models/arm/thumbnail.png?width=32&shading=unlit";
  const HttpResponse first = server.Get(url);
  const std::string etag = first.Header("etag");
  EXPECT_THAT(etag, testing::MatchesRegex("\"[0-9a-f]+\""));
  EXPECT_EQ(first.Header("cache-control"), "no-cache");

  const HttpResponse head = Fetch(server.http_address(), {.method = "HEAD", .target = url});
  EXPECT_EQ(head.status, 200);
  EXPECT_EQ(head.Header("etag"), etag);
  EXPECT_EQ(head.Header("content-length"), StrCat(first.body.size()));
  const HttpResponse known = server.Get(url, {{"If-None-Match", "\"other\", W/" + etag}});
  EXPECT_EQ(known.status, 304);
  EXPECT_EQ(known.Header("etag"), etag);

  ASSERT_OK_AND_ASSIGN(const auto arm,
                       server.Call<v1::ModelInfo>("GetModel", R"({"name": "arm"})"));
  const std::vector pinned = {url + "&revision=1", StrCat(url, "&hash=", arm.hash())};
  for (const std::string& each : pinned) {
    const HttpResponse response = server.Get(each);
    EXPECT_EQ(response.Header("cache-control"), "max-age=31536000, immutable");
    EXPECT_EQ(response.Header("etag"), etag);
  }

  Asset crooked = ArmAsset();
  crooked.nodes[kElbow].rest.position.x = 1;
  ASSERT_OK(server.Add("arm", std::move(crooked)));
  const HttpResponse changed = server.Get(url, {{"If-None-Match", etag}});
  EXPECT_EQ(changed.status, 200);
  EXPECT_TRUE(changed.body != first.body);
  for (const std::string& each : pinned) ExpectRefusal(server.Get(each), 404, "MODEL_CHANGED");

  ExpectRefusal(server.Get("/v1/models/leg/thumbnail.png?width=8"), 404, "MODEL_NOT_FOUND");
  ASSERT_OK(server.Add("leg", ArmAsset()));
  EXPECT_EQ(server.Get("/v1/models/leg/thumbnail.png?width=8").status, 200);
}

TEST(ThumbnailsTest, RefusesWhatIsWrongOrTooLarge) {
  const PictureServer server({"--max-picture-side", "2000"});
  const auto get = [&](const char* file) { return server.Get(StrCat("/v1/models/arm/", file)); };
  ExpectRefusal(get("thumbnail.png?width=2001"), 400, "PICTURE_TOO_LARGE");
  ExpectRefusal(get("thumbnail.png?frames=241"), 400, "PICTURE_TOO_LARGE");
  ExpectRefusal(get("preview.webp?width=2000&frames=100"), 400, "PICTURE_TOO_LARGE");
  ExpectRefusal(get("thumbnail.png?widht=64"), 400, "UNKNOWN_FIELD");
  ExpectRefusal(get("thumbnail.png?eye=1,1,1&target=1,1,1"), 400, "INVALID_CAMERA");
  ExpectRefusal(get("thumbnail.jpg?output=depth"), 400, "INVALID_FORMAT");
  ExpectRefusal(get("thumbnail.png?clip=jump"), 404, "CLIP_NOT_FOUND");
  ExpectRefusal(get("thumbnail.gif"), 404, "UNKNOWN_ROUTE");

  // More than a gRPC client accepts, which does not concern an HTTP one.
  EXPECT_THAT(server.Do("Thumbnail", R"({"model": "arm", "width": 1100, "output": "DEPTH"})"),
              FailsWith("PICTURE_TOO_LARGE", "maxBytes"));
  EXPECT_GT(get("thumbnail.npy?width=1100&output=depth").body.size(), 4U << 20);
}

}  // namespace
}  // namespace orrery
