#pragma once

#include <absl/functional/function_ref.h>

#include <filesystem>
#include <optional>

#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {

// The arm as a GLB, with its clip "bend" called `bend`.
std::string ArmGlb(const std::string& bend = "bend");

// Asks again and again. False if patience runs out first.
bool Eventually(absl::FunctionRef<bool()> holds);

// Where two messages differ, or nothing.
std::string Differences(const rpc::Message& a, const rpc::Message& b);

// A real server on a data directory, which outlasts it.
class StorageTest : public testing::Test {
 protected:
  void Start(std::vector<std::string> flags = {});
  void Stop() { server_.reset(); }
  void Kill();

  // `commands` are JSON, without the brackets. `fields` go beside them, each with a comma after it.
  absl::StatusOr<v1::ApplyResponse> Apply(const std::string& world, const std::string& commands,
                                          const std::string& fields = "") const;
  v1::World GetWorld(const std::string& name) const;
  // All of them, on one page.
  v1::ListEntitiesResponse Entities(const std::string& world) const;
  std::vector<std::string> Names(const std::string& world) const;
  absl::StatusOr<std::string> SourceOf(const std::string& model, int source = 0) const;
  // Opens a session with the avatar "me", and waits until it is there.
  rpc::Answers<v1::SessionUpdate> Join(const std::string& world,
                                       std::string* secret = nullptr) const;

  // Adds every kind of thing that is stored. The paused world "yard" has it all, in mid-flight.
  void Furnish();

  // Runs SQL on the data directory.
  void Tamper(const std::string& sql) const;
  uint64_t Count(const char* sql) const;

  TemporaryFolder folder_;
  std::filesystem::path data_ = folder_.path() / "data";
  std::optional<TestServer> server_;
};

}  // namespace orrery
