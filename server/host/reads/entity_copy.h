#pragma once

#include <string>

#include "orrery/v1/entity.pb.h"
#include "proto/wire/world/entity.h"

namespace orrery::server {

// An entity apart from its world. Copying one costs far less than writing its message, which any
// thread can then do.
struct EntityCopy {
  // `entities` is an EntityTable or an EntitySnapshot.
  static EntityCopy Of(const auto& entities, Slot slot) {
    EntityCopy copy{.entity = entities[slot]};
    if (const Slot parent = copy.entity.parent; parent != kNoSlot) {
      copy.parent_name = entities[parent].name;
      copy.parent_id = entities[parent].id;
    }
    return copy;
  }

  // Writes all but the world transform.
  void Write(v1::Entity* out) const {
    wire::ToProto(entity, EntityParts::All(), out);
    out->set_parent(parent_name);
    out->set_parent_id(parent_id);
  }

  Entity entity;
  std::string parent_name;
  EntityId parent_id = 0;
};

}  // namespace orrery::server
