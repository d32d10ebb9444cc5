#include <orrery/sdk.h>

#include <iostream>

int main() {
  using namespace orrery;
  const client::Client server("127.0.0.1:50051");
  const auto request = client::Parse<v1::SubscribeRequest>(
      R"({"world": "demo", "view": {"region": {"sphere": {"radius": 30}}}})");

  client::ReplicaOptions options;
  options.callbacks.on_enter = [](auto& seen) { std::cout << seen.name() << std::endl; };
  const client::Replica replica(server.caller(), request.value(), options);
  std::cerr << replica.Wait() << "\n";
}
