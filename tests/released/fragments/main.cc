// Runs the fragments of code in version 0.1's SDK manual, with the variables that they assume.
// It also includes every released header, by the path that it had.

#include <released_headers.h>

#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>

namespace orrery {
namespace {

void Draw(const std::string& model, const Transform& transform, const Pose& pose) {
  std::cout << model << " at " << transform.position.x << ", posed " << !pose.matrices.empty()
            << "\n";
}

absl::Status RunFragments(const std::string& token) {
  ORRERY_ASSIGN_OR_RETURN(const auto request, client::Parse<v1::GetPoseRequest>(
                                                  R"({"world": "wood", "entity": "vixen"})"));
#include <manual/cpp-sdk-2.inc>
  std::cout << "has nodes " << !pose.nodes().empty() << "\n";

  ORRERY_ASSIGN_OR_RETURN(const auto subscription, client::Parse<v1::SubscribeRequest>(R"({
      "world": "wood", "view": {"region": {"sphere": {"radius": 30}}}})"));
  const client::Replica replica(server.caller(), subscription);
  ORRERY_RETURN_IF_ERROR(replica.WaitUntilSynced());
#include <manual/cpp-sdk-3.inc>
  return absl::OkStatus();
}

}  // namespace
}  // namespace orrery

// The argument is the folder that holds Fox.glb and wood.yaml.
int main(int /*argc*/, char** argv) {
  std::error_code error;
  std::filesystem::current_path(argv[1], error);
  const absl::Status outcome = orrery::RunFragments("");
  std::cerr << outcome << "\n";
  return outcome.ok() ? 0 : 1;
}
