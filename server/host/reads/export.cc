#include "server/host/reads/export.h"

#include <absl/container/btree_set.h>
#include <google/protobuf/util/json_util.h>

#include "proto/wire/animation/animation.h"
#include "proto/wire/world/entity.h"
#include "proto/wire/world/lighting.h"
#include "sim/world/entities/hierarchy.h"

namespace orrery::server {
namespace {

// Small, because a piece is written on one of the transport's threads.
constexpr size_t kPieceBytes = 64 << 10;

std::string JsonOf(const google::protobuf::Message& message) {
  std::string json;
  // Only an Any, or a number that no world holds, can fail.
  static_cast<void>(google::protobuf::util::MessageToJsonString(message, &json));
  return json;
}

std::string Preamble(const WorldHost& host) {
  const World& world = host.world();
  v1::CreateWorldRequest settings;
  settings.set_name(host.name());
  settings.set_tick_hz(world.options().tick_hz);
  settings.set_paused(host.paused());
  settings.set_pace(host.pace());
  settings.mutable_octree()->set_leaf_size(world.options().octree.leaf_size);
  settings.mutable_octree()->set_max_depth(world.options().octree.max_depth);
  settings.set_tick(world.tick());
  v1::Command light;
  wire::ToProto(world.lighting(), light.mutable_set_lighting()->mutable_lighting());
  return "{\"world\": " + JsonOf(settings) + ",\n\"commands\": [\n" + JsonOf(light);
}

// The scene's text, with a line for each entity: oldest first, but never before its parent.
class SceneText {
 public:
  explicit SceneText(const WorldHost& host)
      : entities_(host.world().entities()),
        written_(entities_.slot_count()),
        text_(Preamble(host)) {}

  absl::btree_set<std::string> Models() const {
    absl::btree_set<std::string> names;
    for (const auto& [id, slot] : entities_.by_id()) {
      const ModelRef& model = entities_[slot].model;
      if (model && !IsTransient(entities_, slot)) names.insert(model->name);
    }
    return names;
  }

  // Empty at the end.
  std::string NextPiece() {
    while (text_.size() < kPieceBytes && !ended_) WriteNext();
    // A long path makes a long line, which is cut between characters.
    size_t size = std::min(text_.size(), kPieceBytes);
    while (size < text_.size() && (text_[size] & 0xC0) == 0x80) ++size;
    std::string piece = text_.substr(0, size);
    text_.erase(0, size);
    return piece;
  }

 private:
  void WriteNext() {
    const auto next = entities_.by_id().upper_bound(last_id_);
    if (next == entities_.by_id().end()) {
      text_ += "\n]}\n";
      ended_ = true;
      return;
    }
    last_id_ = next->first;
    if (!IsTransient(entities_, next->second)) Write(next->second);
  }

  // A Spawn spells its fields as an Entity does.
  void Write(Slot slot) {
    if (slot == kNoSlot || written_[slot]) return;
    written_[slot] = true;
    const Entity& entity = entities_[slot];
    Write(entity.parent);

    v1::Entity message;
    wire::ToProto(entities_, slot, EntityParts::All(), &message);
    message.clear_id();
    message.clear_parent_id();
    message.clear_model_hash();
    if (entity.socket_node == kNone) message.clear_socket();
    if (entity.controller == Controller()) message.clear_controller();
    text_ += ",\n{\"spawn\":" + JsonOf(message) + "}";
  }

  const EntityTable entities_;
  std::vector<bool> written_;
  EntityId last_id_ = 0;
  std::string text_;  // Written, and not yet sent.
  bool ended_ = false;
};

}  // namespace

void ExportWorld(const WorldHost& host,
                 const std::shared_ptr<StreamWriter<v1::ExportWorldResponse>>& writer,
                 std::shared_ptr<void> slot) {
  auto scene = std::make_unique<SceneText>(host);
  v1::ExportWorldResponse first;
  for (const std::string& model : scene->Models()) first.add_models(model);

  writer->Listen({.ready = [writer, scene = std::move(scene), slot = std::move(slot)] {
    v1::ExportWorldResponse next;
    next.set_text(scene->NextPiece());
    if (next.text().empty()) return writer->Close(absl::OkStatus());
    writer->Send(std::move(next));
  }});
  writer->Send(std::move(first));
}

}  // namespace orrery::server
