#include "tests/e2e/harness/test_client.h"

#include "proto/rpc/methods.h"
#include "tests/e2e/harness/process.h"
#include "tests/support/files.h"

namespace orrery {
namespace {

std::string BearerOf(const Credentials& credentials) {
  return credentials.token.empty() ? "" : "Bearer " + credentials.token;
}

std::string TrustedBy(const Credentials& credentials) {
  return credentials.ca_file.empty() ? "" : FileContents(credentials.ca_file);
}

}  // namespace

TestClient::TestClient(std::string grpc_address, std::string http_address,
                       const Credentials& credentials)
    : grpc_address_(std::move(grpc_address)),
      http_address_(std::move(http_address)),
      credentials_(credentials),
      channel_(rpc::OpenChannel(grpc_address_, {.ca_pem = TrustedBy(credentials)})),
      caller_(channel_,
              {.authorization = BearerOf(credentials), .timeout_seconds = kPatienceSeconds}) {}

TestClient TestClient::As(const std::string& token) const {
  return {grpc_address_, http_address_, {token, credentials_.ca_file}};
}

absl::Status TestClient::Do(std::string_view method, std::string_view json) const {
  const auto response = rpc::NewMessage(*rpc::MethodNamed(method).output_type());
  return caller_.Unary(method, *RequestFor(method, json), *response);
}

absl::StatusOr<v1::ModelInfo> TestClient::Upload(const std::string& name, std::string_view bytes,
                                                 const std::string& filename) const {
  v1::UploadModelHeader header;
  header.set_name(name);
  header.set_filename(filename);
  return caller_.Upload(header, bytes);
}

HttpResponse TestClient::Send(HttpRequest request) const {
  if (!credentials_.token.empty()) request.headers.emplace("Authorization", BearerOf(credentials_));
  request.ca_file = credentials_.ca_file;
  return Fetch(http_address_, request);
}

HttpResponse TestClient::Get(const std::string& target, const HttpHeaders& headers) const {
  return Send({.target = target, .headers = headers});
}

HttpResponse TestClient::Post(const std::string& method, const std::string& json) const {
  return Send({.method = "POST",
               .target = "/orrery.v1." + method,
               .headers = {{"Content-Type", "application/json"}},
               .body = json});
}

std::unique_ptr<rpc::Message> TestClient::RequestFor(std::string_view method,
                                                     std::string_view json) {
  auto request = rpc::NewMessage(*rpc::MethodNamed(method).input_type());
  EXPECT_EQ(fields::FromJson(json, *request), absl::OkStatus()) << json;
  return request;
}

}  // namespace orrery
