#include "assets/lod/lod.h"

#include <gtest/gtest.h>

#include <limits>

#include "sim/base/random.h"
#include "tests/render/support/props.h"
#include "tests/support/seeds.h"

namespace orrery::assets {
namespace {

using render::Ball;

Primitive WithLevels(Primitive primitive) {
  Asset asset = render::AssetOf(std::move(primitive));
  AddLevelsOfDetail(asset);
  return asset.meshes[0].primitives[0];
}

// No two triangles share a vertex, and the upper ones are red.
Primitive Faceted(const Primitive& smooth) {
  Primitive faceted;
  for (size_t i = 0; i < smooth.indices.size(); ++i) {
    const uint32_t* triangle = &smooth.indices[i / 3 * 3];
    const glm::vec3 middle = smooth.positions[triangle[0]] + smooth.positions[triangle[1]] +
                             smooth.positions[triangle[2]];
    faceted.positions.push_back(smooth.positions[smooth.indices[i]]);
    faceted.normals.push_back(glm::normalize(middle));
    faceted.colors.emplace_back(middle.y > 0, 0, 0, 1);
    faceted.indices.push_back(i);
  }
  return faceted;
}

TEST(LodTest, LevelsHalveAndStateTheirError) {
  const Primitive ball = WithLevels(Ball());
  EXPECT_EQ(ball.indices, Ball().indices);
  ASSERT_GE(ball.levels.size(), 5);
  LevelOfDetail finer{ball.indices, 0};
  for (const LevelOfDetail& level : ball.levels) {
    EXPECT_LE(level.indices.size(), finer.indices.size() * 0.8);
    EXPECT_GE(level.error, finer.error);
    double sag = 0;
    for (const uint32_t* corner = level.indices.data(); corner <= &level.indices.back();
         corner += 3) {
      sag += 1 - glm::length(ball.positions[corner[0]] + ball.positions[corner[1]] +
                             ball.positions[corner[2]]) /
                     3;
    }
    EXPECT_LT(sag / (level.indices.size() / 3.0), 1.5 * level.error);
    finer = level;
  }
}

TEST(LodTest, FlatShadedModelGetsCoarseAndKeepsItsColoursApart) {
  const Primitive ball = WithLevels(Faceted(Ball()));
  ASSERT_GE(ball.levels.size(), 5);
  EXPECT_LE(ball.levels.back().indices.size(), 3 * 16);
  const std::vector<uint32_t>& indices = ball.levels[2].indices;
  for (size_t i = 0; i < indices.size(); i += 3) {
    float lowest = 1;
    float highest = -1;
    float reds = 0;
    for (size_t corner = i; corner < i + 3; ++corner) {
      lowest = std::min(lowest, ball.positions[indices[corner]].y);
      highest = std::max(highest, ball.positions[indices[corner]].y);
      reds += ball.colors[indices[corner]].r;
    }
    const bool straddles = lowest < -0.01 && highest > 0.01;
    EXPECT_TRUE(straddles || reds == 0 || reds == 3);
  }
}

TEST(LodTest, ManySmallPiecesGetCoarse) {
  Primitive leaves;
  Random random(TestSeed(1));
  for (int i = 0; i < 500; ++i) {
    const glm::vec3 place(random.Between(-1, 1), random.Between(-1, 1), random.Between(-1, 1));
    for (const glm::vec3 corner : {glm::vec3(0.01, 0, 0), {0.1, 0, 0}, {0, 0.1, 0}}) {
      leaves.indices.push_back(leaves.positions.size());
      leaves.positions.push_back(place + corner);
    }
  }
  const std::vector<LevelOfDetail> levels = WithLevels(leaves).levels;
  ASSERT_FALSE(levels.empty());
  EXPECT_LT(levels.back().indices.size(), leaves.indices.size() / 10);
}

TEST(LodTest, FlatMeshIsNotSimplifiedForFree) {
  Primitive disc = Ball();
  for (glm::vec3& position : disc.positions) position.y = 0;
  const std::vector<LevelOfDetail> levels = WithLevels(disc).levels;
  ASSERT_FALSE(levels.empty());
  EXPECT_GT(levels.front().error, 0.01);
}

TEST(LodTest, StraightLimbIsNotSimplifiedAsIfItNeverBent) {
  Primitive limb = Ball();  // Stretched to 2 m by 2 cm, with a joint for each 20 cm.
  for (glm::vec3& position : limb.positions) position *= glm::vec3(0.01, 1, 0.01);
  const Primitive rigid = WithLevels(limb);
  limb.influences = 1;
  for (const glm::vec3& position : limb.positions) {
    limb.joints.push_back(5 * (position.y + 1));
    limb.weights.push_back(1);
  }
  const Primitive skinned = WithLevels(limb);
  EXPECT_GT(skinned.levels.back().error, 0.2);
  EXPECT_LT(rigid.levels.back().error, 0.15);
}

TEST(LodTest, LeavesAloneWhatIsNotValid) {
  std::vector<Primitive> broken(6, Ball());
  broken[0].indices[7] = 1'000'000;
  broken[1].indices.pop_back();
  broken[2].positions[40].x = std::numeric_limits<float>::quiet_NaN();
  broken[3].positions[40].x = 1e38F;
  broken[4].positions.clear();
  broken[5].topology = Topology::kLines;
  for (const Primitive& primitive : broken) EXPECT_TRUE(WithLevels(primitive).levels.empty());

  Primitive odd = Ball();
  odd.normals.resize(3);
  odd.colors.assign(odd.positions.size(), glm::vec4(std::numeric_limits<float>::quiet_NaN()));
  EXPECT_FALSE(WithLevels(odd).levels.empty());
  odd.positions.assign(odd.positions.size(), glm::vec3(1));
  EXPECT_TRUE(WithLevels(odd).levels.empty());
}

}  // namespace
}  // namespace orrery::assets
