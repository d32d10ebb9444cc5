#include "tests/assets/export/awkward/awkward.h"

#include <utility>

#include "sim/model/compile/compile.h"
#include "tests/fixtures/arm.h"

namespace orrery {
namespace {

using Interpolation = Track::Interpolation;

Primitive& Tube(Asset& arm) { return arm.meshes.front().primitives.front(); }

void AddSlide(Asset& arm, Interpolation interpolation, std::vector<float> times,
              const std::vector<float>& xs) {
  Track track{.node = kShoulder, .interpolation = interpolation, .times = std::move(times)};
  for (const float x : xs) track.values.insert(track.values.end(), {x, 0, 0});
  arm.clips.push_back({.tracks = {track}});
}

void OddKeys(Asset& arm) {
  AddSlide(arm, Interpolation::kLinear, {-2, -1, 1, 2}, {9, 0, 2, 0});
  AddSlide(arm, Interpolation::kStep, {-2, -1}, {1, 2});
  AddSlide(arm, Interpolation::kLinear, {0, 0, 0.4, 0.4, 0.4, 1}, {9, 0, 1, 9, 3, 4});
  AddSlide(arm, Interpolation::kCubic, {-1, 2}, {0, 1, 3, -2, 4, 0});
  AddSlide(arm, Interpolation::kCubic, {0.5}, {7, 1, 7});
  arm.clips.push_back({.name = "empty"});
}

void JointsUnderTwoRoots(Asset& arm) { arm.nodes[kElbow].parent = kNone; }

void OneNodeAsTwoJoints(Asset& arm) { arm.skins.front().joints[1] = kShoulder; }

void RigidBesideSkinned(Asset& arm) {
  Primitive rigid = Tube(arm);
  rigid.influences = 0;
  rigid.joints.clear();
  rigid.weights.clear();
  arm.meshes.front().primitives.push_back(std::move(rigid));
  arm.nodes[kArmSkin].rest.position = {3, 0, 0};
  arm.nodes.push_back({.name = "unskinned copy", .rest = {.position = {0, 0, -3}}, .mesh = 0});
}

void EightInfluences(Asset& arm) {
  Primitive& tube = Tube(arm);
  Skin& skin = arm.skins.front() = {};
  for (int joint = 0; joint < kMaxInfluences; ++joint) {
    skin.joints.push_back(static_cast<int>(arm.nodes.size()));
    arm.nodes.push_back({.parent = joint % 3, .rest = {.position = {joint, 0, 0}}});
  }
  tube.influences = kMaxInfluences;
  tube.joints.clear();
  tube.weights.clear();
  for (size_t i = 0; i < tube.positions.size() * kMaxInfluences; ++i) {
    tube.joints.push_back(i % kMaxInfluences);
    tube.weights.push_back(static_cast<float>(1 + i % 7));
  }
}

void ValuesOutOfRange(Asset& arm) {
  Primitive& tube = Tube(arm);
  tube.normals.assign(tube.positions.size(), {0, 3, 0});
  tube.normals.front() = glm::vec3(0);
  tube.tangents.assign(tube.positions.size(), glm::vec4(0));
  tube.colors.assign(tube.positions.size(), {2, -1, 0.5, 1});
  tube.uvs = {};
  tube.morph_targets.front() = {};
  Material& material = arm.materials.front();
  material.base_color = {3, -1, 0, 1};
  material.roughness = 2;
  material.emissive = {5, 1, 0};
  material.occlusion_texture = {.image = 0, .uv_set = 1, .rotation_radians = 1};
}

void ExtensionsOutOfRange(Asset& arm) {
  Material& material = arm.materials.emplace_back();
  material.ior = 0.5;
  material.specular = {.factor = 2, .color = {-1, 0, 5}};
  material.transmission.factor = 2;
  material.volume = {.thickness = -1, .attenuation_color = {2, 0, 0}, .attenuation_distance = -1};
  material.clearcoat = {.factor = 2, .texture = {.image = 0, .uv_set = 1}, .roughness = -1};
  material.sheen = {.color = {2, 0, 0}, .roughness = 2};
  arm.variants = {"glass", "none"};
  Tube(arm).variant_materials = {1, kNone};
  arm.nodes[kHand].hidden = true;
}

void BareShapes(Asset& arm) {
  std::vector<Primitive>& primitives = arm.meshes.front().primitives;
  primitives.push_back(
      {.topology = Topology::kLines, .positions = {{0, 0, 0}, {0, 0, 4}}, .indices = {0, 1}});
  Primitive& cloud = primitives.emplace_back(Primitive{.topology = Topology::kPoints});
  cloud.positions.resize(65'536, {0, -1, 0});  // Its last index would restart a 16-bit primitive.
  cloud.indices = {0, 65'535};
}

void NoGeometry(Asset& arm) { arm.meshes.front().primitives.clear(); }

void OneBareNode(Asset& arm) { arm = {.nodes = {{.name = "point"}}}; }

}  // namespace

std::map<std::string, std::shared_ptr<const Model>> AwkwardModels() {
  const std::pair<const char*, void (*)(Asset&)> changes[] = {
      {"odd_keys", OddKeys},
      {"joints_under_two_roots", JointsUnderTwoRoots},
      {"one_node_as_two_joints", OneNodeAsTwoJoints},
      {"rigid_beside_skinned", RigidBesideSkinned},
      {"eight_influences", EightInfluences},
      {"values_out_of_range", ValuesOutOfRange},
      {"extensions_out_of_range", ExtensionsOutOfRange},
      {"bare_shapes", BareShapes},
      {"no_geometry", NoGeometry},
      {"one_bare_node", OneBareNode},
  };
  std::map<std::string, std::shared_ptr<const Model>> models;
  for (const auto& [name, change] : changes) {
    Asset arm = ArmAsset();
    change(arm);
    models[name] = CompileModel(std::move(arm)).value();
  }
  return models;
}

}  // namespace orrery
