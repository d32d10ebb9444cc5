#include "server/host/archive/parts.h"

#include "proto/wire/animation/animation.h"
#include "proto/wire/world/entity.h"
#include "proto/wire/world/lighting.h"

namespace orrery::server {
namespace {

constexpr size_t kPartBytes = 1 << 20;

stored::WorldHeader ToStored(const WorldHeader& header) {
  stored::WorldHeader out;
  out.set_tick_hz(header.tick_hz);
  out.set_octree_leaf_size(header.octree.leaf_size);
  out.set_octree_max_depth(header.octree.max_depth);
  out.set_tick(header.tick);
  out.set_revision(header.revision);
  out.set_paused(header.paused);
  out.set_pace(header.pace);
  out.set_highest_id(header.highest_id);
  wire::ToProto(header.lighting, out.mutable_lighting());
  return out;
}

stored::EntityState ToStored(const Changes::Edit& edit) {
  stored::EntityState state;
  state.set_id(edit.id);
  if (edit.identity) {
    v1::Entity side;
    wire::IdentityToProto(*edit.identity, &side);
    side.set_parent_id(edit.parent_id);
    side.clear_model_hash();
    state.set_identity(side.SerializeAsString());
  }
  if (edit.placement) {
    v1::Entity side;
    wire::ToProto(*edit.placement, &side);
    state.set_placement(side.SerializeAsString());
  }
  if (edit.animation) {
    v1::Entity side;
    const auto& [model, controller] = *edit.animation;
    if (model) wire::ToProto(controller, model->rig(), side.mutable_controller());
    state.set_controller(side.SerializeAsString());
  }
  return state;
}

}  // namespace

void PartWriter::AddDespawned(EntityId id) {
  MakeRoomFor(sizeof id);
  part_.add_despawned(id);
}

void PartWriter::AddEntity(stored::EntityState state) {
  MakeRoomFor(state.ByteSizeLong());
  *part_.add_entities() = std::move(state);
}

void PartWriter::AddReceipts(const Receipts& receipts) {
  for (const std::string& request_id : receipts.request_ids()) {
    const Receipt& receipt = *receipts.Find(request_id);
    stored::Receipt out;
    out.set_request_id(request_id);
    out.set_revision(receipt.revision);
    out.set_tick(receipt.tick);
    out.mutable_spawned()->Assign(receipt.spawned.begin(), receipt.spawned.end());
    MakeRoomFor(out.ByteSizeLong());
    *part_.add_receipts() = std::move(out);
  }
}

std::vector<std::string> PartWriter::Finish() && {
  parts_.push_back(part_.SerializeAsString());
  return std::move(parts_);
}

void PartWriter::MakeRoomFor(size_t bytes) {
  if (bytes_ + bytes > kPartBytes) {
    parts_.push_back(std::exchange(part_, {}).SerializeAsString());
    bytes_ = 0;
  }
  bytes_ += bytes;
}

std::vector<std::string> Encode(const Changes& changes) {
  PartWriter writer(ToStored(changes.header));
  for (const EntityId id : changes.despawned) writer.AddDespawned(id);
  for (const Changes::Edit& edit : changes.edits) writer.AddEntity(ToStored(edit));
  writer.AddReceipts(changes.receipts);
  return std::move(writer).Finish();
}

}  // namespace orrery::server
