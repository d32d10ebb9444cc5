#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <utility>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Authority;

// The call that fetching a URL that can be signed comes to: a method's name, and its serialised
// request.
using PictureResolver =
    std::function<absl::StatusOr<std::pair<std::string, std::string>>(const std::string& url)>;

// orrery.v1.AccessService. `authority` outlives it.
std::unique_ptr<grpc::Service> MakeAccessService(const Authority& authority,
                                                 PictureResolver resolve);

}  // namespace orrery::server
