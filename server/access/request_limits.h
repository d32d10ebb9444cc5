// A parsed message can take a hundred times the memory of its serialised form. These limits are
// checked before a request is parsed, in one pass that allocates nothing.

#pragma once

#include <absl/status/status.h>

#include <cstddef>

namespace google::protobuf {
class Descriptor;
namespace io {
class ZeroCopyInputStream;
}  // namespace io
}  // namespace google::protobuf

namespace orrery::server {

struct RequestLimits {
  // Whether a request of that type and size is too small to pass a limit, so needs no Check.
  bool IsHarmless(const google::protobuf::Descriptor& type, size_t bytes) const;

  // Reads a serialised request, and refuses it if parsing it would take too much memory.
  absl::Status Check(const google::protobuf::Descriptor& type,
                     google::protobuf::io::ZeroCopyInputStream& bytes) const;

  absl::Status CheckCommandCount(size_t commands) const;

  size_t max_request_bytes = 16 << 20;  // --max-request-bytes
  size_t max_batch = 100'000;           // --max-batch
};

// The error for bytes that are not a message of that type.
absl::Status BadProtobuf(const google::protobuf::Descriptor& type);

}  // namespace orrery::server
