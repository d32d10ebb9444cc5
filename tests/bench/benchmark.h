// Each file here is one subcommand of orrery-bench, which it adds by defining a Registration:
//
//   const Registration<PoseBenchmark> kPose("pose", "Pose many instances of a model");

#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace orrery::bench {

// What `value` holds beforehand is the default. An int must be above 0.
struct Flag {
  std::string name;  // Such as "--instances".
  std::variant<int*, double*, bool*, std::string*> value;
  std::string help;
  bool required = false;
};

// Figures by their snake_case names, which carry their units. Printed as a table, or as JSON.
using Report = std::vector<std::pair<std::string, double>>;

class Benchmark {
 public:
  virtual ~Benchmark() = default;

  virtual std::vector<Flag> Flags() = 0;
  // Fails if its results differ from those of the plain twin.
  virtual absl::StatusOr<Report> Run() = 0;
};

void Register(std::string name, std::string description, std::unique_ptr<Benchmark> benchmark);

template <typename Kind>
struct Registration {
  Registration(std::string name, std::string description) {
    Register(std::move(name), std::move(description), std::make_unique<Kind>());
  }
};

// Processor time of the whole process, which other programs disturb less than they do the clock.
double CpuSeconds();

// Without the program's code. What the allocator has no use for is given back first.
double ResidentBytes();

}  // namespace orrery::bench
