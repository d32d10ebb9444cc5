#include "assets/import/fbx/animation.h"

#include <algorithm>
#include <functional>

#include "assets/import/convert/adaptive_sampling.h"
#include "assets/import/fbx/morphs.h"

namespace orrery::assets::fbx {
namespace {

using Floats = std::vector<float>;

// How far interpolated keys may stray: in radians, or as a share of the value.
constexpr double kTolerance = 5e-4;
// Exporters round to floats, so numbers this close are meant to be equal.
constexpr float kSame = 1e-5F;

Floats FloatsOf(const glm::vec3& v) { return {v.x, v.y, v.z}; }
Floats FloatsOf(const glm::quat& q) { return {q.x, q.y, q.z, q.w}; }

bool Same(std::span<const float> a, std::span<const float> b) {
  return std::ranges::equal(a, b, [](float x, float y) {
    return std::abs(x - y) <= kSame * std::max(std::abs(x), 1.0F);
  });
}

bool TransformFits(const LocalTransform& a, const LocalTransform& b, double share,
                   const LocalTransform& actual) {
  const auto near = [](const glm::dvec3& guess, const glm::dvec3& value, double size) {
    return glm::distance(guess, value) <= kTolerance * size + 1e-9;
  };
  const Transform guess = Mix(a.local, b.local, share);
  // A small move far from the origin still has to keep its shape.
  const double reach = std::min(glm::length(actual.local.position),
                                10 * glm::distance(a.local.position, b.local.position));
  return near(guess.position, actual.local.position, reach) &&
         near(guess.scale, actual.local.scale, glm::length(actual.local.scale)) &&
         near(glm::mix(a.compensation, b.compensation, share), actual.compensation, 1) &&
         std::abs(glm::dot(guess.rotation, actual.local.rotation)) >= std::cos(kTolerance / 2) &&
         // Far apart, keys depend on how a player interpolates, and at half a turn on luck.
         std::abs(glm::dot(a.local.rotation, b.local.rotation)) >= std::cos(glm::radians(15.0));
}

bool WeightsFit(const Floats& a, const Floats& b, double share, const Floats& actual) {
  for (size_t i = 0; i < actual.size(); ++i) {
    if (std::abs(std::lerp(a[i], b[i], share) - actual[i]) > kTolerance) return false;
  }
  return true;
}

// Makes a track of what `pick` takes from each sample, without the keys inside a standstill.
Track TrackOf(int node, Track::Property property, const auto& samples, const auto& pick) {
  Track track = {.node = node, .property = property};
  Floats kept;
  for (size_t i = 0; i < samples.size(); ++i) {
    Floats value = pick(samples[i].value);
    const auto time = static_cast<float>(samples[i].time - samples.front().time);
    const bool inside = i > 0 && i + 1 < samples.size();
    if (inside && Same(kept, value) && Same(kept, pick(samples[i + 1].value))) continue;
    if (i > 0 && time <= track.times.back()) continue;
    track.times.push_back(time);
    track.values.insert(track.values.end(), value.begin(), value.end());
    kept = std::move(value);
  }
  return track;
}

bool Holds(const Track& track, const Floats& value) {
  for (size_t i = 0; i < track.values.size(); i += value.size()) {
    if (!Same(std::span(track.values).subspan(i, value.size()), value)) return false;
  }
  return true;
}

// The index of the node that compensates for `node`, which is added when first needed.
int CompensatorOf(int node, const Hierarchy& hierarchy, Asset& asset) {
  if (asset.nodes[node].parent == hierarchy.parents[node]) {
    asset.nodes.push_back(
        {.name = asset.nodes[node].name + ".unscale", .parent = hierarchy.parents[node]});
    asset.nodes[node].parent = static_cast<int>(asset.nodes.size()) - 1;
  }
  return asset.nodes[node].parent;
}

void AddTransformTracks(const Take& take, const TakeEvaluator& evaluator, int node,
                        const LocalTransform& rest, const Hierarchy& hierarchy, Asset& asset) {
  const auto samples = SampleAdaptively(
      take.start, take.stop, evaluator.Corners(node),
      [&](double time) { return evaluator.Evaluate(node, time); }, TransformFits);
  std::vector<Track>& tracks = asset.clips.back().tracks;
  // What the take does not key can still move, by a pivot or with a parent's scale.
  const auto add = [&](Track::Property property, bool keyed, const auto& pick) {
    Track track = TrackOf(node, property, samples, pick);
    const bool needed = keyed || !Holds(track, pick(rest));
    if (needed) tracks.push_back(std::move(track));
    return needed;
  };
  const TakeEvaluator::Node& source = evaluator.node(node);
  add(Track::Property::kPosition, source.translation.animated(),
      [](const LocalTransform& p) { return FloatsOf(glm::vec3(p.local.position)); });
  add(Track::Property::kRotation, source.rotation.animated(),
      [](const LocalTransform& p) { return FloatsOf(glm::quat(p.local.rotation)); });
  add(Track::Property::kScale, source.scaling.animated(),
      [](const LocalTransform& p) { return FloatsOf(glm::vec3(p.local.scale)); });
  if (add(Track::Property::kScale, false,
          [](const LocalTransform& p) { return FloatsOf(glm::vec3(p.compensation)); })) {
    tracks.back().node = CompensatorOf(node, hierarchy, asset);
  }
}

// A node's morph weights through a take.
class Sliders {
 public:
  Sliders(const Object& model, const Take& take) : channels_(MorphChannelsOf(model)) {
    for (const MorphChannel& channel : channels_) {
      percents_.emplace_back(take, *channel.owner, channel.property,
                             (*channel.owner->record)["DeformPercent"].Number());
    }
  }

  bool animated() const { return std::ranges::any_of(percents_, &Property::animated); }

  std::vector<double> Corners() const {
    std::vector<double> times;
    for (const Property& percent : percents_) percent.AddCorners(times);
    return times;
  }

  Floats operator()(double time) const {
    Floats weights;
    for (size_t i = 0; i < channels_.size(); ++i) {
      channels_[i].AddWeights(percents_[i].Vector(time).x, weights);
    }
    return weights;
  }

 private:
  std::vector<MorphChannel> channels_;
  std::vector<Property> percents_;
};

}  // namespace

void AddNodesAndClips(const Hierarchy& hierarchy, std::span<const Take> takes, Asset& asset) {
  const int count = static_cast<int>(hierarchy.models.size());
  const Take no_take;
  const TakeEvaluator at_rest(hierarchy, no_take);
  std::vector<LocalTransform> rests;
  for (int node = 0; node < count; ++node) {
    const Transform& local = rests.emplace_back(at_rest.Evaluate(node, 0)).local;
    asset.nodes.push_back({.name = hierarchy.models[node]->name,
                           .parent = hierarchy.parents[node],
                           .rest = {local.position, glm::quat(local.rotation), local.scale},
                           .morph_weights = Sliders(*hierarchy.models[node], no_take)(0)});
  }
  for (int node = 0; node < count; ++node) {
    if (Same(FloatsOf(glm::vec3(rests[node].compensation)), Floats{1, 1, 1})) continue;
    const int compensator = CompensatorOf(node, hierarchy, asset);
    asset.nodes[compensator].rest.scale = rests[node].compensation;
  }

  for (const Take& take : takes) {
    const TakeEvaluator evaluator(hierarchy, take);
    asset.clips.push_back({.name = take.name});
    for (int node = 0; node < count; ++node) {
      AddTransformTracks(take, evaluator, node, rests[node], hierarchy, asset);
      const Sliders sliders(*hierarchy.models[node], take);
      if (!sliders.animated()) continue;
      asset.clips.back().tracks.push_back(
          TrackOf(node, Track::Property::kMorphWeights,
                  SampleAdaptively(take.start, take.stop, sliders.Corners(), sliders, WeightsFit),
                  std::identity()));
    }
  }
}

}  // namespace orrery::assets::fbx
