#include "server/demo/windmill.h"

#include <utility>

#include "server/demo/mesh_builder.h"

namespace orrery::server {
namespace {

constexpr Rgb kTimber = 0x6b4a33;
constexpr Rgb kPlanks = 0xb98d5c;
constexpr Rgb kIron = 0x454a52;
constexpr Rgb kWhitewash = 0xf6efe2;
constexpr Rgb kRed = 0xc4493a;

void AddGallery(MeshBuilder& tower) {
  constexpr float kHalfSide = 1.05;
  tower.Loft({{1.9, 2.1, kTimber}, {2.6, 2.8, kTimber}, {2.75, 2.8, kPlanks}, {2.75, 1.9, 0}}, 8);
  for (int side = 0; side < 8; ++side) {
    tower.SetTransform({.rotation = AboutY(45.0F * side)});
    tower.Block({0, 3.5, 2.5}, {2 * kHalfSide, 0.09, 0.09}, kTimber);
    for (const float x : {0.0F, kHalfSide}) tower.Block({x, 3.1, 2.5}, {0.09, 0.8, 0.09}, kTimber);
  }
}

}  // namespace

Asset MakeWindmillFoundation() {
  MeshBuilder raft;
  for (int plank = -4; plank <= 4; ++plank) {
    raft.Block({plank, 0.75, 0}, {0.96, 0.2, 5.8}, plank % 2 == 0 ? kPlanks : 0xad8253);
  }
  for (const float side : {-1.0F, 1.0F}) {
    raft.SetTransform({});
    raft.Block({0, 0.93, 1.5F * side}, {8.6, 0.16, 0.2}, kIron);
    raft.Block({4.25F * side, 1.05, 0}, {0.3, 0.4, 3.8}, kTimber);
    raft.SetTransform({{0, -0.1, 2 * side}, AboutZ(90)});
    raft.Loft({{-5.3, 0, kRed},
               {-5, 0.55, kRed},
               {-4.4, 0.85, kWhitewash},
               {-3.9, 0.85, kRed},
               {3.9, 0.85, kWhitewash},
               {4.4, 0.85, kRed},
               {5, 0.55, kRed},
               {5.3, 0, kRed}},
              10);
  }
  return std::move(raft).Finish("foundation");
}

Asset MakeWindmillTower() {
  constexpr Rgb kStone = 0x9d9489;
  constexpr Rgb kGlass = 0x34495a;
  MeshBuilder tower;
  tower.Block({0, 0.1, 0}, {4.7, 0.36, 4.7}, kTimber);
  tower.Loft({{0.28, 2.45, kStone},
              {2.7, 2.15, kWhitewash},
              {8.5, 1.45, kTimber},
              {8.5, 1.75, kTimber},
              {8.8, 1.75, kRed},
              {8.8, 1.9, kRed},
              {10, 1.65, kRed},
              {10.9, 0.95, kRed},
              {11.4, 0, kRed}},
             8);
  tower.Block({0, 1.15, 2.1}, {1, 1.75, 0.4}, 0x3f6b58);
  for (int side = 0; side < 4; ++side) {
    tower.SetTransform({.rotation = AboutY(90.0F * side)});
    tower.Block({0, 4.7, 1.7}, {0.6, 0.9, 0.3}, kGlass);
    tower.Block({0, 7, 1.43}, {0.5, 0.7, 0.3}, kGlass);
  }
  tower.SetTransform({kBladesOnTower, AboutX(90)});
  tower.Loft({{-1.6, 0.5, kTimber}, {-0.7, 0.4, kTimber}, {-0.7, 0.2, kIron}, {0, 0.2, kIron}}, 8);
  tower.SetTransform({});
  AddGallery(tower);
  tower.Facet();
  return std::move(tower).Finish("tower");
}

Asset MakeWindmillBlades() {
  MeshBuilder blades;
  blades.Ball({0, 0, 0.1}, {0.45, 0.45, 0.4}, kRed, 10);
  for (int blade = 0; blade < 4; ++blade) {
    blades.SetTransform({.rotation = AboutZ(90.0F * blade) * AboutY(12)});
    blades.Block({0, 3, 0}, {0.2, 6, 0.2}, kTimber);
    blades.Block({0.75, 3.6, -0.04}, {1.3, 4.5, 0.03}, 0xfff8e8);
    blades.Block({1.42, 3.6, 0}, {0.08, 4.6, 0.14}, kTimber);
    for (int bar = 0; bar < 6; ++bar) {
      blades.Block({0.6, 1.35F + 0.9F * bar, 0}, {1.7, 0.07, 0.12}, kTimber);
    }
  }
  return std::move(blades).Finish("blades");
}

}  // namespace orrery::server
