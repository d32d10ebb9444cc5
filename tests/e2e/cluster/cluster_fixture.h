#pragma once

#include <absl/strings/str_format.h>

#include <array>
#include <csignal>
#include <optional>

#include "tests/e2e/harness/readings.h"
#include "tests/e2e/storage/fixture/storage_fixture.h"
#include "tests/postgres/test_postgres.h"

namespace orrery {

// Up to three real servers on a real PostgreSQL.
class ClusterTest : public testing::Test {
 protected:
  void Start(int pod) {
    std::vector<std::string> flags = flags_;
    flags.insert(flags.end(), {"--database", postgres_.url()});
    pods_[pod].emplace(flags, Environment(), credentials_);
  }

  void StartAll() {
    for (int pod = 0; pod < kPods; ++pod) Start(pod);
  }

  void Kill(int pod) {
    pods_[pod]->process().Signal(SIGKILL);
    EXPECT_EQ(pods_[pod]->Stop(), 128 + SIGKILL);
    pods_[pod].reset();
  }

  // How many worlds it runs.
  int WorldsOn(int pod) const {
    return static_cast<int>(std::ranges::count_if(ReadMetrics(*pods_[pod]), [](const auto& series) {
      return series.first.starts_with("orrery_entities{");
    }));
  }

  // -1 if it has none.
  int OwnerOf(const std::string& world) const {
    const std::string series = "orrery_entities{world=\"" + world + "\"}";
    for (int pod = 0; pod < kPods; ++pod) {
      if (pods_[pod] && ReadMetrics(*pods_[pod]).contains(series)) return pod;
    }
    return -1;
  }

  // A pod that has to forward the world's calls.
  TestServer& Bystander(const std::string& world) { return *pods_[(OwnerOf(world) + 1) % kPods]; }

  // `fields` are JSON, each with a comma before it.
  static absl::Status Create(const TestClient& pod, const std::string& world,
                             const std::string& fields = R"(, "paused": true)") {
    return pod.Do("CreateWorld", absl::StrFormat(R"({"name": "%s" %s})", world, fields));
  }

  static absl::StatusOr<v1::ApplyResponse> Apply(const TestClient& pod, const std::string& world,
                                                 const std::string& commands,
                                                 const std::string& fields = "") {
    return pod.Call<v1::ApplyResponse>(
        "Apply",
        absl::StrFormat(R"({"world": "%s", "commands": [%s] %s})", world, commands, fields));
  }

  // These two ask again for as long as it is unavailable.

  static v1::World AwaitWorld(const TestClient& pod, const std::string& world) {
    return Await<v1::World>(pod, "GetWorld", R"({"name": ")" + world + "\"}");
  }

  static v1::ListEntitiesResponse AwaitEntities(const TestClient& pod, const std::string& world) {
    return Await<v1::ListEntitiesResponse>(pod, "ListEntities", R"({"world": ")" + world + "\"}");
  }

  static constexpr int kPods = 3;

  TestPostgres postgres_;
  std::vector<std::string> flags_;
  Credentials credentials_;
  std::array<std::optional<TestServer>, kPods> pods_;

 private:
  template <typename Response>
  static Response Await(const TestClient& pod, const char* method, const std::string& request) {
    absl::StatusOr<Response> response;
    Eventually([&] {
      response = pod.Call<Response>(method, request);
      return !absl::IsUnavailable(response.status());
    });
    EXPECT_OK(response);
    return response.value_or(Response());
  }
};

inline std::string Spawn(const std::string& name, const std::string& model = "") {
  return absl::StrFormat(R"({"spawn": {"name": "%s", "model": "%s"}})", name, model);
}

inline std::vector<std::string> NamesIn(const v1::ListEntitiesResponse& list) {
  std::vector<std::string> names;
  for (const v1::Entity& entity : list.entities()) names.push_back(entity.name());
  return names;
}

}  // namespace orrery
