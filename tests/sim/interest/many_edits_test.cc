#include <set>

#include "sim/interest/interest.h"
#include "tests/sim/world/world_fixture.h"

namespace orrery {
namespace {

// With far more edits than neighbours, a view searches the octree instead of testing each edit.
TEST(ManyEdits, AViewFindsTheFewThatEnterAndLeave) {
  constexpr int kEntities = 200;
  World world;
  // Puts every tenth entity in the view, from `first` on, and returns their names.
  const auto place = [&](int first) {
    std::vector<Command> commands;
    std::set<std::string> near;
    for (int i = 0; i < kEntities; ++i) {
      const std::string name = std::to_string(i);
      const bool is_near = i % 10 == first;
      if (is_near) near.insert(name);
      commands.emplace_back(Spawn{.name = name,
                                  .transform = {glm::dvec3(is_near ? 5 : 1000 + first, 0, 0)},
                                  .if_exists = IfExists::kUpdate});
    }
    EXPECT_OK(world.Apply(commands, FindArm).status());
    return near;
  };

  Interest interest;
  interest.SetView({.region = Sphere{glm::dvec3(0), 20}});
  for (int round = 0; round < 5; ++round) {
    const std::set<std::string> near = place(round);
    world.Advance();
    interest.Survey(Observer(world));
    std::set<std::string> seen;
    for (const Slot slot : interest.SlotsInView()) seen.insert(world.entity(slot).name);
    EXPECT_EQ(seen, near) << "in round " << round;
  }
}

}  // namespace
}  // namespace orrery
