#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>
#include <string_view>

#include "orrery/v1/model.pb.h"
#include "proto/fields/json.h"
#include "proto/rpc/caller.h"
#include "tests/e2e/harness/http.h"

namespace orrery {

// A message from JSON, with the short forms of proto/fields/read.h. Bad JSON fails the test.
template <typename Message>
Message FromJson(std::string_view json) {
  Message message;
  EXPECT_EQ(fields::FromJson(json, message), absl::OkStatus()) << json;
  return message;
}

// Either may be empty.
struct Credentials {
  std::string token;
  std::string ca_file;  // Turns TLS on.
};

// Calls a server on both of its ports.
class TestClient {
 public:
  TestClient(std::string grpc_address, std::string http_address, const Credentials& credentials);

  // The same with another token, or with none.
  TestClient As(const std::string& token) const;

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

  // Over HTTP. Fetch(http_address(), ...) does the same without credentials.
  HttpResponse Send(HttpRequest request) const;
  HttpResponse Get(const std::string& target, const HttpHeaders& headers = {}) const;
  // `method` is such as "WorldService/Apply".
  HttpResponse Post(const std::string& method, const std::string& json) const;

 private:
  static std::unique_ptr<rpc::Message> RequestFor(std::string_view method, std::string_view json);

  std::string grpc_address_;
  std::string http_address_;
  Credentials credentials_;
  std::shared_ptr<grpc::Channel> channel_;
  rpc::Caller caller_;
};

}  // namespace orrery
