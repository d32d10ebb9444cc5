// Joins a world with an avatar, runs 20 m, and tells what it meets on the way.
//
//   player [HOST:PORT [WORLD [TOKEN]]]

#include <orrery/sdk.h>

#include <iostream>

namespace {

namespace client = orrery::client;
namespace v1 = orrery::v1;

constexpr char kJoin[] = R"({
  "avatar": {"model": "walker", "animation": "run", "transform": {"position": [-10, 0, 30]}},
  "view": {"followAvatar": true, "region": {"sphere": {"radius": 5}}},
  "encoding": "compact"})";
constexpr char kRun[] = R"({"commands": [{"moveTo": {"position": [10, 0, 30], "speed": 3.6}}]})";

absl::Status Play(const client::Client& server, const std::string& world) {
  ORRERY_ASSIGN_OR_RETURN(auto join, client::Parse<v1::SubscribeRequest>(kJoin));
  join.set_world(world);
  client::ReplicaOptions options;
  options.callbacks.on_enter = [](auto& seen) { std::cout << "meets " << seen.name() << "\n"; };
  options.callbacks.on_leave = [](auto& seen, auto) {
    std::cout << "leaves " << seen.name() << "\n";
  };
  const client::Replica replica(server.caller(), join, options);
  ORRERY_RETURN_IF_ERROR(replica.WaitUntilSynced());

  ORRERY_ASSIGN_OR_RETURN(auto run, client::Parse<v1::ApplyRequest>(kRun));
  run.set_world(world);
  run.set_session(replica.session());
  replica.Read([&](const client::Mirror& view) {
    const client::SeenEntity* avatar = view.Find(view.avatar_id());
    if (avatar != nullptr) run.mutable_commands(0)->mutable_move_to()->set_entity(avatar->name());
  });
  ORRERY_RETURN_IF_ERROR(server.Apply(run).status());

  return replica.WaitUntil([](const client::Mirror& view) {
    const client::SeenEntity* avatar = view.Find(view.avatar_id());
    return avatar != nullptr && view.TransformOf(*avatar).position.x > 9.99;
  });
}

}  // namespace

int main(int argc, char** argv) {
  const client::Client server(argc > 1 ? argv[1] : client::kDefaultAddress,
                              {.token = argc > 3 ? argv[3] : ""});
  const absl::Status outcome = Play(server, argc > 2 ? argv[2] : "demo");
  std::cout << (outcome.ok() ? "arrived" : outcome.message()) << "\n";
  return outcome.ok() ? 0 : 1;
}
