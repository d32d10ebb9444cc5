#include "sim/history/limits.h"

#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/math/ranges.h"

namespace orrery {

absl::Status HistoryLimits::Check(double seconds) const {
  ORRERY_RETURN_IF_ERROR(CheckRange("historySeconds", seconds, 0));
  if (seconds <= max_seconds) return absl::OkStatus();
  return InvalidArgument("HISTORY_TOO_LONG",
                         "historySeconds is %s, over %s; raise --max-history-seconds",
                         NumberText(seconds), NumberText(max_seconds));
}

}  // namespace orrery
