#pragma once

#include <absl/strings/str_cat.h>

#include "orrery/v1/model.pb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/matchers.h"

namespace orrery {

// A server with the paused world "w", at 10 Hz.
class PausedWorld : public TestServer {
 public:
  explicit PausedWorld(const std::vector<std::string>& flags = {}) : TestServer(flags) {
    EXPECT_OK(Do("CreateWorld", R"({"name": "w", "tickHz": 10, "paused": true})"));
  }

  absl::StatusOr<v1::ApplyResponse> Apply(const std::string& commands) const {
    return Call<v1::ApplyResponse>("Apply", R"({"world": "w", "commands": [)" + commands + "]}");
  }

  absl::Status Step(int ticks) const {
    return Do("Step", absl::StrCat(R"({"world": "w", "ticks": )", ticks, "}"));
  }

  v1::World Describe() const { return Call<v1::World>("GetWorld", R"({"name": "w"})").value(); }

  v1::Entity Entity(const std::string& name) const {
    return Call<v1::Entity>("GetEntity", R"({"world": "w", "entity": ")" + name + "\"}").value();
  }

  glm::dvec3 PositionOf(const std::string& name) const {
    const v1::Vec3 position = Entity(name).world_transform().position();
    return {position.x(), position.y(), position.z()};
  }
};

}  // namespace orrery
