#include <absl/strings/str_format.h>

#include <map>

#include "assets/bundle/zip.h"
#include "orrery/v1/world.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/rig/rig.h"
#include "tests/arm_files/arm_files.h"
#include "tests/assets/import/gltf/file/gltf_file.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename Messages>
std::vector<std::string> NamesOf(const Messages& messages) {
  std::vector<std::string> names;
  for (const auto& message : messages) names.push_back(message.name());
  return names;
}

absl::StatusOr<v1::ModelInfo> Upload(const TestServer& server, std::string_view header,
                                     std::string_view bytes) {
  return server.caller().Upload(FromJson<v1::UploadModelHeader>(header), bytes);
}

// An upload of exactly these messages.
absl::Status UploadMessages(const TestServer& server, const std::vector<std::string>& messages) {
  rpc::Stream stream = server.caller().Open("UploadModel");
  for (const std::string& json : messages) stream.Write(FromJson<v1::UploadModelRequest>(json));
  stream.CloseWrites();
  return stream.Finish();
}

absl::StatusOr<std::string> Download(const TestServer& server, std::string_view request) {
  auto chunks = server.Watch<v1::DownloadModelResponse>("DownloadModel", request);
  std::string bytes;
  size_t promised = 0;
  while (const auto chunk = chunks.Next()) {
    bytes += chunk->data();
    promised += chunk->size_bytes();
  }
  ORRERY_RETURN_IF_ERROR(chunks.Finish());
  EXPECT_EQ(bytes.size(), promised);
  return bytes;
}

class ModelsTest : public testing::Test {
 protected:
  void SetUp() override { ASSERT_OK_AND_ASSIGN(arm, server.Upload("arm", arm_glb, "arm.glb")); }

  absl::Status Apply(const std::string& world, const std::string& command) const {
    return server.Do("Apply",
                     absl::StrFormat(R"({"world": "%s", "commands": [%s]})", world, command));
  }

  // Makes a world whose entity "robot" is an arm at the end of its clip "bend".
  void AddWorld(const std::string& name) const {
    ASSERT_OK(server.Do("CreateWorld", absl::StrFormat(R"({"name": "%s", "paused": true})", name)));
    ASSERT_OK(Apply(name, R"({"spawn": {"name": "robot", "model": "arm", "animation":
                                 {"clip": "bend", "time": 1, "paused": true}}})"));
  }

  glm::dvec3 HandIn(const std::string& world) const {
    const std::string request = absl::StrFormat(R"({"world": "%s", "entity": "robot"})", world);
    const v1::Pose pose = server.Call<v1::Pose>("GetPose", request).value();
    const auto& matrix = pose.nodes(kHand).matrix();
    return {matrix[12], matrix[13], matrix[14]};
  }

  const std::string arm_glb = GlbOf(ArmAsset());
  TestServer server;
  v1::ModelInfo arm;
};

TEST_F(ModelsTest, DescribesAModel) {
  ASSERT_OK_AND_ASSIGN(const auto info,
                       server.Call<v1::ModelInfo>("GetModel", R"({"name": "arm"})"));
  EXPECT_EQ(info.SerializeAsString(), arm.SerializeAsString());
  EXPECT_EQ(info.revision(), 1);
  EXPECT_THAT(NamesOf(info.clips()), ElementsAre("bend", "swing", "lift", "flex"));
  EXPECT_EQ(info.clips(1).duration(), 2);
  EXPECT_THAT(NamesOf(info.clips(0).markers()), ElementsAre("half"));
  EXPECT_THAT(NamesOf(info.nodes()), ElementsAre("shoulder", "elbow", "hand", "skin"));
  EXPECT_FALSE(info.nodes(kShoulder).has_parent());
  EXPECT_EQ(info.nodes(kHand).parent(), kElbow);
  EXPECT_THAT(info.nodes(kArmSkin).morph_targets(), ElementsAre("bulge"));
  EXPECT_EQ(info.triangles(), ArmModel()->meshes[0].primitives[0].indices.size() / 3);
  EXPECT_NEAR(info.bounds().max().y(), 3, 0.1);  // At the end of "lift".
  EXPECT_EQ(info.sources(0).size_bytes(), arm_glb.size());
  EXPECT_THAT(server.Do("GetModel", R"({"name": "leg"})"), FailsWith("MODEL_NOT_FOUND", "leg"));
}

TEST_F(ModelsTest, ListsInPages) {
  ASSERT_OK_AND_ASSIGN(const auto all, server.Call<v1::ListModelsResponse>("ListModels", "{}"));
  EXPECT_THAT(NamesOf(all.models()), testing::IsSupersetOf({"arm", "box"}));
  std::vector<std::string> paged;
  std::string token;
  do {
    ASSERT_OK_AND_ASSIGN(
        const auto page,
        server.Call<v1::ListModelsResponse>(
            "ListModels", absl::StrFormat(R"({"pageSize": 3, "pageToken": "%s"})", token)));
    ASSERT_THAT(page.models_size(), testing::AllOf(testing::Gt(0), testing::Le(3)));
    for (const v1::ModelInfo& model : page.models()) paged.push_back(model.name());
    token = page.next_page_token();
  } while (!token.empty());
  EXPECT_EQ(paged, NamesOf(all.models()));
}

TEST_F(ModelsTest, ReplacingReachesLiveEntitiesInEveryWorld) {
  AddWorld("a");
  AddWorld("b");
  EXPECT_THAT(HandIn("a"), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  EXPECT_EQ(server.Upload("arm", arm_glb, "arm.glb").value().revision(), 1);

  Asset longer = ArmAsset();
  longer.nodes[kHand].rest.position.y = 3;
  std::ranges::reverse(longer.clips);
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo second, server.Upload("arm", GlbOf(longer)));
  EXPECT_EQ(second.revision(), 2);
  EXPECT_THAT(HandIn("a"), IsNear(glm::dvec3(-3, 1, 0), 1e-3));
  EXPECT_THAT(HandIn("b"), IsNear(glm::dvec3(-3, 1, 0), 1e-3));

  EXPECT_THAT(server.Upload("arm", arm_glb.substr(0, 500)),
              FailsWith("INVALID_MODEL", "cut short"));
  EXPECT_THAT(HandIn("a"), IsNear(glm::dvec3(-3, 1, 0), 1e-3));
  EXPECT_THAT(Download(server, absl::StrFormat(R"({"name": "arm", "hash": "%s"})", arm.hash())),
              FailsWith("MODEL_CHANGED", second.hash()));
}

TEST_F(ModelsTest, DeletingWaitsForTheLastUser) {
  AddWorld("factory");
  const absl::Status refusal = server.Do("DeleteModel", R"({"name": "arm"})");
  EXPECT_THAT(refusal, FailsWith("MODEL_IN_USE", "robot"));
  EXPECT_THAT(refusal, FailsWith("MODEL_IN_USE", "factory"));

  ASSERT_OK(Apply("factory", R"({"despawn": {"entity": "robot"}})"));
  ASSERT_OK(server.Do("DeleteModel", R"({"name": "arm"})"));
  EXPECT_THAT(Apply("factory", R"({"spawn": {"name": "robot", "model": "arm"}})"),
              FailsWith("MODEL_NOT_FOUND", "upload"));
  EXPECT_EQ(server.Upload("arm", arm_glb).value().revision(), 2);
}

TEST_F(ModelsTest, AddedClipsPlayOnLiveEntities) {
  AddWorld("w");
  const std::string header = R"({"name": "arm", "filename": "reach.glb", "addClips": true,
                                 "markers": [{"clip": "reach", "name": "grab", "time": 0.75}]})";
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo info, Upload(server, header, ReachGlb()));
  EXPECT_THAT(NamesOf(info.clips()), ElementsAre("bend", "swing", "lift", "flex", "reach"));
  EXPECT_THAT(NamesOf(info.clips(4).markers()), ElementsAre("grab"));
  EXPECT_EQ(Upload(server, header, ReachGlb()).value().revision(), 2);

  EXPECT_THAT(HandIn("w"), IsNear(glm::dvec3(-1, 1, 0), 1e-3));
  ASSERT_OK(Apply("w", R"({"animate": {"entity": "robot", "animation":
                              {"clip": "reach", "time": 1, "paused": true}}})"));
  EXPECT_THAT(HandIn("w"), IsNear(glm::dvec3(1, 1, 0), 1e-3));

  const std::string source = R"({"name": "arm", "format": "MODEL_FORMAT_SOURCE", "source": )";
  EXPECT_TRUE(Download(server, source + "1}").value() == ReachGlb());
  EXPECT_THAT(Download(server, source + "2}"), FailsWith("SOURCE_NOT_FOUND", "0 to 1"));
}

TEST_F(ModelsTest, SaysWhatNodesAndClipsAreFor) {
  ASSERT_OK_AND_ASSIGN(const auto walker,
                       server.Call<v1::ModelInfo>("GetModel", R"({"name": "walker"})"));
  std::map<std::string, std::string> roles;
  for (const v1::ModelInfo::Node& node : walker.nodes()) {
    EXPECT_EQ(node.joint(), node.name() != "body");
    EXPECT_EQ(node.mesh(), node.name() == "body");
    roles[node.name()] = node.humanoid_role();
  }
  EXPECT_EQ(roles["hips"], "hips");
  EXPECT_EQ(roles["left_forearm"], "leftLowerArm");
  EXPECT_EQ(roles["right_thigh"], "rightUpperLeg");
  const v1::ModelInfo::Clip& walk = walker.clips(1);
  EXPECT_FALSE(walk.travels());
  EXPECT_NEAR(walk.speed(), 1.3, 0.01);
  EXPECT_NEAR(walk.velocity().z(), 1.3, 0.01);
  EXPECT_EQ(walk.strides(), 1);

  v1::Rig message;
  ASSERT_TRUE(message.ParseFromString(
      Download(server, R"({"name": "walker", "format": "MODEL_FORMAT_RIG"})").value()));
  EXPECT_EQ(wire::FromProto(message).value().clips[1].motion.speed(), walk.speed());
}

TEST_F(ModelsTest, AJointMapPairsTheJointsOfAddedClips) {
  GltfFile file;
  file.Set("/nodes/0/name", R"("bone.001")");
  file.Animate(0, 0, "rotation", {0, 1}, {0, 0, 0, 1, 0, 0, -0.7071068F, 0.7071068F});
  const auto add = [&](const std::string& more) {
    return Upload(server, R"({"name": "arm", "addClips": true, "clipName": "tip")" + more + "}",
                  file.Glb());
  };
  EXPECT_THAT(add(""), FailsWith("SKELETON_MISMATCH", "jointMap"));
  EXPECT_THAT(add(R"(, "jointMap": {"bone.001": "knee"})"), FailsWith("BAD_JOINT_MAP", "knee"));
  EXPECT_THAT(Upload(server, R"({"name": "arm", "jointMap": {"a": "b"}})", arm_glb),
              FailsWith("INVALID_UPLOAD", "addClips"));

  AddWorld("w");
  ASSERT_OK(add(R"(, "jointMap": {"bone.001": "elbow"})"));
  ASSERT_OK(Apply("w", R"({"animate": {"entity": "robot", "animation":
                              {"clip": "tip", "time": 1, "paused": true}}})"));
  EXPECT_THAT(HandIn("w"), IsNear(glm::dvec3(1, 1, 0), 1e-3));
  // The same file with another map is another revision.
  ASSERT_OK(add(R"(, "jointMap": {"bone.001": "shoulder"})"));
  EXPECT_THAT(HandIn("w"), IsNear(glm::dvec3(2, 0, 0), 1e-3));
}

TEST_F(ModelsTest, ManyEntitiesArePosedAtOnce) {
  AddWorld("w");
  ASSERT_OK(Apply("w", R"({"spawn": {"name": "point", "transform": {"position": {"x": -9}}}},
      {"spawn": {"name": "ghost", "model": "walker", "hiddenNodes": ["body"],
                 "transform": {"position": {"x": 5}}}})"));
  const auto pose = [&](const std::string& fields) {
    return server.Call<v1::Pose>("GetPose", R"({"world": "w", )" + fields + "}");
  };
  ASSERT_OK_AND_ASSIGN(const v1::Pose all, pose(R"("entities": ["ghost", "point", "robot"])"));
  ASSERT_EQ(all.poses_size(), 3);
  EXPECT_EQ(all.poses(1).entity(), "point");
  EXPECT_EQ(all.poses(2).nodes(2).SerializeAsString(),
            pose(R"("entity": "robot")")->nodes(2).SerializeAsString());
  EXPECT_EQ(all.bounds().min().x(), -9);
  EXPECT_EQ(all.bounds().max().x(), 5) << "what is hidden has no extent";

  ASSERT_OK_AND_ASSIGN(const v1::Pose some,
                       pose(R"("entities": ["ghost", "robot"], "nodes": ["hand", "head"])"));
  EXPECT_THAT(NamesOf(some.poses(0).nodes()), ElementsAre("head"));
  EXPECT_THAT(NamesOf(some.poses(1).nodes()), ElementsAre("hand"));

  EXPECT_THAT(pose(R"("entity": "robot", "nodes": ["head"])"), FailsWith("NODE_NOT_FOUND", "head"));
  EXPECT_THAT(pose(R"("entities": ["robot", "nobody"])"), FailsWith("ENTITY_NOT_FOUND", "nobody"));
  EXPECT_THAT(pose(R"("entity": "robot", "entities": ["robot"])"),
              FailsWith("CONFLICTING_FIELDS", ""));
  std::string many = R"("robot")";
  for (int i = 0; i < 1000; ++i) many += R"(, "robot")";
  EXPECT_THAT(pose(R"("entities": [)" + many + "]"), FailsWith("POSE_TOO_LARGE", "1000"));
}

TEST_F(ModelsTest, DownloadsAsAGlbAndAsARig) {
  ASSERT_OK_AND_ASSIGN(const std::string glb, Download(server, R"({"name": "arm"})"));
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo copy, server.Upload("copy", glb));
  EXPECT_EQ(NamesOf(copy.clips()), NamesOf(arm.clips()));
  EXPECT_EQ(copy.triangles(), arm.triangles());

  ASSERT_OK_AND_ASSIGN(
      const std::string bytes,
      Download(server,
               absl::StrFormat(R"({"name": "arm", "format": "MODEL_FORMAT_RIG", "hash": "%s"})",
                               arm.hash())));
  v1::Rig message;
  ASSERT_TRUE(message.ParseFromString(bytes));
  ASSERT_OK_AND_ASSIGN(const Rig rig, wire::FromProto(message));
  EXPECT_EQ(rig.skeleton.names, NamesOf(arm.nodes()));
  EXPECT_EQ(rig.box, wire::FromProto(arm.bounds()));

  EXPECT_OK(Download(server, R"({"name": "box"})"));
  EXPECT_THAT(Download(server, R"({"name": "box", "format": "MODEL_FORMAT_SOURCE"})"),
              FailsWith("MODEL_IS_BUILTIN", "GLB"));
}

// Over what gRPC takes in one message.
std::string LargeGlb() {
  GltfFile file;
  file.AddView(std::string(9 << 20, 'x'));
  return file.Glb();
}

TEST_F(ModelsTest, ALargeFileTravelsInChunksAndAStalledReaderHoldsNothingUp) {
  const std::string glb = LargeGlb();
  ASSERT_OK(server.Upload("large", glb));
  const char* const request = R"({"name": "large", "format": "MODEL_FORMAT_SOURCE"})";
  auto stalled = server.Watch<v1::DownloadModelResponse>("DownloadModel", request);
  ASSERT_TRUE(stalled.Next());
  rpc::Stream unfinished = server.caller().Open("UploadModel");
  unfinished.Write(FromJson<v1::UploadModelRequest>(R"({"header": {"name": "large"}})"));

  EXPECT_TRUE(Download(server, request).value() == glb);
  EXPECT_OK(server.Do("DeleteModel", R"({"name": "large"})"));
  EXPECT_EQ(server.Stop(), 0);
}

TEST_F(ModelsTest, AZipBringsCompanionsAndAMissingTextureIsAWarning) {
  GltfFile file;
  file.SetInPrimitive("material", 0).Set("/materials/0/emissiveTexture/index", 0);
  file.Set("/textures/0/source", 0).Set("/images/0/uri", R"("glow.png")");
  const std::string text = file.Text("data.bin");
  EXPECT_THAT(server.Upload("lamp", text, "lamp.gltf"), FailsWith("MISSING_FILE", "data.bin"));

  const assets::ZipEntry entries[] = {{"lamp/lamp.gltf", text}, {"lamp/Data.BIN", file.buffer()}};
  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo info,
                       server.Upload("lamp", assets::WriteZip(entries).value(), "lamp.gltf"));
  EXPECT_EQ(info.triangles(), 1);
  EXPECT_THAT(info.warnings(), ElementsAre(HasSubstr("glow.png")));
}

TEST_F(ModelsTest, BadUploadsAreNamedAndChangeNothing) {
  const std::array<const char*, 3> headers[] = {
      {R"({"name": "a/b"})", "INVALID_NAME", "name"},
      {R"({"name": "leg", "addClips": true})", "MODEL_NOT_FOUND", "leg"},
      {R"({"name": "arm", "clipName": "x"})", "INVALID_UPLOAD", "addClips"},
      {R"({"name": "arm", "addClips": true, "skinning": "SKINNING_METHOD_LINEAR"})",
       "INVALID_UPLOAD", "skinning"},
      {R"({"name": "arm", "markers": [{"clip": "jump", "name": "x"}]})", "CLIP_NOT_FOUND", "jump"},
  };
  for (const auto& [header, reason, text] : headers) {
    EXPECT_THAT(Upload(server, header, arm_glb), FailsWith(reason, text)) << header;
  }
  const std::string header = R"({"header": {"name": "arm", "sizeBytes": 9}, "data": "AAAA"})";
  EXPECT_THAT(UploadMessages(server, {}), FailsWith("INVALID_UPLOAD", "header"));
  EXPECT_THAT(UploadMessages(server, {R"({"data": "AAAA"})"}),
              FailsWith("INVALID_UPLOAD", "header"));
  EXPECT_THAT(UploadMessages(server, {header, header}), FailsWith("INVALID_UPLOAD", "header"));
  EXPECT_THAT(UploadMessages(server, {header}), FailsWith("INVALID_UPLOAD", "3 bytes came"));
  EXPECT_THAT(server.Upload("arm", ""), FailsWith("INVALID_MODEL", "empty"));
  EXPECT_THAT(server.Upload("arm", "Dear reader,", "letter.txt"), FailsWith("UNKNOWN_FORMAT", ""));
  EXPECT_EQ(server.Call<v1::ModelInfo>("GetModel", R"({"name": "arm"})").value().revision(), 1);
}

TEST(ModelLimits, NameTheirFlags) {
  const TestServer small({"--max-upload-bytes", "4"});
  EXPECT_THAT(small.Upload("large", LargeGlb()),
              FailsWith("UPLOAD_TOO_LARGE", "--max-upload-bytes"));
  EXPECT_THAT(UploadMessages(
                  small, {R"({"header": {"name": "m"}, "data": "AAAA"})", R"({"data": "AAAA"})"}),
              FailsWith("UPLOAD_TOO_LARGE", "--max-upload-bytes"));

  // More than gRPC buffers, so that the server has begun to read it.
  const TestServer narrow({"--max-uploads", "1"});
  rpc::Stream first = narrow.caller().Open("UploadModel");
  auto chunk = FromJson<v1::UploadModelRequest>(R"({"header": {"name": "m"}})");
  for (int i = 0; i < 24; ++i, chunk.clear_header()) {
    chunk.set_data(std::string(1 << 20, 'x'));
    ASSERT_TRUE(first.Write(chunk));
  }
  EXPECT_THAT(narrow.Upload("m", GltfFile().Glb()), FailsWith("TOO_MANY_UPLOADS", "--max-uploads"));
}

}  // namespace
}  // namespace orrery
