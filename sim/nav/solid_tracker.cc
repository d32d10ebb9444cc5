#include "sim/nav/solid_tracker.h"

#include <algorithm>
#include <utility>

#include "sim/anim/posing.h"
#include "sim/world/entities/hidden_nodes.h"
#include "sim/world/observer.h"

namespace orrery::nav {
namespace {

// More areas than this are merged into one, because each is tested against every tile and route.
constexpr size_t kMostAreas = 64;

// When the entity's pose and place, and those of its ancestors, stop changing.
double RestTimeOf(const EntityTable& entities, Slot slot) {
  double time = -kNever;
  for (bool posed = true; slot != kNoSlot; slot = entities[slot].parent) {
    const Entity& entity = entities[slot];
    time = std::max(time, entity.placement.RestTime());
    if (posed && entity.model)
      time = std::max(time, RestTime(entity.controller, entity.model->rig()));
    posed = entity.socket_node != kNone;
  }
  return time;
}

void AddParts(const Observer& observer, Slot slot, Solid& solid) {
  const Entity& entity = observer.world().entity(slot);
  const auto pose =
      std::make_shared<const Pose>(PoseOf(entity.model->rig(), entity.controller, observer.time()));
  const Transform transform = observer.TransformOf(slot);
  const size_t earlier = solid.parts.size();
  const std::vector<Part>& parts = entity.model->model->parts;
  const HiddenNodes hidden = HiddenNodesOf(entity);
  size_t shown = 0;
  for (int part = 0; part < std::ssize(parts); ++part) {
    if (hidden.Hides(parts[part].node)) continue;
    SolidPart placed(entity.model, part, pose, transform, observer.ModelBoundsOf(slot));
    const size_t place = shown++;
    if (place < earlier && solid.parts[place] == placed) continue;
    solid.bounds.Include(placed.bounds());
    solid.parts.push_back(std::move(placed));
  }
}

// A level whose door has opened is one solid, but only the door's tiles have changed.
void AddDifferences(std::span<const SolidPart> before, std::span<const SolidPart> after,
                    std::vector<Rectangle>& changes) {
  // Hiding a part shifts those after it.
  while (!before.empty() && !after.empty() && before.back() == after.back()) {
    before = before.first(before.size() - 1);
    after = after.first(after.size() - 1);
  }
  for (size_t i = 0; i < std::max(before.size(), after.size()); ++i) {
    if (i < before.size() && i < after.size() && before[i] == after[i]) continue;
    if (i < before.size()) changes.push_back(before[i].bounds());
    if (i < after.size()) changes.push_back(after[i].bounds());
  }
}

}  // namespace

std::vector<Rectangle> SolidTracker::Update(World& world) {
  world.solids().TakeChanged(changed_);
  rest_times_.TakeDue(world.time(), changed_);
  std::vector<Rectangle> changes;
  for (const Slot slot : changed_) Replace(slot, world, changes);
  if (changes.empty()) return changes;

  if (changes.size() > kMostAreas) {
    Rectangle all;
    for (const Rectangle& area : changes) all.Include(area);
    changes = {all};
  }
  NavMesh::Solids solids;
  solids.reserve(solids_.size());
  for (const auto& [id, solid] : solids_) solids.push_back(solid);
  mesh_ = std::make_shared<const NavMesh>(*mesh_, std::move(solids), changes);
  for (Rectangle& area : changes) {
    area = area.Expanded(TileGrid::kBorderCells * mesh_->grid().cell_size());
  }
  return changes;
}

void SolidTracker::Replace(Slot slot, const World& world, std::vector<Rectangle>& changes) {
  std::shared_ptr<const Solid> before;
  if (const auto known = ids_.extract(slot))
    before = std::move(solids_.extract(known.mapped()).mapped());

  Solid solid;
  double rest = kNever;
  const Entity& entity = world.entity(slot);
  if (entity.traits->solid && !entity.agent && entity.model) {
    AddParts(Observer(world), slot, solid);
    rest = RestTimeOf(world.entities(), slot);
    if (rest <= world.time()) rest = kNever;
    if (rest != kNever) AddParts(Observer(world, nullptr, rest), slot, solid);
  }
  rest_times_.Set(slot, rest);
  AddDifferences(before ? std::span(before->parts) : std::span<const SolidPart>(), solid.parts,
                 changes);
  if (solid.parts.empty()) return;
  ids_[slot] = entity.id;
  solids_[entity.id] = std::make_shared<const Solid>(std::move(solid));
}

}  // namespace orrery::nav
