// Panoramas, the material extensions, and the studio's floor.

#include <cmath>
#include <string>

#include "render/panorama/studio.h"
#include "tests/render/gl/pixels.h"
#include "tests/support/matchers.h"

namespace orrery::render {
namespace {

std::shared_ptr<const Panorama> PanoramaOf(const std::string& hash,
                                           glm::vec3 (*radiance)(const glm::vec3&)) {
  const auto panorama = std::make_shared<Panorama>(Prefilter(radiance, 1));
  panorama->hash = hash;
  return panorama;
}

// Light of 0.5 from all round, and no other.
DrawList InEvenLight() {
  static const auto kEven = PanoramaOf("even", [](const glm::vec3&) { return glm::vec3(0.5); });
  DrawList list = FrontView();
  list.environment = {.sun = {.intensity = 0}, .ambience = 1};
  list.panorama = kEven;
  return list;
}

DrawList InStudio() {
  DrawList list = FrontView();
  list.environment = Environment::Studio(list.camera);
  list.panorama = StudioPanorama();
  return list;
}

// The opaque pixel for linear light that is below the tone curve's knee.
glm::ivec4 PixelFor(glm::vec3 light) {
  const float least = std::min({light.r, light.g, light.b, 0.08F});
  light -= least - 6.25F * least * least;
  glm::ivec4 pixel(255);
  for (int i = 0; i < 3; ++i) {
    pixel[i] =
        std::lround(255 * (light[i] < 0.0031308F ? 12.92F * light[i]
                                                 : 1.055F * std::pow(light[i], 1 / 2.4F) - 0.055F));
  }
  return pixel;
}

Material Glass(const glm::vec3& color = glm::vec3(1)) {
  return {.base_color = {color, 1}, .roughness = 0, .transmission = {.factor = 1}};
}

// A square of `glass` in front of one that is red on the left and green on the right.
Frame ThroughGlass(const Material& glass, DrawList list = InEvenLight(),
                   const Transform& turn = {}) {
  AddInstance(list, ModelOf(Square(), Flat({0.6, 0, 0, 1})), {.position = {-1, 0, -1}});
  AddInstance(list, ModelOf(Square(), Flat({0, 0.6, 0, 1})), {.position = {1, 0, -1}});
  return DrawAlone(ModelOf(Square(), glass), turn, list);
}

TEST(PanoramaTest, WhiteSurfacesNeitherGainNorLoseLight) {
  for (const float metallic : {0.0F, 1.0F}) {
    for (const float roughness : {0.0F, 0.4F, 1.0F}) {
      const Frame frame = DrawAlone(ModelOf(Ball(), {.metallic = metallic, .roughness = roughness}),
                                    {}, InEvenLight());
      for (const int x : {19, 25, 32}) {
        EXPECT_THAT(PixelAt(frame, x, 32), Is(PixelFor(glm::vec3(0.5)), 3))
            << metallic << " " << roughness;
      }
    }
  }
}

TEST(PanoramaTest, AMirrorAndTheBackgroundShowItTheRightWayRound) {
  DrawList list = InEvenLight();
  list.panorama =
      PanoramaOf("axes", [](const glm::vec3& from) { return glm::max(from, 0.0F) * 0.6F; });
  const auto mirror = ModelOf(Square(), {.metallic = 1, .roughness = 0});
  EXPECT_THAT(Middle(DrawAlone(mirror, {}, list)), Is(PixelFor({0, 0, 0.6}), 4));
  EXPECT_THAT(Middle(DrawAlone(mirror, Turned(45, {0, 1, 0}), list)), Is(PixelFor({0.6, 0, 0}), 4));
  EXPECT_THAT(Middle(DrawAlone(mirror, Turned(-45, {1, 0, 0}), list)),
              Is(PixelFor({0, 0.6, 0}), 4));

  // A quarter turn about +Y takes +X to -Z, which the camera faces.
  list.environment.panorama_yaw_radians = glm::radians(90.0F);
  list.environment.background = Background::kSky;
  list.environment.shows_panorama = true;
  EXPECT_THAT(PixelAt(Draw(list), 31, 32), Is(PixelFor({0.6, 0, 0}), 12));
}

TEST(PanoramaTest, TheStudioOutlinesAWhiteModelAndGivesAMirrorContrast) {
  const auto range_of = [](const Material& material) {
    const Frame frame = DrawAlone(ModelOf(Ball(), material), {}, InStudio());
    glm::ivec2 range(255, 0);
    for (int i = 0; i < 64 * 64; ++i) {
      const glm::ivec4 pixel = PixelAt(frame, i % 64, i / 64);
      if (pixel.a == 255) range = {std::min(range.x, pixel.g), std::max(range.y, pixel.g)};
    }
    return range;
  };
  EXPECT_LE(range_of({}).y, 243);
  EXPECT_GE(range_of({}).y, 230);
  const glm::ivec2 mirror = range_of({.metallic = 1, .roughness = 0});
  EXPECT_GT(mirror.y - mirror.x, 150);
}

TEST(MaterialTest, IndexOfRefractionAndSpecularSetWhatANonMetalReflects) {
  const auto reflected = [](float ior, const Specular& specular) {
    const Material black{
        .base_color = {0, 0, 0, 1}, .roughness = 0, .ior = ior, .specular = specular};
    return Middle(DrawAlone(ModelOf(Square(), black), {}, InEvenLight()));
  };
  EXPECT_THAT(reflected(3, {}), Is(PixelFor(glm::vec3(0.125))));
  EXPECT_THAT(reflected(3, {.color = {1, 0, 2}}), Is(PixelFor({0.125, 0, 0.25})));
  EXPECT_THAT(reflected(0, {.factor = 0.5}), Is(PixelFor(glm::vec3(0.25))));
  EXPECT_THAT(reflected(1, {}), Is({0, 0, 0, 255}));
}

TEST(MaterialTest, BlackVelvetHasTheColourOfItsSheenAtEveryPreset) {
  const auto velvet = ModelOf(
      Ball(), {.base_color = {0, 0, 0, 1}, .sheen = {.color = {0, 0, 1}, .roughness = 0.5}});
  DrawList list = InEvenLight();
  const Frame frame = DrawAlone(velvet, {}, list);
  EXPECT_GT(Middle(frame).b, Middle(frame).r + 30);
  EXPECT_GT(PixelAt(frame, 18, 32).b, Middle(frame).b + 20);
  list.quality = Quality::Fast();
  EXPECT_GT(Middle(DrawAlone(velvet, {}, list)).b, 60);
}

TEST(MaterialTest, AClearCoatAddsASharpHighlightWhereItsMapSays) {
  DrawList list = InEvenLight();
  list.environment.sun = {.direction = {0, 0, 1}, .intensity = 0.2F};
  const Material paint{.base_color = {0.5, 0, 0, 1},
                       .clearcoat = {.factor = 1, .texture = {.image = 0, .nearest = true}}};
  const Frame frame = DrawAlone(Textured(Square(), paint, ImageOf(2, {kRed, kBlue})), {}, list);
  EXPECT_GT(PixelAt(frame, 22, 32).g, 200);
  EXPECT_LT(PixelAt(frame, 42, 32).g, 30);
}

TEST(GlassTest, ShowsWhatIsBehindItAtEveryPreset) {
  const Frame frame = ThroughGlass(Glass());
  EXPECT_THAT(PixelAt(frame, 24, 32), Is(PixelFor({0.596, 0.02, 0.02}), 2));
  EXPECT_THAT(PixelAt(frame, 40, 32), Is(PixelFor({0.02, 0.596, 0.02}), 2));

  DrawList fast = InEvenLight();
  fast.quality = Quality::Fast();
  const glm::ivec4 blended = PixelAt(ThroughGlass(Glass(), fast), 24, 32);
  EXPECT_GT(blended.r, 190);
  EXPECT_LT(blended.g, 40);
}

TEST(GlassTest, ABodyAbsorbsAndBendsLightAndRoughnessBlursIt) {
  Material thick = Glass();
  thick.volume = {.thickness = 2, .attenuation_color = {0.5, 1, 1}, .attenuation_distance = 1};
  EXPECT_THAT(PixelAt(ThroughGlass(thick), 24, 32), Is(PixelFor({0.164, 0.02, 0.02}), 2));
  // It faces +X a little, so it bends the line of sight towards -X: by 0.37 m, or 6 pixels.
  const Frame bent = ThroughGlass(thick, InEvenLight(), Turned(30, {0, 1, 0}));
  EXPECT_LT(PixelAt(bent, 36, 32).g, 30);
  EXPECT_GT(PixelAt(bent, 39, 32).g, 190);

  Material frosted = Glass();
  frosted.roughness = 0.5;
  EXPECT_GT(PixelAt(ThroughGlass(frosted), 29, 32).g, 80);
}

TEST(GlassTest, ShowsOtherGlassAndLeavesATransparentBackgroundSo) {
  DrawList list = InEvenLight();
  EXPECT_LT(Middle(DrawAlone(ModelOf(Square(), Glass()), {}, list)).a, 40);

  AddInstance(list, ModelOf(Square(), Glass({0, 0, 1})), {.position = {0, 0, -1}});
  const glm::ivec4 pixel = Middle(DrawAlone(ModelOf(Square(), Glass()), {}, list));
  EXPECT_GT(pixel.b, 200);
  EXPECT_LT(pixel.r, 60);
  EXPECT_GT(pixel.a, 200);
}

TEST(MaterialTest, OneWithEveryMapFitsInAShader) {
  Material material = Glass();
  material.clearcoat.factor = 1;
  material.sheen.color = glm::vec3(1);
  material.alpha_mode = AlphaMode::kMask;
  for (Texture* texture : TexturesOf(material)) texture->image = 0;
  Primitive square = Square();
  square.tangents.assign(4, {1, 0, 0, 1});
  DrawList list = FrontView();
  list.camera = Camera::LookingAt({0, 0, 10}, {0, 0, 0});
  list.environment = Environment::Outdoors();
  list.quality = Quality::High();
  // A wall so far behind it calls for every cascade.
  AddInstance(list, ModelOf(Square(), Flat({1, 0, 0, 1})),
              {.position = {0, 0, -300}, .scale = glm::dvec3(200)});
  const glm::ivec4 wall = Middle(Draw(list));
  EXPECT_NE(
      Middle(DrawAlone(Textured(square, material, ImageOf(1, {{128, 128, 255, 255}})), {}, list)),
      wall);
}

TEST(BlendedMeshTest, OpaqueTrianglesHideThoseBehindThemWhateverTheirOrder) {
  const auto draw = [](std::initializer_list<std::pair<float, glm::vec4>> sheets) {
    Primitive mesh;
    for (const auto& [z, color] : sheets) {
      const Primitive square = Square();
      for (const uint32_t index : square.indices)
        mesh.indices.push_back(mesh.positions.size() + index);
      for (const glm::vec3& corner : square.positions)
        mesh.positions.emplace_back(corner.x, corner.y, z);
      mesh.colors.resize(mesh.positions.size(), color);
    }
    return Middle(DrawAlone(ModelOf(mesh, Flat(glm::vec4(1), AlphaMode::kBlend))));
  };
  const std::pair veil(1.0F, glm::vec4(0, 0, 1, 0.5));
  const std::pair middle(0.0F, glm::vec4(1, 0, 0, 1));
  const std::pair back(-1.0F, glm::vec4(0, 1, 0, 1));
  EXPECT_THAT(draw({veil, middle, back}), Is({128, 0, 128, 255}));
  EXPECT_THAT(draw({back, middle, veil}), Is({128, 0, 128, 255}));
}

TEST(VariantTest, EachInstanceHasItsOwn) {
  Asset asset = AssetOf(Square(), Flat({1, 0, 0, 1}));
  asset.materials.push_back(Flat({0, 0, 1, 1}));
  asset.variants = {"same", "blue"};
  asset.meshes[0].primitives[0].variant_materials = {0, 1};
  const auto model = Compiled(asset);
  DrawList list = FrontView();
  AddInstance(list, model, {.position = {-1, 0, 0}});
  AddInstance(list, model, {.position = {1, 0, 0}}).variant = 1;
  const Frame frame = Draw(list);
  EXPECT_EQ(PixelAt(frame, 16, 32), kRed);
  EXPECT_EQ(PixelAt(frame, 48, 32), kBlue);
}

TEST(FloorTest, ShowsOnlyAShadowThatFadesWithDistance) {
  DrawList list = InStudio();
  list.camera.eye = {0, 5, 10};
  list.camera.facing = Camera::LookingAt(list.camera.eye, {0, 0, 0}).facing;
  list.camera.height = 6;
  list.environment.floor_center = {0, -0.5, 0};
  list.environment.floor_radius = 2;
  const auto slab = ModelOf(Ball());
  const Transform flat{.position = {0, -0.4, 0}, .scale = {1, 0.1, 1}};
  const Frame frame = DrawAlone(slab, flat, list);
  EXPECT_EQ(PixelAt(frame, 32, 36).a, 255);
  EXPECT_THAT(PixelAt(frame, 43, 36), Is({0, 0, 0, 60}, 45));
  EXPECT_LT(PixelAt(frame, 47, 36).a, PixelAt(frame, 43, 36).a);
  EXPECT_EQ(PixelAt(frame, 60, 36), kClear);

  list.environment.background = Background::kColor;
  EXPECT_NEAR(PixelAt(DrawAlone(slab, flat, list), 43, 36).r, 255 - PixelAt(frame, 43, 36).a, 1);
}

}  // namespace
}  // namespace orrery::render
