#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/cpp/mirror/trail.h"
#include "orrery/v1/session.pb.h"
#include "proto/wire/compact/track.h"
#include "sim/model/pose.h"
#include "sim/world/entities/entity.h"

namespace orrery::client {

// An entity in a Mirror. It stays at one address until it leaves.
class SeenEntity {
 public:
  EntityId id() const { return description_.id(); }
  const std::string& name() const { return description_.name(); }
  // As it entered or last changed. For where it is now, ask the Mirror.
  const v1::Entity& description() const { return description_; }
  // Null for a point, or if the rig could not be had.
  const Rig* rig() const { return rig_.get(); }

 private:
  friend class Mirror;

  // What a description gives to evaluate.
  struct Parameters {
    std::optional<Placement> placement;  // Unless the server sends its moves.
    Controller controller;
  };

  const Parameters& ParametersAt(double time) const;

  v1::Entity description_;
  Trail trail_;
  std::shared_ptr<const Rig> rig_;
  Parameters parameters_;
  // Earlier parameters, each with the world time at which it ended, oldest first. A picture runs a
  // little behind the server, and would jump if new parameters took effect in it at once.
  std::vector<std::pair<double, Parameters>> former_;
  std::optional<Pose> pose_;              // From the server.
  std::optional<uint32_t> member_index_;  // None if only an earlier stream had it.
};

// A client's copy of what its session sees, kept by applying updates in any encoding. It knows no
// transport, and one thread uses it at a time.
class Mirror {
 public:
  // Each is optional. They are called in this order once a whole update is applied, and may read
  // the mirror.
  struct Callbacks {
    // The entity is out of the mirror already.
    std::function<void(const SeenEntity&, v1::SessionUpdate::Left::Reason)> on_leave;
    std::function<void(const SeenEntity&)> on_enter;
    std::function<void(const SeenEntity&)> on_change;
    std::function<void(const SeenEntity&)> on_move;  // Not for what the mirror evaluates itself.
    std::function<void(const v1::Event&)> on_event;
    // Its `patches` have been turned into whole descriptions in `changed`.
    std::function<void(const v1::SessionUpdate&)> on_update;
  };

  // Gives a model's rig, or null. Poses need rigs, and so do sockets in ENCODING_PREDICTED.
  using RigSource =
      std::function<std::shared_ptr<const Rig>(const std::string& model, const std::string& hash)>;

  Mirror() = default;
  explicit Mirror(Callbacks callbacks, RigSource rigs = {})
      : callbacks_(std::move(callbacks)), rigs_(std::move(rigs)) {}

  // An update that carries `session` starts a new stream. What the last stream brought stays until
  // the new one is synced, so an entity that is in both neither leaves nor enters. But when a
  // replay starts, seeks or ends, everything leaves at once.
  //
  // After an error the mirror is still safe to read, and takes nothing but a new stream.
  absl::Status Apply(const v1::SessionUpdate& update);

  // The descriptions that the `patches` of the next update make, without applying it. Their world
  // transforms are out of date.
  absl::StatusOr<std::vector<v1::Entity>> Patched(const v1::SessionUpdate& update) const;

  // TransformAt and PoseAt reach `history_seconds` into the past. A move that a ring held back for
  // up to `ring_seconds` is spread over that time.
  void SetInterpolation(double history_seconds, double ring_seconds);

  size_t size() const { return by_id_.size(); }
  // A range of const SeenEntity&, in no order.
  auto entities() const {
    return by_id_ | std::views::transform(
                        [](const auto& entry) -> const SeenEntity& { return *entry.second; });
  }
  // Null if it is not in view.
  const SeenEntity* Find(EntityId id) const;
  const SeenEntity* Find(std::string_view name) const;
  const SeenEntity* ParentOf(const SeenEntity& entity) const {
    return Find(entity.description_.parent_id());
  }

  // In the world, as of the latest update.
  Transform TransformOf(const SeenEntity& entity) const;
  // At a world time: evaluated if the entity came with motions, and otherwise interpolated.
  Transform TransformAt(const SeenEntity& entity, double time) const;
  // In model space: the server's latest if the session asked for posed joints, and otherwise
  // evaluated at a world time. It is empty without a rig.
  Pose PoseAt(const SeenEntity& entity, double time) const;

  // For a read's `at`: the moment that TransformAt and PoseAt show at a world time.
  v1::Moment MomentAt(double time) const;

  // As of the latest update.
  const std::string& session() const { return session_; }
  EntityId avatar_id() const { return avatar_id_; }
  // Whether a backend has despawned the avatar. The session goes on without one.
  bool avatar_despawned() const { return avatar_despawned_; }
  uint64_t sequence() const { return sequence_; }
  uint64_t tick() const { return tick_; }
  double time() const { return timing_.time; }
  uint64_t revision() const { return revision_; }
  uint64_t last_event() const { return last_event_; }
  bool synced() const { return synced_; }
  uint32_t backlog() const { return backlog_; }
  // Whether it shows the world's past.
  bool replaying() const { return replaying_; }

 private:
  struct News;

  void StartStream(const v1::SessionUpdate& update, News& news);
  void AdvanceTime(const v1::SessionUpdate& update);
  absl::Status ApplyFields(const v1::SessionUpdate& update, News& news);
  absl::Status Leave(const v1::SessionUpdate::Left& left, News& news);
  absl::Status Enter(const v1::Entity& description, News& news);
  absl::Status Describe(SeenEntity& entity, const v1::Entity& description, bool patched = false);
  void KeepFormerParameters(SeenEntity& entity) const;
  absl::Status ApplyMoves(const v1::SessionUpdate& update, News& news);
  absl::Status ApplyPose(const v1::SessionUpdate::Joints& joints);
  void Move(SeenEntity& entity, const glm::dvec3& position, const glm::dquat& rotation, News& news);
  void DropNonMembers(v1::SessionUpdate::Left::Reason reason, News& news);
  void Drop(SeenEntity& entity, v1::SessionUpdate::Left::Reason reason, News& news);
  void RunCallbacks(const v1::SessionUpdate& update, const News& news) const;
  absl::StatusOr<SeenEntity*> FindMember(EntityId id) const;
  // Sockets follow the constraints of the joints that they hang from, if `constrained`.
  Transform Evaluate(const SeenEntity& entity, std::optional<double> time,
                     bool constrained = true) const;
  std::optional<glm::dvec3> Locate(const ConstraintTarget& target,
                                   std::optional<double> time) const;

  Callbacks callbacks_;
  RigSource rigs_;
  absl::flat_hash_map<EntityId, std::unique_ptr<SeenEntity>> by_id_;
  absl::flat_hash_map<std::string, SeenEntity*> by_name_;
  // The member list, by whose indices deltas and patches name entities.
  std::vector<SeenEntity*> members_;
  std::vector<wire::Track> tracks_;

  std::string session_;
  EntityId avatar_id_ = 0;
  uint64_t incarnation_ = 0;
  uint64_t sequence_ = 0;
  uint64_t tick_ = 0;
  uint64_t revision_ = 0;
  uint64_t last_event_ = 0;
  uint32_t backlog_ = 0;
  Trail::Timing timing_{.history_seconds = 0.5};
  double tick_hz_ = 1;
  bool quiet_ticks_ = false;
  bool paused_ = false;
  bool synced_ = false;
  bool avatar_despawned_ = false;
  bool streaming_ = false;
  bool replaying_ = false;
};

}  // namespace orrery::client
