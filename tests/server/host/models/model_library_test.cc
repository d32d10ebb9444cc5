#include "server/host/models/model_library.h"

#include <absl/strings/str_cat.h>

#include <deque>
#include <thread>

#include "server/host/imports/importer.h"
#include "tests/assets/import/gltf/file/gltf_file.h"
#include "tests/fixtures/arm.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// A model whose clip "slide" lasts `seconds`.
assets::ImportRequest Slider(float seconds = 1) {
  GltfFile file;
  file.Animate(0, 0, "translation", {0, seconds}, {0, 0, 0, 1, 0, 0});
  return {.filename = "slider.glb", .bytes = file.Set("/animations/0/name", R"("slide")").Glb()};
}

assets::ImportRequest::ClipFile Clips(const std::string& name, float seconds) {
  return {.filename = name + ".glb", .bytes = Slider(seconds).bytes, .name = name};
}

class ModelLibraryTest : public testing::Test, public ModelUsers {
 protected:
  ModelLibraryTest() { library.SetUsers(this); }

  void FindUser(const std::string& name,
                std::function<void(std::optional<std::string>)> done) override {
    visible_when_asked.push_back(library.Find(name).ok());
    std::optional<std::string> user;
    if (!answers.empty()) {
      user = answers.front();
      answers.pop_front();
    }
    done(user);
  }

  void Preserve(const std::string& /*name*/, std::function<void()> done) override { done(); }

  // Like a world, it answers from another thread.
  void Rebind(ModelRef model, std::function<void()> done) override {
    world = std::jthread([this, model = std::move(model), done = std::move(done)] {
      EXPECT_EQ(library.Find(model->name).value(), model);
      rebound.push_back(model->revision);
      done();
    });
  }

  uint64_t RevisionOf(const std::string& name) { return library.Find(name).value()->revision; }

  Importer importer{{.max_running = 2, .program = ORRERY_IMPORT_CHILD}};
  ModelLibrary library{importer, {.max_models = 3}};
  std::deque<std::optional<std::string>> answers;  // To FindUser; after them, nobody.
  std::vector<bool> visible_when_asked;
  std::vector<uint64_t> rebound;
  std::jthread world;
};

TEST_F(ModelLibraryTest, ReplacingRaisesTheRevisionAndWaitsForUsers) {
  EXPECT_THAT(library.Find("m"), FailsWith("MODEL_NOT_FOUND", "upload one"));
  ASSERT_OK_AND_ASSIGN(const auto first, library.Put("m", Slider(1)));
  EXPECT_EQ(first.model->revision, 1);
  EXPECT_THAT(rebound, IsEmpty());

  ASSERT_OK_AND_ASSIGN(const auto second, library.Put("m", Slider(2)));
  EXPECT_THAT(rebound, ElementsAre(2));
  EXPECT_NE(second.model->hash, first.model->hash);
  EXPECT_EQ(second.model->rig().clips[0].duration, 2);
  EXPECT_EQ(first.model->rig().clips[0].duration, 1);
  EXPECT_EQ(library.SourceOf(*second.model).value()->request, Slider(2));
}

TEST_F(ModelLibraryTest, TheSameBytesChangeNothingUnlessTheOptionsDo) {
  ASSERT_OK_AND_ASSIGN(const auto first, library.Put("m", Slider()));
  assets::ImportRequest again = Slider();
  EXPECT_EQ(library.Put("m", again).value().model, first.model);
  again.filename = "renamed.glb";
  EXPECT_EQ(library.Put("m", again).value().model, first.model);
  again.markers = {{"slide", "step", 0.5}};
  EXPECT_EQ(library.Put("m", again).value().model->revision, 2);
  again.skinning = Skinning::kDualQuaternion;
  EXPECT_EQ(library.Put("m", again).value().model->revision, 3);
}

TEST_F(ModelLibraryTest, AFailedChangeKeepsTheOldModel) {
  ASSERT_OK_AND_ASSIGN(const auto first, library.Put("m", Slider()));
  assets::ImportRequest cut = Slider(2);
  cut.bytes.pop_back();
  EXPECT_THAT(library.Put("m", cut), FailsWith("INVALID_MODEL", "cut short"));
  EXPECT_THAT(library.AddClips("m", {.bytes = GltfFile().Glb()}, {}), FailsWith("NO_CLIPS", ""));
  std::stop_source cancelled;
  cancelled.request_stop();
  EXPECT_EQ(library.Put("m", Slider(3), cancelled.get_token()).status().code(),
            absl::StatusCode::kCancelled);
  EXPECT_EQ(library.Find("m").value(), first.model);
  EXPECT_THAT(rebound, IsEmpty());
}

TEST_F(ModelLibraryTest, AFeederThatStartsAgainChangesNothing) {
  for (int run = 0; run < 2; ++run) {
    ASSERT_OK(library.Put("m", Slider()));
    ASSERT_OK(library.AddClips("m", Clips("walk", 2), {{"walk", "step", 1}}));
    ASSERT_OK(library.AddClips("m", Clips("run", 3), {}));
    EXPECT_EQ(RevisionOf("m"), 3);
  }
}

TEST_F(ModelLibraryTest, AnEditedClipFileReplacesItsEarlierSelfAndItsMarkers) {
  EXPECT_THAT(library.AddClips("m", Clips("walk", 2), {}), FailsWith("MODEL_NOT_FOUND", ""));
  ASSERT_OK(library.Put("m", Slider()));
  ASSERT_OK(library.AddClips("m", Clips("walk", 4), {{"walk", "late", 3}}));
  ASSERT_OK_AND_ASSIGN(const auto entry, library.AddClips("m", Clips("walk", 2), {}));
  ASSERT_EQ(entry.model->rig().clips.size(), 2);
  EXPECT_EQ(entry.model->rig().clips[1].duration, 2);
  EXPECT_THAT(entry.model->rig().clips[1].markers, IsEmpty());

  EXPECT_EQ(library.Put("m", Slider(5)).value().model->rig().clips.size(), 1);
}

TEST_F(ModelLibraryTest, ChangesToOneNameAtOnceLoseNothing) {
  ASSERT_OK(library.Put("m", Slider()));
  {
    std::vector<std::jthread> clients(4);
    for (size_t i = 0; i < clients.size(); ++i) {
      clients[i] = std::jthread(
          [this, i] { EXPECT_OK(library.AddClips("m", Clips(absl::StrCat("clip", i), 2), {})); });
    }
  }
  EXPECT_EQ(library.Find("m").value()->rig().clips.size(), 5);
  EXPECT_THAT(rebound, ElementsAre(2, 3, 4, 5));
}

TEST_F(ModelLibraryTest, DeletingIsRefusedInUseEvenIfASpawnRacesIt) {
  ASSERT_OK(library.Put("m", Slider()));
  answers = {"an old entity"};
  EXPECT_THAT(library.Delete("m"), FailsWith("MODEL_IN_USE", "an old entity"));
  EXPECT_THAT(std::exchange(visible_when_asked, {}), ElementsAre(true));

  answers = {std::nullopt, "a new entity"};
  EXPECT_THAT(library.Delete("m"), FailsWith("MODEL_IN_USE", "a new entity"));
  EXPECT_THAT(visible_when_asked, ElementsAre(true, false));
  EXPECT_EQ(RevisionOf("m"), 1);
}

TEST_F(ModelLibraryTest, ARevisionNeverRepeats) {
  ASSERT_OK(library.Put("m", Slider(1)));
  ASSERT_OK(library.Delete("m"));
  EXPECT_THAT(library.Delete("m"), FailsWith("MODEL_NOT_FOUND", ""));
  ASSERT_OK(library.Put("m", Slider(2)));
  EXPECT_EQ(RevisionOf("m"), 2);
}

TEST_F(ModelLibraryTest, AnUploadHidesABuiltinUntilItIsDeleted) {
  library.AddBuiltin("arm", ArmModel());
  const ModelRef builtin = library.Find("arm").value();
  EXPECT_THAT(library.Delete("arm"), FailsWith("MODEL_IS_BUILTIN", ""));
  EXPECT_THAT(library.AddClips("arm", Clips("walk", 1), {}), FailsWith("MODEL_IS_BUILTIN", ""));

  ASSERT_OK(library.Put("arm", Slider()));
  EXPECT_NE(library.Find("arm").value()->hash, builtin->hash);
  ASSERT_OK(library.Delete("arm"));
  EXPECT_EQ(library.Find("arm").value()->hash, builtin->hash);
  EXPECT_THAT(rebound, ElementsAre(2, 3));
}

TEST_F(ModelLibraryTest, NamesAndTheirNumberAreLimited) {
  EXPECT_THAT(library.Put("../m", Slider()), FailsWith("INVALID_NAME", "name"));
  library.AddBuiltin("arm", ArmModel());
  for (const char* name : {"a", "b", "c"}) ASSERT_OK(library.Put(name, Slider()));
  EXPECT_THAT(library.Put("d", Slider()), FailsWith("TOO_MANY_MODELS", "--max-models"));
  EXPECT_OK(library.Put("c", Slider(2)));
}

}  // namespace
}  // namespace orrery::server
