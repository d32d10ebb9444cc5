#include "server/demo/walker.h"

#include <utility>

#include "assets/lod/lod.h"
#include "server/demo/mesh_builder.h"
#include "server/demo/walker_skeleton.h"

namespace orrery::server {
namespace {

constexpr Rgb kShell = 0xf4f4f4;
constexpr Rgb kTrim = 0xb4b8c0;
constexpr Rgb kRubber = 0x484d5a;
constexpr Rgb kVisor = 0x171a22;
constexpr Rgb kEyes = 0xffffff;
constexpr Rgb kLegsFromAfar = 0x8a8e97;

glm::vec3 RestPosition(Side side, WalkerJoint joint) {
  return kBones[joint].position * glm::vec3(side, 1, 1);
}

void AddTorso(MeshBuilder& body) {
  body.Loft({{0.79, 0, kRubber, 0.75, 0, {kHips}},
             {0.84, 0.15, kRubber, 0.75, 0, {kHips}},
             {0.94, 0.18, kTrim, 0.72, 0, {kHips}},
             {0.99, 0.175, kShell, 0.72, 0, {kHips, kSpine, 0.4}},
             {1.12, 0.185, kShell, 0.75, 0.005, {kSpine, kChest, 0.3}},
             {1.28, 0.215, kShell, 0.7, 0.01, {kChest}},
             {1.38, 0.185, kShell, 0.65, 0, {kChest}},
             {1.425, 0.06, kRubber, 1, 0, {kChest}},
             {1.49, 0.055, kRubber, 1, 0, {kHead}}},
            10);
  body.Ball({0, 1.22, -0.14}, {0.14, 0.17, 0.1}, kTrim, 6, {kChest});
}

void AddHead(MeshBuilder& body) {
  body.Loft({{1.46, 0, kShell, 0.92, 0, {kHead}},
             {1.48, 0.115, kShell, 0.92, 0, {kHead}},
             {1.55, 0.175, kShell, 0.92, 0, {kHead}},
             {1.65, 0.19, kShell, 0.92, 0, {kHead}},
             {1.735, 0.16, kShell, 0.92, 0, {kHead}},
             {1.785, 0.09, kShell, 0.92, 0, {kHead}},
             {1.8, 0, kShell, 0.92, 0, {kHead}}},
            12);
  // Turned to face forward, so that the visor's outline is one of its rings.
  body.SetTransform({{0, 1.625, 0.112}, AboutX(90)});
  body.Loft({{-0.02, 0.158, kVisor, 0.62, 0, {kHead}},
             {0.052, 0.14, kVisor, 0.6, 0, {kHead}},
             {0.082, 0.085, kVisor, 0.6, 0, {kHead}},
             {0.092, 0, kVisor, 0.6, 0, {kHead}}},
            12);
  for (const Side side : {kLeft, kRight}) {
    body.SetTransform({{0.055F * side, 1.63, 0.194}, AboutX(90)});
    body.Loft({{0, 0.028, kEyes, 1.4, 0, {kHead}}, {0.014, 0, kEyes, 1.4, 0, {kHead}}}, 6);
  }
}

void AddArm(MeshBuilder& body, Side side) {
  const int upper = On(side, kUpperArm);
  const int lower = On(side, kForearm);
  const int hand = On(side, kHand);
  body.SetTransform({{RestPosition(side, kUpperArm).x, 0, 0}});
  body.Loft({{0.84, 0, kShell, 1, 0, {lower}},
             {0.85, 0.054, kShell, 1, 0, {lower}},
             {1.02, 0.056, kTrim, 1, 0, {lower}},
             {1.08, 0.052, kTrim, 1, 0, {lower, upper, 0.5}},
             {1.14, 0.056, kShell, 1, 0, {upper}},
             {1.33, 0.076, kShell, 1, 0, {upper}},
             {1.39, 0.055, kShell, 1, 0, {upper}},
             {1.41, 0, kShell, 1, 0, {upper}}},
            7);
  body.Ball({0, 0.785, 0}, {0.048, 0.078, 0.062}, kRubber, 7, {hand});
}

void AddLeg(MeshBuilder& body, Side side) {
  const int upper = On(side, kThigh);
  const int lower = On(side, kShin);
  const int foot = On(side, kFoot);
  body.SetTransform({{RestPosition(side, kThigh).x, 0, 0}});
  body.Loft({{0.08, 0.055, kShell, 1, 0, {lower, foot, 0.5}},
             {0.15, 0.07, kShell, 1, 0, {lower}},
             {0.41, 0.074, kRubber, 1, 0, {lower}},
             {0.48, 0.068, kRubber, 1, 0.005, {lower, upper, 0.5}},
             {0.56, 0.074, kRubber, 1, 0, {upper}},
             {0.8, 0.092, kRubber, 1, 0, {upper}},
             {0.92, 0.07, kRubber, 1, 0, {upper, kHips, 0.6}}},
            7);
  const float middle = (kHeel + kToe) / 2;
  body.Loft({{0, 0, kRubber, 1.66, middle, {foot}},
             {0, 0.075, kRubber, 1.66, middle, {foot}},
             {0.055, 0.075, kRubber, 1.66, middle, {foot}},
             {0.115, 0.052, kRubber, 1.5, 0.015, {foot}},
             {0.125, 0, kRubber, 1.5, 0.01, {foot}}},
            8);
}

// For some tens of pixels. A polygon of few sides needs a larger radius to look as wide.
void AddMannequin(MeshBuilder& body) {
  body.SetTransform({});
  body.Loft({{0.82, 0.17, kTrim, 0.75, 0, {kHips}},
             {0.98, 0.19, kShell, 0.8, 0, {kHips}},
             {1.34, 0.235, kShell, 0.8, -0.02, {kChest}},
             {1.47, 0, kShell, 0.8, 0, {kChest}}},
            5);
  body.Loft({{1.44, 0, kShell, 0.92, 0, {kHead}},
             {1.53, 0.185, kShell, 0.92, 0, {kHead}},
             {1.72, 0.19, kShell, 0.92, 0, {kHead}},
             {1.815, 0, kShell, 0.92, 0, {kHead}}},
            6);
  body.SetTransform({{0, 1.625, 0.14}, AboutX(90)});
  body.Loft({{0, 0.17, kVisor, 0.62, 0, {kHead}}, {0.07, 0, kVisor, 0.62, 0, {kHead}}}, 5);
  for (const Side side : {kLeft, kRight}) {
    body.SetTransform({{RestPosition(side, kUpperArm).x, 0, 0}});
    body.Loft({{0.7, 0, kRubber, 1, 0, {On(side, kHand)}},
               {0.82, 0.072, kShell, 1, 0, {On(side, kForearm)}},
               {1.08, 0.068, kShell, 1, 0, {On(side, kForearm), On(side, kUpperArm), 0.5}},
               {1.36, 0.092, kShell, 1, 0, {On(side, kUpperArm)}},
               {1.42, 0, kShell, 1, 0, {On(side, kUpperArm)}}},
              3);
    const int shin = On(side, kShin);
    const int foot = On(side, kFoot);
    body.SetTransform({{RestPosition(side, kThigh).x, 0, 0}});
    body.Loft({{0.08, 0.07, kShell, 1, 0, {shin}},
               {0.46, 0.082, kRubber, 1, 0, {shin, On(side, kThigh), 0.5}},
               {0.9, 0.1, kRubber, 1, 0, {On(side, kThigh)}}},
              4);
    body.Loft({{0.01, 0.1, kRubber, 1.66, (kHeel + kToe) / 2, {foot}},
               {0.19, 0, kRubber, 1.66, 0, {foot}}},
              4);
  }
}

// For a handful of pixels.
void AddStickFigure(MeshBuilder& body) {
  body.SetTransform({});
  body.Loft({{0.82, 0.19, kShell, 0.8, 0, {kHips}},
             {1.36, 0.24, kShell, 0.8, 0, {kChest}},
             {1.48, 0, kShell, 0.8, 0, {kChest}}},
            4);
  body.Loft({{1.39, 0, kShell, 1, 0, {kHead}},
             {1.66, 0.26, kShell, 1, 0, {kHead}},
             {1.84, 0, kShell, 1, 0, {kHead}}},
            4);
  for (const Side side : {kLeft, kRight}) {
    body.SetTransform({{RestPosition(side, kUpperArm).x, 0, 0}});
    body.Loft({{0.68, 0, kShell, 1, 0, {On(side, kHand)}},
               {1.38, 0.12, kShell, 1, 0, {On(side, kUpperArm)}}},
              3);
    body.SetTransform({{RestPosition(side, kThigh).x, 0, 0}});
    body.Loft({{0.03, 0.085, kLegsFromAfar, 1, 0, {On(side, kFoot)}},
               {0.88, 0.115, kLegsFromAfar, 1, 0, {kHips}}},
              3);
  }
}

// A simplifier thins limbs to nothing on its way down, which would leave a far crowd of floating
// torsos. So it makes only the levels that are finer than the sculpted ones.
void AddFinerLevels(Asset& asset) {
  std::vector<LevelOfDetail>& levels = asset.meshes[0].primitives[0].levels;
  const std::vector<LevelOfDetail> sculpted = std::exchange(levels, {});
  assets::AddLevelsOfDetail(asset);
  std::erase_if(levels,
                [&](const LevelOfDetail& level) { return level.error >= sculpted[0].error; });
  levels.insert(levels.end(), sculpted.begin(), sculpted.end());
}

// Puts the joints before the node that holds the mesh, and binds the mesh to them.
void AddSkeleton(Asset& asset) {
  std::vector<Asset::Node> joints(kWalkerJoints);
  Skin skin{std::vector<int>(kWalkerJoints), std::vector<glm::mat4>(kWalkerJoints)};
  for (const Side side : {kLeft, kRight}) {
    for (int i = kHips; i <= kFoot; ++i) {
      const auto joint = static_cast<WalkerJoint>(i);
      const Bone& bone = kBones[joint];
      const int index = On(side, joint);
      Asset::Node& node = joints[index];
      node.name = joint < kUpperArm ? "" : side == kLeft ? "left_" : "right_";
      node.name += bone.name;
      node.rest.position = RestPosition(side, joint);
      if (joint != kHips) {
        node.parent = On(side, bone.parent);
        node.rest.position -= RestPosition(side, bone.parent);
      }
      skin.joints[index] = index;
      skin.inverse_bind_matrices[index] = NodeTransform{-RestPosition(side, joint)}.ToMatrix();
    }
  }
  asset.nodes[0].skin = 0;
  asset.nodes.insert(asset.nodes.begin(), joints.begin(), joints.end());
  asset.skins.push_back(std::move(skin));
}

}  // namespace

Asset MakeWalker() {
  MeshBuilder body;
  AddTorso(body);
  AddHead(body);
  for (const Side side : {kLeft, kRight}) {
    AddArm(body, side);
    AddLeg(body, side);
  }
  body.BeginLevel(0.05);
  AddMannequin(body);
  body.BeginLevel(0.13);
  AddStickFigure(body);
  Asset asset = std::move(body).Finish("body", 0.5F);
  AddFinerLevels(asset);
  AddSkeleton(asset);
  asset.clips = MakeWalkerClips();
  return asset;
}

}  // namespace orrery::server
