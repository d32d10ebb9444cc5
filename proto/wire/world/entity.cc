#include "proto/wire/world/entity.h"

#include "proto/wire/animation/animation.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/attributes.h"
#include "proto/wire/world/motion.h"
#include "sim/base/error.h"
#include "sim/world/observer.h"
#include "sim/world/traits.h"

namespace orrery::wire {
namespace {

void Write(const Fade& fade, v1::Controller::Fade* out) {
  out->set_start_time(fade.start_time);
  out->set_seconds(fade.seconds);
}

Fade Read(const v1::Controller::Fade& fade) { return {fade.start_time(), fade.seconds()}; }

}  // namespace

void ToProto(const Observer& observer, Slot slot, v1::Entity* out) {
  const Entity& entity = observer.world().entity(slot);
  IdentityToProto(observer.world().entities(), slot, out);
  ToProto(observer.TransformOf(slot), out->mutable_world_transform());
  ToProto(entity.placement, out);
  if (!entity.model) return;
  const Controller& controller = observer.ControllerOf(slot);
  ToProto(controller, entity.model->rig(), out->mutable_controller());
  out->set_private_controller(&controller != &entity.controller);
}

void IdentityToProto(const EntityTable& entities, Slot slot, v1::Entity* out) {
  const Entity& entity = entities[slot];
  IdentityToProto(entity, out);
  if (entity.parent == kNoSlot) return;
  out->set_parent(entities[entity.parent].name);
  out->set_parent_id(entities[entity.parent].id);
}

void IdentityToProto(const Entity& entity, v1::Entity* out) {
  out->set_name(entity.name);
  out->set_id(entity.id);
  out->set_socket(*entity.socket);
  if (entity.model) {
    out->set_model(entity.model->name);
    out->set_model_hash(entity.model->hash);
  }
  const Traits& traits = *entity.traits;
  out->mutable_tags()->Assign(traits.tags.begin(), traits.tags.end());
  ToProto(traits.attributes, out->mutable_attributes());
  if (traits.tint != Color()) ToProto(traits.tint, out->mutable_tint());
  out->set_always_visible(traits.always_visible);
  out->set_collider(traits.collider);
  out->mutable_audience()->Assign(traits.audience.begin(), traits.audience.end());
}

void ToProto(const Placement& placement, v1::Entity* out) {
  ToProto(placement.transform, out->mutable_transform());
  for (const Motion& motion : placement.motions) ToProto(motion, out->add_motions());
  if (!placement.glide) return;
  v1::Glide* const glide = out->mutable_glide();
  ToProto(placement.glide->from, glide->mutable_from());
  Write(placement.glide->position, glide->mutable_position());
  Write(placement.glide->rotation, glide->mutable_rotation());
  Write(placement.glide->scale, glide->mutable_scale());
  glide->set_arrives(placement.glide->arrives);
}

std::shared_ptr<const Glide> FromProto(const v1::Glide& glide) {
  return std::make_shared<const Glide>(Glide{FromProto(glide.from()), Read(glide.position()),
                                             Read(glide.rotation()), Read(glide.scale()),
                                             glide.arrives()});
}

absl::StatusOr<Placement> PlacementFromProto(const v1::Entity& entity) {
  Placement placement{.transform = FromProto(entity.transform())};
  if (entity.has_glide()) placement.glide = *FromProto(entity.glide());
  ORRERY_ASSIGN_OR_RETURN(const std::vector<NewMotion> motions, FromProto(entity.motions()));
  std::vector<Motion> started;
  started.reserve(motions.size());
  for (const NewMotion& motion : motions) {
    started.push_back({motion.kind, motion.start_time.value_or(0)});
  }
  placement.motions = SharedArray<Motion>(started);
  return placement;
}

absl::StatusOr<Traits> TraitsFromProto(const v1::Entity& entity) {
  TraitsPatch patch{.add_tags = {entity.tags().begin(), entity.tags().end()},
                    .always_visible = entity.always_visible(),
                    .collider = entity.collider()};
  patch.audience.emplace(entity.audience().begin(), entity.audience().end());
  if (entity.has_tint()) patch.tint = FromProto(entity.tint());
  ORRERY_RETURN_IF_ERROR(ReadAttributes(entity.attributes(), patch));
  Traits traits;
  ORRERY_RETURN_IF_ERROR(Patch(traits, patch, {.max_trait_bytes = SIZE_MAX}));
  return traits;
}

void ToProto(const Event& event, v1::Event* out) {
  // In the order of Event::Kind.
  constexpr v1::Event::Kind kKinds[] = {v1::Event::KIND_MARKER, v1::Event::KIND_CLIP_END,
                                        v1::Event::KIND_ARRIVAL, v1::Event::KIND_CONTACT_BEGIN,
                                        v1::Event::KIND_CONTACT_END};
  out->set_number(event.number);
  out->set_kind(kKinds[static_cast<int>(event.kind)]);
  out->set_tick(event.tick);
  out->set_time(event.time);
  out->mutable_entity()->assign(event.entity);
  out->set_entity_id(event.entity_id);
  out->set_layer(event.layer);
  out->mutable_clip()->assign(event.clip);
  out->mutable_marker()->assign(event.marker);
  out->mutable_other()->assign(event.other);
  out->set_other_id(event.other_id);
}

TagFilter FromProto(const v1::TagFilter& filter) {
  return {{filter.any().begin(), filter.any().end()},
          {filter.all().begin(), filter.all().end()},
          {filter.none().begin(), filter.none().end()}};
}

}  // namespace orrery::wire
