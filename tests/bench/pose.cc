#include <algorithm>
#include <set>

#include "assets/import/pipeline/pipeline.h"
#include "sim/anim/edit.h"
#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/base/random.h"
#include "sim/base/workers.h"
#include "tests/bench/benchmark.h"
#include "tests/plain_pose/plain_pose.h"

namespace orrery::bench {
namespace {

constexpr double kTickHz = 30;
constexpr size_t kMaxMatrices = size_t{1} << 27;

// The nodes that skins use, or all for a rigid model. Other nodes are posed too, but not counted.
size_t CountJoints(const Model& model) {
  std::set<int> joints;
  for (const Skin& skin : model.skins) joints.insert(skin.joints.begin(), skin.joints.end());
  return joints.empty() ? model.rig.skeleton.size() : joints.size();
}

// The largest difference from the plain twin, over a sample of the jobs.
absl::StatusOr<double> CheckAgainstTwin(std::span<const PoseJob> jobs) {
  double largest = 0;
  for (size_t i = 0; i < jobs.size(); i += jobs.size() / 100 + 1) {
    const PoseJob& job = jobs[i];
    const Pose expected = PlainPose(*job.rig, *job.controller, job.time);
    const double error = MatrixError(job.matrices, expected.matrices);
    if (!(error < 2e-3)) {
      return Internal("WRONG_POSE", "instance %d is off the plain twin by %g", i, error);
    }
    largest = std::max(largest, error);
  }
  return largest;
}

class PoseBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--model", &path_, "A model file", true},
            {"--clip", &clip_, "The clip to play, by name or index"},
            {"--blend", &blend_, "A second clip, to cross-fade to throughout"},
            {"--instances", &instances_, "How many, each at a phase of its own"},
            {"--ticks", &ticks_, "How often to pose them all"}};
  }

  absl::StatusOr<Report> Run() override {
    ORRERY_ASSIGN_OR_RETURN(const auto model, assets::ImportModelFile(path_));
    const Rig& rig = model->rig;
    const size_t nodes = rig.skeleton.size();
    if (nodes * instances_ > kMaxMatrices) {
      return InvalidArgument("INVALID_NUMBER", "--instances is %d; for this model the most is %d",
                             instances_, kMaxMatrices / nodes);
    }
    ORRERY_ASSIGN_OR_RETURN(const std::vector<Controller> controllers, MakeControllers(rig));
    std::vector<glm::mat4> matrices(nodes * instances_);
    std::vector<PoseJob> jobs;
    jobs.reserve(instances_);
    for (size_t i = 0; i < controllers.size(); ++i) {
      jobs.push_back({&rig, &controllers[i], 0, std::span(matrices).subspan(i * nodes, nodes)});
    }

    const double seconds = MedianTickSeconds(jobs);
    ORRERY_ASSIGN_OR_RETURN(const double error, CheckAgainstTwin(jobs));
    const auto joints = static_cast<double>(CountJoints(*model));
    return Report{{"ns_per_joint", 1e9 * seconds / (joints * instances_)},
                  {"ms_per_tick", 1e3 * seconds},
                  {"instances", instances_},
                  {"joints", joints},
                  {"nodes", nodes},
                  {"controller_bytes", sizeof(Controller)},
                  {"largest_error", error}};
  }

 private:
  absl::StatusOr<std::vector<Controller>> MakeControllers(const Rig& rig) const {
    Random random(1);
    // The fade starts before the first tick and outlasts the run, so both clips always count.
    const double fade_seconds = 3 * (ticks_ + 1) / kTickHz;
    const double start = -fade_seconds / 3;
    std::vector<Controller> controllers(instances_);
    for (Controller& controller : controllers) {
      const AnimationPatch play{.clip = clip_, .time = random.Between(0, 100)};
      ORRERY_RETURN_IF_ERROR(Edit(controller, rig, play, start));
      if (blend_.empty()) continue;
      const AnimationPatch fade{
          .clip = blend_, .time = random.Between(0, 100), .fade_seconds = fade_seconds};
      ORRERY_RETURN_IF_ERROR(Edit(controller, rig, fade, start));
      if (controller.layers.empty() || controller.layers[0].clips.size() < 2) {
        return InvalidArgument("INVALID_ANIMATION", "--blend must be another clip than --clip");
      }
    }
    return controllers;
  }

  double MedianTickSeconds(std::span<PoseJob> jobs) const {
    std::vector<double> seconds;
    for (int tick = 1; tick <= ticks_; ++tick) {
      const double start = CpuSeconds();
      for (PoseJob& job : jobs) job.time = tick / kTickHz;
      PoseBatch(jobs, Workers::Serial());
      seconds.push_back(CpuSeconds() - start);
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }

  std::string path_;
  std::string clip_ = "0";
  std::string blend_;
  int instances_ = 10'000;
  int ticks_ = 100;
};

const Registration<PoseBenchmark> kPose(
    "pose", "Compute every joint's model-space matrix for many instances, on one thread");

}  // namespace
}  // namespace orrery::bench
