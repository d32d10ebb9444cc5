// A method's messages as an HTTP client sends and receives them, to and from their serialised form.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>

#include "proto/rpc/link.h"
#include "server/http/gateway.h"

namespace orrery::server::http {

enum class Codec : uint8_t { kJson, kProto };

// JSON may have the short forms, and is read within limits that bound the message's memory.
absl::StatusOr<std::string> EncodeRequest(const rpc::Method& method, Codec codec, std::string body,
                                          const Gateway::Options& options);

std::string DecodeAnswer(const rpc::Method& method, Codec codec, const std::string& answer);

}  // namespace orrery::server::http
