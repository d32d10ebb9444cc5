#include "server/host/reads/entities.h"

#include <algorithm>

#include "proto/wire/geometry/geometry.h"
#include "proto/wire/world/entity.h"
#include "server/host/common/paging.h"
#include "sim/base/error.h"
#include "sim/collision/overlap.h"
#include "sim/collision/raycast.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

constexpr uint32_t kMaxHits = 1000;
// As in a view. Each is tried on each entity, while the world waits.
constexpr int kMaxTagsInList = 64;

absl::StatusOr<TagFilter> FilterOf(const v1::TagFilter& tags) {
  if (std::max({tags.any_size(), tags.all_size(), tags.none_size()}) <= kMaxTagsInList) {
    return wire::FromProto(tags);
  }
  return InvalidArgument("TOO_MANY_TAGS", "tags: give at most %d in each of any, all and none",
                         kMaxTagsInList);
}

// One page of entities, which are offered to it oldest first. Its token is the last id.
template <typename Response>
class Page {
 public:
  template <typename Request>
  static absl::StatusOr<Page> Open(const Observer& observer, const Request& request,
                                   Response* out) {
    const World& world = observer.world();
    ORRERY_ASSIGN_OR_RETURN(const size_t size, PageSize(request.page_size()));
    ORRERY_ASSIGN_OR_RETURN(const EntityId after, NumberInPageToken(request.page_token()));
    ORRERY_ASSIGN_OR_RETURN(TagFilter tags, FilterOf(request.tags()));
    out->set_revision(world.revision());
    out->set_tick(world.tick());
    out->set_time(world.time());
    return Page(observer, std::move(tags), size, after, out);
  }

  size_t size() const { return size_; }
  EntityId after() const { return after_; }

  bool Wants(Slot slot) const {
    return observer_.world().stamps(slot).id > after_ && observer_.Sees(slot) &&
           tags_.Admits(*observer_.world().entity(slot).traits);
  }

  // Returns false if the page is full.
  bool Add(Slot slot) {
    if (static_cast<size_t>(out_->entities_size()) == size_ || bytes_ >= kMaxPageBytes) {
      out_->set_next_page_token(std::to_string(out_->entities().rbegin()->id()));
      return false;
    }
    v1::Entity* const entity = out_->add_entities();
    wire::ToProto(observer_, slot, entity);
    bytes_ += entity->ByteSizeLong();
    return true;
  }

 private:
  Page(const Observer& observer, TagFilter tags, size_t size, EntityId after, Response* out)
      : observer_(observer), tags_(std::move(tags)), size_(size), after_(after), out_(out) {}

  Observer observer_;
  TagFilter tags_;
  size_t size_;
  EntityId after_;
  Response* out_;
  size_t bytes_ = 0;
};

absl::StatusOr<Slot> FindAs(std::string_view field, const Observer& observer,
                            const std::string& name) {
  const absl::StatusOr<Slot> slot = observer.Find(name);
  return slot.ok() ? slot : Within(field, slot.status());
}

std::string NodeName(const Entity& entity, int node) {
  return node == kNone ? "" : entity.model->rig().skeleton.names[node];
}

absl::StatusOr<Ray> RayOf(const v1::RaycastRequest& request) {
  Ray ray{.origin = wire::FromProto(request.origin())};
  ORRERY_RETURN_IF_ERROR(CheckVector("origin", ray.origin));
  ORRERY_ASSIGN_OR_RETURN(ray.direction,
                          Normalized("direction", wire::FromProto(request.direction())));
  if (request.has_max_distance()) {
    ORRERY_RETURN_IF_ERROR(CheckRange("maxDistance", request.max_distance(), 0));
    ray.length = request.max_distance();
  }
  return ray;
}

}  // namespace

absl::Status GetEntity(const Observer& observer, const v1::GetEntityRequest& request,
                       v1::Entity* out) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, observer.Find(request.entity()));
  wire::ToProto(observer, slot, out);
  return absl::OkStatus();
}

absl::Status ListEntities(const Observer& observer, const v1::ListEntitiesRequest& request,
                          v1::ListEntitiesResponse* out) {
  ORRERY_ASSIGN_OR_RETURN(auto page, Page<v1::ListEntitiesResponse>::Open(observer, request, out));
  const auto& by_id = observer.world().entities().by_id();
  for (auto it = by_id.upper_bound(page.after()); it != by_id.end(); ++it) {
    if (page.Wants(it->second) && !page.Add(it->second)) break;
  }
  return absl::OkStatus();
}

absl::Status Query(const Observer& observer, const v1::QueryRequest& request,
                   v1::QueryResponse* out) {
  const absl::StatusOr<Region> region = wire::FromProto(request.region());
  if (!region.ok()) return Within("region", region.status());
  ORRERY_ASSIGN_OR_RETURN(auto page, Page<v1::QueryResponse>::Open(observer, request, out));

  const World& world = observer.world();
  std::vector<Slot> slots;
  observer.Query(*region, slots);
  std::erase_if(slots, [&](Slot slot) { return !page.Wants(slot); });
  // One more than fits, which shows that there is another page.
  const auto end = slots.begin() + std::min(slots.size(), page.size() + 1);
  std::ranges::partial_sort(slots, end, {}, [&](Slot slot) { return world.stamps(slot).id; });
  for (auto it = slots.begin(); it != end; ++it) {
    if (!page.Add(*it)) break;
  }
  return absl::OkStatus();
}

absl::Status Raycast(const Observer& observer, const v1::RaycastRequest& request,
                     v1::RaycastResponse* out) {
  ORRERY_ASSIGN_OR_RETURN(const Ray ray, RayOf(request));
  ORRERY_ASSIGN_OR_RETURN(TagFilter tags, FilterOf(request.tags()));
  RaycastOptions options{.tags = std::move(tags),
                         .triangles = request.triangles(),
                         .exists = [&](Slot slot) { return observer.Sees(slot); }};
  if (request.has_max_hits()) {
    ORRERY_RETURN_IF_ERROR(CheckRange("maxHits", request.max_hits(), 1, kMaxHits));
    options.max_hits = request.max_hits();
  }
  if (!request.ignore().empty()) {
    ORRERY_ASSIGN_OR_RETURN(options.ignore, FindAs("ignore", observer, request.ignore()));
  }

  const World& world = observer.world();
  for (const RayHit& hit : orrery::Raycast(world, ray, options)) {
    const Entity& entity = world.entity(hit.slot);
    v1::RaycastResponse::Hit* const message = out->add_hits();
    message->set_entity(entity.name);
    message->set_entity_id(entity.id);
    message->set_node(NodeName(entity, hit.node));
    message->set_distance(hit.distance);
    wire::ToProto(hit.point, message->mutable_point());
    wire::ToProto(hit.normal, message->mutable_normal());
  }
  out->set_revision(world.revision());
  return absl::OkStatus();
}

absl::Status Overlap(const Observer& observer, const v1::OverlapRequest& request,
                     v1::OverlapResponse* out) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, observer.Find(request.entity()));
  ORRERY_ASSIGN_OR_RETURN(const Slot other, FindAs("other", observer, request.other()));
  if (slot == other) return InvalidArgument("SAME_ENTITY", "entity and other must be two entities");

  const World& world = observer.world();
  for (const NodePair& pair : orrery::Overlap(world, slot, other)) {
    v1::OverlapResponse::Contact* const contact = out->add_contacts();
    contact->set_node(NodeName(world.entity(slot), pair.node));
    contact->set_other_node(NodeName(world.entity(other), pair.other_node));
  }
  out->set_touching(!out->contacts().empty());
  out->set_revision(world.revision());
  return absl::OkStatus();
}

}  // namespace orrery::server
