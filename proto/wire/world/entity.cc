#include "proto/wire/world/entity.h"

#include <algorithm>

#include "proto/wire/animation/animation.h"
#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/attributes.h"
#include "proto/wire/world/label.h"
#include "proto/wire/world/message.h"
#include "proto/wire/world/motion.h"
#include "proto/wire/world/navigation.h"
#include "sim/base/error.h"
#include "sim/world/commands/traits.h"
#include "sim/world/observer.h"

namespace orrery::wire {
namespace {

void Write(const Fade& fade, v1::Controller::Fade* out) {
  out->set_start_time(fade.start_time);
  out->set_seconds(fade.seconds);
}

Fade Read(const v1::Controller::Fade& fade) { return {fade.start_time(), fade.seconds()}; }

void WriteCollisionFilter(const CollisionFilter& filter, v1::CollisionFilter* out) {
  out->mutable_groups()->Assign(filter.groups.begin(), filter.groups.end());
  out->mutable_mask()->Assign(filter.mask.begin(), filter.mask.end());
  out->set_ignore_ancestors(filter.ignore_ancestors);
}

void WriteIdentity(const Entity& entity, v1::Entity* out) {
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
  out->set_solid(traits.solid);
  if (traits.label) ToProto(*traits.label, out->mutable_label());
  out->mutable_audience()->Assign(traits.audience.begin(), traits.audience.end());
  if (traits.collision) WriteCollisionFilter(*traits.collision, out->mutable_collision());
  if (traits.droppable) out->set_droppable(true);
  out->mutable_hidden_nodes()->Assign(traits.hidden_nodes.begin(), traits.hidden_nodes.end());
  out->mutable_shown_nodes()->Assign(traits.shown_nodes.begin(), traits.shown_nodes.end());
  if (!traits.variant.empty()) out->set_variant(traits.variant);
}

absl::Status ReadIdentity(const v1::Entity& message, Entity& entity) {
  entity.name = message.name();
  entity.socket = message.socket();
  TraitsPatch patch{.add_tags = {message.tags().begin(), message.tags().end()},
                    .always_visible = message.always_visible(),
                    .collider = message.collider()};
  patch.solid = message.solid();
  if (message.has_label()) patch.label.emplace(FromProto(message.label()));
  patch.audience.emplace(message.audience().begin(), message.audience().end());
  if (message.has_collision()) patch.collision.emplace(FromProto(message.collision()));
  patch.droppable = message.droppable();
  patch.hide_nodes.assign(message.hidden_nodes().begin(), message.hidden_nodes().end());
  patch.add_shown_nodes.assign(message.shown_nodes().begin(), message.shown_nodes().end());
  patch.variant = message.variant();
  if (message.has_tint()) patch.tint = FromProto(message.tint());
  ORRERY_RETURN_IF_ERROR(ReadAttributes(message.attributes(), patch));
  Traits traits;
  ORRERY_RETURN_IF_ERROR(Patch(traits, patch, {.max_trait_bytes = SIZE_MAX}));
  entity.traits = std::move(traits);
  return absl::OkStatus();
}

void WritePlacement(const Entity& entity, v1::Entity* out) {
  const Placement& placement = entity.placement;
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

absl::Status ReadPlacement(const v1::Entity& message, Entity& entity) {
  ORRERY_ASSIGN_OR_RETURN(entity.placement, PlacementFromProto(message));
  return absl::OkStatus();
}

void WriteController(const Entity& entity, v1::Entity* out) {
  if (entity.model) ToProto(entity.controller, entity.model->rig(), out->mutable_controller());
}

absl::Status ReadController(const v1::Entity& message, Entity& entity) {
  if (!entity.model) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(entity.controller, FromProto(message.controller(), entity.model->rig()));
  return absl::OkStatus();
}

void WriteAgent(const Entity& entity, v1::Entity* out) {
  if (entity.agent) ToProto(*entity.agent, out->mutable_agent());
}

absl::Status ReadAgent(const v1::Entity& message, Entity& entity) {
  entity.agent = {};
  if (!message.has_agent()) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(entity.agent, FromProto(message.agent()));
  return entity.agent->Validate();
}

// In the order of Event::Kind.
constexpr v1::Event::Kind kEventKinds[] = {
    v1::Event::KIND_MARKER,        v1::Event::KIND_CLIP_END,    v1::Event::KIND_ARRIVAL,
    v1::Event::KIND_CONTACT_BEGIN, v1::Event::KIND_CONTACT_END, v1::Event::KIND_MESSAGE,
    v1::Event::KIND_NO_ROUTE};

struct PartCodec {
  EntityPart part;
  void (*write)(const Entity&, v1::Entity*);
  absl::Status (*read)(const v1::Entity&, Entity&);
};

constexpr PartCodec kPartCodecs[] = {
    {EntityPart::kIdentity, WriteIdentity, ReadIdentity},
    {EntityPart::kPlacement, WritePlacement, ReadPlacement},
    {EntityPart::kController, WriteController, ReadController},
    {EntityPart::kAgent, WriteAgent, ReadAgent},
};
static_assert(std::size(kPartCodecs) == kEntityPartCount);

}  // namespace

void ToProto(const Observer& observer, Slot slot, v1::Entity* out) {
  ToProto(observer, slot, observer.confinement() ? kReplicatedParts : EntityParts::All(), out);
}

void ToProto(const Observer& observer, Slot slot, EntityParts parts, v1::Entity* out) {
  const Entity& entity = observer.world().entity(slot);
  ToProto(observer.world().entities(), slot, parts, out);
  ToProto(observer.TransformOf(slot), out->mutable_world_transform());
  if (!parts.Has(EntityPart::kController)) return;
  if (const Controller& seen = observer.ControllerOf(slot); &seen != &entity.controller) {
    ToProto(seen, entity.model->rig(), out->mutable_controller());
    out->set_private_controller(true);
  }
  if (const std::optional<Controller> disclosed = observer.DisclosedControllerOf(slot)) {
    ToProto(*disclosed, entity.model->rig(), out->mutable_controller());
  }
}

void ToProto(const EntityTable& entities, Slot slot, EntityParts parts, v1::Entity* out) {
  const Entity& entity = entities[slot];
  ToProto(entity, parts, out);
  if (!parts.Has(EntityPart::kIdentity) || entity.parent == kNoSlot) return;
  out->set_parent(entities[entity.parent].name);
  out->set_parent_id(entities[entity.parent].id);
}

void ToProto(const Entity& entity, EntityParts parts, v1::Entity* out) {
  for (const PartCodec& codec : kPartCodecs) {
    if (parts.Has(codec.part)) codec.write(entity, out);
  }
}

absl::Status FromProto(const v1::Entity& message, EntityParts parts, Entity& entity) {
  for (const PartCodec& codec : kPartCodecs) {
    if (parts.Has(codec.part)) ORRERY_RETURN_IF_ERROR(codec.read(message, entity));
  }
  return absl::OkStatus();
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

v1::Event::Kind ToProto(Event::Kind kind) { return kEventKinds[static_cast<int>(kind)]; }

void ToProto(const Event& event, v1::Event* out) {
  out->set_number(event.number);
  out->set_kind(ToProto(event.kind));
  out->set_tick(event.tick);
  out->set_time(event.time);
  out->mutable_entity()->assign(event.entity);
  out->set_entity_id(event.entity_id);
  out->set_layer(event.layer);
  out->mutable_clip()->assign(event.clip);
  out->mutable_marker()->assign(event.marker);
  out->mutable_other()->assign(event.other);
  out->set_other_id(event.other_id);
  out->set_failure(ToProto(event.failure));
  // A caller may use one message for many events.
  out->clear_contact();
  out->clear_message();
  if (event.message != nullptr) ToProto(*event.message, out->mutable_message());
  if (event.contact != nullptr) {
    out->mutable_contact()->set_node(event.contact->node);
    out->mutable_contact()->set_other_node(event.contact->other_node);
    ToProto(event.contact->point, out->mutable_contact()->mutable_point());
  }
}

absl::StatusOr<KeptEvent> FromProto(const v1::Event& message) {
  const auto* const kind = std::ranges::find(kEventKinds, message.kind());
  if (kind == std::end(kEventKinds)) {
    return InvalidArgument("INVALID_ENUM", "kind is %d, which is no kind of event", message.kind());
  }
  const ContactPoint contact{message.contact().node(), message.contact().other_node(),
                             FromProto(message.contact().point())};
  const WorldMessage sent = FromProto(message.message());
  KeptEvent event;
  event.Assign({.kind = static_cast<Event::Kind>(kind - kEventKinds),
                .time = message.time(),
                .entity_id = message.entity_id(),
                .entity = message.entity(),
                .layer = message.layer(),
                .clip = message.clip(),
                .marker = message.marker(),
                .other_id = message.other_id(),
                .other = message.other(),
                .contact = message.has_contact() ? &contact : nullptr,
                .message = message.has_message() ? &sent : nullptr,
                .failure = static_cast<RouteFailure>(message.failure())},
               message.tick());
  return event;
}

TagFilter FromProto(const v1::TagFilter& filter) {
  return {{filter.any().begin(), filter.any().end()},
          {filter.all().begin(), filter.all().end()},
          {filter.none().begin(), filter.none().end()}};
}

CollisionFilter FromProto(const v1::CollisionFilter& filter) {
  return {{filter.groups().begin(), filter.groups().end()},
          {filter.mask().begin(), filter.mask().end()},
          filter.ignore_ancestors()};
}

}  // namespace orrery::wire
