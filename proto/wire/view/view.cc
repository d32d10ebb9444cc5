#include "proto/wire/view/view.h"

#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/entity.h"
#include "sim/base/error.h"

namespace orrery::wire {

absl::StatusOr<View> FromProto(const v1::View& message, const std::string& avatar) {
  const absl::StatusOr<Region> region = FromProto(message.region());
  if (!region.ok()) return Within("view.region", region.status());
  if (message.follow_avatar() && avatar.empty()) {
    return InvalidArgument("INVALID_VIEW",
                           "view.followAvatar is set, but the session has no avatar");
  }
  View view{.region = *region,
            .follow = message.follow_avatar() ? avatar : message.follow(),
            .turn = message.turn(),
            .nearest = message.nearest(),
            .tags = FromProto(message.tags()),
            .include = {message.include().begin(), message.include().end()},
            .max_bytes_per_second = message.max_bytes_per_second()};
  if (message.has_margin()) view.margin = message.margin();
  for (const v1::View::Ring& ring : message.rings()) {
    view.rings.push_back({ring.distance(), ring.rate_hz()});
  }
  ORRERY_RETURN_IF_ERROR(Within("view", Validate(view)));
  return view;
}

}  // namespace orrery::wire
