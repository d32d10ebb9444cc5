#pragma once

#include <absl/status/statusor.h>

#include <algorithm>

#include "orrery/v1/entity.pb.h"
#include "proto/wire/world/entity.h"
#include "sim/base/error.h"

namespace orrery::server {

// Reads a request's filter. Its lists are limited, as a view's are, because each tag is tried on
// each entity on the world's strand.
inline absl::StatusOr<TagFilter> TagFilterOf(const v1::TagFilter& tags) {
  constexpr int kMaxTagsInList = 64;
  if (std::max({tags.any_size(), tags.all_size(), tags.none_size()}) <= kMaxTagsInList) {
    return wire::FromProto(tags);
  }
  return InvalidArgument("TOO_MANY_TAGS", "tags: give at most %d in each of any, all and none",
                         kMaxTagsInList);
}

}  // namespace orrery::server
