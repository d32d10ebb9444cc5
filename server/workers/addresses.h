#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

namespace orrery::server {

// Whether `name` is HOST:PORT or [IPV6]:PORT.
absl::Status CheckHostAndPort(const std::string& name);

// Every IP:PORT of such a name. It blocks for as long as the system's resolver takes.
absl::StatusOr<std::vector<std::string>> AddressesOf(const std::string& name);

}  // namespace orrery::server
