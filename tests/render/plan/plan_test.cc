#include "assets/lod/lod.h"
#include "render/plan/planner.h"
#include "render/plan/screen.h"
#include "render/plan/solids.h"
#include "sim/base/random.h"
#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::render {
namespace {

constexpr int kBallTriangles = 1024;

std::shared_ptr<const Model> BallWithLevels() {
  Asset asset = AssetOf(Ball());
  assets::AddLevelsOfDetail(asset);
  return Compiled(std::move(asset));
}

// Balls in a line away from a camera at the origin, the farthest first.
DrawList Queue(int count, double spacing) {
  const auto ball = BallWithLevels();
  DrawList list;
  list.camera.far = 1e5;
  list.quality.shadows = Shadows::kNone;
  for (int i = count; i > 0; --i) AddInstance(list, ball, {{0, 0, 4 + (i - 1) * spacing}});
  return list;
}

// Four triangles, with three vertices each.
Primitive Tetrahedron() {
  const std::array<glm::vec3, 4> corners = {{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Primitive tetrahedron;
  for (const int corner : {0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3}) {
    tetrahedron.indices.push_back(tetrahedron.positions.size());
    tetrahedron.positions.push_back(corners[corner]);
  }
  return tetrahedron;
}

size_t SolidTrianglesOf(Primitive primitive) {
  return PutSolidsFirst(primitive, primitive.indices) / 3;
}

TEST(SolidsTest, AreClosedAndFaceOutwardAndHoldTogether) {
  EXPECT_EQ(SolidTrianglesOf(Tetrahedron()), 4U);
  EXPECT_EQ(SolidTrianglesOf(Ball()), kBallTriangles - 64U);  // Those at the poles have no area.

  Primitive open = Tetrahedron();
  open.indices.resize(9);
  EXPECT_EQ(SolidTrianglesOf(open), 0U);

  Primitive inside_out = Tetrahedron();
  std::ranges::reverse(inside_out.indices);
  EXPECT_EQ(SolidTrianglesOf(inside_out), 0U);

  Primitive with_lid = Tetrahedron();
  with_lid.influences = 1;
  with_lid.weights.assign(12, 1);
  with_lid.joints.assign(12, 0);
  EXPECT_EQ(SolidTrianglesOf(with_lid), 4U);
  std::fill_n(with_lid.joints.begin(), 3, 1);
  EXPECT_EQ(SolidTrianglesOf(with_lid), 0U);
}

TEST(SolidsTest, ComeFirst) {
  Primitive both = Tetrahedron();
  std::vector<uint32_t> expected = both.indices;
  both.positions.insert(both.positions.end(), {{5, 0, 0}, {6, 0, 0}, {5, 1, 0}});
  both.indices.insert(both.indices.begin() + 3, {12, 13, 14});
  expected.insert(expected.end(), {12, 13, 14});
  EXPECT_EQ(PutSolidsFirst(both, both.indices), 12U);
  EXPECT_EQ(both.indices, expected);
}

TEST(CameraTest, MatricesAndFrustumAgree) {
  Random random(TestSeed(1));
  for (const Projection projection : {Projection::kPerspective, Projection::kOrthographic}) {
    Camera camera = Camera::LookingAt({3, 4, 5}, {-1, 0, 2});
    camera.projection = projection;
    camera.height = 6;
    camera.far = 12;
    const glm::dmat4 to_clip = camera.ProjectionMatrix(2) * camera.ViewMatrix();
    int inside = 0;
    for (int i = 0; i < 2000; ++i) {
      const glm::dvec3 point(random.Between(-9, 9), random.Between(-9, 9), random.Between(-9, 9));
      const glm::dvec4 clip = to_clip * glm::dvec4(point, 1);
      const bool seen = MaxComponent(glm::abs(glm::dvec3(clip))) <= clip.w;
      ASSERT_EQ(Touches(camera.ToFrustum(2), Sphere{point, 0}), seen);
      inside += seen;
    }
    EXPECT_GT(inside, 100);
  }
}

TEST(ScreenTest, RectangleFitsAnEllipsoidExactly) {
  Random random(TestSeed(1));
  const glm::vec3 center(-3, -2, 6);
  const glm::vec3 radii(1, 0.3, 2);
  for (const Projection projection : {Projection::kPerspective, Projection::kOrthographic}) {
    const Camera camera = {.projection = projection, .fov_degrees = 100, .height = 12};
    const glm::mat4 to_clip = camera.ProjectionMatrix(2) * camera.ViewMatrix();
    glm::vec2 min(1);
    glm::vec2 max(-1);
    for (int i = 0; i < 5000; ++i) {
      const glm::vec3 ray(random.Between(-1, 1), random.Between(-1, 1), random.Between(-1, 1));
      const glm::vec4 clip = to_clip * glm::vec4(center + radii * glm::normalize(ray), 1);
      min = glm::min(min, glm::vec2(clip) / clip.w);
      max = glm::max(max, glm::vec2(clip) / clip.w);
    }
    EXPECT_LT(glm::distance(OnScreen(to_clip, center, radii), glm::vec4(min, max)), 1e-3);
  }
}

TEST(PlanTest, CrowdOfOneModelIsOneDrawFromFrontToBack) {
  DrawList list = Queue(100, 3);
  list.quality.detail_pixels = 0;
  AddInstance(list, list.instances[0].model, {{0, 0, -5}});
  AddInstance(list, list.instances[0].model, {{50, 0, 5}});
  Planner planner;
  const Plan& plan = planner.PlanFor(list);
  EXPECT_EQ(plan.opaque.size(), 1);
  EXPECT_EQ(plan.instances_drawn, 100);
  EXPECT_EQ(plan.triangles, 100 * kBallTriangles);
  EXPECT_TRUE(std::ranges::is_sorted(plan.copies, std::greater(), &ShapeCopy::number));
}

TEST(PlanTest, DetailGoesBySizeOnScreen) {
  DrawList list = Queue(1, 0);
  Planner planner;
  const auto triangles_at = [&](double distance, double scale) {
    list.instances[0].transform = {.position = {0, 0, distance}, .scale = glm::dvec3(scale)};
    return planner.PlanFor(list).triangles;
  };
  EXPECT_EQ(triangles_at(4, 1), kBallTriangles);
  EXPECT_EQ(triangles_at(4000, 1000), kBallTriangles);
  EXPECT_LT(triangles_at(100, 1), kBallTriangles / 2);
  EXPECT_LT(triangles_at(1000, 1), 30);
  list.camera.fov_degrees = 0.2;
  EXPECT_EQ(triangles_at(1000, 1), kBallTriangles);
}

TEST(PlanTest, BudgetCoarsensAndThenDropsTheSmallest) {
  DrawList list = Queue(200, 1);
  Planner planner;
  ASSERT_GT(planner.PlanFor(list).triangles, 20'000);

  list.quality.triangle_budget = 10'000;
  const Plan& coarser = planner.PlanFor(list);
  EXPECT_LE(coarser.triangles, 10'000);
  EXPECT_GT(coarser.triangles, 4000);
  EXPECT_EQ(coarser.instances_drawn, 200);

  list.quality.triangle_budget = 500;
  const Plan& fewer = planner.PlanFor(list);
  EXPECT_LE(fewer.triangles, 500);
  EXPECT_EQ(fewer.instances_drawn + fewer.instances_over_budget, 200);
  EXPECT_EQ(std::ranges::min(fewer.copies, {}, &ShapeCopy::number).number,
            fewer.instances_over_budget + 1);

  list.quality.triangle_budget = 1;
  EXPECT_EQ(planner.PlanFor(list).instances_drawn, 1);
}

TEST(PlanTest, RigidJointTakesHalfAMatrix) {
  std::vector<glm::vec4> palette;
  const NodeTransform joint{{1, 2, 3}, glm::quat(glm::vec3(1, 2, 3))};
  std::vector<glm::mat4> joints(10, joint.ToMatrix());
  EXPECT_EQ(PackJoints(joints, Skinning::kLinear, palette), JointFormat::kQuaternion);
  EXPECT_EQ(palette.size() * sizeof(glm::vec4), 10 * sizeof(glm::mat4) / 2);

  joints[9][1] += 0.01F * joints[9][0];
  EXPECT_EQ(PackJoints(joints, Skinning::kLinear, palette), JointFormat::kMatrix);
  joints[9] = glm::mat4(0);
  EXPECT_EQ(PackJoints(joints, Skinning::kLinear, palette), JointFormat::kMatrix);
  EXPECT_EQ(palette.size(), 20 + 30 + 30);
}

TEST(PlanTest, ShadowTexelsStayPutAsTheCameraMovesAndTurns) {
  const glm::dvec3 origin(5e6, 0, -5e6);
  DrawList list{.environment = Environment::Outdoors()};
  AddInstance(list, ModelOf(Square()), {origin, Facing({0, 1, 0}), glm::dvec3(1000)});
  const glm::dquat to_sun_space =
      glm::conjugate(Facing(-glm::dvec3(list.environment.sun.direction)));
  Planner planner;
  std::vector<float> radii;
  Random random(TestSeed(1));
  for (int i = 0; i < 20; ++i) {
    const glm::dvec3 eye = origin + glm::dvec3(random.Between(-9, 9), 2, random.Between(-9, 9));
    list.camera = Camera::LookingAt(eye, origin);
    const SunShadows& shadows = planner.PlanFor(list).shadows;
    ASSERT_EQ(shadows.cascades.size(), kMaxCascades);
    for (size_t c = 0; c < kMaxCascades; ++c) {
      const Cascade& cascade = shadows.cascades[c];
      if (i == 0) radii.push_back(cascade.radius);
      EXPECT_EQ(cascade.radius, radii[c]);
      const double texel = 2.0 * cascade.radius / shadows.map_size;
      const glm::dvec3 texels = (to_sun_space * eye + glm::dvec3(cascade.center)) / texel;
      EXPECT_THAT(texels, IsNear(glm::round(texels), 0.01));
    }
  }
  EXPECT_LT(radii[0], 16);
}

}  // namespace
}  // namespace orrery::render
