#include "tests/replication/brute_force.h"

#include <algorithm>
#include <set>
#include <vector>

#include "proto/wire/world/entity.h"
#include "sim/anim/basic_controller.h"
#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/world/observer.h"

namespace orrery {
namespace {

// The rules of docs/sessions.md, with no octree and no memory.
class BruteForce {
 public:
  BruteForce(const World& world, server::Session& session)
      : world_(world),
        session_(session),
        view_(session.replicator().interest().view()),
        observer_(world, &session.Controllers(world)),
        region_(RegionInWorld()) {}

  std::set<Slot> Required() const { return Chosen(region_, RegionWithMargin(), 1 / Advantage()); }
  std::set<Slot> Allowed() const { return Chosen(RegionWithMargin(), region_, Advantage()); }

  absl::Status CheckDescription(Slot slot, const v1::Entity& seen) const {
    const Entity& entity = world_.entity(slot);
    Entity read;
    ORRERY_RETURN_IF_ERROR(wire::FromProto(seen, {EntityPart::kIdentity}, read));
    const bool right =
        seen.name() == entity.name && read.traits == entity.traits &&
        seen.socket() == *entity.socket &&
        seen.parent_id() == (entity.parent == kNoSlot ? 0 : world_.entity(entity.parent).id) &&
        seen.model_hash() == (entity.model ? entity.model->hash : "") &&
        seen.private_controller() == (&observer_.ControllerOf(slot) != &entity.controller);
    return right ? absl::OkStatus() : Internal("MISMATCH", "it is %s", seen.ShortDebugString());
  }

  absl::Status CheckTransform(Slot slot, const Transform& seen) const {
    const Transform truth = observer_.TransformOf(slot);
    const glm::dquat between = glm::conjugate(truth.rotation) * seen.rotation;
    const double sine = glm::length(glm::dvec3(between.x, between.y, between.z));
    const double degrees = glm::degrees(2 * std::atan2(sine, std::abs(between.w)));
    const double metres = MaxComponent(glm::abs(seen.position - truth.position));
    const double scale = MaxComponent(glm::abs(seen.scale / truth.scale - 1.0));
    const bool plain = session_.replicator().options().encoding == v1::ENCODING_PLAIN;
    if (metres <= (plain ? 0 : 0.001) && degrees <= (plain ? 1e-4 : 0.25) && scale <= 1e-12) {
      return absl::OkStatus();
    }
    return Internal("MISMATCH", "it is off by %g m, %g degrees and %g of its scale", metres,
                    degrees, scale);
  }

  absl::Status CheckPose(Slot slot, const Pose& seen) const {
    const ModelRef& model = world_.entity(slot).model;
    const server::ReplicationOptions& options = session_.replicator().options();
    Controller controller = observer_.ResolvedControllerOf(slot);
    if (model && !options.extended_controllers && !options.posed_joints) {
      controller = NearestBasic(controller, model->rig());
    }
    const Pose truth = model ? PoseOf(model->rig(), controller, world_.time()) : Pose();
    // A constraint goes by transforms that were rounded, and by points that are sent now and then.
    const double tolerance = controller.constraints->empty() || options.posed_joints ? 1e-5 : 0.03;
    const auto matrices_agree = [&](const glm::mat4& a, const glm::mat4& b) {
      return std::ranges::all_of(std::array{0, 1, 2, 3},
                                 [&](int i) { return glm::distance(a[i], b[i]) <= tolerance; });
    };
    const auto weights_agree = [](float a, float b) { return std::abs(a - b) <= 1e-5; };
    const bool right = std::ranges::equal(seen.matrices, truth.matrices, matrices_agree) &&
                       std::ranges::equal(seen.morph_weights, truth.morph_weights, weights_agree);
    return right ? absl::OkStatus() : Internal("MISMATCH", "its pose is wrong");
  }

  // Or something that carries it is.
  bool IsInRing(Slot slot) const {
    if (slot == kNoSlot || view_.rings.empty()) return false;
    return Distance(slot) >= view_.rings.front().distance || IsInRing(world_.entity(slot).parent);
  }

 private:
  Region RegionInWorld() const {
    if (view_.follow.empty()) return view_.region;
    const Slot followed = world_.entities().SlotOf(view_.follow);
    if (followed == kNoSlot) return session_.replicator().interest().region();  // It stays put.
    const Transform carrier = Observer(world_).TransformOf(followed);
    return Carried(view_.region, carrier.position,
                   view_.turn ? carrier.rotation : Transform().rotation);
  }

  Region RegionWithMargin() const { return Grown(region_, view_.Margin()); }
  double Advantage() const { return view_.Margin() > 0 ? 0.95 : 1; }

  double Distance(Slot slot) const {
    return glm::distance(Observer(world_).TransformOf(slot).position, FocusOf(region_));
  }

  bool IsIn(const Region& region, Slot slot) const {
    return Touches(region, Observer(world_).BoundsOf(slot)) &&
           view_.tags.Admits(*world_.entity(slot).traits);
  }

  bool IsAmongNearest(Slot slot, const Region& rivals, double handicap) const {
    if (view_.nearest == 0) return true;
    uint32_t nearer = 0;
    for (const auto& [id, rival] : world_.entities().by_id()) {
      nearer += rival != slot && IsIn(rivals, rival) && Distance(rival) < Distance(slot) * handicap;
    }
    return nearer < view_.nearest;
  }

  bool IsSeenAnywhere(const Entity& entity) const {
    return entity.traits->always_visible || entity.name == view_.follow ||
           entity.id == session_.identity().avatar_id ||
           std::ranges::count(view_.include, entity.name) > 0;
  }

  std::set<Slot> Chosen(const Region& region, const Region& rivals, double handicap) const {
    std::set<Slot> chosen;
    for (const auto& [id, slot] : world_.entities().by_id()) {
      if (IsSeenAnywhere(world_.entity(slot)) ||
          (IsIn(region, slot) && IsAmongNearest(slot, rivals, handicap))) {
        for (Slot up = slot; up != kNoSlot; up = world_.entity(up).parent) chosen.insert(up);
      }
    }
    return chosen;
  }

  const World& world_;
  const server::Session& session_;
  const View& view_;
  const Observer observer_;
  const Region region_;
};

}  // namespace

absl::Status CheckAgainstBruteForce(const World& world, Loopback& client, bool running) {
  const BruteForce truth(world, client.session);
  const client::Mirror& mirror = client.mirror;
  for (const Slot slot : truth.Required()) {
    const Entity& entity = world.entity(slot);
    if (mirror.Find(entity.id) == nullptr || mirror.Find(entity.name) != mirror.Find(entity.id)) {
      return Internal("MISMATCH", "%s is missing", Quoted(entity.name));
    }
  }
  const std::set<Slot> allowed = truth.Allowed();
  for (const client::SeenEntity& seen : mirror.entities()) {
    const Slot slot = world.entities().SlotOf(seen.id());
    if (!allowed.contains(slot)) {
      return Internal("MISMATCH", "%s should have left", Quoted(seen.name()));
    }
    absl::Status status = truth.CheckDescription(slot, seen.description());
    if (!running || !truth.IsInRing(slot)) {
      // After quiet ticks the mirror's latest update is older than the world.
      const bool quiet = mirror.time() < world.time();
      const bool evaluated = seen.description().has_transform();
      status.Update(truth.CheckTransform(slot, quiet && evaluated
                                                   ? mirror.TransformAt(seen, world.time())
                                                   : mirror.TransformOf(seen)));
      status.Update(truth.CheckPose(slot, mirror.PoseAt(seen, world.time())));
    }
    ORRERY_RETURN_IF_ERROR(Within(Quoted(seen.name()), status));
  }
  return absl::OkStatus();
}

}  // namespace orrery
