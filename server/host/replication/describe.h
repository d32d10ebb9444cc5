// The larger parts of an update, serialised, so that one copy can serve every client.

#pragma once

#include <cstddef>
#include <string>

#include "orrery/v1/session.pb.h"
#include "sim/world/observer.h"

namespace orrery::server {

// Room for one more element of a repeated field, already serialised. Protobuf writes an unknown
// field out as it is, so the receiver finds an ordinary element.
std::string& AddSerialized(v1::SessionUpdate& update, int field);

// A v1::Entity. Its placement is there only for a client that is to evaluate it.
std::string SerializeEntity(const Observer& observer, Slot slot, bool with_placement);

// A v1::SessionUpdate::Joints, of an entity that has a model.
std::string SerializeJoints(const Observer& observer, Slot slot);

// About the size of that, without posing anything.
size_t JointsBytes(const Rig& rig);

}  // namespace orrery::server
