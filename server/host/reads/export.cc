#include "server/host/reads/export.h"

#include <absl/container/btree_set.h>

#include <algorithm>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "proto/fields/sorted_json.h"
#include "proto/wire/world/lighting.h"
#include "proto/wire/world/navigation.h"
#include "server/host/reads/entity_copy.h"
#include "server/host/sessions/past_view.h"
#include "server/host/worlds/entity_scan.h"
#include "server/host/worlds/moments.h"
#include "sim/base/error.h"
#include "sim/world/entities/entity_snapshot.h"

namespace orrery::server {
namespace {

constexpr size_t kPieceBytes = 64 << 10;

std::string JsonOf(const google::protobuf::Message& message) {
  return fields::SortedJson(message, fields::ZeroValues::kOmit);
}

std::string Preamble(const WorldHost& host, const World& world) {
  v1::CreateWorldRequest settings;
  settings.set_name(host.name());
  settings.set_tick_hz(world.options().tick_hz);
  settings.set_paused(host.paused());
  settings.set_pace(host.pace());
  settings.mutable_octree()->set_leaf_size(world.options().octree.leaf_size);
  settings.mutable_octree()->set_max_depth(world.options().octree.max_depth);
  if (world.options().markers == MarkerScope::kWatched) settings.set_markers(v1::MARKERS_WATCHED);
  if (world.options().navigation != NavigationSettings()) {
    wire::ToProto(world.options().navigation, settings.mutable_navigation());
  }
  settings.set_tick(world.tick());
  if (host.history().seconds() > 0) settings.set_history_seconds(host.history().seconds());
  v1::Command light;
  wire::ToProto(world.lighting(), light.mutable_set_lighting()->mutable_lighting());
  return "{\"world\": " + JsonOf(settings) + ",\n\"commands\": [\n" + JsonOf(light);
}

// A Spawn spells its fields as an Entity does.
std::string SpawnLine(const EntityCopy& copy) {
  v1::Entity message;
  copy.Write(&message);
  message.clear_id();
  message.clear_parent_id();
  message.clear_model_hash();
  if (copy.entity.socket_node == kNone) message.clear_socket();
  // A spawn refuses the names that are left from another model.
  const Model* const model = copy.entity.model ? copy.entity.model->model.get() : nullptr;
  const auto is_no_node = [&](const std::string& name) {
    return model == nullptr || std::ranges::count(model->rig.skeleton.names, name) == 0;
  };
  for (auto* const names : {message.mutable_hidden_nodes(), message.mutable_shown_nodes()}) {
    names->erase(std::remove_if(names->begin(), names->end(), is_no_node), names->end());
  }
  if (model == nullptr || std::ranges::count(model->variants, message.variant()) == 0) {
    message.clear_variant();
  }
  if (copy.entity.controller == Controller()) message.clear_controller();
  return ",\n{\"spawn\":" + JsonOf(message) + "}";
}

// One export in progress. It runs one step at a time, and each step starts the next, so it needs no
// lock although the steps run on different threads. When the stream ends no step follows, and the
// export is freed.
class WorldExport : public std::enable_shared_from_this<WorldExport> {
 public:
  // With `past`, it exports that instead of the host's world.
  WorldExport(WorldHost& host, std::unique_ptr<PastView> past, HeavyReadQueue& queue,
              std::shared_ptr<StreamWriter<v1::ExportWorldResponse>> writer,
              std::shared_ptr<void> quota_slot)
      : quota_slot_(std::move(quota_slot)),
        host_(host.shared_from_this()),
        queue_(queue),
        writer_(std::move(writer)),
        past_(std::move(past)) {}

  // A snapshot of the host's world may only be destroyed on its strand.
  // NOLINTNEXTLINE(bugprone-exception-escape): the host is shared, so it throws no bad_weak_ptr.
  ~WorldExport() {
    if (snapshot_ && !past_) host_->Post([snapshot = std::move(snapshot_)] {});
  }

  void Start() {
    writer_->Listen({.ready = [self = shared_from_this()] { self->QueueNextPiece(); }});
    past_ ? LoadPast() : TakeSnapshot(host_->world());
  }

 private:
  // On the strand.
  void LoadPast() {
    absl::Status status = host_->status();
    status.Update(Within("at", past_->Check()));
    if (!status.ok()) return writer_->Close(status);
    if (past_->IncludeSome()) return TakeSnapshot(past_->world());
    if (writer_->ready()) host_->Post([self = shared_from_this()] { self->LoadPast(); });
  }

  void TakeSnapshot(const World& world) {
    snapshot_ = std::make_unique<EntitySnapshot>(world.entities());
    copied_.resize(world.entities().slot_count());
    text_ = Preamble(*host_, world);
    FindModels(0);
  }

  // On the strand. The first message lists the models, so this pass comes before any text.
  void FindModels(EntityId after) {
    for (size_t i = 0; i < kEntitiesPerSlice; ++i) {
      const Slot slot = snapshot_->NextAfter(after);
      if (slot == kNoSlot) return SendModels();
      const Entity& entity = (*snapshot_)[slot];
      after = entity.id;
      if (entity.model && !snapshot_->IsTransient(slot)) models_.insert(entity.model->name);
    }
    if (writer_->ready())
      host_->Post([self = shared_from_this(), after] { self->FindModels(after); });
  }

  void SendModels() {
    v1::ExportWorldResponse first;
    for (const std::string& model : models_) first.add_models(model);
    writer_->Send(std::move(first));
  }

  // On the strand. Entities go oldest first, but never before their parents.
  void CopySlice() {
    for (size_t i = 0; i < kEntitiesPerSlice && unwritten_.size() < kEntitiesPerSlice; ++i) {
      const Slot slot = snapshot_->NextAfter(last_id_);
      if (slot == kNoSlot) {
        snapshot_.reset();
        break;
      }
      last_id_ = (*snapshot_)[slot].id;
      if (!snapshot_->IsTransient(slot)) CopyAfterAncestors(slot);
    }
    QueueNextPiece();
  }

  void CopyAfterAncestors(Slot slot) {
    if (slot == kNoSlot || copied_[slot]) return;
    copied_[slot] = true;
    CopyAfterAncestors((*snapshot_)[slot].parent);
    unwritten_.push_back(EntityCopy::Of(*snapshot_, slot));
  }

  void QueueNextPiece() {
    queue_.SubmitForStream(this, [self = shared_from_this()] { self->SendNextPiece(); });
  }

  // On one of the queue's threads.
  void SendNextPiece() {
    for (; text_.size() < kPieceBytes && !unwritten_.empty(); unwritten_.pop_front()) {
      text_ += SpawnLine(unwritten_.front());
    }
    if (text_.size() < kPieceBytes) {
      if (snapshot_) return host_->Post([self = shared_from_this()] { self->CopySlice(); });
      if (!std::exchange(ended_, true)) text_ += "\n]}\n";
    }
    if (text_.empty()) return writer_->Close(absl::OkStatus());

    // A long path makes a long line, which is cut between characters.
    size_t size = std::min(text_.size(), kPieceBytes);
    while (size < text_.size() && (text_[size] & 0xC0) == 0x80) ++size;
    v1::ExportWorldResponse piece;
    piece.set_text(text_.substr(0, size));
    text_.erase(0, size);
    writer_->Send(std::move(piece));
  }

  const std::shared_ptr<void> quota_slot_;  // First, so that it is released last.
  const std::shared_ptr<WorldHost> host_;
  HeavyReadQueue& queue_;
  const std::shared_ptr<StreamWriter<v1::ExportWorldResponse>> writer_;
  const std::unique_ptr<PastView> past_;  // Null for an export of the present.

  std::unique_ptr<EntitySnapshot> snapshot_;  // Null once every entity has been copied.
  absl::btree_set<std::string> models_;
  EntityId last_id_ = 0;      // Every entity up to this one has been copied.
  std::vector<bool> copied_;  // By slot.

  std::deque<EntityCopy> unwritten_;
  std::string text_;  // Written, and not yet sent.
  bool ended_ = false;
};

}  // namespace

void ExportWorld(WorldHost& host, const v1::ExportWorldRequest& request, HeavyReadQueue& queue,
                 std::shared_ptr<StreamWriter<v1::ExportWorldResponse>> writer,
                 std::shared_ptr<void> quota_slot) {
  std::unique_ptr<PastView> past;
  if (request.has_at()) {
    past = std::make_unique<PastView>(host.history(), std::nullopt);
    const absl::StatusOr<Moment> moment = MomentOf(host, request.at());
    const absl::Status status = moment.ok() ? past->Seek(*moment) : moment.status();
    if (!status.ok()) return writer->Close(status);
    past->QueueAll();
  }
  std::make_shared<WorldExport>(host, std::move(past), queue, std::move(writer),
                                std::move(quota_slot))
      ->Start();
}

}  // namespace orrery::server
