// A world of built-in models to cast rays into, and to find contacts in.

#pragma once

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <set>

#include "server/demo/builtin_models.h"
#include "sim/base/random.h"
#include "sim/collision/contacts.h"
#include "sim/collision/overlap.h"
#include "sim/collision/raycast.h"
#include "sim/collision/triangles.h"
#include "sim/spatial/ray.h"
#include "sim/world/observer.h"
#include "tests/support/anywhere.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery {

inline const glm::dvec3 kFarAway(5e6, 100, -5e6);

inline absl::StatusOr<ModelRef> FindBuiltin(std::string_view name) {
  const auto found = std::ranges::find(server::BuiltinModels(), name, &server::BuiltinModel::name);
  return std::make_shared<const NamedModel>(NamedModel{.name = found->name, .model = found->model});
}

inline Spawn Collider(const std::string& name, const std::string& model,
                      const glm::dvec3& position) {
  Spawn spawn{.name = name, .transform = {position}, .traits = {.collider = true}};
  if (!model.empty()) spawn.model = model;
  return spawn;
}

inline Spawn AnyCollider(Random& random, const std::string& name, const glm::dvec3& near) {
  static constexpr std::array kModels = {"box", "plane", "walker", "walker", ""};
  Spawn spawn = Collider(name, kModels[random.Below(kModels.size())], near + Anywhere(random, 3));
  spawn.transform.rotation = Facing(Anywhere(random, 1));
  spawn.transform.scale = Anywhere(random, 2.5);
  if (spawn.model == "box" && random.Chance(0.4)) {
    spawn.animation = {NodePatch{.node = "box", .scale = glm::dvec3(1, 0, 1)}};
  }
  if (spawn.model == "walker") {
    spawn.animation = {
        AnimationPatch{.clip = random.Chance(0.5) ? "run" : "wave",
                       .loop = random.Chance(0.5) ? LoopMode::kOnce : LoopMode::kRepeat}};
  }
  if (random.Chance(0.3)) {
    spawn.motions = std::vector{NewMotion{Oscillate{Anywhere(random, 1), 2, 1.5}}};
  }
  return spawn;
}

class Collision : public testing::Test {
 protected:
  void Apply(const Command& command) { ASSERT_OK(world_.Apply({&command, 1}, FindBuiltin)); }

  Slot SlotOf(std::string_view name) const { return world_.entities().SlotOf(name); }

  std::string NodeName(Slot slot, int node) const {
    return world_.entity(slot).model->rig().skeleton.names[node];
  }

  // "entity/node" for each hit.
  std::vector<std::string> Cast(const Ray& ray, const RaycastOptions& options = {}) const {
    std::vector<std::string> names;
    for (const RayHit& hit : Raycast(world_, ray, options)) {
      names.push_back(world_.entity(hit.slot).name + "/" + NodeName(hit.slot, hit.node));
    }
    return names;
  }

  // Where the walker's hand is in the middle of a wave, high above where it hangs.
  glm::dvec3 RaisedHand(Slot slot) const {
    const Rig& rig = world_.entity(slot).model->rig();
    Controller controller;
    EXPECT_OK(Edit(controller, rig, AnimationPatch{.clip = "wave"}, 0));
    const glm::mat4 hand = PoseNode(rig, controller, 1, *rig.FindNode("right_hand"));
    return Observer(world_).TransformOf(slot).Apply(hand * glm::vec4(0, -0.08, 0, 1));
  }

  // The contact events since the last call, as "+a b" and "-a b".
  std::vector<std::string> News() {
    std::vector<std::string> news;
    for (; next_event_ < world_.events().end(); ++next_event_) {
      const Event event = world_.events()[next_event_];
      if (event.other_id == 0) continue;
      const char* sign = event.kind == Event::Kind::kContactBegin ? "+" : "-";
      news.push_back(absl::StrFormat("%s%s %s", sign, event.entity, event.other));
    }
    return news;
  }

  std::vector<std::string> Tick(int ticks = 1) {
    for (int i = 0; i < ticks; ++i) {
      world_.Advance();
      EXPECT_OK(contacts_.Update(world_));
    }
    return News();
  }

  // "a b" for each two colliders that overlap, and whose masks admit each other.
  std::set<std::string> TouchingByBruteForce() const {
    std::set<std::string> pairs;
    for (const Slot slot : world_.colliders()) {
      for (const Slot other : world_.colliders()) {
        if (world_.entity(slot).id >= world_.entity(other).id) continue;
        const CollisionFilter& filter = *world_.entity(slot).traits->collision;
        const CollisionFilter& others = *world_.entity(other).traits->collision;
        if (!filter.MaskAdmits(others) || !others.MaskAdmits(filter)) continue;
        if (Overlap(world_, slot, other).empty()) continue;
        pairs.insert(world_.entity(slot).name + " " + world_.entity(other).name);
      }
    }
    return pairs;
  }

  // The distance to every entity that is hit, nearest first.
  std::vector<double> DistancesByBruteForce(const Ray& ray, bool triangles) const {
    std::vector<double> distances;
    for (const auto& [id, slot] : world_.entities().by_id()) {
      const Entity& entity = world_.entity(slot);
      if (!entity.model || !Entry(ray, Observer(world_).BoundsOf(slot))) continue;
      const Pose pose = PoseOf(entity.model->rig(), entity.controller, world_.time());
      std::set<double> found;
      if (triangles) {
        const auto hit =
            Hit(ray, *entity.model->model, pose, Observer(world_).TransformOf(slot).ToMatrix());
        if (hit) found.insert(hit->surface.distance);
      } else {
        const Body body = Collidable::Of(world_, slot).ComputeBody();
        for (const Body::Piece& piece : body.pieces()) {
          if (const auto hit = Hit(ray, piece.box)) found.insert(hit->distance);
        }
      }
      if (!found.empty()) distances.push_back(*found.begin());
    }
    std::ranges::sort(distances);
    return distances;
  }

  Workers workers_{2};
  World world_{{.octree = {.leaf_size = 4}}, workers_};
  Contacts contacts_;
  uint64_t next_event_ = 1;
};

}  // namespace orrery
