// The real server, for end-to-end tests. Methods are called by name, so a test needs no gRPC
// header:
//
//   TestServer server;
//   ASSERT_OK(server.Do("CreateWorld", R"({"name": "w", "paused": true})"));
//   ASSERT_OK_AND_ASSIGN(const auto world, server.Call<v1::World>("Step", R"({"world": "w"})"));
//   auto events = server.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w"})");
//   const DecodedPicture picture = DecodePicture(server.Get("/v1/worlds/w/snapshot.png").body);

#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/v1/model.pb.h"
#include "proto/fields/json.h"
#include "proto/rpc/caller.h"
#include "tests/e2e/harness/http.h"
#include "tests/e2e/harness/process.h"

namespace orrery {

// A message from JSON, with the short forms of proto/fields/read.h. Bad JSON fails the test.
template <typename Message>
Message FromJson(std::string_view json) {
  Message message;
  EXPECT_EQ(fields::FromJson(json, message), absl::OkStatus()) << json;
  return message;
}

class TestServer {
 public:
  // Starts it on free loopback ports, and waits until it is ready.
  explicit TestServer(const std::vector<std::string>& flags = {},
                      const Environment& environment = {});
  // Unless the test has stopped it, it has to exit cleanly now. Prints the log of a failed test.
  ~TestServer();

  // HOST:PORT.
  const std::string& grpc_address() const { return grpc_address_; }
  const std::string& http_address() const { return http_address_; }

  // For generated stubs. rpc::OpenChannel(grpc_address()) makes another connection.
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  // For requests that are already messages, and for ApplyStream. Its calls end at kPatienceSeconds.
  const rpc::Caller& caller() const { return caller_; }

  // Over gRPC, with the request in JSON.
  template <typename Response>
  absl::StatusOr<Response> Call(std::string_view method, std::string_view json) const {
    return caller_.Unary<Response>(method, *RequestFor(method, json));
  }
  template <typename Response>
  rpc::Answers<Response> Watch(std::string_view method, std::string_view json) const {
    return caller_.Watch<Response>(method, *RequestFor(method, json));
  }
  // The same as Call, without the answer.
  absl::Status Do(std::string_view method, std::string_view json) const;
  absl::StatusOr<v1::ModelInfo> Upload(const std::string& name, std::string_view bytes,
                                       const std::string& filename = "model.glb") const;

  // Over HTTP. Fetch(http_address(), ...) does the rest.
  HttpResponse Get(const std::string& target, const HttpHeaders& headers = {}) const;
  // `method` is such as "WorldService/Apply".
  HttpResponse Post(const std::string& method, const std::string& json) const;

  Process& process() { return process_; }
  std::string log() const { return process_.errors(); }
  // Sends SIGTERM, and waits for the exit status.
  int Stop();

 private:
  static std::unique_ptr<rpc::Message> RequestFor(std::string_view method, std::string_view json);

  Process process_;
  std::string grpc_address_;
  std::string http_address_;
  std::shared_ptr<grpc::Channel> channel_;
  rpc::Caller caller_;
  bool stopped_ = false;
};

}  // namespace orrery
