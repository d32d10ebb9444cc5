#include "server/host/archive/entity_state.h"

#include <array>
#include <string>

#include "proto/wire/world/entity.h"
#include "sim/base/check.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using google::protobuf::FieldDescriptor;

const FieldDescriptor* FieldOf(EntityPart part) {
  static const auto fields = [] {
    std::array<const FieldDescriptor*, kEntityPartCount> found{};
    for (size_t i = 0; i < found.size(); ++i) {
      found[i] = stored::EntityState::descriptor()->FindFieldByName(kEntityPartNames[i]);
      ORRERY_CHECK(found[i] != nullptr);
    }
    return found;
  }();
  return fields[IndexOf(part)];
}

}  // namespace

stored::EntityState ToStored(const Changes::Edit& edit) {
  stored::EntityState state;
  state.set_id(edit.entity.id);
  ForEachEntityPart([&]<EntityPart part> {
    if (!edit.parts.Has(part)) return;
    v1::Entity message;
    wire::ToProto(edit.entity, {part}, &message);
    if (part == EntityPart::kIdentity) message.set_parent_id(edit.parent_id);
    if (part == EntityPart::kIdentity && edit.entity.transient) state.set_transient(true);
    message.clear_model_hash();
    stored::EntityState::GetReflection()->SetString(&state, FieldOf(part),
                                                    message.SerializeAsString());
  });
  return state;
}

EntityParts PartsOf(const stored::EntityState& state) {
  EntityParts parts;
  ForEachEntityPart([&]<EntityPart part> {
    if (stored::EntityState::GetReflection()->HasField(state, FieldOf(part))) parts.Add(part);
  });
  return parts;
}

absl::Status ParseParts(const stored::EntityState& state, v1::Entity& message) {
  static const auto* const reflection = stored::EntityState::GetReflection();
  std::string scratch;
  bool parsed = true;
  ForEachEntityPart([&]<EntityPart part> {
    const std::string& bytes = reflection->GetStringReference(state, FieldOf(part), &scratch);
    parsed = parsed && (bytes.empty() || message.MergeFromString(bytes));
  });
  return parsed ? absl::OkStatus() : DataLoss("STORE_DAMAGED", "it is not whole");
}

absl::Status JoinParts(const stored::EntityState& state, v1::Entity& message) {
  // Any later part may be absent, and then has its default.
  if (state.has_identity() && state.has_placement()) return ParseParts(state, message);
  return DataLoss("STORE_DAMAGED", "it is not whole");
}

}  // namespace orrery::server
