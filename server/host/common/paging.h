#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace orrery::server {

// A page ends early at this size, to stay under the 4 MiB that a gRPC client takes by default.
inline constexpr size_t kMaxPageBytes = 3 << 20;

// How many items a request's `pageSize` asks for: 1,000 if it is 0, and at most 10,000.
absl::StatusOr<size_t> PageSize(int32_t page_size);

// The number that a `pageToken` holds, in lists ordered by one; 0 for the first page.
absl::StatusOr<uint64_t> NumberInPageToken(std::string_view token);

}  // namespace orrery::server
