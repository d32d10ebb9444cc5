#pragma once

#include "orrery/v1/animation.pb.h"
#include "sim/anim/controller.h"

namespace orrery::wire {

// An unknown value stays unknown, for Edit and Validate to refuse.
inline RootMotion FromProto(v1::RootMotion mode) {
  switch (mode) {
    case v1::ROOT_MOTION_UNSPECIFIED:
    case v1::ROOT_MOTION_AUTHORED:
      return RootMotion::kAuthored;
    case v1::ROOT_MOTION_IN_PLACE:
      return RootMotion::kInPlace;
    case v1::ROOT_MOTION_MOVES_ENTITY:
      return RootMotion::kMovesEntity;
    default:
      return RootMotion{0xFF};
  }
}

inline v1::RootMotion ToProto(RootMotion mode) {
  return mode == RootMotion::kInPlace       ? v1::ROOT_MOTION_IN_PLACE
         : mode == RootMotion::kMovesEntity ? v1::ROOT_MOTION_MOVES_ENTITY
                                            : v1::ROOT_MOTION_AUTHORED;
}

}  // namespace orrery::wire
