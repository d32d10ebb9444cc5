// The child process, its limits and its queue.

#include "server/host/imports/importer.h"

#include <future>

#include "assets/compiled/compiled.h"
#include "tests/assets/import/support/samples.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

class ImporterTest : public testing::Test {
 protected:
  struct Pending {
    absl::StatusOr<Importer::Ticket> ticket;
    std::future<absl::StatusOr<ImportedModel>> result;
  };

  static Pending Submit(Importer& importer,
                        assets::ImportRequest request = {.bytes = assets::Sample("arm.x")}) {
    std::promise<absl::StatusOr<ImportedModel>> promise;
    auto result = promise.get_future();
    return {importer.Submit(std::make_shared<const assets::ImportRequest>(std::move(request)),
                            [promise = std::move(promise)](auto outcome) mutable {
                              promise.set_value(std::move(outcome));
                            }),
            std::move(result)};
  }

  // Puts a shell script in the child's place, for failures that no file causes reliably.
  void RunInstead(const std::string& script) {
    options.program = folder.Write("child", "#!/bin/sh\n" + script + "\n");
    std::filesystem::permissions(options.program, std::filesystem::perms::owner_all);
  }

  TemporaryFolder folder;
  Importer::Options options{.program = ORRERY_IMPORT_CHILD};
};

TEST_F(ImporterTest, GivesWhatThePipelineGives) {
  Importer importer(options);
  const assets::ImportRequest request{.bytes = assets::Sample("arm.fbx"),
                                      .skinning = Skinning::kDualQuaternion,
                                      .markers = {{"wave", "top", 0.5}},
                                      .clip_files = {{"b.fbx", assets::Sample("arm.fbx"), "wave"}}};
  ASSERT_OK_AND_ASSIGN(const ImportedModel imported, Submit(importer, request).result.get());
  EXPECT_EQ(imported.hash,
            assets::ContentHash(assets::SaveCompiledModel(*assets::ImportModel(request).value())));
  EXPECT_THAT(assets::HandAt(*imported.model, 1, "wave"), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  EXPECT_THAT(Submit(importer, {.bytes = "xof "}).result.get(),
              FailsWith("INVALID_MODEL", "header"));
}

TEST_F(ImporterTest, PassesItsLimitsToTheChild) {
  options.bundle.max_texture_side = 1;
  Importer importer(options);
  const assets::ZipEntry files[] = {{"arm.x", assets::Sample("arm.x")},
                                    {"paint.png", assets::GreyPng()}};
  EXPECT_THAT(Submit(importer, {.bytes = assets::WriteZip(files).value()}).result.get(),
              FailsWith("TEXTURE_TOO_LARGE", "2 x 2"));
}

TEST_F(ImporterTest, StopsAChildThatTakesTooMuchMemory) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer's process cannot be limited";
#endif
  options.max_memory_bytes = 64 << 20;
  Importer importer(options);
  const std::string huge = assets::Sample("arm.x", {{"Mesh {\n    6;", "Mesh { 100000000;"}});
  EXPECT_THAT(Submit(importer, {.bytes = huge}).result.get(),
              FailsWith("IMPORT_OUT_OF_MEMORY", "--max-import-memory-bytes"));
  EXPECT_OK(Submit(importer).result.get());
}

TEST_F(ImporterTest, StopsAChildThatTakesTooLong) {
  RunInstead("exec tail -f /dev/null");
  options.max_seconds = 0.05;
  Importer importer(options);
  EXPECT_THAT(Submit(importer).result.get(), FailsWith("IMPORT_TIMED_OUT", "--max-import-seconds"));
}

TEST_F(ImporterTest, OutlivesAChildThatCrashesOrTalksNonsense) {
  for (const char* script : {"kill -SEGV $$", "exit 3", "exit 0", "echo nonsense"}) {
    RunInstead(script);
    Importer importer(options);
    EXPECT_THAT(Submit(importer).result.get(), FailsWith("IMPORT_CRASHED", "")) << script;
  }
}

TEST_F(ImporterTest, BoundsItsQueueAndCancels) {
  RunInstead("exec tail -f /dev/null");
  options.max_queued = 1;
  Importer importer(options);
  Pending first = Submit(importer);
  Pending second = Submit(importer);
  EXPECT_THAT(Submit(importer).ticket, FailsWith("IMPORT_QUEUE_FULL", "--max-queued-imports"));

  importer.Cancel(first.ticket.value());
  EXPECT_THAT(first.result.get(), FailsWith("IMPORT_CANCELLED", ""));
  Pending third = Submit(importer);
  ASSERT_OK(third.ticket);

  importer.Shutdown();
  EXPECT_THAT(second.result.get(), FailsWith("IMPORT_CANCELLED", ""));
  EXPECT_THAT(third.result.get(), FailsWith("IMPORT_CANCELLED", ""));
  EXPECT_THAT(Submit(importer).ticket, FailsWith("SHUTTING_DOWN", ""));
}

}  // namespace
}  // namespace orrery::server
