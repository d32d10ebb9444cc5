#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <string>

#include "server/host/archive/receipts.h"
#include "sim/base/error.h"

namespace orrery::server {

// Makes a batch safe to retry. If `receipts` has one for `request_id`, returns that. Otherwise
// calls `apply` and remembers its receipt. A batch without an id is always applied.
inline absl::StatusOr<Receipt> ApplyOnce(Receipts& receipts, const std::string& request_id,
                                         absl::FunctionRef<absl::StatusOr<Receipt>()> apply) {
  if (request_id.size() > Receipts::kMaxIdBytes) {
    return InvalidArgument("INVALID_REQUEST_ID", "requestId has %d bytes; the most is %d",
                           request_id.size(), Receipts::kMaxIdBytes);
  }
  if (const Receipt* const earlier = receipts.Find(request_id)) return *earlier;
  absl::StatusOr<Receipt> receipt = apply();
  if (receipt.ok() && !request_id.empty()) receipts.Add(request_id, *receipt);
  return receipt;
}

}  // namespace orrery::server
