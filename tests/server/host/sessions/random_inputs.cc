#include "tests/server/host/sessions/random_inputs.h"

#include "tests/support/anywhere.h"

namespace orrery {
namespace {

constexpr int kNames = 60;
constexpr double kReach = 25;

}  // namespace

std::string RandomInputs::AnyName() { return std::to_string(random_.Below(kNames)); }
std::string RandomInputs::AnyTag() { return OneOf({"red", "green", "blue"}); }
std::string RandomInputs::AnySocket() { return OneOf({"", "", "hand", "elbow"}); }

glm::dquat RandomInputs::AnyRotation() {
  const glm::dvec3 forward = Anywhere(random_, 1);
  return Facing(forward, Anywhere(random_, 1));
}

Motion::Kind RandomInputs::AnyMotion() {
  const std::vector points = {Anywhere(random_, 9), Anywhere(random_, 9), Anywhere(random_, 9)};
  const LoopMode loop = OneOf({LoopMode::kRepeat, LoopMode::kOnce, LoopMode::kPingPong});
  const bool smooth = random_.Chance(0.5);
  return OneOf<Motion::Kind>({Oscillate{points[0], 8, random_.Between(0.3, 3)},
                              Spin{points[0], random_.Between(-400, 400), points[1]},
                              Linear{points[0] / 4.0},
                              Path::Through(points, 9, loop, smooth, random_.Chance(0.5))});
}

std::vector<NewMotion> RandomInputs::AnyMotions() {
  std::vector<NewMotion> motions;
  while (motions.size() < 3 && random_.Chance(0.35)) motions.push_back({AnyMotion()});
  return motions;
}

ControllerEdit RandomInputs::AnyEdit() {
  const double seconds = OneOf({0.0, 0.4});
  return OneOf<ControllerEdit>(
      {AnimationPatch{.clip = OneOf({"bend", "swing", "lift", "flex"}),
                      .loop = OneOf({LoopMode::kRepeat, LoopMode::kOnce, LoopMode::kPingPong}),
                      .fade_seconds = seconds,
                      .layer = OneOf({0, 0, 1})},
       AnimationPatch{.clip = "bend", .one_shot = random_.Chance(0.5)},
       AnimationPatch{.speed = random_.Between(-2, 2), .paused = random_.Chance(0.3)},
       NodePatch{.node = "elbow", .rotation = AnyRotation(), .over_seconds = seconds},
       NodePatch{.node = "elbow", .over_seconds = seconds, .release = true},
       MorphPatch{.target = "bulge", .weight = random_.Between(0, 1), .over_seconds = seconds}});
}

TraitsPatch RandomInputs::AnyTraits() {
  return {.tags = std::vector{AnyTag()},
          .attributes = {{AnyTag(), random_.Between(0, 1)}},
          .always_visible = random_.Chance(0.04)};
}

Spawn RandomInputs::AnySpawn() {
  Spawn spawn{.name = AnyName(),
              .transform = {origin_ + Anywhere(random_, kReach), AnyRotation()},
              .motions = AnyMotions(),
              .traits = AnyTraits()};
  if (random_.Chance(0.6)) {
    spawn.model = "arm";
    spawn.animation = {AnyEdit()};
  }
  if (random_.Chance(0.4)) {
    spawn.parent = AnyName();
    spawn.socket = AnySocket();
    spawn.transform.position = Anywhere(random_, 9);
  }
  return spawn;
}

Command RandomInputs::AnyCommand() {
  const std::string name = AnyName();
  const double seconds = OneOf({0.0, 0.0, 0.5});
  switch (random_.Below(14)) {
    case 0:
      return Despawn{name};
    case 1:
      return SetTransform{name, {origin_ + Anywhere(random_, kReach)}};
    case 2:
      return SetTransform{name, {.rotation = AnyRotation()}, seconds};
    case 3:
      return SetTransform{name, {.scale = glm::dvec3(random_.Between(0.5, 2))}, seconds};
    case 4:
      return SetMotions{name, AnyMotions()};
    case 5:
      return MoveTo{name, origin_ + Anywhere(random_, kReach), 20};
    case 6:
      return SetParent{name, AnyName(), AnySocket(), /*keep_world=*/true};
    case 7:
      return SetParent{name, "", "", /*keep_world=*/true};
    case 8:
      return Animate{name, {AnyEdit()}};
    case 9:
      return Update{.entity = name, .traits = AnyTraits()};
    case 10:
      return Update{.entity = name, .model = OneOf({"arm", "arm", ""})};
    default:
      return AnySpawn();
  }
}

Region RandomInputs::AnyRegion(const glm::dvec3& center) {
  const double size = random_.Between(10, 30);
  return OneOf<Region>({Sphere{center, size}, Box{center - size, center + size / 2},
                        Frustum::Perspective(center, AnyRotation(), 90, 1.5, 1, 2 * size)});
}

View RandomInputs::AnyView() {
  View view{.region = AnyRegion(origin_ + Anywhere(random_, 12))};
  if (random_.Chance(0.3)) {
    view = {.region = AnyRegion({}), .follow = AnyName(), .turn = random_.Chance(0.5)};
  }
  if (random_.Chance(0.4)) view.margin = OneOf({0.0, 6.0});
  if (random_.Chance(0.2)) view.nearest = 1 + random_.Below(8);
  if (random_.Chance(0.2))
    view.tags = OneOf<TagFilter>({{.any = {AnyTag()}}, {.none = {AnyTag()}}});
  if (random_.Chance(0.2)) view.include = {AnyName(), AnyName()};
  if (random_.Chance(0.25)) view.rings = {{10, 10}, {20, 2}};
  if (random_.Chance(0.3)) view.max_bytes_per_second = OneOf({2'000, 20'000});
  return view;
}

}  // namespace orrery
