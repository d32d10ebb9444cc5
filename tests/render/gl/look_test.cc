// Materials, lights and backgrounds.

#include <set>

#include "sim/math/color.h"
#include "tests/render/gl/pixels.h"
#include "tests/render/support/drawing.h"
#include "tests/render/support/props.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

Image Quarters() { return ImageOf(2, {kRed, kGreen, kBlue, kWhite}); }

TEST(LookTest, PictureAndTextureAreTheRightWayUp) {
  const Material material{.base_color_texture = {.image = 0, .nearest = true}, .unlit = true};
  const Frame frame = DrawAlone(Textured(Square(), material, Quarters()), {.position = {-1, 1, 0}});
  EXPECT_THAT(PixelAt(frame, 8, 8), Is(kRed));
  EXPECT_THAT(PixelAt(frame, 24, 8), Is(kGreen));
  EXPECT_THAT(PixelAt(frame, 8, 24), Is(kBlue));
  EXPECT_EQ(PixelAt(frame, 48, 48), kClear);
  EXPECT_EQ(frame.triangles, 2);
}

TEST(LookTest, EverySrgbValueComesBackAsItWentIn) {
  Image ramp{.width = 256, .height = 1};
  for (int i = 0; i < 256; ++i) {
    const auto value = static_cast<uint8_t>(i);
    ramp.rgba.insert(ramp.rgba.end(), {value, value, value, 255});
  }
  DrawList list = FrontView();
  list.width = 512;
  const Material material{.base_color_texture = {.image = 0, .nearest = true}, .unlit = true};
  const Frame frame = DrawAlone(Textured(Square(), material, ramp), {.scale = {16, 1, 1}}, list);
  for (int i = 0; i < 256; ++i) EXPECT_THAT(PixelAt(frame, 2 * i, 32), Is({i, i, i, 255})) << i;
}

TEST(LookTest, FactorVertexColourAndTintMultiplyInLinearLight) {
  Primitive square = Square();
  square.colors.assign(4, {1, 0.5, 1, 1});
  DrawList list = FrontView();
  AddInstance(list, ModelOf(square, Flat({0.5, 0.5, 1, 1}))).tint = {1, 1, 0.002, 1};
  EXPECT_EQ(Middle(Draw(list)), glm::ivec4(188, 137, 7, 255));
}

TEST(LookTest, FineTextureAveragesInLinearLight) {
  Primitive square = Square();
  for (glm::vec2& uv : square.uvs[0]) uv *= 333;
  const glm::ivec4 black(0, 0, 0, 255);
  const Material material{.base_color_texture = {.image = 0}, .unlit = true};
  const Frame frame =
      DrawAlone(Textured(square, material, ImageOf(2, {kWhite, black, black, kWhite})));
  for (int x = 20; x < 44; ++x) EXPECT_THAT(PixelAt(frame, x, 30), Is({188, 188, 188, 255}, 2));
}

TEST(LookTest, TextureFollowsItsSetTransformAndWrap) {
  Primitive square = Square();
  square.uvs[1] = std::exchange(square.uvs[0], std::vector(4, glm::vec2(0)));
  const auto top_left = [&](Wrap wrap) {
    const Texture texture{
        .image = 0, .uv_set = 1, .wrap_u = wrap, .nearest = true, .offset = {1, 0}};
    const Material material{.base_color_texture = texture, .unlit = true};
    const Frame frame = DrawAlone(Textured(square, material, Quarters()));
    return std::pair(PixelAt(frame, 24, 24), PixelAt(frame, 40, 24));
  };
  EXPECT_THAT(top_left(Wrap::kRepeat), testing::Pair(Is(kRed), Is(kGreen)));
  EXPECT_THAT(top_left(Wrap::kMirror), testing::Pair(Is(kGreen), Is(kRed)));
  EXPECT_THAT(top_left(Wrap::kClamp), testing::Pair(Is(kGreen), Is(kGreen)));
}

TEST(LookTest, SmoothEdgesHaveNoDarkFringe) {
  const glm::vec4 color = Color{1, 0.8F, 0.4F}.Linear();
  const Frame frame = DrawAlone(ModelOf(Square(), Flat(color)), Turned(10, {0, 0, 1}));
  std::set<int> alphas;
  for (int i = 0; i < 64 * 64; ++i) {
    const glm::ivec4 pixel = PixelAt(frame, i % 64, i / 64);
    alphas.insert(pixel.a);
    EXPECT_THAT(pixel, pixel.a == 0 ? Is(kClear) : Is({255, 204, 102, pixel.a}, 3));
  }
  EXPECT_GE(alphas.size(), 5);
}

TEST(LookTest, AlphaModes) {
  const auto middle = [](float alpha, AlphaMode mode) {
    return Middle(DrawAlone(ModelOf(Square(), Flat({1, 0, 0, alpha}, mode))));
  };
  EXPECT_EQ(middle(0.4F, AlphaMode::kOpaque), kRed);
  EXPECT_EQ(middle(0.4F, AlphaMode::kMask), kClear);
  EXPECT_EQ(middle(0.6F, AlphaMode::kMask), kRed);
  EXPECT_THAT(middle(0.4F, AlphaMode::kBlend), Is({255, 0, 0, 102}));

  DrawList list = FrontView();
  AddInstance(list, ModelOf(Square(), Flat(
                                          {
                                              1,
                                              0,
                                              0,
                                              0.6,
                                          },
                                          AlphaMode::kMask)))
      .tint.a = 0.2F;
  EXPECT_THAT(Middle(Draw(list)), Is({255, 0, 0, 51}));
}

TEST(LookTest, BlendsBackToFrontWhateverTheOrder) {
  DrawList list = FrontView();
  AddInstance(list, ModelOf(Square(), Flat({1, 0, 0, 0.5}, AlphaMode::kBlend)), {{0, 0, 2}});
  AddInstance(list, ModelOf(Square(), Flat({0, 1, 0, 0.5}, AlphaMode::kBlend)), {{0, 0, 1}});
  AddInstance(list, ModelOf(Square(), Flat({0, 0, 1, 1})));
  AddInstance(list, ModelOf(Square(), Flat({1, 1, 1, 0.5}, AlphaMode::kBlend)), {{0, 0, -1}});
  EXPECT_THAT(Middle(Draw(list)), Is({128, 64, 64, 255}));
  std::ranges::reverse(list.instances);
  EXPECT_THAT(Middle(Draw(list)), Is({128, 64, 64, 255}));
}

TEST(LookTest, BackIsHiddenUnlessDoubleSidedAndThenLitLikeTheFront) {
  const Transform away = Turned(180, {0, 1, 0});
  EXPECT_EQ(Middle(DrawAlone(ModelOf(Square()), away)), kClear);
  EXPECT_THAT(Middle(DrawAlone(ModelOf(Square(), {.double_sided = true}), away)),
              Is(Middle(DrawAlone(ModelOf(Square())))));
}

TEST(LookTest, InsideOfADoubleSidedSolidShowsWhereItCanBeSeen) {
  const auto ball = ModelOf(Ball(), {.double_sided = true});
  EXPECT_LT(MeanDifference(DrawAlone(ball), DrawAlone(ModelOf(Ball()))), 0.01);
  EXPECT_LT(MeanDifference(DrawAlone(ball), DrawAlone(ball, {.scale = {1, 1, -1}})), 0.1);

  DrawList cut_open = FrontView();
  cut_open.camera.near = 9.5;
  EXPECT_EQ(Middle(DrawAlone(ModelOf(Ball()), {}, cut_open)), kClear);
  EXPECT_EQ(Middle(DrawAlone(ball, {}, cut_open)).a, 255);
  EXPECT_EQ(Middle(DrawAlone(ball, {.scale = glm::dvec3(20)})).a, 255);  // Around the eye.
}

TEST(LookTest, MirroredInstanceOrNodeIsNotInsideOut) {
  const Frame plain = DrawAlone(ModelOf(Ball()));
  EXPECT_LT(MeanDifference(plain, DrawAlone(ModelOf(Ball()), {.scale = {-1, 1, 1}})), 0.1);
  Asset asset = AssetOf(Ball());
  asset.nodes[0].rest.scale = {1, -1, 1};
  EXPECT_LT(MeanDifference(plain, DrawAlone(Compiled(asset))), 0.1);
  EXPECT_LT(MeanDifference(plain, DrawAlone(Compiled(asset), {.scale = {-1, 1, 1}})), 0.1);
}

TEST(LookTest, UnevenScaleTiltsNormals) {
  Primitive egg = Ball();
  for (glm::vec3& position : egg.positions) position.x *= 2;
  for (glm::vec3& normal : egg.normals) normal = glm::normalize(normal * glm::vec3(0.5, 1, 1));
  EXPECT_LT(
      MeanDifference(DrawAlone(ModelOf(egg)), DrawAlone(ModelOf(Ball()), {.scale = {2, 1, 1}})),
      0.05);
}

TEST(LookTest, WithoutNormalsFacesAreFlat) {
  Primitive bare = Square();
  bare.normals.clear();
  const Transform tilt = Turned(50, glm::normalize(glm::dvec3(1, 1, 0)));
  EXPECT_THAT(Middle(DrawAlone(ModelOf(bare), tilt)),
              Is(Middle(DrawAlone(ModelOf(Square()), tilt))));
}

TEST(LookTest, DrawsLinesAndPoints) {
  const auto coverage = [](Topology topology) {
    const Frame frame = DrawAlone(ModelOf({.topology = topology,
                                           .positions = {{-1.03, 0.03, 0}, {0.97, 0.03, 0}},
                                           .indices = {0, 1}}));
    double pixels = 0;
    for (size_t i = 3; i < frame.rgba.size(); i += 4) pixels += frame.rgba[i] / 255.0;
    return pixels;
  };
  EXPECT_NEAR(coverage(Topology::kLines), 32, 2);
  EXPECT_NEAR(coverage(Topology::kPoints), 2, 0.5);
}

TEST(LookTest, MetalIsNeverBlack) {
  for (const float roughness : {0.0F, 0.5F, 1.0F}) {
    const Frame frame = DrawAlone(ModelOf(Ball(), {.metallic = 1, .roughness = roughness}));
    for (int i = 0; i < 64 * 64; ++i) {
      const glm::ivec4 pixel = PixelAt(frame, i % 64, i / 64);
      ASSERT_TRUE(pixel.a < 255 || pixel.g > 100) << roughness << " " << pixel.g;
    }
  }
}

TEST(LookTest, NormalMapTurnsTheSurfaceWithOrWithoutTangents) {
  // 30 degrees towards the image's top left.
  const glm::vec3 normal(-0.3536, 0.3536, 0.866);
  const Image map = ImageOf(1, {glm::vec4(glm::round(normal * 127.5F + 127.5F), 255)});
  Primitive leaning = Square();
  leaning.normals.assign(4, normal);
  const glm::vec4 grey(0.4, 0.4, 0.4, 1);
  const glm::ivec4 expected = Middle(DrawAlone(ModelOf(leaning, {.base_color = grey})));
  ASSERT_GT(expected.r, Middle(DrawAlone(ModelOf(Square(), {.base_color = grey}))).r + 8);

  Primitive square = Square();
  const Material material{.base_color = grey, .normal_texture = {.image = 0}};
  EXPECT_THAT(Middle(DrawAlone(Textured(square, material, map))), Is(expected));
  square.tangents.assign(4, {1, 0, 0, 1});
  EXPECT_THAT(Middle(DrawAlone(Textured(square, material, map))), Is(expected));
}

TEST(LookTest, MetallicRoughnessMapIsLinearGreenAndBlue) {
  Primitive ball = Ball();
  ball.uvs[0].resize(ball.positions.size());
  const Material mapped{.metallic = 1, .metallic_roughness_texture = {.image = 0}};
  EXPECT_LT(MeanDifference(DrawAlone(Textured(ball, mapped, ImageOf(1, {{0, 102, 204, 255}}))),
                           DrawAlone(ModelOf(ball, {.metallic = 0.8F, .roughness = 0.4F}))),
            0.02);
}

TEST(LookTest, OcclusionDimsTheSkyAndEmissionNeedsNoLight) {
  DrawList dark = FrontView();
  dark.environment.sun.intensity = dark.environment.fill.intensity = 0;
  ASSERT_GT(Middle(DrawAlone(ModelOf(Square()), {}, dark)).r, 100);
  const Material material{.occlusion_texture = {.image = 0},
                          .emissive = glm::vec3(1),
                          .emissive_texture = {.image = 0}};
  const auto model = Textured(Square(), material, ImageOf(1, {{0, 100, 200, 255}}));
  EXPECT_THAT(Middle(DrawAlone(model, {}, dark)), Is({0, 100, 200, 255}));
}

TEST(LookTest, LightsAndExposureAreAsStated) {
  for (const Shading shading : {Shading::kPlain, Shading::kPhysical}) {
    DrawList list = FrontView();
    list.quality.shading = shading;
    list.environment = {.sun = {.direction = {0, 0, 7}, .color = {1, 0, 0}},
                        .fill = {.direction = {0, std::sqrt(3.0F), 1}, .color = {0, 1, 0}},
                        .ambience = 0,
                        .exposure = 0.5F};
    EXPECT_THAT(Middle(DrawAlone(ModelOf(Square()), {}, list)), Is({188, 137, 0, 255}, 3));
  }
}

TEST(LookTest, Backgrounds) {
  DrawList list = FrontView();
  list.environment.background = Background::kColor;
  list.environment.background_color = Color{0.2F, 0.4F, 0.6F}.Linear();
  const Frame plain = DrawAlone(ModelOf(Ball()), {}, list);
  EXPECT_EQ(PixelAt(plain, 0, 0), glm::ivec4(51, 102, 153, 255));
  EXPECT_EQ(PixelAt(plain, 17, 17), glm::ivec4(51, 102, 153, 255));

  list.environment = {.zenith = {0, 0, 1}, .horizon = {1, 0, 0}, .background = Background::kSky};
  const Frame sky = Draw(list);
  EXPECT_THAT(PixelAt(sky, 10, 33), Is(kRed));
  EXPECT_GT(PixelAt(sky, 10, 0).b, 200);
}

TEST(LookTest, HazeHidesHalfAtItsDistance) {
  DrawList list = FrontView();
  list.environment.horizon = {0, 0, 1};
  list.environment.haze_distance = 10;
  const auto model = ModelOf(Square(), Flat({1, 0, 0, 1}));
  EXPECT_THAT(Middle(DrawAlone(model, {}, list)), Is({128, 0, 128, 255}));
  list.quality.shading = Shading::kUnlit;
  EXPECT_EQ(Middle(DrawAlone(model, {}, list)), kRed);
}

}  // namespace
}  // namespace orrery::render
