#include "tests/walking/walking_world.h"

#include <absl/strings/str_cat.h>

#include <future>
#include <utility>

#include "sim/base/error.h"
#include "sim/model/compile/compile.h"
#include "sim/world/observer.h"

namespace orrery {
namespace {

void RunInPlace(absl::AnyInvocable<void()> job) { job(); }
void RunOnNewThread(absl::AnyInvocable<void()> job) { std::thread(std::move(job)).detach(); }

}  // namespace

ModelRef CubeModel() {
  static const ModelRef model = [] {
    Primitive cube{.indices = {0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6, 0, 1, 5, 0, 5, 4,
                               2, 6, 7, 2, 7, 3, 0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5}};
    for (int i = 0; i < 8; ++i)
      cube.positions.push_back(glm::vec3(i & 1, i >> 1 & 1, i >> 2) - 0.5F);
    Asset asset{.nodes = {{.name = "cube", .mesh = 0}}, .meshes = {{.primitives = {cube}}}};
    return std::make_shared<const NamedModel>(
        NamedModel{.name = "cube", .model = *CompileModel(std::move(asset))});
  }();
  return model;
}

WalkingWorld::WalkingWorld(const WorldOptions& options, int threads)
    : workers_(threads),
      world_(options, workers_),
      navigator_(world_, threads > 1 ? RunOnNewThread : RunInPlace, threads) {}

absl::Status WalkingWorld::Apply(const std::vector<Command>& commands) {
  return world_.Apply(commands, [&](std::string_view) { return absl::StatusOr<ModelRef>(model_); })
      .status();
}

absl::Status WalkingWorld::AddBlocks(const std::vector<Block>& blocks) {
  std::vector<Command> commands;
  for (const Block& block : blocks) {
    commands.emplace_back(Spawn{.name = absl::StrCat("block-", blocks_.size()),
                                .model = "cube",
                                .transform = {block.position, block.rotation, block.scale},
                                .traits = {.solid = true}});
    blocks_.push_back(block);
  }
  return Apply(commands);
}

absl::Status WalkingWorld::Start(const CrowdScenario& scenario, double speed) {
  ORRERY_RETURN_IF_ERROR(AddBlocks(scenario.blocks));
  std::vector<Command> commands;
  for (size_t i = 0; i < scenario.starts.size(); ++i) {
    const std::string name = absl::StrCat(i);
    commands.emplace_back(Spawn{.name = name, .transform = {.position = scenario.starts[i]}});
    commands.emplace_back(Navigate{.entity = name, .position = scenario.goals[i], .speed = speed});
  }
  return Apply(commands);
}

size_t WalkingWorld::Step(uint64_t ticks, nav::Navigator::Pacing pacing) {
  while (!navigator_.Prepare()) {
    std::promise<void> prepared;
    const std::future<void> future = prepared.get_future();
    navigator_.WhenPrepared([prepared = std::move(prepared)]() mutable { prepared.set_value(); });
    future.wait();
  }
  touched_.clear();
  navigator_.BeforeAdvance(pacing, touched_);
  world_.Advance(ticks);
  navigator_.AfterAdvance(pacing, touched_);
  return touched_.size();
}

Transform WalkingWorld::TransformOf(std::string_view name) const {
  return Observer(world_).TransformOf(world_.entities().SlotOf(name));
}

}  // namespace orrery
