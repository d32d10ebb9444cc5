#include "sim/interest/view.h"

#include "sim/base/error.h"
#include "sim/interest/byte_budget.h"
#include "sim/math/ranges.h"
#include "sim/world/entities/limits.h"

namespace orrery {
namespace {

constexpr size_t kMaxRings = 16;
constexpr size_t kMaxIncluded = 1000;
constexpr size_t kMaxFilterTags = 64;
constexpr double kMaxRateHz = 1e4;

absl::Status CheckNames(std::string_view field, const std::vector<std::string>& names,
                        size_t max_count) {
  if (names.size() > max_count) {
    return InvalidArgument("INVALID_VIEW", "%s has %d entries; give at most %d", field,
                           names.size(), max_count);
  }
  for (const std::string& name : names) {
    if (name.size() > kMaxEntityNameBytes) {
      return InvalidArgument("INVALID_VIEW", "%s has %s, which is over %d bytes long", field,
                             Quoted(name), kMaxEntityNameBytes);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckRings(const std::vector<Ring>& rings) {
  if (rings.size() > kMaxRings) {
    return InvalidArgument("INVALID_VIEW", "rings has %d entries; give at most %d", rings.size(),
                           kMaxRings);
  }
  for (size_t i = 0; i < rings.size(); ++i) {
    const std::string ring = absl::StrFormat("rings[%d]", i);
    ORRERY_RETURN_IF_ERROR(CheckRange(ring + ".distance", rings[i].distance, 0));
    ORRERY_RETURN_IF_ERROR(CheckPositive(ring + ".rateHz", rings[i].rate_hz, kMaxRateHz));
    if (i > 0 && rings[i].distance <= rings[i - 1].distance) {
      return InvalidArgument("INVALID_VIEW",
                             "%s is no farther than the ring before it; list them nearest first",
                             ring);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Validate(const View& view) {
  if (view.margin) ORRERY_RETURN_IF_ERROR(CheckRange("margin", *view.margin, 0));
  if (view.turn && view.follow.empty()) {
    return InvalidArgument("INVALID_VIEW", "turn needs something to follow");
  }
  ORRERY_RETURN_IF_ERROR(CheckNames("include", view.include, kMaxIncluded));
  ORRERY_RETURN_IF_ERROR(CheckNames("tags.any", view.tags.any, kMaxFilterTags));
  ORRERY_RETURN_IF_ERROR(CheckNames("tags.all", view.tags.all, kMaxFilterTags));
  ORRERY_RETURN_IF_ERROR(CheckNames("tags.none", view.tags.none, kMaxFilterTags));
  ORRERY_RETURN_IF_ERROR(CheckRings(view.rings));
  if (view.max_bytes_per_second != 0 &&
      view.max_bytes_per_second < ByteBudget::kSmallestAllowance) {
    return InvalidArgument("INVALID_VIEW",
                           "maxBytesPerSecond is %d; give at least %d, or 0 for no limit",
                           view.max_bytes_per_second, ByteBudget::kSmallestAllowance);
  }
  return absl::OkStatus();
}

}  // namespace orrery
