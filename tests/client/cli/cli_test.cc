#include <absl/strings/str_split.h>

#include <array>

#include "assets/bundle/zip.h"
#include "assets/export/glb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/methods.h"
#include "tests/e2e/harness/decoded_picture.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/fixtures/arm.h"
#include "tests/fixtures/looks.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Outcome {
  int status;
  std::string output;
  std::string errors;
};

MATCHER_P2(ExitsWith, status, text, "") {
  *result_listener << "which is " << arg.status << ": " << arg.output << arg.errors;
  return arg.status == status && arg.errors.find(text) != std::string::npos;
}

// Each test runs in a folder of its own, which holds arm.glb.
class CliTest : public testing::Test {
 protected:
  explicit CliTest(const std::vector<std::string>& flags = {}) : server(flags) {
    fs::current_path(folder.path());
    folder.Write("arm.glb", arm_glb);
  }
  ~CliTest() override { fs::current_path(root); }

  // Spaces part the arguments.
  std::unique_ptr<Process> Start(const std::string& line, std::string_view input = "") const {
    const std::vector<std::string> arguments = absl::StrSplit(line, ' ', absl::SkipEmpty());
    return std::make_unique<Process>("orrery", arguments, environment, input);
  }

  Outcome Try(const std::string& line, std::string_view input = "") const {
    const auto process = Start(line, input);
    return {process->Wait(), process->output(), process->errors()};
  }

  // What it prints. It has to succeed.
  std::string Do(const std::string& line, std::string_view input = "") const {
    const Outcome outcome = Try(line, input);
    EXPECT_EQ(outcome.status, 0) << "orrery " << line << "\n" << outcome.errors;
    return outcome.output;
  }

  const fs::path root = fs::current_path();
  const std::string arm_glb = assets::ExportGlb(*ArmModel()).value();
  TemporaryFolder folder;
  TestServer server;
  Environment environment = {{"ORRERY_SERVER", server.grpc_address()}};
};

TEST_F(CliTest, ManagesEnvironments) {
  folder.Write("room.hdr", TwoColorPanorama('r', 'g'));
  EXPECT_EQ(Do("environment add room.hdr"), "room: 16 x 8 pixels\n");
  EXPECT_THAT(Do("environment list"),
              ContainsRegex("\nroom +16 x 8 +uploaded\nstudio .* built in\n"));
  EXPECT_THAT(Do("environment show room"), ContainsRegex("\npixels +16 x 8\nsource +uploaded\n"));
  EXPECT_EQ(Do("environment export room -o -"), TwoColorPanorama('r', 'g'));
  EXPECT_THAT(Try("environment export room"), ExitsWith(1, "FILE_EXISTS"));
  EXPECT_THAT(Try("environment add arm.glb"), ExitsWith(1, "BAD_PANORAMA"));
  Do("environment remove room");
  EXPECT_THAT(Try("thumbnail box --environment room"), ExitsWith(1, "ENVIRONMENT_NOT_FOUND"));
}

TEST_F(CliTest, WarnsThatASnapshotLacksItsEnvironment) {
  folder.Write("room.hdr", TwoColorPanorama('r', 'g'));
  Do("environment add room.hdr");
  Do("world create hall");
  Do("feed hall", R"({"commands": [{"setLighting": {"lighting": {"environment": "room"}}}]})"
                  "\n");
  Do("environment remove room");
  EXPECT_THAT(Try("snapshot hall --width 32"), ExitsWith(0, "warning: the world's environment"));
}

TEST_F(CliTest, SetsAndRemovesALabel) {
  Do("world create w");
  Do("spawn w pump --label 12");
  EXPECT_THAT(Do("show w pump"), HasSubstr(R"({"text":"12"})"));
  Do("label w pump --name --attribute heat");
  EXPECT_THAT(Do("show w pump"), HasSubstr(R"({"name":true,"attribute":"heat"})"));
  EXPECT_THAT(Try("label w pump --color f00"), ExitsWith(1, "nothing to show"));
  Do("label w pump");
  EXPECT_THAT(Do("show w pump"), Not(HasSubstr("label")));
}

TEST_F(CliTest, ManagesModels) {
  EXPECT_THAT(Do("model add arm.glb"), ContainsRegex("^arm: revision 1, .* 4 nodes, 4 clips\n$"));
  EXPECT_EQ(FromJson<v1::ModelInfo>(Do("model add limb arm.glb --json")).name(), "limb");
  EXPECT_THAT(Do("model list"), ContainsRegex("^NAME +REVISION.*\narm +1 .*\nlimb +1 "));
  EXPECT_THAT(Do("model show arm"),
              AllOf(ContainsRegex("\nbend +1 +half at 0.5\n"), HasSubstr("\n  elbow\n    hand\n")));
  ASSERT_OK(server.Upload("bare", arm_glb, /*filename=*/""));
  EXPECT_THAT(Do("model show bare"), ContainsRegex("\nsource +an unnamed file, "));

  EXPECT_THAT(Try("model export arm"), ExitsWith(1, "may be the original"));
  EXPECT_TRUE(Do("model export arm --format source -o -") == arm_glb);
  Do("model export limb");
  EXPECT_TRUE(FileContents("limb.glb").starts_with("glTF"));
  EXPECT_EQ(Do("model remove limb"), "limb: removed\n");
  EXPECT_THAT(Try("model show limb"), ExitsWith(1, "(MODEL_NOT_FOUND)"));

  folder.Write("bad.glb", "glTF");
  EXPECT_THAT(Try("model add bad.glb limb.glb"), ExitsWith(1, "1 of 2 files failed"));
  EXPECT_OK(server.Do("GetModel", R"({"name": "limb"})"));
  EXPECT_THAT(Try("model add arm.glb old/arm.fbx"), ExitsWith(2, "would both be named arm"));
}

TEST_F(CliTest, NotesAModelOfUnusualSize) {
  folder.Write("sail.obj", "v 0 0 0\nv 150 0 0\nv 0 20 0\nf 1 2 3\n");
  EXPECT_THAT(Try("model add sail.obj"), ExitsWith(0, "sail measures 150 m"));
  EXPECT_THAT(Try("model add arm.glb").errors, Not(HasSubstr("measures")));
}

TEST_F(CliTest, ShowsAnUploadsProgressOnlyOnATerminal) {
  EXPECT_EQ(Try("model add arm.glb").errors, "");
  environment["ORRERY"] = fs::read_symlink("/proc/self/exe").parent_path() / "../bin/orrery";
  Process terminal("/usr/bin/script", {"-qec", "\"$ORRERY\" model add arm.glb", "/dev/null"},
                   environment);
  EXPECT_EQ(terminal.Wait(), 0);
  EXPECT_THAT(terminal.output(), ContainsRegex("arm.glb: sent .*KiB of .*arm: revision 1"));
}

TEST_F(CliTest, ReplaysAWorldAndShowsItsClock) {
  Do("world create w --paused --set historySeconds=60");
  Do("feed w", R"({"commands": [{"spawn": {"name": "a"}},)"
               R"({"moveTo": {"entity": "a", "position": [1, 0, 0]}}]})");
  Do("world step w 60");
  Do("despawn w a");
  EXPECT_THAT(Do("watch w --ago 1.5 --pace 0 --once"), ContainsRegex("0.500 +enter +a at 0.5"));
  EXPECT_THAT(Do("world events w --last 2 --kind arrival"), ContainsRegex("1.000 +arrival +a\n$"));
  EXPECT_EQ(Do("world events w --last 50"), Do("world events w"));
  EXPECT_THAT(Do("world clock w"), ContainsRegex("Z +0 +paused\n.*Z +2 +paused\n.*Z +2 +now\n$"));

  auto updates = server.Watch<v1::SessionUpdate>(
      "Subscribe", R"({"world": "w", "view": {"region": {"sphere": {"radius": 5}}}})");
  const std::string secret = updates.Next().value().session();
  EXPECT_THAT(Do("session replay w " + secret + " --at 1 --pace 0"), HasSubstr("time 1 s"));
  EXPECT_EQ(updates.Next().value().entered_size(), 1);
}

TEST_F(CliTest, ChangesAndReadsAWorld) {
  Do("model add arm.glb");
  EXPECT_EQ(Do("world create w --paused --tick-hz 10"), "w: paused, tick 0, time 0 s\n");
  EXPECT_EQ(
      Do("spawn w robot -m arm --at -4,0,0 --clip bend --tag a --tag [b] --set attributes.n=3"),
      "robot: spawned, id 1\n");
  Do("spawn w model --model box --scale 2");
  EXPECT_EQ(Do("world step w 5"), "w: paused, tick 5, time 0.5 s\n");
  EXPECT_THAT(Do("pose w robot"), ContainsRegex("\nhand +-4.707 +1.707 +0\n"));
  Do("animate w robot --advance -.5 --pause");
  EXPECT_THAT(Do("pose w robot"), ContainsRegex("\nhand +-4 +2 +0\n"));
  EXPECT_EQ(Do("query w --center -4,0,0 --radius 1"),
            "ID  NAME   MODEL  POSITION  CLIP           PARENT  TAGS\n"
            "1   robot  arm    -4,0,0    bend (paused)          [b], a\n");
  EXPECT_THAT(Do("show w robot"), ContainsRegex("\nposition +-4,0,0\n.*\nattribute +n = 3\n"));
  EXPECT_THAT(Do("raycast w --from 5,0,0 --direction -1,0,0"),
              ContainsRegex("\nmodel .* 4 +1,0,0"));
  EXPECT_EQ(Do("overlap w robot model"), "not touching\n");
  Do("move w robot --to 0,0,0");
  EXPECT_TRUE(FromJson<v1::OverlapResponse>(Do("--json overlap w robot model")).touching());

  Do("despawn w --tag a");
  EXPECT_THAT(Do("world list"), ContainsRegex("\nw +1 +10 +5 +0.5 +paused\n"));
  EXPECT_THAT(Do("world resume w --pace 2"), HasSubstr("running at 2x"));
  Do("world pause w");
  EXPECT_THAT(Do("world show w"), HasSubstr("10 Hz, paused"));
  EXPECT_EQ(Do("world delete w --json"), "{}\n");
}

TEST_F(CliTest, WalksAnEntityOverSolidGround) {
  Do("world create w --paused");
  Do("spawn w floor --model box --at 0,-0.5,0 --scale 20,1,20 --solid");
  Do("spawn w ada");
  const auto after_a_second = [&](const std::string& command) {
    Do(command);
    Do("world step w 30");
    return Do("show w ada");
  };
  EXPECT_THAT(after_a_second("navigate w ada --to 3,0,0 --speed 9"), HasSubstr(" 3,0,0\n"));
  EXPECT_THAT(after_a_second("steer w ada --velocity -2,0,0"), HasSubstr(" 1,0,0\n"));
  EXPECT_THAT(
      after_a_second("navigate w ada --patrol 1,0,4 --patrol 0,0,0 --speed 9 --set waitSeconds=5"),
      HasSubstr(" 1,0,4\n"));
  EXPECT_EQ(Do("navigate w ada --stop"), "ada: stopped\n");
  EXPECT_THAT(Do("path w --to 5,0,5"), HasSubstr("5,0,5"));
  EXPECT_THAT(Try("steer w ada"), ExitsWith(2, "--velocity"));
}

TEST_F(CliTest, LoadsAndExportsAScene) {
  fs::copy(root / "client/examples/park.yaml", ".");
  EXPECT_EQ(Do("scene load park.yaml"), "park: 102 entities, 0 models uploaded\n");
  Do("world pause park");
  Do("world export park -o saved.json");
  Do("scene load saved.json --world again");
  EXPECT_EQ(Do("query again"), Do("query park"));
}

TEST_F(CliTest, CallsAnyMethod) {
  const std::string methods = Do("call");
  for (const rpc::Method* method : rpc::AllMethods()) {
    EXPECT_THAT(methods, HasSubstr(" " + method->name() + " "));
  }
  Do("call CreateWorld @" + folder.Write("w.json", "\xEF\xBB\xBF{\"name\": \"w\"}\r\n").string());
  EXPECT_EQ(FromJson<v1::World>(Do("call WorldService/GetWorld -", R"({"name": "w"})")).name(),
            "w");
  EXPECT_THAT(Do("call ApplyStream --set world=w --set commands.spawn.name=a"),
              HasSubstr(R"("ids":["1"])"));
  EXPECT_THAT(Do(R"(call DownloadModel {"name":"box"})"), HasSubstr(R"("filename":"box.glb")"));
  EXPECT_THAT(Try("call Getworld"), ExitsWith(2, "GetWorld"));
  EXPECT_THAT(Try(R"(call GetWorld {"world":"w"})"), ExitsWith(2, "there is no field \"world\""));
}

TEST_F(CliTest, FeedsLinesAndNamesTheBadOnes) {
  Do("world create w");
  const Outcome fed = Try("feed w", R"({"commands": [{"spawn": {"name": "a"}}]}

{"commands": [
{"commands": [{"spawn": {"name": "a"}}]}
{"commands": [{"spawn": {"name": "b\u001b[2J"}}]})");
  EXPECT_THAT(fed, AllOf(ExitsWith(1, "line 3: this is not valid JSON"),
                         ExitsWith(1, "line 4: commands[0]"), ExitsWith(1, "2 of 5 lines")));
  EXPECT_THAT(Do("query w"), HasSubstr(" b\\u001b[2J "));
}

TEST_F(CliTest, WatchesLive) {
  Do("world create w --paused");
  Do("spawn w near -m box");
  const auto watch = Start("watch w --radius 10 --moves");
  const auto events = Start("events w --after 0 --kind clip-end --count 1");
  ASSERT_TRUE(watch->WaitForOutput("1 entity in view"));
  Do("spawn w far --at 100,0,0");
  for (const auto& [change, news] : {
           std::pair{"move w near --to 1,2,3", "move           near to 1,2,3"},
           std::pair{"label w near Crate", "change         near (box) at 1,2,3: label\n"},
           std::pair{"move w near --to 50,0,0", "leave          near"},
           std::pair{"spawn w waver -m walker --clip wave --set animation.loop=once",
                     "enter          waver (walker) at 0,0,0"},
           std::pair{"world step w 90", "clip-end       waver  wave"},
           std::pair{"despawn w waver", "despawn        waver"},
       }) {
    Do(change);
    ASSERT_TRUE(watch->WaitForOutput(news)) << watch->output();
  }
  EXPECT_THAT(watch->output(), Not(HasSubstr("far")));
  EXPECT_EQ(events->Wait(), 0);
  EXPECT_EQ(events->output(), "     2.500  clip-end       waver  wave\n");

  EXPECT_THAT(Do("session list w"), ContainsRegex("\n1 +yes +plain +0 "));
  Do("session close w 1");
  watch->Wait();
  EXPECT_THAT(Do("watch w --min 90,-1,-1 --max 110,1,1 --once --json"), HasSubstr("\"far\""));
}

TEST_F(CliTest, SavesPictures) {
  Do("world create w");
  Do("spawn w crate -m box");
  EXPECT_THAT(Do("snapshot w --width 64"), HasSubstr("w.png: saved"));
  EXPECT_EQ(DecodePicture(FileContents("w.png")).height, 36);
  Do("snapshot w --width 64 --eye -3,2,5 -o w.JPG");
  EXPECT_TRUE(FileContents("w.JPG").starts_with("\xFF\xD8"));
  EXPECT_EQ(Do("thumbnail walker --width 32 --clip run -o -"),
            server.Get("/v1/models/walker/thumbnail.png?width=32&clip=run").body);
  EXPECT_THAT(Try("snapshot w -o w.gif"), ExitsWith(2, ".png"));
  EXPECT_THAT(Try("snapshot w --width 8 -o absent/w.png"), ExitsWith(1, "cannot write"));
}

TEST_F(CliTest, SavesVideos) {
  Do("world create w --paused");
  Do("spawn w crate -m box");
  EXPECT_THAT(
      Do("clip w --width 64 --quality fast --seconds 1 --fps 5 --follow crate --orbit-speed 90"),
      HasSubstr("w.mp4: saved"));
  EXPECT_TRUE(FileContents("w.mp4") ==
              server
                  .Get("/v1/worlds/w/clip.mp4?width=64&quality=fast&seconds=1&fps=5&follow=crate"
                       "&orbit_degrees_per_second=90")
                  .body);
  Do("thumbnail arm.glb --width 32 --quality fast --frames 3 --format mp4");
  EXPECT_THAT(FileContents("arm.glb.mp4"), HasSubstr("avcC"));
  EXPECT_THAT(Try("clip w -o w.png"), ExitsWith(2, ".mp4"));
  EXPECT_THAT(Try("clip w --seconds 1000"), ExitsWith(1, "--max-clip-frames"));
}

TEST_F(CliTest, ShowsRolesAndHidesParts) {
  EXPECT_THAT(Do("model show walker"),
              AllOf(ContainsRegex("left_thigh +leftUpperLeg\n"), HasSubstr("1.3 m/s, in place")));
  Do("world create w");
  Do("spawn w a -m walker --hide body --hide head");
  Do("spawn w b -m walker");
  Do("parts w a --show body --hide hips");
  EXPECT_THAT(Do("show w a"), ContainsRegex("hidden nodes +head, hips\n"));
  EXPECT_THAT(Do("pose w a --and b --node head"),
              ContainsRegex("\na/head [^\n]*\nb/head [^\n]*\n$"));

  Do("model add arm.glb");
  EXPECT_THAT(Try("model add arm --add-clips arm.glb --joint elbow=knee"),
              ExitsWith(1, "BAD_JOINT_MAP"));
}

TEST_F(CliTest, DrawsAFolderOfFilesAndLeavesTheServerAsItWas) {
  const std::string models = Do("model list");
  for (const char* name : {"art/a/scene.glb", "art/b/scene.glb"}) folder.Write(name, arm_glb);
  for (const char* name : {"art/a/._scene.glb", "art/a/scene.png", "art/bad.fbx"}) {
    folder.Write(name, "not a model");
  }
  EXPECT_THAT(Try("thumbnail art --width 48 -o out"),
              AllOf(ExitsWith(1, "art/bad.fbx: "), ExitsWith(1, "1 of 3 files failed")));
  EXPECT_GT(OpaquePixels(DecodePicture(FileContents("out/a/scene.glb.png"))), 100);
  EXPECT_EQ(FileContents("out/a/scene.glb.png"), FileContents("out/b/scene.glb.png"));

  Do("thumbnail arm.glb art/a/scene.glb --width 48");
  EXPECT_EQ(FileContents("arm.glb.png"), FileContents("art/a/scene.glb.png"));
  EXPECT_EQ(FileContents("art/a/scene.png"), "not a model");

  EXPECT_THAT(Try("thumbnail arm.glb --clip jog"), ExitsWith(1, "CLIP_NOT_FOUND"));
  EXPECT_THAT(Try("thumbnail leg.glb"), ExitsWith(1, "FILE_NOT_FOUND"));
  EXPECT_THAT(Try("thumbnail art -o one.png"), ExitsWith(2, "folder"));
  EXPECT_EQ(Do("model list"), models);
}

TEST_F(CliTest, DrawsTheZipsInAFolderAndSaysWhatItPassesOver) {
  folder.Write("art/arm.zip",
               assets::WriteZip(std::array{assets::ZipEntry{"a.glb", arm_glb}}).value());
  folder.Write("art/notes.zip",
               assets::WriteZip(std::array{assets::ZipEntry{"a.txt", "a"}}).value());
  folder.Write("art/a.blend", "BLENDER");
  folder.Write(
      "art/a.stl",
      "solid\nfacet outer loop vertex 0 0 0 vertex 1 0 0 vertex 0 1 0 endloop endfacet endsolid");
  EXPECT_THAT(Try("thumbnail art --width 48"), AllOf(ExitsWith(0, "art/a.blend: passed over"),
                                                     ExitsWith(0, "art/notes.zip: passed over")));
  for (const char* picture : {"art/arm.zip.png", "art/a.stl.png"}) {
    EXPECT_GT(OpaquePixels(DecodePicture(FileContents(picture))), 100) << picture;
  }
}

TEST_F(CliTest, SaysWhatAPictureLacks) {
  folder.Write("bare.obj", "mtllib ch\u00EAne.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  Do("model add bare.obj");
  EXPECT_THAT(Try("thumbnail bare --width 8"), ExitsWith(0, "is missing"));
  EXPECT_THAT(server.Get("/v1/models/bare/thumbnail.png?width=8").Header("orrery-warnings"),
              HasSubstr(R"(["material library \"ch\u00eane.mtl\" is missing)"));
}

TEST_F(CliTest, HelpsAndTellsKindsOfFailureApart) {
  EXPECT_THAT(Do("--help"), AllOf(HasSubstr("thumbnail"), HasSubstr("Exit status")));
  EXPECT_THAT(Do("world step --help"), HasSubstr("TICKS"));
  EXPECT_THAT(Try(""), ExitsWith(2, "Usage: orrery"));
  EXPECT_THAT(Try("model"), ExitsWith(2, "export"));
  EXPECT_THAT(Try("spwan w a"), ExitsWith(2, "spwan"));
  EXPECT_THAT(Try("spawn w"), ExitsWith(2, "ENTITY"));
  EXPECT_THAT(Try("spawn w a --at 1,2"), ExitsWith(2, "--at: transform.position: expected three"));
  EXPECT_THAT(Try("spawn w a"), ExitsWith(1, "WORLD_NOT_FOUND"));
  EXPECT_THAT(Try("world list --ca arm.glb"), ExitsWith(2, "PEM"));
  EXPECT_THAT(Try("world list --tls"), ExitsWith(3, "--tls or --ca only if"));
  EXPECT_THAT(Try("world list --server http://" + server.http_address()),
              ExitsWith(3, "not its HTTP one"));

  ASSERT_EQ(server.Stop(), 0);
  for (const char* line :
       {"world list", "model add arm.glb", "watch w", "thumbnail arm.glb box", "feed w"}) {
    EXPECT_THAT(Try(line), ExitsWith(3, "no server answers at " + server.grpc_address())) << line;
  }
}

}  // namespace
}  // namespace orrery
