#include "assets/import/pipeline/clips.h"

#include <absl/strings/numbers.h>

#include <algorithm>

#include "assets/bundle/paths.h"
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

}  // namespace

absl::Status AddClips(const Asset& source, const ImportRequest::ClipFile& file,
                      ClipTransfer& transfer, Asset& model) {
  if (source.clips.empty()) return InvalidArgument("NO_CLIPS", "it holds no animation");
  if (!file.name.empty() && source.clips.size() > 1) {
    return InvalidArgument("SEVERAL_CLIPS", "it holds %d clips, so they cannot all be named %s",
                           source.clips.size(), Quoted(file.name));
  }
  if (std::ranges::all_of(source.clips, [](const auto& clip) { return clip.tracks.empty(); })) {
    return InvalidArgument("NO_CLIPS", "its clips animate nothing");
  }
  ORRERY_ASSIGN_OR_RETURN(ClipTransfer::Result moved, transfer.From(source, file.joint_map));
  for (const std::string& warning : moved.warnings) {
    model.warnings.push_back(absl::StrFormat("%s: %s", Quoted(file.filename), warning));
  }

  for (Asset::Clip& clip : moved.clips) {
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
