// The structs that travel to render workers, between versions that have different members.

#include "server/workers/struct_codec.h"

#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "orrery/draw/draw.pb.h"
#include "server/workers/draw_messages.h"

namespace orrery::server {
namespace {

// render::Overlays, as a later version might extend it.
struct LaterOverlays {
  bool operator==(const LaterOverlays&) const = default;

  bool skeleton = false;
  bool bounds = false;
  float line_width = 2;
  std::optional<int> grid_cells;
  std::string caption;
  render::Light highlight{.intensity = 3};
  render::Shading shading = render::Shading::kPlain;
};

TEST(StructCodecTest, AMemberThatTheMessageDoesNotDeclareTravelsToo) {
  const LaterOverlays sent = {
      true, false, 0, -4, "north", {{1, 0, 0}, {0, 0, 0}, 1}, render::Shading::kUnlit};
  draw::Overlays message;
  StructToProto(sent, &message);
  EXPECT_EQ(StructFromProto<LaterOverlays>(message), sent);
}

TEST(StructCodecTest, AnEarlierWorkerRefusesOnlyPicturesThatUseANewMember) {
  draw::Overlays message;
  StructToProto(LaterOverlays{.bounds = true}, &message);
  EXPECT_EQ(StructFromProto<render::Overlays>(message), render::Overlays{.bounds = true});
  StructToProto(LaterOverlays{.line_width = 5}, &message);
  EXPECT_EQ(StructFromProto<render::Overlays>(message), std::nullopt);
}

TEST(StructCodecTest, AMemberThatAnEarlierServerLacksKeepsItsDefault) {
  draw::Overlays message;
  StructToProto(render::Overlays{.skeleton = true}, &message);
  EXPECT_EQ(StructFromProto<LaterOverlays>(message), LaterOverlays{.skeleton = true});
}

template <typename Message, typename Struct>
void ExpectFields(const Struct& value, const std::string& text) {
  Message wanted;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &wanted));
  Message message;
  StructToProto(value, &message);
  EXPECT_EQ(message.DebugString(), wanted.DebugString());
  EXPECT_EQ(StructFromProto<Struct>(wanted), value);
}

// Servers and workers of different versions meet during an upgrade.
TEST(StructCodecTest, MembersKeepTheirReleasedFieldNumbers) {
  ExpectFields<draw::FileSpec>(
      FileSpec{.width = 10,
               .height = 11,
               .output = render::Output::kIds,
               .frames = 12,
               .columns = 13,
               .frame_seconds = 14,
               .format = render::Format::kNpy,
               .image_quality = 15},
      "width: 10 height: 11 output: 2 frames: 12 columns: 13 frame_seconds: 14 format: 3 "
      "image_quality: 15");
  ExpectFields<draw::Camera>(
      render::Camera{.eye = {1, 2, 3},
                     .facing = {7, 4, 5, 6},
                     .projection = render::Projection::kOrthographic,
                     .fov_degrees = 8,
                     .height = 9,
                     .near = 10,
                     .far = 11},
      "eye {x: 1 y: 2 z: 3} facing {x: 4 y: 5 z: 6 w: 7} projection: 1 fov_degrees: 8 height: 9 "
      "near: 10 far: 11");
  ExpectFields<draw::Quality>(render::Quality{.shading = render::Shading::kUnlit,
                                              .shadows = render::Shadows::kBlob,
                                              .samples = 2,
                                              .triangle_budget = 3,
                                              .detail_pixels = 4},
                              "shadows: 1 samples: 2 triangle_budget: 3 detail_pixels: 4");
  ExpectFields<draw::Environment>(
      render::Environment{.sun = {.direction = {1, 0, 0}, .color = {2, 0, 0}, .intensity = 3},
                          .fill = {.direction = {4, 0, 0}, .color = {5, 0, 0}, .intensity = 6},
                          .zenith = {7, 0, 0},
                          .horizon = {8, 0, 0},
                          .ground = {9, 0, 0},
                          .ambience = 10,
                          .background = render::Background::kSky,
                          .background_color = {11, 0, 0},
                          .haze_distance = 12,
                          .exposure = 13},
      "sun {direction {x: 1} color {x: 2} intensity: 3} "
      "fill {direction {x: 4} color {x: 5} intensity: 6} "
      "zenith {x: 7} horizon {x: 8} ground {x: 9} ambience: 10 background: 2 "
      "background_color {x: 11} haze_distance: 12 exposure: 13");
}

}  // namespace
}  // namespace orrery::server
