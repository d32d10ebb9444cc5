#include "tests/random_commands/random_commands.h"

namespace orrery {

glm::dvec3 RandomCommands::Vector(double size) {
  return {random_.Between(-size, size), random_.Between(-size, size) / 4,
          random_.Between(-size, size)};
}

glm::dquat RandomCommands::Rotation() {
  const glm::dvec3 axis = random_.Chance(0.5) ? glm::dvec3(0, 1, 0) : glm::normalize(Vector(1));
  return glm::angleAxis(random_.Between(0, 6), axis);
}

double RandomCommands::Speed() { return random_.Between(0.2, random_.Chance(0.8) ? 4 : 60); }

NewMotion RandomCommands::NextMotion(double now) {
  NewMotion motion;
  if (random_.Chance(0.2)) motion.start_time = now + random_.Between(-2, 2);
  switch (random_.Below(5)) {
    case 0:
      motion.kind = Linear{Vector(Speed())};
      break;
    case 1:
      motion.kind = Spin{random_.Chance(0.5) ? glm::dvec3(0, 1, 0) : Vector(1),
                         random_.Between(-200, 200), Vector(random_.Chance(0.5) ? 0 : 20)};
      break;
    case 2:
      motion.kind = Oscillate{Vector(1), random_.Between(-25, 25), random_.Between(0.3, 20)};
      break;
    default: {
      const glm::dvec3 shape(1, random_.Chance(0.5) ? 0 : 1, 1);
      const double size = random_.Chance(0.6) ? 8 : 50;
      std::vector<glm::dvec3> points(2 + random_.Below(4));
      for (glm::dvec3& point : points) point = shape * Vector(size);
      motion.kind = Path::Through(points, Speed(), static_cast<LoopMode>(random_.Below(3)),
                                  random_.Chance(0.7), random_.Chance(0.7));
    }
  }
  return motion;
}

std::vector<NewMotion> RandomCommands::Motions(double now) {
  std::vector<NewMotion> motions(random_.Chance(0.6) ? 1 : random_.Below(4));
  for (NewMotion& motion : motions) motion = NextMotion(now);
  return motions;
}

ControllerEdit RandomCommands::Edit() {
  if (random_.Chance(0.2)) {
    return NodePatch{.node = "elbow", .position = Vector(6), .over_seconds = random_.Between(0, 2)};
  }
  return AnimationPatch{.clip = random_.Chance(0.8) ? "bend" : "lift",
                        .time = random_.Between(0, 1),
                        .speed = random_.Between(-3, 6),
                        .paused = random_.Chance(0.1),
                        .loop = static_cast<LoopMode>(random_.Below(3)),
                        .fade_seconds = random_.Between(0, 0.5)};
}

Spawn RandomCommands::NewSpawn(const std::string& name, double now) {
  Spawn spawn{.name = name,
              .transform = {Place(), Rotation(), glm::dvec3(random_.Between(1, 6))},
              .motions = Motions(now),
              .traits = {.add_tags = {random_.Chance(0.5) ? "red" : "blue"},
                         .collider = random_.Chance(0.4)},
              .if_exists = IfExists::kUpdate};
  if (random_.Chance(0.9)) {
    spawn.model = "arm";
    spawn.animation = {Edit()};
  }
  return spawn;
}

Command RandomCommands::Next(double now) {
  const double glide_seconds = random_.Chance(0.3) ? 0 : random_.Between(0, 3);
  switch (random_.Below(14)) {
    case 0:
      return Despawn{Name(), true};
    case 1:
      return SetTransform{Name(), {Place()}, glide_seconds};
    case 2:
      return SetTransform{Name(), {.rotation = Rotation()}, glide_seconds};
    case 3: {
      const glm::dvec3 shape(1, random_.Chance(0.3) ? 2 : 1, 1);
      return SetTransform{Name(), {.scale = shape * random_.Between(0.5, 2)}, glide_seconds};
    }
    case 4:
      return SetMotions{Name(), Motions(now)};
    case 5:
      return MoveTo{Name(), Place(), 10 * Speed()};
    case 6:
    case 7:
      return SetParent{Name(), random_.Chance(0.2) ? "" : Name(), random_.Chance(0.4) ? "hand" : "",
                       /*keep_world=*/true};
    case 8:
      return Animate{Name(), {Edit()}};
    case 9: {
      const std::vector<std::string> audience(random_.Below(2), random_.Chance(0.5) ? "a" : "b");
      return Update{Name(),
                    {},
                    {.tags = {{random_.Chance(0.1) ? "doomed" : "red"}},
                     .always_visible = random_.Chance(0.1),
                     .collider = random_.Chance(0.5),
                     .audience = audience}};
    }
    case 10:
      return DespawnTagged{"doomed"};
    default:
      return NewSpawn(Name(), now);
  }
}

}  // namespace orrery
