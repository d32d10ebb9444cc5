#pragma once

#include "orrery/v1/animation.pb.h"
#include "sim/anim/controller.h"

namespace orrery::wire {

// An unknown value stays unknown, for Edit and Validate to refuse.
inline LoopMode FromProto(v1::Loop loop) {
  switch (loop) {
    case v1::LOOP_UNSPECIFIED:
    case v1::LOOP_REPEAT:
      return LoopMode::kRepeat;
    case v1::LOOP_ONCE:
      return LoopMode::kOnce;
    case v1::LOOP_PING_PONG:
      return LoopMode::kPingPong;
    default:
      return LoopMode{0xFF};
  }
}

inline v1::Loop ToProto(LoopMode loop) {
  return loop == LoopMode::kOnce       ? v1::LOOP_ONCE
         : loop == LoopMode::kPingPong ? v1::LOOP_PING_PONG
                                       : v1::LOOP_REPEAT;
}

}  // namespace orrery::wire
