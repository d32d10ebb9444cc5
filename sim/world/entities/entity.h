#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/anim/controller.h"
#include "sim/base/sparse.h"
#include "sim/math/color.h"
#include "sim/model/model.h"
#include "sim/world/entities/agent.h"
#include "sim/world/entities/label.h"
#include "sim/world/motion/placement.h"

namespace orrery {

// Names an entity for good: a world never uses one twice. 0 is no entity.
using EntityId = uint64_t;

// An entity by its name, or by its id.
using EntityKey = std::variant<std::string, EntityId>;

// Where an entity stands in its world's arrays. It is used again after a despawn, so whoever keeps
// one across a change keeps the id beside it.
using Slot = uint32_t;
inline constexpr Slot kNoSlot = UINT32_MAX;

struct Attribute {
  using Value = std::variant<bool, double, std::string>;

  bool operator==(const Attribute&) const = default;

  std::string key;
  Value value;
};

// Which colliders a collider touches. Two touch only if the filter of each admits the other.
struct CollisionFilter {
  bool MaskAdmits(const CollisionFilter& other) const {
    return mask.empty() || std::ranges::find_first_of(mask, other.groups) != mask.end();
  }

  bool operator==(const CollisionFilter&) const = default;

  std::vector<std::string> groups;  // Sorted.
  std::vector<std::string> mask;    // Sorted. The groups that it admits; if empty, all.
  bool ignore_ancestors = false;
};

// What is said about an entity, apart from where it is and how it animates.
struct Traits {
  bool HasTag(std::string_view tag) const { return std::ranges::binary_search(tags, tag); }

  bool operator==(const Traits&) const = default;

  std::vector<std::string> tags;      // Sorted.
  std::vector<Attribute> attributes;  // Sorted by key.
  Color tint;
  bool always_visible = false;  // In every view, wherever it is.
  bool collider = false;        // Raises contact events.
  // Sorted. Unless it is empty, players outside it see neither the entity nor its descendants.
  std::vector<std::string> audience;
  bool solid = false;  // Its triangles are ground and walls for agents.
  Sparse<Label> label;
  Sparse<CollisionFilter> collision;
  bool droppable = false;  // Stays in its place when an ancestor is despawned.
  // Sorted names of nodes that are not drawn, with their descendants. The model may lack some.
  std::vector<std::string> hidden_nodes;
  std::vector<std::string> shown_nodes;  // Sorted. They are drawn although the model hides them.
  std::string variant;                   // Of the model's materials. The model may lack it.
};

// A world may hold millions, so what few of them use is Sparse.
struct Entity {
  // What a tick reads comes first.
  Placement placement;
  Slot parent = kNoSlot;
  // `socket` in the parent's skeleton; kNone if that has no such node.
  int socket_node = kNone;
  bool transient = false;  // A session's avatar: it and its descendants are never stored.

  EntityId id = 0;
  Sparse<Agent> agent;
  std::string name;
  Sparse<std::string> socket;
  ModelRef model;  // Null for a point.
  Controller controller;
  Sparse<Traits> traits;
};

// Picks entities by their tags.
struct TagFilter {
  bool Admits(const Traits& traits) const {
    const auto has = [&](const std::string& tag) { return traits.HasTag(tag); };
    return (any.empty() || std::ranges::any_of(any, has)) && std::ranges::all_of(all, has) &&
           std::ranges::none_of(none, has);
  }

  bool empty() const { return any.empty() && all.empty() && none.empty(); }

  bool operator==(const TagFilter&) const = default;

  std::vector<std::string> any;
  std::vector<std::string> all;
  std::vector<std::string> none;
};

}  // namespace orrery
