#include <absl/strings/ascii.h>

#include "sim/base/error.h"
#include "tests/bench/benchmark.h"
#include "tests/replication/crowd.h"

namespace orrery::bench {
namespace {

constexpr int kWarmUpTicks = 60;

// The server's whole share of a tick, on one thread: applying the transforms, the octree, interest,
// encoding and serialising.
class ReplicateBenchmark final : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--entities", &options_.entities, "How many walk; the ground grows with them"},
            {"--clients", &options_.clients, "How many views there are, of about 300 each"},
            {"--ticks", &ticks_, "How many ticks to measure"},
            {"--encoding", &encoding_, "plain, compact or predicted"},
            {"--erratic", &options_.erratic, "Jump and turn at random instead of walking"}};
  }

  absl::StatusOr<Report> Run() override {
    if (!v1::Encoding_Parse("ENCODING_" + absl::AsciiStrToUpper(encoding_), &options_.encoding) ||
        options_.encoding == v1::ENCODING_UNSPECIFIED) {
      return InvalidArgument("INVALID_ENCODING",
                             "--encoding is %s; give plain, compact or predicted",
                             Quoted(encoding_));
    }
    Crowd crowd(options_);
    double cpu_seconds = 0;
    double bytes = 0;
    double updates = 0;
    for (int tick = -kWarmUpTicks; tick < ticks_; ++tick) {
      crowd.Walk();
      const double start = CpuSeconds();
      ORRERY_RETURN_IF_ERROR(crowd.Serve());
      const double end = CpuSeconds();
      ORRERY_ASSIGN_OR_RETURN(const Crowd::Traffic traffic, crowd.Receive());
      if (tick < 0) continue;
      cpu_seconds += end - start;
      bytes += traffic.bytes;
      updates += traffic.updates;
    }
    ORRERY_RETURN_IF_ERROR(crowd.Check());
    return Report{{"cpu_ms_per_tick", 1000 * cpu_seconds / ticks_},
                  {"bytes_per_update", bytes / std::max(updates, 1.0)},
                  {"updates_per_tick", updates / ticks_},
                  {"kbit_per_second_per_client", bytes / ticks_ / options_.clients * 30 * 8e-3}};
  }

 private:
  CrowdOptions options_;
  int ticks_ = 300;
  std::string encoding_ = "compact";
};

const Registration<ReplicateBenchmark> kReplicate("replicate",
                                                  "Keep many clients in step with a moving crowd");

}  // namespace
}  // namespace orrery::bench
