// The larger parts of an update, serialised, so that one copy can serve every client.

#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "orrery/v1/session.pb.h"
#include "proto/wire/patch/patches.h"
#include "sim/world/observer.h"

namespace orrery::server {

// Returns room for one more element of a repeated field, already serialised. It is kept as an
// unknown field, which protobuf writes out as it is, so the receiver finds an ordinary element.
std::string& AddSerialized(v1::SessionUpdate& update, int field);

// Adds such an element, and returns about how many bytes it takes.
size_t AddSerialized(v1::SessionUpdate& update, int field, const std::string& message);

// How an entity is described to a client.
struct DescriptionForm {
  bool operator==(const DescriptionForm&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const DescriptionForm& form) {
    return H::combine(std::move(state), form.evaluated, form.basic);
  }

  bool evaluated = false;  // The client evaluates its placement, which is otherwise left out.
  bool basic = false;      // The client gets the nearest basic controller.
};

// A v1::Entity. If `controller` is given, it stands in for the observer's.
std::string SerializeEntity(const Observer& observer, Slot slot, DescriptionForm form,
                            const Controller* controller = nullptr);

// The same without what a patch leaves to the moves or to evaluation: of the world transform it has
// only the scale, and nothing if the entity is evaluated.
std::string SerializeBaseline(const Observer& observer, Slot slot, DescriptionForm form,
                              const Controller* controller = nullptr);

// Both of those, for little more than the price of one.
struct EntityAndBaseline {
  std::string entity;
  std::string baseline;
};
EntityAndBaseline SerializeEntityAndBaseline(const Observer& observer, Slot slot,
                                             DescriptionForm form);

inline wire::PatchClock PatchClockOf(const World& world) {
  return {world.tick(), world.options().tick_hz};
}

// A v1::SessionUpdate::Joints, of an entity that has a model.
std::string SerializeJoints(const Observer& observer, Slot slot);

// Estimates the size of that message, without posing anything.
size_t JointsBytes(const Rig& rig);

}  // namespace orrery::server
