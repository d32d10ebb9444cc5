// The larger parts of an update, serialised, so that one copy can serve every client.

#pragma once

#include <cstddef>
#include <string>

#include "orrery/v1/session.pb.h"
#include "proto/wire/patch/patches.h"
#include "sim/world/observer.h"

namespace orrery::server {

// Returns room for one more element of a repeated field, already serialised. It is kept as an
// unknown field, which protobuf writes out as it is, so the receiver finds an ordinary element.
std::string& AddSerialized(v1::SessionUpdate& update, int field);

// Adds such an element, and returns about how many bytes it takes.
size_t AddSerialized(v1::SessionUpdate& update, int field, const std::string& message);

// A v1::Entity. Its placement is there only if it is `evaluated` by the client.
std::string SerializeEntity(const Observer& observer, Slot slot, bool evaluated);

// The same without what a patch leaves to the moves or to evaluation: of the world transform it has
// only the scale, and nothing if the entity is `evaluated`.
std::string SerializeBaseline(const Observer& observer, Slot slot, bool evaluated);

inline wire::PatchClock PatchClockOf(const World& world) {
  return {world.tick(), world.options().tick_hz};
}

// A v1::SessionUpdate::Joints, of an entity that has a model.
std::string SerializeJoints(const Observer& observer, Slot slot);

// Estimates the size of that message, without posing anything.
size_t JointsBytes(const Rig& rig);

}  // namespace orrery::server
