// An entity's parts: the units in which it is undone, stamped, stored and replicated. Code that
// does any of those goes through this list, and names no part. docs/architecture.md says how to add
// one.

#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <utility>

#include "sim/world/entities/entity.h"

namespace orrery {

enum class EntityPart : uint8_t { kIdentity, kPlacement, kController, kAgent };

// Each is also the name of the part's field in stored.proto.
inline constexpr std::array kEntityPartNames = {"identity", "placement", "controller", "agent"};

// References to the members of an entity that make up a part. The identity also covers the name and
// the parent, which only an EntityTable may change.
template <EntityPart part>
constexpr auto MembersOf(auto& entity) {
  if constexpr (part == EntityPart::kIdentity) {
    return std::tie(entity.socket, entity.socket_node, entity.model, entity.traits);
  } else if constexpr (part == EntityPart::kPlacement) {
    return std::tie(entity.placement);
  } else if constexpr (part == EntityPart::kController) {
    return std::tie(entity.controller);
  } else {
    static_assert(part == EntityPart::kAgent);
    return std::tie(entity.agent);
  }
}

inline constexpr size_t kEntityPartCount = kEntityPartNames.size();

constexpr size_t IndexOf(EntityPart part) { return static_cast<size_t>(part); }

// Calls visit.template operator()<part>() for each part, in order.
template <typename Visit>
constexpr void ForEachEntityPart(Visit visit) {
  [&]<size_t... index>(std::index_sequence<index...>) {
    (visit.template operator()<static_cast<EntityPart>(index)>(), ...);
  }(std::make_index_sequence<kEntityPartCount>());
}

class EntityParts {
 public:
  static constexpr EntityParts All() { return EntityParts((1U << kEntityPartCount) - 1); }

  constexpr EntityParts() = default;
  constexpr EntityParts(std::initializer_list<EntityPart> parts) {
    for (const EntityPart part : parts) Add(part);
  }

  constexpr bool empty() const { return bits_ == 0; }
  constexpr bool Has(EntityPart part) const { return (bits_ >> IndexOf(part) & 1) != 0; }
  constexpr void Add(EntityPart part) { bits_ |= 1U << IndexOf(part); }
  constexpr EntityParts Without(EntityPart part) const {
    return EntityParts(bits_ & ~(1U << IndexOf(part)));
  }

  bool operator==(const EntityParts&) const = default;

 private:
  constexpr explicit EntityParts(unsigned bits) : bits_(bits) {}

  uint8_t bits_ = 0;
  static_assert(kEntityPartCount <= 8);
};

// What sessions are sent. An agent's goal may name what a player is not allowed to see.
inline constexpr EntityParts kReplicatedParts = EntityParts::All().Without(EntityPart::kAgent);

// A copy of one part of an entity. Assign it to MembersOf<part>(entity) to put it back.
template <EntityPart part>
auto CopyOf(const Entity& entity) {
  return std::apply([](const auto&... members) { return std::tuple(members...); },
                    MembersOf<part>(entity));
}

}  // namespace orrery
