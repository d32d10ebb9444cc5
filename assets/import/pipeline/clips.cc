#include "assets/import/pipeline/clips.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "assets/bundle/paths.h"
#include "assets/import/pipeline/joint_match.h"
#include "sim/base/error.h"
#include "sim/base/number_text.h"
#include "sim/base/text.h"

namespace orrery::assets {
namespace {

// What tools call a take when nobody has named it.
bool IsDefaultName(std::string_view name) {
  constexpr std::string_view kNames[] = {"", "Take 001", "mixamo.com", "Unreal Take", "Scene"};
  return std::ranges::count(kNames, name) > 0 || name.ends_with("|mixamo.com|Layer0");
}

auto FindClip(Asset& model, const std::string& name) {
  return std::ranges::find(model.clips, name, &Asset::Clip::name);
}

std::vector<std::string> MorphNames(const Asset& asset, int node) {
  const int mesh = asset.nodes[node].mesh;
  if (mesh < 0 || mesh >= std::ssize(asset.meshes)) return {};
  return asset.meshes[mesh].morph_target_names;
}

// Puts each key's weights in the order of the model's targets, if both files name them.
void ReorderWeights(const std::vector<std::string>& from, const std::vector<std::string>& to,
                    Track& track) {
  if (from == to || from.empty() || from.front().empty()) return;
  std::vector<float> values;
  for (size_t key = 0; key + from.size() <= track.values.size(); key += from.size()) {
    for (const std::string& name : to) {
      const size_t target = std::ranges::find(from, name) - from.begin();
      values.push_back(target < from.size() ? track.values[key + target] : 0);
    }
  }
  track.values = std::move(values);
}

// An exporter leaves out the keys of a joint that a clip holds still, and poses the joint instead.
// A file that states no poses at all leaves the model's as they are.
void KeyHeldRotations(const Asset& source, const JointMatch& match, const Asset& model,
                      Asset::Clip& clip) {
  std::vector<bool> keyed(source.nodes.size());
  for (const Track& track : clip.tracks) {
    if (track.property == Track::Property::kRotation) keyed[track.node] = true;
  }
  for (int node = 0; node < std::ssize(source.nodes); ++node) {
    if (keyed[node] || match.nodes[node] == kNone || source.nodes[node].parent == kNone) continue;
    const glm::quat held = source.nodes[node].rest.rotation;
    const glm::quat rest = model.nodes[match.nodes[node]].rest.rotation;
    if (held == NodeTransform().rotation || std::abs(glm::dot(held, rest)) > 0.999999F) continue;
    clip.tracks.push_back({.node = node,
                           .property = Track::Property::kRotation,
                           .times = {0},
                           .values = {held.x, held.y, held.z, held.w}});
  }
}

void MoveOntoModel(const Asset& source, const JointMatch& match, const Asset& model,
                   Asset::Clip& clip) {
  KeyHeldRotations(source, match, model, clip);
  std::erase_if(clip.tracks, [&](const Track& track) {
    const int node = match.nodes[track.node];
    return node == kNone ||
           (track.property == Track::Property::kMorphWeights && MorphNames(model, node).empty());
  });
  for (Track& track : clip.tracks) {
    const int node = match.nodes[track.node];
    if (track.property == Track::Property::kPosition) {
      for (float& value : track.values) value *= match.unit_ratio;
    } else if (track.property == Track::Property::kMorphWeights) {
      ReorderWeights(MorphNames(source, track.node), MorphNames(model, node), track);
    }
    track.node = node;
  }
}

}  // namespace

absl::Status AddClips(Asset source, const ImportRequest::ClipFile& file, Asset& model) {
  if (source.clips.empty()) return InvalidArgument("NO_CLIPS", "it holds no animation");
  if (!file.name.empty() && source.clips.size() > 1) {
    return InvalidArgument("SEVERAL_CLIPS", "it holds %d clips, so they cannot all be named %s",
                           source.clips.size(), Quoted(file.name));
  }
  ORRERY_ASSIGN_OR_RETURN(const JointMatch match, MatchJoints(source, model));
  for (const std::string& warning : match.warnings) {
    model.warnings.push_back(absl::StrFormat("%s: %s", Quoted(file.filename), warning));
  }

  for (Asset::Clip& clip : source.clips) {
    MoveOntoModel(source, match, model, clip);
    if (!file.name.empty()) {
      clip.name = file.name;
      if (const auto old = FindClip(model, clip.name); old != model.clips.end()) {
        *old = std::move(clip);
        continue;
      }
    } else if (source.clips.size() == 1 && !file.filename.empty() &&
               (IsDefaultName(clip.name) || FindClip(model, clip.name) != model.clips.end())) {
      clip.name = ValidUtf8(StemOf(file.filename));
    }
    model.clips.push_back(std::move(clip));
  }
  return absl::OkStatus();
}

absl::Status AddMarker(const ImportRequest::ClipMarker& marker, Asset& model) {
  size_t index = FindClip(model, marker.clip) - model.clips.begin();
  if (index == model.clips.size() &&
      !(absl::SimpleAtoi(marker.clip, &index) && index < model.clips.size())) {
    return InvalidArgument("CLIP_NOT_FOUND", "clip: %s is not among the model's %d clips",
                           Quoted(marker.clip), model.clips.size());
  }
  Asset::Clip& clip = model.clips[index];
  if (marker.name.empty()) return InvalidArgument("BAD_MARKER", "name: a marker needs one");

  float duration = 0;
  for (const Track& track : clip.tracks) {
    for (const float time : track.times) duration = std::max(duration, time);
  }
  // Key times are floats, and a user types the duration rounded.
  constexpr double kSlackSeconds = 1e-3;
  if (!(marker.time >= 0 && marker.time <= duration + kSlackSeconds)) {
    return InvalidArgument("BAD_MARKER", "time: %s is outside clip %s, which runs from 0 to %s s",
                           NumberText(marker.time), Quoted(clip.name), NumberText(duration));
  }
  clip.markers.push_back({marker.name, std::min<double>(marker.time, duration)});
  return absl::OkStatus();
}

}  // namespace orrery::assets
