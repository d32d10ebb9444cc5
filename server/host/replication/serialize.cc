#include "server/host/replication/serialize.h"

#include <google/protobuf/arena.h>
#include <google/protobuf/unknown_field_set.h>

#include <array>

#include "proto/wire/animation/animation.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/entity.h"
#include "sim/anim/basic_controller.h"
#include "sim/anim/posing.h"

namespace orrery::server {
namespace {

// Returns use(v1::Entity&).
template <typename Use>
auto WithMessage(const Observer& observer, Slot slot, DescriptionForm form,
                 const Controller* controller, Use use) {
  // An entity is a dozen small messages, which this keeps off the heap.
  alignas(std::max_align_t) std::array<char, 4096> block;
  google::protobuf::Arena arena(block.data(), block.size());
  auto* const message = google::protobuf::Arena::CreateMessage<v1::Entity>(&arena);

  wire::ToProto(
      observer, slot,
      form.evaluated ? kReplicatedParts : kReplicatedParts.Without(EntityPart::kPlacement),
      message);
  if (form.basic || controller != nullptr) {
    const Rig& rig = observer.world().entity(slot).model->rig();
    wire::ToProto(form.basic ? NearestBasic(observer.ControllerOf(slot), rig) : *controller, rig,
                  message->mutable_controller());
  }
  return use(*message);
}

std::string TakeBaseline(v1::Entity& entity, DescriptionForm form) {
  if (form.evaluated) {
    entity.clear_world_transform();
  } else {
    entity.mutable_world_transform()->clear_position();
    entity.mutable_world_transform()->clear_rotation();
  }
  return entity.SerializeAsString();
}

}  // namespace

std::string& AddSerialized(v1::SessionUpdate& update, int field) {
  static const google::protobuf::Reflection* const reflection = v1::SessionUpdate::GetReflection();
  return *reflection->MutableUnknownFields(&update)->AddLengthDelimited(field);
}

size_t AddSerialized(v1::SessionUpdate& update, int field, const std::string& message) {
  constexpr size_t kTagAndLength = 3;
  AddSerialized(update, field) = message;
  return message.size() + kTagAndLength;
}

std::string SerializeEntity(const Observer& observer, Slot slot, DescriptionForm form,
                            const Controller* controller) {
  return WithMessage(observer, slot, form, controller,
                     [](const v1::Entity& entity) { return entity.SerializeAsString(); });
}

std::string SerializeBaseline(const Observer& observer, Slot slot, DescriptionForm form,
                              const Controller* controller) {
  return WithMessage(observer, slot, form, controller,
                     [form](v1::Entity& entity) { return TakeBaseline(entity, form); });
}

EntityAndBaseline SerializeEntityAndBaseline(const Observer& observer, Slot slot,
                                             DescriptionForm form) {
  return WithMessage(observer, slot, form, nullptr, [form](v1::Entity& entity) {
    return EntityAndBaseline{entity.SerializeAsString(), TakeBaseline(entity, form)};
  });
}

std::string SerializeJoints(const Observer& observer, Slot slot) {
  const Entity& entity = observer.world().entity(slot);
  const Pose pose =
      PoseOf(entity.model->rig(), observer.ResolvedControllerOf(slot), observer.time());
  v1::SessionUpdate::Joints message;
  message.set_id(entity.id);
  message.mutable_matrices()->Reserve(static_cast<int>(16 * pose.matrices.size()));
  for (const glm::mat4& matrix : pose.matrices) {
    for (int i = 0; i < 16; ++i) message.add_matrices(matrix[i / 4][i % 4]);
  }
  message.mutable_morph_weights()->Add(pose.morph_weights.begin(), pose.morph_weights.end());
  return message.SerializeAsString();
}

size_t JointsBytes(const Rig& rig) {
  constexpr size_t kFraming = 16;
  return kFraming + sizeof(glm::mat4) * rig.skeleton.size() +
         sizeof(float) * rig.skeleton.morph_names.size();
}

}  // namespace orrery::server
