#include "server/host/reads/collision.h"

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "proto/wire/geometry/geometry.h"
#include "server/host/reads/tag_filter.h"
#include "sim/base/error.h"
#include "sim/collision/overlap.h"
#include "sim/collision/raycast.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

constexpr uint32_t kMaxHits = 1000;
// A ray poses this many nodes on the strand. If it needs more, or any triangles, it is a heavy
// read.
constexpr size_t kMaxLightRayNodes = 1024;
// An overlap may have to test every node of one entity against every node of the other.
constexpr size_t kMaxLightOverlapPairs = 4096;

absl::StatusOr<Slot> FindAs(std::string_view field, const Observer& observer,
                            const std::string& name) {
  const absl::StatusOr<Slot> slot = observer.Find(name);
  return slot.ok() ? slot : Within(field, slot.status());
}

absl::StatusOr<std::optional<Capsule>> CapsuleOf(const v1::RaycastRequest& request) {
  const glm::dvec3 axis = wire::FromProto(request.capsule_axis());
  ORRERY_RETURN_IF_ERROR(CheckRange("radius", request.radius(), 0));
  ORRERY_RETURN_IF_ERROR(CheckVector("capsuleAxis", axis));
  if (request.radius() > 0) return Capsule{request.radius(), axis / 2.0};
  if (!request.has_capsule_axis()) return std::nullopt;
  return InvalidArgument("INVALID_NUMBER", "radius is 0; a capsule needs one above that");
}

void WriteHit(const RayHit& hit, v1::RaycastResponse::Hit* out) {
  out->set_entity(hit.entity_name);
  out->set_entity_id(hit.entity_id);
  out->set_node(hit.node_name);
  out->set_distance(hit.distance);
  wire::ToProto(hit.point, out->mutable_point());
  wire::ToProto(hit.normal, out->mutable_normal());
}

}  // namespace

// A sweep's ray leads through the middle of its capsule, and is thick enough to hold all of it.
absl::StatusOr<Ray> RayOf(const v1::RaycastRequest& request) {
  Ray ray{.origin = wire::FromProto(request.origin())};
  ORRERY_RETURN_IF_ERROR(CheckVector("origin", ray.origin));
  ORRERY_ASSIGN_OR_RETURN(ray.direction,
                          Normalized("direction", wire::FromProto(request.direction())));
  if (request.has_max_distance()) {
    ORRERY_RETURN_IF_ERROR(CheckRange("maxDistance", request.max_distance(), 0));
    ray.length = request.max_distance();
  }
  ORRERY_ASSIGN_OR_RETURN(const std::optional<Capsule> capsule, CapsuleOf(request));
  if (capsule) {
    ray.origin += capsule->half_axis;
    ray.radius = capsule->reach();
  }
  return ray;
}

absl::StatusOr<PreparedRead> PrepareRaycast(const Observer& observer,
                                            const v1::RaycastRequest& request,
                                            v1::RaycastResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(const Ray ray, RayOf(request));
  ORRERY_ASSIGN_OR_RETURN(TagFilter tags, TagFilterOf(request.tags()));
  RaycastOptions options{.tags = std::move(tags),
                         .triangles = request.triangles(),
                         .exists = [&](Slot slot) { return observer.Sees(slot); }};
  ORRERY_ASSIGN_OR_RETURN(options.capsule, CapsuleOf(request));
  if (request.has_max_hits()) {
    ORRERY_RETURN_IF_ERROR(CheckRange("maxHits", request.max_hits(), 1, kMaxHits));
    options.max_hits = request.max_hits();
  }
  if (!request.ignore().empty()) {
    ORRERY_ASSIGN_OR_RETURN(options.ignore, FindAs("ignore", observer, request.ignore()));
  }

  response->set_revision(observer.world().revision());
  StagedRaycast raycast(observer.world(), ray, options, kMaxLightRayNodes);
  const bool heavy = raycast.has_untested();
  auto finish = [raycast = std::move(raycast), response]() mutable {
    for (const RayHit& hit : std::move(raycast).Finish()) WriteHit(hit, response->add_hits());
  };
  return PreparedRead{heavy, std::move(finish)};
}

absl::StatusOr<PreparedRead> PrepareOverlap(const Observer& observer,
                                            const v1::OverlapRequest& request,
                                            v1::OverlapResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, observer.Find(request.entity()));
  ORRERY_ASSIGN_OR_RETURN(const Slot other_slot, FindAs("other", observer, request.other()));
  if (slot == other_slot)
    return InvalidArgument("SAME_ENTITY", "entity and other must be two entities");

  response->set_revision(observer.world().revision());
  Collidable entity = Collidable::Of(observer.world(), slot);
  Collidable other = Collidable::Of(observer.world(), other_slot);
  // Each counts as one node more, because a point has none and is still tested against all of the
  // other's.
  const bool heavy = Touches(entity.bounds, other.bounds) &&
                     (entity.node_count() + 1) * (other.node_count() + 1) > kMaxLightOverlapPairs;
  auto finish = [entity = std::move(entity), other = std::move(other), response] {
    for (const NodePair& pair : Overlap(entity, other)) {
      v1::OverlapResponse::Contact* const contact = response->add_contacts();
      contact->set_node(entity.NodeName(pair.node));
      contact->set_other_node(other.NodeName(pair.other_node));
    }
    response->set_touching(!response->contacts().empty());
  };
  return PreparedRead{heavy, std::move(finish)};
}

}  // namespace orrery::server
