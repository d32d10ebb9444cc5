// Places are a radius and a bearing in degrees, as in valley.h.

#include "server/demo/demo_world.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "server/demo/valley.h"
#include "server/demo/walker.h"
#include "server/demo/windmill.h"
#include "sim/base/random.h"

namespace orrery::server {
namespace {

using Tags = std::vector<std::string>;

// The bearing of the best view. Nothing tall stands in its way.
constexpr double kFront = 35;
constexpr glm::dvec3 kGreatWindmillHub(0, 12.5, 0);

constexpr std::array<Color, 8> kPaints = {{{0.96, 0.36, 0.31},
                                           {1, 0.62, 0.24},
                                           {1, 0.84, 0.3},
                                           {0.25, 0.78, 0.72},
                                           {0.3, 0.58, 0.98},
                                           {0.68, 0.5, 0.95},
                                           {1, 0.58, 0.74},
                                           {1, 1, 1}}};
// These multiply a model's own colours.
constexpr std::array<Color, 4> kFoliage = {
    {{1, 1, 1}, {0.88, 0.96, 0.9}, {1, 0.95, 0.72}, {0.8, 0.88, 0.86}}};
constexpr std::array<Color, 4> kWashes = {
    {{1, 1, 1}, {1, 0.92, 0.76}, {1, 0.86, 0.82}, {0.86, 0.94, 1}}};

glm::dquat Yaw(double degrees) {
  return glm::angleAxis(glm::radians(degrees), glm::dvec3(0, 1, 0));
}

// A circle round the origin, one way or the other.
Path Orbit(double radius, int direction, double speed) {
  std::array<glm::dvec3, 36> points;
  for (size_t i = 0; i < points.size(); ++i) {
    points[i] = ValleyPoint(radius, direction * 360.0 * i / points.size());
  }
  return Path::Through(points, speed, LoopMode::kRepeat, /*smooth=*/true, /*face_forward=*/true);
}

class DemoBuilder {
 public:
  std::vector<Command> Build() && {
    commands_.emplace_back(Spawn{
        .name = "valley", .model = "valley", .traits = {.tags = Tags{"ground"}, .solid = true}});
    commands_.emplace_back(
        SetLighting{{.sun_direction = glm::dvec3(-0.2, 0.62, 0.76), .exposure = 1.12}});
    AddWindmills();
    AddBridges();
    AddTraffic();
    AddVillagers();
    AddGatherings();
    AddPark();
    AddVillage();
    AddCountryside();
    return std::move(commands_);
  }

 private:
  void AddWindmills() {
    AddWindmill(0, 0, 1.2, kFront - 20);
    for (int i = 0; i < 8; ++i) {
      AddWindmill(kCanal.middle(), kFront + 22.5 + 45 * i, 0.9, kFront - 20);
    }
  }

  void AddWindmill(double radius, double bearing, double scale, double yaw) {
    const std::string name = NextName("windmill");
    const auto part = [&](const std::string& kind, const Motion::Kind& motion) {
      return Spawn{.name = absl::StrCat(name, "-", kind),
                   .model = "windmill-" + kind,
                   .motions = std::vector{NewMotion{motion}},
                   .traits = {.tags = Tags{"windmill", kind}}};
    };
    Spawn foundation = part("foundation", Oscillate{{0, 1, 0}, 0.3, 4, random_.Between(0, 360)});
    foundation.transform = {ValleyPoint(radius, bearing) + glm::dvec3(0, kWaterLevel + 0.2, 0),
                            Yaw(yaw), glm::dvec3(scale)};
    Spawn tower = part("tower", Oscillate{{1, 0, 0}, kTowerTravel, 9, random_.Between(0, 360)});
    tower.parent = foundation.name;
    tower.transform.position = kTowerOnFoundation;
    Spawn blades = part("blades", Spin{.axis = {0, 0, 1},
                                       .degrees_per_second = random_.Between(35, 55),
                                       .phase_degrees = random_.Between(20, 70)});
    blades.parent = tower.name;
    blades.transform.position = kBladesOnTower;
    commands_.insert(commands_.end(), {foundation, tower, blades});
  }

  void AddBridges() {
    for (int i = 0; i < 8; ++i) {
      Spawn& bridge = AddSolid("bridge", "bridge", 1, {});
      bridge.transform.position = ValleyPoint(kCanal.middle(), kFirstGap + 45 * i);
      bridge.transform.rotation = Yaw(kFirstGap + 45 * i);
    }
  }

  // The roads beyond the village have no agents. All in one lane keep one speed, so nobody walks
  // through anybody.
  void AddTraffic() {
    for (const Belt& road : std::span(kRoads).subspan(3)) {
      const double quarter = (road.outer - road.inner) / 4;
      AddLane(road.inner + 0.5 * quarter, 1, "run", 10);
      AddLane(road.inner + 1.5 * quarter, 1, "walk", 3.2);
      AddLane(road.inner + 2.5 * quarter, -1, "walk", 3.2);
      AddLane(road.inner + 3.5 * quarter, -1, "run", 10);
    }
  }

  void AddLane(double radius, int direction, const std::string& clip, double spacing) {
    const bool walking = clip == "walk";
    Path path = Orbit(radius, direction, walking ? kWalkSpeed : kRunSpeed);
    const int count = static_cast<int>(path.route.length() / spacing);
    for (int i = 0; i < count; ++i) {
      path.start_distance = (i + random_.Between(0, 0.7)) * path.route.length() / count;
      AddWalker(clip, walking ? "walking" : "running").motions = std::vector{NewMotion{path}};
    }
  }

  void AddVillagers() {
    for (int i = 0; i < 180; ++i) AddErrand(2.0 * i);
    for (int i = 0; i < 120; ++i) AddStroll(kRoads[i % 3], 3.0 * i, i % 2 == 0 ? 1 : -1);
  }

  // From behind a house to the square and back, with a stop at each end and by the canal.
  void AddErrand(double bearing) {
    const double home = 10 * std::round(bearing / 10) + random_.Between(-2, 2);
    const auto by = [&](const Belt& belt, double spread) {
      return ValleyPoint(random_.Between(belt.inner + 1, belt.outer - 1),
                         bearing + random_.Between(-spread, spread));
    };
    std::vector stops = {ValleyPoint(kVillage.outer - 1.5, home), by(kRoads[2], 20),
                         by({kSquare.outer - 2.5, kSquare.outer + 1.5}, 40), by(kRoads[1], 20)};
    std::ranges::rotate(stops, stops.begin() + random_.Below(stops.size()));
    const glm::dvec3 start = stops.back();
    const bool hurries = random_.Chance(0.1);
    AddVillager(start, {.patrol = std::move(stops),
                        .speed = (hurries ? kRunSpeed : kWalkSpeed) * random_.Between(0.85, 1.1),
                        .wait_seconds = random_.Between(2, 6)});
  }

  // Round and round a road. Each way has its own side.
  void AddStroll(const Belt& road, double bearing, int direction) {
    const double radius = road.middle() + direction * random_.Between(0.5, 1.3);
    std::vector<glm::dvec3> round(24);
    for (size_t i = 0; i < round.size(); ++i) {
      round[i] = ValleyPoint(radius, bearing + direction * 360.0 * (i + 1) / round.size());
    }
    AddVillager(ValleyPoint(radius, bearing),
                {.patrol = std::move(round), .speed = kWalkSpeed * random_.Between(0.9, 1.1)});
  }

  void AddVillager(const glm::dvec3& start, Navigate walk) {
    Spawn& villager =
        Add("walker", {"walker", "villager"}, random_.Between(0.88, 1.08), AnyOf(kPaints));
    villager.transform.position = start;
    villager.animation = {
        AnimationPatch{.locomotion = Locomotion{.clips = {"idle", "walk", "run"}}}};
    if (random_.Chance(0.4)) {
      villager.animation.emplace_back(
          LookAtPatch{.nodes = {"chest", "head"},
                      .target = ConstraintTarget{.position = kGreatWindmillHub},
                      .max_degrees = 60});
    }
    walk.entity = villager.name;
    commands_.emplace_back(std::move(walk));
  }

  void AddGatherings() {
    for (int i = 0; i < 24; ++i) {  // Watching the windmill.
      const double bearing = 15 * i + random_.Between(-4, 4);
      AddBystander(ValleyPoint(kSquare.inner + 0.5, bearing), bearing + 180);
    }
    for (int i = 0; i < 10; ++i) AddCircleOfFriends(ValleyPoint(13.6, 36 * i));
    for (int i = 0; i < 36; ++i) AddCircleOfFriends(ValleyPoint(kVillage.inner + 2, 10 * i + 5));
  }

  void AddCircleOfFriends(const glm::dvec3& middle) {
    const int count = 2 + static_cast<int>(random_.Below(3));
    const double first = random_.Between(0, 360);
    for (int i = 0; i < count; ++i) {
      const double bearing = first + 360.0 * i / count;
      AddBystander(middle + ValleyPoint(0.9, bearing), bearing + 180);
    }
  }

  void AddBystander(const glm::dvec3& position, double yaw) {
    Spawn& walker = random_.Chance(0.4) ? AddWalker("wave", "waving") : AddWalker("idle", "idle");
    walker.transform.position = position;
    walker.transform.rotation = Yaw(yaw);
    // As an agent that stands, it is walked round.
    commands_.emplace_back(Navigate{.entity = walker.name, .stop = true});
  }

  Spawn& AddWalker(const std::string& clip, const std::string& tag) {
    const double scale = random_.Between(0.88, 1.08);
    Spawn& walker = Add("walker", {"walker", tag}, scale, AnyOf(kPaints));
    // Shorter legs step faster, so their feet do not slide either.
    walker.animation = {AnimationPatch{
        .clip = clip, .time = 0, .start_time = -random_.Between(0, 6), .speed = 1 / scale}};
    return walker;
  }

  void AddPark() {
    for (int i = 0; i < 18; ++i) {
      const double from_front = 20.0 * i - 170;
      const double radius = kPark.middle() + random_.Between(-1, 1);
      if (std::abs(from_front) > 45) {
        AddTree(i % 3 == 1 ? "poplar" : "oak", radius, kFront + from_front);
      }
    }
    AddRock(20, kFront - 36, 1.1);
    AddRock(21.4, kFront - 32, 0.55);
    AddRock(21.5, kFront + 38, 0.8);
  }

  void AddVillage() {
    for (int i = 0; i < 36; ++i) {
      const double bearing = 10 * i;
      Spawn& house = AddSolid("house", "house", random_.Between(0.9, 1.2), AnyOf(kWashes));
      house.transform.position = ValleyPoint(kVillage.middle() + random_.Between(-1, 1), bearing);
      house.transform.rotation = Yaw(bearing + (random_.Chance(0.7) ? 180 : 90));
      AddTree(random_.Chance(0.6) ? "oak" : "poplar", kVillage.outer - 3, bearing + 5);
    }
  }

  void AddCountryside() {
    for (int i = 0; i < 90; ++i) {  // An avenue, with gaps.
      if (i % 15 < 9) AddTree("poplar", kRoads[4].inner - 1.5, 4 * i);
    }
    for (int wood = 0; wood < 60; ++wood) {
      const double radius = random_.Between(kHills.inner + 12, 330);
      const double bearing = 6 * wood;
      const bool pines = radius > 200;
      for (int i = 0; i < 14; ++i) {
        AddTree(pines || random_.Chance(0.3) ? "pine" : "oak", radius + random_.Between(-18, 18),
                bearing + glm::degrees(random_.Between(-18, 18) / radius), 1.5);
      }
      AddRock(radius + 24, bearing + 3, 3);
    }
  }

  void AddTree(const std::string& model, double radius, double bearing, double size = 1) {
    Plant(AddSolid(model, "tree", size * random_.Between(0.8, 1.15), AnyOf(kFoliage)), radius,
          bearing);
  }

  void AddRock(double radius, double bearing, double size) {
    Plant(AddSolid("rock", "rock", size * random_.Between(0.7, 1.3), {}), radius, bearing);
  }

  void Plant(Spawn& spawn, double radius, double bearing) {
    spawn.transform.position = ValleyPoint(radius, bearing);
    spawn.transform.rotation = Yaw(random_.Between(0, 360));
  }

  Spawn& AddSolid(const std::string& model, const std::string& tag, double scale, Color tint) {
    Spawn& spawn = Add(model, {tag}, scale, tint);
    spawn.traits.solid = true;
    return spawn;
  }

  // The reference lasts until the next command is added.
  Spawn& Add(const std::string& model, Tags tags, double scale, Color tint) {
    return std::get<Spawn>(
        commands_.emplace_back(Spawn{.name = NextName(model),
                                     .model = model,
                                     .transform = {.scale = glm::dvec3(scale)},
                                     .traits = {.tags = std::move(tags), .tint = tint}}));
  }

  std::string NextName(const std::string& kind) { return absl::StrCat(kind, "-", counts_[kind]++); }

  Color AnyOf(std::span<const Color> colors) { return colors[random_.Below(colors.size())]; }

  Random random_{7};
  std::map<std::string, int> counts_;
  std::vector<Command> commands_;
};

}  // namespace

std::vector<Command> DemoCommands() { return DemoBuilder().Build(); }

}  // namespace orrery::server
