#include "tests/e2e/harness/test_server.h"

#include <csignal>
#include <iostream>
#include <stdexcept>

#include "proto/rpc/methods.h"

namespace orrery {
namespace {

std::vector<std::string> OnFreePorts(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--grpc", "127.0.0.1:0", "--http", "127.0.0.1:0"});
  return flags;
}

// The rest of the line that the server starts with `label` once it is ready.
std::string Announced(const Process& server, const std::string& label) {
  // GoogleTest reports an exception as the test's failure, and there is no going on without this.
  if (!server.WaitForOutput(label)) {
    throw std::runtime_error("orrery-server did not start:\n" + server.errors());
  }
  const std::string output = server.output();
  const size_t start = output.find(label) + label.size();
  return output.substr(start, output.find_first_of(" \n", start) - start);
}

}  // namespace

TestServer::TestServer(const std::vector<std::string>& flags, const Environment& environment)
    : process_("orrery-server", OnFreePorts(flags), environment),
      grpc_address_(Announced(process_, "  gRPC  ")),
      http_address_(Announced(process_, "  HTTP  http://")),
      channel_(rpc::OpenChannel(grpc_address_)),
      caller_(channel_, {.timeout_seconds = kPatienceSeconds}) {}

TestServer::~TestServer() {
  if (!stopped_) {
    EXPECT_EQ(Stop(), 0) << "orrery-server did not exit cleanly";
  }
  if (testing::Test::HasFailure()) std::cerr << "The server's log:\n" << log();
}

absl::Status TestServer::Do(std::string_view method, std::string_view json) const {
  const auto response = rpc::NewMessage(*rpc::MethodNamed(method).output_type());
  return caller_.Unary(method, *RequestFor(method, json), *response);
}

absl::StatusOr<v1::ModelInfo> TestServer::Upload(const std::string& name, std::string_view bytes,
                                                 const std::string& filename) const {
  v1::UploadModelHeader header;
  header.set_name(name);
  header.set_filename(filename);
  return caller_.Upload(header, bytes);
}

HttpResponse TestServer::Get(const std::string& target, const HttpHeaders& headers) const {
  return Fetch(http_address_, {.target = target, .headers = headers});
}

HttpResponse TestServer::Post(const std::string& method, const std::string& json) const {
  return Fetch(http_address_, {.method = "POST",
                               .target = "/orrery.v1." + method,
                               .headers = {{"Content-Type", "application/json"}},
                               .body = json});
}

int TestServer::Stop() {
  stopped_ = true;
  process_.Signal(SIGTERM);
  return process_.Wait();
}

std::unique_ptr<rpc::Message> TestServer::RequestFor(std::string_view method,
                                                     std::string_view json) {
  auto request = rpc::NewMessage(*rpc::MethodNamed(method).input_type());
  EXPECT_EQ(fields::FromJson(json, *request), absl::OkStatus()) << json;
  return request;
}

}  // namespace orrery
