#pragma once

#include <absl/status/statusor.h>

#include <cstdint>

#include "proto/wire/world/entity.h"
#include "sim/base/error.h"

namespace orrery::server {

// The kinds of event that a request asks for.
class EventKinds {
 public:
  // An empty list means all.
  static absl::StatusOr<EventKinds> Of(const google::protobuf::RepeatedField<int>& kinds) {
    EventKinds set;
    if (!kinds.empty()) set.bits_ = 0;
    for (const int kind : kinds) {
      if (kind == v1::Event::KIND_UNSPECIFIED || !v1::Event::Kind_IsValid(kind)) {
        return InvalidArgument("INVALID_ENUM", "kinds holds %d, which is no kind of event", kind);
      }
      set.bits_ |= 1U << kind;
    }
    return set;
  }

  bool Has(Event::Kind kind) const { return (bits_ >> wire::ToProto(kind) & 1) != 0; }

 private:
  uint32_t bits_ = UINT32_MAX;  // One for each v1::Event::Kind.
};

}  // namespace orrery::server
