#include "assets/retarget/retargeter.h"

#include <algorithm>
#include <utility>

#include "assets/retarget/grounding.h"
#include "assets/retarget/humanoid_mapping.h"
#include "assets/retarget/keys.h"
#include "assets/retarget/paired_mapping.h"
#include "assets/retarget/solver.h"
#include "sim/model/clip_sampler.h"

namespace orrery::assets::retarget {
namespace {

void FindFigure(const Model& model, const RoleNodes& given, std::optional<Figure>& figure) {
  figure.reset();
  if (std::optional<Humanoid> humanoid = FindHumanoid(model, given)) {
    figure.emplace(model, *std::move(humanoid));
    if (!(figure->leg_length() > 0)) figure.reset();
  }
}

// `given`, and for each pair whose first joint has a role in `known`, that role for its second.
RoleNodes WithRolesOfPartners(RoleNodes given, const RoleNodes& known,
                              const std::vector<std::pair<int, int>>& pairs) {
  for (const auto& [first, second] : pairs) {
    const std::optional<int> role = known.RoleOf(first);
    if (role && second != kNone) given.Assign(*role, second);
  }
  return given;
}

}  // namespace

Retargeter::Retargeter(const Model& source, const Model& target, const std::vector<int>& pairs,
                       const JointMap& map)
    : source_skeleton_(source.rig.skeleton), target_skeleton_(target.rig.skeleton) {
  // Through the map's pairs, whichever humanoid is found by itself shows the way to the other.
  FindFigure(source, map.source_roles, source_);
  FindFigure(target,
             source_ ? WithRolesOfPartners(map.target_roles, source_->roles(), map.pairs)
                     : map.target_roles,
             target_);
  // The pairs in which only the target's joint has a role, with that joint first.
  std::vector<std::pair<int, int>> reversed;
  for (const auto& [theirs, ours] : map.pairs) {
    if (target_ && target_->roles().RoleOf(ours) && !(source_ && source_->roles().RoleOf(theirs))) {
      reversed.emplace_back(ours, theirs);
    }
  }
  if (target_ && !reversed.empty()) {
    FindFigure(source, WithRolesOfPartners(map.source_roles, target_->roles(), reversed), source_);
  }
  if (!by_roles()) {
    mapping_ = MapPairs(source.rig, target.rig, pairs);
    return;
  }

  mapping_ = MapHumanoids(*source_, *target_, pairs);
  for (const auto& [ignored, partner] : map.pairs) {
    if (partner != kNone) continue;
    for (JointRule& rule : mapping_.rules) rule.is_still |= rule.source == ignored;
  }
}

std::vector<std::string> Retargeter::Doubts() const {
  std::vector<std::string> doubts;
  if (!by_roles()) {
    if (HasUnlikeRestPoses(mapping_)) {
      doubts.emplace_back(
          "its bones point other ways at rest than the model's, so poses may be wrong");
    }
    return doubts;
  }
  // Nearly every model faces +Z, so only one that cannot is in doubt.
  const auto is_in_doubt = [](const Figure& figure) {
    return figure.humanoid().facing_is_assumed && (figure.facing() * glm::dvec3(0, 0, 1)).z < 0.7;
  };
  if (is_in_doubt(*source_) || is_in_doubt(*target_)) {
    doubts.push_back(
        std::string("neither names nor feet show which way ") +
        (is_in_doubt(*source_) ? "its skeleton" : "the model") +
        " faces; if the clip plays backwards, say in jointMap which joint is the leftUpperLeg");
  }
  return doubts;
}

std::vector<Track> Retargeter::TracksFor(const Clip& clip) const {
  const std::vector<KeyTime> times = KeyTimesOf(clip);
  std::optional<Grounding> grounding;
  if (by_roles()) grounding.emplace(*source_, *target_, mapping_, clip, times);

  std::vector<int> driven;
  driven.reserve(mapping_.rules.size());
  for (const JointRule& rule : mapping_.rules) driven.push_back(rule.node);
  ClipSampler sampler(source_skeleton_, clip);
  Solver solver(target_skeleton_, mapping_);
  TrackWriter writer(target_skeleton_, driven, mapping_.target_locals);
  for (const auto& [time, side] : times) {
    const std::span<const glm::dmat4> pose = sampler.MatricesAt(time, side);
    solver.Follow(pose);
    if (grounding) solver.Shift(grounding->ShiftFor(pose, solver.matrices()));
    writer.Add(time, solver.locals());
  }
  return std::move(writer).Finish();
}

}  // namespace orrery::assets::retarget
