#pragma once

#include <absl/status/statusor.h>

#include "orrery/v1/navigation.pb.h"
#include "sim/world/commands/command.h"

namespace orrery::wire {

void ToProto(const Agent& agent, v1::Agent* out);
absl::StatusOr<Agent> FromProto(const v1::Agent& agent);

void ToProto(const NavigationSettings& settings, v1::NavigationSettings* out);
NavigationSettings FromProto(const v1::NavigationSettings& settings);

inline v1::RouteFailure ToProto(RouteFailure failure) {
  return static_cast<v1::RouteFailure>(failure);
}

Navigate FromProto(const v1::Navigate& navigate);

}  // namespace orrery::wire
