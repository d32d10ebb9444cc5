// A client's Mirror, given anything by its server. The input is a SessionUpdate.

#include "client/cpp/mirror/mirror.h"

#include "tests/fixtures/arm.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {
namespace {

// A stream's start: the arms 1, 2 and 3, each hanging from the hand of the one before.
v1::SessionUpdate FirstUpdate() {
  v1::SessionUpdate update;
  update.set_session("secret");
  update.set_sequence(1);
  for (EntityId id = 1; id <= 3; ++id) {
    v1::Entity& entity = *update.add_entered();
    entity.set_id(id);
    entity.set_name(std::to_string(id));
    entity.set_model("arm");
    entity.set_parent_id(id - 1);
    entity.set_socket("hand");
    if (id > 1) entity.mutable_transform();
  }
  return update;
}

std::shared_ptr<const Rig> ArmRig(const std::string& /*model*/, const std::string& /*hash*/) {
  return {ArmModel(), &ArmModel()->rig};
}

void Examine(const client::Mirror& mirror, const client::SeenEntity& entity) {
  mirror.Find(entity.name());
  mirror.TransformOf(entity);
  for (const double time : {mirror.time() - 0.1, mirror.time() + 7}) {
    mirror.TransformAt(entity, time);
    mirror.PoseAt(entity, time);
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  const google::protobuf::LogSilencer silencer;
  v1::SessionUpdate update;
  if (!update.ParseFromArray(input.data(), static_cast<int>(input.size()))) return;

  size_t held = 0;
  client::Mirror mirror({.on_leave =
                             [&](const client::SeenEntity& entity, auto /*reason*/) {
                               Examine(mirror, entity);
                               --held;
                             },
                         .on_enter = [&](const client::SeenEntity&) { ++held; },
                         .on_change = [&](const auto& entity) { Examine(mirror, entity); },
                         .on_move = [&](const auto& entity) { Examine(mirror, entity); }},
                        ArmRig);
  // The second stream shows that the mirror recovers from whatever the first did.
  for (int stream = 0; stream < 2; ++stream) {
    ORRERY_CHECK(mirror.Apply(FirstUpdate()).ok());
    for (int repeat = 0; repeat < 2; ++repeat) {
      update.set_sequence(mirror.sequence() + 1);
      update.set_time(2 * update.time());
      mirror.Apply(update).IgnoreError();
      ORRERY_CHECK(held == mirror.size());
      for (const client::SeenEntity& entity : mirror.entities()) Examine(mirror, entity);
    }
  }
}

}  // namespace orrery
