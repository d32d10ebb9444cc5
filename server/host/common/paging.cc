#include "server/host/common/paging.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {

absl::StatusOr<size_t> PageSize(int32_t page_size) {
  if (page_size < 0) {
    return InvalidArgument("INVALID_PAGE", "pageSize is %d; it may not be negative", page_size);
  }
  return page_size == 0 ? 1000 : std::min(page_size, 10'000);
}

absl::StatusOr<uint64_t> NumberInPageToken(std::string_view token) {
  uint64_t number = 0;
  if (token.empty() || absl::SimpleAtoi(ToAbsl(token), &number)) return number;
  return InvalidArgument("INVALID_PAGE", "pageToken %s is not the nextPageToken of an earlier page",
                         Quoted(token));
}

}  // namespace orrery::server
