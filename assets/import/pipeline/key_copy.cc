#include "assets/import/pipeline/key_copy.h"

#include <algorithm>
#include <array>
#include <glm/gtc/matrix_inverse.hpp>

#include "assets/retarget/humanoid/geometry.h"

namespace orrery::assets {
namespace {

using retarget::RadiansBetween;

// From the space of a node's parent to model space, at rest.
glm::dmat4 ParentMatrix(std::span<const Asset::Node> nodes, int node) {
  glm::dmat4 matrix(1);
  ForEachAncestor(nodes, node, [&](int above) {
    matrix = glm::dmat4(nodes[above].rest.ToMatrix()) * matrix;
    return true;
  });
  return matrix;
}

double SizeOf(const glm::dmat4& matrix) { return std::cbrt(std::abs(glm::determinant(matrix))); }

bool AreSameTurn(const glm::quat& a, const glm::quat& b) {
  return std::abs(glm::dot(a, b)) > 0.999999F;
}

void Convert(const Transform& frame, float scale_ratio, Track& track) {
  std::vector<float>& v = track.values;
  if (track.property == Track::Property::kScale) {
    for (float& value : v) value *= scale_ratio;
  } else if (track.property == Track::Property::kRotation) {
    if (frame.rotation == retarget::kNoTurn) return;
    for (size_t i = 0; i + 4 <= v.size(); i += 4) {
      const glm::quat q = glm::quat(frame.rotation) * glm::quat(v[i + 3], v[i], v[i + 1], v[i + 2]);
      std::ranges::copy(std::array{q.x, q.y, q.z, q.w}, &v[i]);
    }
  } else {
    const bool cubic = track.interpolation == Track::Interpolation::kCubic;
    for (size_t i = 0; i + 3 <= v.size(); i += 3) {
      const bool is_tangent = cubic && i / 3 % 3 != 1;
      glm::dvec3 p = frame.rotation * (frame.scale * glm::dvec3(v[i], v[i + 1], v[i + 2]));
      if (!is_tangent) p += frame.position;
      for (int axis = 0; axis < 3; ++axis) v[i + axis] = static_cast<float>(p[axis]);
    }
  }
}

}  // namespace

KeyCopier::KeyCopier(const Asset& source, const JointMatch& match)
    : source_(source),
      match_(match),
      conversions_(source.nodes.size(), {.frame = {.scale = glm::dvec3(match.unit_ratio)}}) {
  // A file of keys alone, as a .x file may be, says nothing of the spaces that they are in.
  const auto is_bare = [](const Asset::Node& node) {
    return node.parent == kNone && node.rest == NodeTransform();
  };
  if (std::ranges::all_of(source.nodes, is_bare)) return;

  const std::optional<glm::dquat> turn = ChooseTurn();
  for (int node = 0; node < std::ssize(source.nodes); ++node) {
    if (match.tops[node]) conversions_[node] = ConversionOfTop(node, turn);
  }
}

// With a turn, the node gets the file's transform in model space, turned by that. Without one, it
// gets the file's local transform.
KeyCopier::Conversion KeyCopier::ConversionOfTop(int top,
                                                 const std::optional<glm::dquat>& turn) const {
  // A unit may stand in the top joint's own scale. A smaller difference is a pose.
  const float ratio = OurRest(top).scale.y / TheirRest(top).scale.y;
  const bool is_unit =
      match_.bone_count > 0 && std::isnormal(ratio) && ratio > 0 && (ratio < 0.2F || ratio > 5);
  Conversion conversion{.scale_ratio = is_unit ? ratio : 1};
  const double unit = conversion.scale_ratio * match_.unit_ratio;
  if (std::abs(unit - 1) > 1e-4) conversion.frame.scale = glm::dvec3(unit);
  if (!turn) return conversion;

  const glm::dmat4 theirs = ParentMatrix(source_.nodes, top);
  const glm::dmat4 ours = ParentMatrix(match_.model_nodes, match_.nodes[top]);
  const double size = match_.bone_count > 0 ? unit * SizeOf(ours) / SizeOf(theirs) : 1;
  const glm::dmat4 matrix = glm::affineInverse(ours) *
                            Transform{.rotation = *turn, .scale = glm::dvec3(size)}.ToMatrix() *
                            theirs;
  // No keys can make up for a mirror.
  if (const double volume = glm::determinant(matrix); std::isfinite(volume) && volume > 0) {
    conversion.frame = Decompose(matrix);
  }
  return conversion;
}

// The file may have been exported without the model's armature and kept its local transforms; or
// have had that applied, and kept those in model space; or be in other axes altogether. The right
// reading is the one that takes the file's rest pose nearest to the model's.
std::optional<glm::dquat> KeyCopier::ChooseTurn() const {
  std::vector<int> sizes(source_.nodes.size());
  bool rests_alike = match_.bone_count >= 4;
  for (int node = 0; node < std::ssize(sizes); ++node) {
    if (match_.nodes[node] == kNone || match_.containers[node]) continue;
    sizes[node] += match_.tops[node] && match_.animated[node];
    if (match_.tops[node]) continue;
    rests_alike =
        rests_alike && RadiansBetween(TheirRest(node).rotation, OurRest(node).rotation) < 0.02;
    ForEachAncestor(source_.nodes, node, [&](int above) {
      sizes[above] += match_.tops[above];
      return !match_.tops[above];
    });
  }
  const auto top = static_cast<int>(std::ranges::max_element(sizes) - sizes.begin());
  if (sizes[top] == 0) return std::nullopt;

  const NodeTransform& theirs = TheirRest(top);
  const NodeTransform& ours = OurRest(top);
  const auto error_with = [&](const std::optional<glm::dquat>& turn) {
    const Transform frame = ConversionOfTop(top, turn).frame;
    const glm::dvec3 position = frame.Apply(theirs.position);
    const double reach = glm::length(position) + glm::length(ours.position);
    return RadiansBetween(frame.rotation * glm::dquat(theirs.rotation), ours.rotation) +
           (reach > 0 ? glm::distance(position, glm::dvec3(ours.position)) / reach : 0);
  };
  std::vector<glm::dquat> turns = {retarget::kNoTurn};
  if (rests_alike) {
    const auto in_model_space = [](std::span<const Asset::Node> nodes, int node) {
      return retarget::RotationOf(ParentMatrix(nodes, node)) *
             glm::dquat(nodes[node].rest.rotation);
    };
    const glm::dquat between = in_model_space(match_.model_nodes, match_.nodes[top]) *
                               glm::conjugate(in_model_space(source_.nodes, top));
    const glm::dquat axes = retarget::NearestAxisRotation(between);
    if (RadiansBetween(between, axes) < 0.02) turns.push_back(axes);
  }
  std::optional<glm::dquat> best;
  for (const glm::dquat& turn : turns) {
    if (error_with(turn) < error_with(best) - 0.05) best = turn;
  }
  return best;
}

// An exporter leaves out the keys of a joint that a clip holds still, and poses the joint instead.
// A file that states no poses at all leaves the model's as they are.
std::vector<Track> KeyCopier::WithHeldRotations(std::vector<Track> tracks) const {
  std::vector<bool> keyed(source_.nodes.size());
  for (const Track& track : tracks) {
    if (track.property == Track::Property::kRotation) keyed[track.node] = true;
  }
  for (int node = 0; node < std::ssize(source_.nodes); ++node) {
    if (keyed[node] || match_.nodes[node] == kNone || source_.nodes[node].parent == kNone) continue;
    const glm::quat held = TheirRest(node).rotation;
    const glm::quat converted = glm::quat(conversions_[node].frame.rotation) * held;
    if (held == NodeTransform().rotation || AreSameTurn(converted, OurRest(node).rotation))
      continue;
    tracks.push_back({.node = node,
                      .property = Track::Property::kRotation,
                      .times = {0},
                      .values = {held.x, held.y, held.z, held.w}});
  }
  return tracks;
}

std::vector<Track> KeyCopier::TracksFor(const Asset::Clip& clip) const {
  // The model keeps its own armature.
  const auto is_other_container = [&](int node) {
    if (!match_.containers[node]) return false;
    const NodeTransform& theirs = TheirRest(node);
    const NodeTransform& ours = OurRest(node);
    return !AreSameTurn(theirs.rotation, ours.rotation) ||
           glm::distance(theirs.scale, ours.scale) > 1e-4F * glm::length(ours.scale) ||
           glm::distance(theirs.position * match_.unit_ratio, ours.position) > 1e-4F;
  };
  std::vector<Track> tracks = WithHeldRotations(clip.tracks);
  std::erase_if(tracks, [&](const Track& track) {
    return match_.nodes[track.node] == kNone || track.property == Track::Property::kMorphWeights ||
           is_other_container(track.node);
  });
  for (Track& track : tracks) {
    Convert(conversions_[track.node].frame, conversions_[track.node].scale_ratio, track);
    track.node = match_.nodes[track.node];
  }
  return tracks;
}

}  // namespace orrery::assets
