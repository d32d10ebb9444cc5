#include "server/demo/scenery.h"

#include <array>
#include <cmath>
#include <utility>

#include "server/demo/mesh_builder.h"
#include "sim/base/random.h"

namespace orrery::server {
namespace {

constexpr Rgb kBark = 0x7a563a;

void AddTrunk(MeshBuilder& tree, float radius, float height) {
  // It starts underground, so that it can stand on a slope.
  tree.Loft({{-0.4, 1.7F * radius, kBark}, {0.5, radius, kBark}, {height, 0.7F * radius, kBark}},
            6);
}

Asset Faceted(MeshBuilder builder, const std::string& name) {
  builder.Facet();
  return std::move(builder).Finish(name);
}

}  // namespace

Asset MakeGround() {
  constexpr int kPatches = 20;
  constexpr float kSide = 20;
  constexpr std::array<Rgb, 3> kGreens = {0x7fae55, 0x83b258, 0x7baa52};
  Random random(1);
  MeshBuilder ground;
  for (int row = -kPatches / 2; row < kPatches / 2; ++row) {
    for (int column = -kPatches / 2; column < kPatches / 2; ++column) {
      const float x = column * kSide;
      const float z = row * kSide;
      ground.Face({{x, 0, z}, {x, 0, z + kSide}, {x + kSide, 0, z + kSide}, {x + kSide, 0, z}},
                  kGreens[random.Below(kGreens.size())]);
    }
  }
  return std::move(ground).Finish("ground", 1);
}

Asset MakeOak() {
  MeshBuilder oak;
  oak.Ball({0, 4.3, 0}, {2.1, 1.8, 2.1}, 0x6fa844, 9);
  oak.Ball({1.4, 3.2, 0.5}, {1.4, 1.15, 1.4}, 0x5f9a3e, 7);
  oak.Ball({-1.2, 3.3, 0.8}, {1.3, 1.1, 1.3}, 0x7cb34a, 7);
  oak.Ball({-0.2, 3.3, -1.3}, {1.4, 1.1, 1.3}, 0x66a040, 7);
  oak.Roughen(0.14);
  AddTrunk(oak, 0.28, 3);
  return Faceted(std::move(oak), "oak");
}

Asset MakePine() {
  MeshBuilder pine;
  pine.Loft({{1.4, 0, 0x2f6b45}, {1.2, 2.1, 0x2f6b45}, {4.8, 0, 0}}, 7);
  pine.Loft({{3.2, 0, 0x37794b}, {3, 1.65, 0x37794b}, {6.3, 0, 0}}, 7);
  pine.Loft({{4.9, 0, 0x428751}, {4.7, 1.15, 0x428751}, {7.8, 0, 0}}, 7);
  pine.Roughen(0.08);
  AddTrunk(pine, 0.22, 1.6);
  return Faceted(std::move(pine), "pine");
}

Asset MakePoplar() {
  constexpr Rgb kLeaves = 0x8cb544;
  MeshBuilder poplar;
  poplar.Loft({{1.1, 0, kLeaves},
               {1.7, 0.8, kLeaves},
               {3.1, 1.15, kLeaves},
               {5, 1, kLeaves},
               {6.8, 0.55, kLeaves},
               {8, 0, kLeaves}},
              7);
  poplar.Roughen(0.1);
  AddTrunk(poplar, 0.17, 1.6);
  return Faceted(std::move(poplar), "poplar");
}

Asset MakeRock() {
  MeshBuilder rock;
  rock.Ball({0, 0.25, 0}, {0.85, 0.65, 0.7}, 0x9b9a96, 7);
  rock.Ball({0.75, 0.1, 0.4}, {0.45, 0.35, 0.4}, 0x8b8b89, 5);
  rock.Roughen(0.08);
  return Faceted(std::move(rock), "rock");
}

// An arch of planks along z, with a rail on each side.
Asset MakeBridge() {
  constexpr std::array<Rgb, 2> kPlanks = {0xb98a5a, 0xae7f51};
  constexpr int kCount = 16;
  constexpr float kHalfSpan = 6.6;
  constexpr float kRise = 1.1;
  constexpr float kHalfWidth = 2.1;
  const auto deck_at = [](int joint) {
    const float share = 2.0F * joint / kCount - 1;
    return glm::vec3(0, kRise * (1 - share * share), kHalfSpan * share);
  };
  MeshBuilder bridge;
  for (int i = 0; i < kCount; ++i) {
    const glm::vec3 way = deck_at(i + 1) - deck_at(i);
    const float length = glm::length(way) + 0.02F;
    bridge.SetTransform({deck_at(i) + way / 2.0F, AboutX(-glm::degrees(std::atan2(way.y, way.z)))});
    bridge.Block({0, -0.12, 0}, {2 * kHalfWidth, 0.24, length}, kPlanks[i % 2]);
    for (const float x : {0.1F - kHalfWidth, kHalfWidth - 0.1F}) {
      bridge.Block({x, 0.95, 0}, {0.14, 0.1, length}, kBark);
      if (i % 3 == 0) bridge.Block({x, 0.45, 0}, {0.12, 0.9, 0.12}, kBark);
    }
  }
  return std::move(bridge).Finish("bridge");
}

Asset MakeHouse() {
  constexpr Rgb kPlaster = 0xf5ecdc;
  constexpr Rgb kTiles = 0xbf5b3f;
  constexpr Rgb kGlass = 0x3d5568;
  MeshBuilder house;
  house.Block({0, 0.15, 0}, {5.2, 0.5, 6.2}, 0x9b958c);
  house.Block({0, 1.9, 0}, {5, 3, 6}, kPlaster);
  house.Block({1.2, 5.4, -1.2}, {0.7, 1.8, 0.7}, 0x9c6a55);
  house.Block({1.1, 1.3, 3}, {1.1, 2.2, 0.16}, 0x3f6b58);
  // The back is the front, turned half a circle.
  for (const float degrees : {0.0F, 180.0F}) {
    house.SetTransform({.rotation = AboutY(degrees)});
    house.Face({{-2.5, 3.4, 3}, {2.5, 3.4, 3}, {0, 5.9, 3}}, kPlaster);
    house.Block({-1.1, 1.9, 3}, {1.2, 1.1, 0.12}, kGlass);
    house.Block({0, 4.1, 3}, {0.8, 0.9, 0.12}, kGlass);
    for (const float z : {-1.4F, 1.4F}) house.Block({2.5, 1.9, z}, {0.12, 1.1, 1.2}, kGlass);
    house.SetTransform({{0, 6, 0}, AboutY(degrees) * AboutZ(-45)});
    house.Block({2.05, 0, 0}, {4.3, 0.2, 6.7}, kTiles);
  }
  return std::move(house).Finish("house");
}

}  // namespace orrery::server
