// Tokens that are only for some models.

#include "orrery/v1/render.pb.h"
#include "server/access/model_patterns.h"
#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/decoded_picture.h"

namespace orrery {
namespace {

TEST(ModelPatterns, MatchWholeNamesAndNarrowerPatterns) {
  const server::ModelPatterns models{std::vector<std::string>{"knight", "level-*", "a*b*ba", "x?"}};
  for (const char* name : {"knight", "level-", "level-1", "level-1*", "abba", "a1b2ba", "a*b*ba"}) {
    EXPECT_TRUE(models.Covers(name)) << name;
  }
  for (const char* name : {"knights", "knight*", "level*", "*", "my-level-1", "aba", "x*", "xy"}) {
    EXPECT_FALSE(models.Covers(name)) << name;
  }
  EXPECT_TRUE(server::ModelPatterns().Covers("any"));
  EXPECT_FALSE(server::ModelPatterns{std::vector<std::string>()}.Covers("any"));
}

class ModelsClaim : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server_.Upload("level-1", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "l.obj").status());
  }

  TestClient Holder(const std::string& role) const {
    return server_.As(
        server_.Mint(R"({"models": ["box", "c*e", "level-*"], "role": ")" + role + "\"}"));
  }

  static std::vector<std::string> ListedInPages(const TestClient& client) {
    std::vector<std::string> names;
    v1::ListModelsResponse page;
    do {
      page = client
                 .Call<v1::ListModelsResponse>("ListModels", R"({"pageSize": 3, "pageToken": ")" +
                                                                 page.next_page_token() + "\"}")
                 .value();
      for (const v1::ModelInfo& model : page.models()) {
        names.push_back(model.name());
        EXPECT_THAT(model.sources(), testing::IsEmpty());
      }
    } while (!page.next_page_token().empty());
    return names;
  }

  GuardedServer server_;
};

TEST_F(ModelsClaim, ListsAndFetchesOnlyThoseAndNoSources) {
  const TestClient viewer = Holder("viewer");
  EXPECT_THAT(ListedInPages(viewer), testing::ElementsAre("box", "capsule", "cone", "level-1"));
  const std::string level = R"({"name": "level-1"})";
  EXPECT_EQ(server_.Call<v1::ModelInfo>("GetModel", level).value().sources_size(), 1);
  EXPECT_EQ(viewer.Call<v1::ModelInfo>("GetModel", level).value().sources_size(), 0);
  EXPECT_EQ(viewer.Get("/v1/models/level-1/model.glb").status, 200);
  EXPECT_THAT(viewer
                  .Watch<v1::DownloadModelResponse>("DownloadModel",
                                                    R"({"name": "level-1", "format": "source"})")
                  .Finish(),
              FailsWith("SOURCE_FORBIDDEN", ""));

  for (const std::string name : {"sphere", "absent"}) {
    EXPECT_THAT(viewer.Do("GetModel", R"({"name": ")" + name + "\"}"),
                FailsWith("OTHER_MODEL", name));
    for (const char* file : {"/model.glb", "/thumbnail.png", "/preview.webp"}) {
      const std::string url = "/v1/models/" + name + file;
      EXPECT_EQ(viewer.Get(url).Header("orrery-reason"), "OTHER_MODEL") << url;
      EXPECT_THAT(Signed(viewer, url), FailsWith("OTHER_MODEL", name)) << url;
    }
  }
}

TEST_F(ModelsClaim, SpawnsOnlyThoseAndChangesNone) {
  const TestClient admin = Holder("admin");
  const auto apply = [&](const std::string& command) {
    return admin.Do("Apply", R"({"world": "w", "commands": [)" + command + "]}");
  };
  EXPECT_OK(apply(R"({"spawn": {"name": "a", "model": "cone"}}, {"spawn": {"name": "point"}})"));
  for (const char* command :
       {R"({"spawn": {"name": "b", "model": "oak"}})",
        R"({"update": {"entity": "a", "model": "oak"}})",
        R"({"scatter": {"entity": {"name": "c", "model": "oak"}, "count": 1, "disc": {}}})"}) {
    EXPECT_THAT(apply(command), FailsWith("OTHER_MODEL", "oak")) << command;
  }
  EXPECT_THAT(admin.Do("DeleteModel", R"({"name": "level-1"})"), FailsWith("OTHER_MODEL", ""));
  EXPECT_THAT(admin.Upload("level-2", "v 0 0 0\n", "l.obj"), FailsWith("OTHER_MODEL", ""));

  const TestClient player = Holder("player");
  EXPECT_THAT(
      player
          .Watch<v1::SessionUpdate>(
              "Subscribe", R"({"world": "w", "avatar": {"model": "oak"}, )" + kWideView + "}")
          .Finish(),
      FailsWith("OTHER_MODEL", "oak"));
  EXPECT_NO_THROW(Subscriber(player, kWideView + R"(, "avatar": {"model": "box"})"));
}

TEST_F(ModelsClaim, DrawsOnlyThoseInAWorld) {
  const std::string url =
      "/v1/worlds/w/snapshot.png?width=32&height=32&quality=fast&eye=0,1,6&target=0,0,0";
  ASSERT_OK(server_.Apply(R"({"spawn": {"name": "a", "model": "box"}})"));
  const DecodedPicture box_alone = DecodePicture(server_.Get(url).body);
  ASSERT_OK(server_.Apply(
      R"({"spawn": {"name": "b", "model": "sphere", "transform": {"position": [1, 0, 2]}}})"));
  EXPECT_GT(DifferingPixels(DecodePicture(server_.Get(url).body), box_alone), 0);

  const TestClient viewer = Holder("viewer");
  EXPECT_EQ(DifferingPixels(DecodePicture(viewer.Get(url).body), box_alone), 0);
  const HttpResponse by_signature = server_.As("").Get(Signed(viewer, url).value());
  EXPECT_EQ(DifferingPixels(DecodePicture(by_signature.body), box_alone), 0);

  // The two do not share a stream, though they ask for the same.
  const std::string request =
      R"({"world": "w", "width": 32, "eye": [0, 1, 6], "target": [0, 0, 0]})";
  auto whole = server_.Watch<v1::Picture>("StreamFrames", request);
  EXPECT_EQ(whole.Next().value().instances_drawn(), 2);
  EXPECT_EQ(viewer.Watch<v1::Picture>("StreamFrames", request).Next().value().instances_drawn(), 1);
}

TEST_F(ModelsClaim, MintsNoMoreThanItHas) {
  const TestClient admin = Holder("admin");
  const auto mint = [&](const std::string& models) {
    return admin.Call<v1::MintTokenResponse>("MintToken",
                                             R"({"role": "viewer", "models": [)" + models + "]}");
  };
  EXPECT_EQ(ListedInPages(server_.As(mint("").value().token())), ListedInPages(admin));
  EXPECT_THAT(ListedInPages(server_.As(mint(R"("co*e", "level-1*")").value().token())),
              testing::ElementsAre("cone", "level-1"));
  for (const char* wider : {R"("*")", R"("box", "oak")", R"("level*")", R"("c*")"}) {
    EXPECT_THAT(mint(wider), FailsWith("OTHER_MODEL", "models: ")) << wider;
  }
  EXPECT_THAT(mint(R"("")"), FailsWith("INVALID_NAME", "models: "));
  EXPECT_THAT(mint(R"("level-?")"), FailsWith("INVALID_NAME", "models: "));
  EXPECT_THAT(mint('"' + std::string(3000, '*') + '"'), FailsWith("INVALID_NAME", "2048 bytes"));
}

TEST_F(ModelsClaim, ASignedUrlGivesOneGlbFile) {
  const std::string path = "/v1/models/level-1/model.glb";
  ASSERT_OK_AND_ASSIGN(const std::string url, Signed(Holder("player"), path + "?revision=1"));
  const TestClient anyone = server_.As("");
  const HttpResponse file = anyone.Get(url);
  EXPECT_EQ(file.status, 200);
  EXPECT_EQ(file.body, server_.Get(path).body);
  EXPECT_THAT(file.Header("cache-control"), testing::StartsWith("private"));
  EXPECT_EQ(anyone.Get(absl::StrReplaceAll(url, {{"level-1", "box"}})).Header("orrery-reason"),
            "OTHER_URL");
  EXPECT_THAT(server_.As(url.substr(url.rfind('=') + 1))
                  .Watch<v1::DownloadModelResponse>("DownloadModel",
                                                    R"({"name": "level-1", "format": "source"})")
                  .Finish(),
              FailsWith("OTHER_URL", ""));
}

}  // namespace
}  // namespace orrery
