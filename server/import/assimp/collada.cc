#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <set>

#include "proto/gather/encodings.h"
#include "server/import/assimp/assimp.h"
#include "server/import/assimp/convert.h"
#include "server/import/assimp/read.h"
#include "server/import/convert/reorient.h"
#include "sim/base/error.h"
#include "sim/model/sampling.h"

namespace orrery::server {
namespace {

// Assimp cannot read numbers that an element starts with a space or a new line before.
std::string WithoutLeadingSpaces(std::string_view text) {
  std::string trimmed;
  trimmed.reserve(text.size());
  for (const char c : text) {
    if (!absl::ascii_isspace(c) || (!trimmed.empty() && trimmed.back() != '>')) trimmed += c;
  }
  return trimmed;
}

bool HasRepeatedNames(const aiNode& root) {
  std::set<std::string_view> names;
  std::vector<const aiNode*> waiting(root.mChildren, root.mChildren + root.mNumChildren);
  while (!waiting.empty()) {
    const aiNode& node = *waiting.back();
    waiting.pop_back();
    if (!names.insert(node.mName.C_Str()).second) return true;
    waiting.insert(waiting.end(), node.mChildren, node.mChildren + node.mNumChildren);
  }
  return false;
}

// Names are what artists see, and what other files of the same skeleton have. But Assimp refers to
// nodes by nothing else, so if they repeat, the ids have to do.
absl::StatusOr<std::shared_ptr<const aiScene>> Read(std::string_view text) {
  ORRERY_ASSIGN_OR_RETURN(auto scene,
                          assimp::ReadScene(text, {.extension = "dae", .collada_names = true}));
  if (!HasRepeatedNames(*scene->mRootNode)) return scene;
  return assimp::ReadScene(text, {.extension = "dae"});
}

// Without clips, a file's animations all play together. Assimp joins only those of equal length.
// Some exporters write each action as an animation, though, and then they move the same nodes.
void JoinAnimations(Asset& asset) {
  std::set<std::pair<int, Track::Property>> targets;
  Asset::Clip joined = {.name = "animation"};
  for (const Asset::Clip& clip : asset.clips) {
    for (const Track& track : clip.tracks) {
      if (!targets.emplace(track.node, track.property).second) return;
      joined.tracks.push_back(track);
    }
  }
  if (asset.clips.size() > 1) asset.clips = {std::move(joined)};
}

std::string_view Attribute(std::string_view tag, std::string_view name) {
  for (size_t at = tag.find(name); at != std::string_view::npos; at = tag.find(name, at + 1)) {
    const std::string_view rest = tag.substr(at + name.size());
    if (absl::ascii_isspace(tag[at - 1]) && rest.size() > 2 && rest[0] == '=') {
      return rest.substr(2, rest.find(rest[1], 2) - 2);
    }
  }
  return {};
}

// Keeps the part from `start` to `end`, and moves it to time 0.
void Cut(float start, float end, Track& track) {
  std::vector<float> times = {start};
  std::ranges::copy_if(track.times, std::back_inserter(times),
                       [&](float time) { return time > start && time < end; });
  times.push_back(end);

  const Keys keys(track);
  std::vector<float> values(times.size() * keys.width());
  for (size_t key = 0; key < times.size(); ++key) {
    keys.Sample(times[key], Side::kAfter, 0,
                std::span(values).subspan(key * keys.width(), keys.width()));
    times[key] -= start;
  }
  track.times = std::move(times);
  track.values = std::move(values);
}

// A clip may be one stretch of a longer animation. Assimp gives the whole of it.
void CutClips(std::string_view text, Asset& asset) {
  constexpr std::string_view kTag = "<animation_clip";
  for (size_t at = text.find(kTag); at != std::string_view::npos; at = text.find(kTag, at + 1)) {
    const std::string_view tag = text.substr(at, text.find('>', at) - at);
    const std::string_view name = Attribute(tag, Attribute(tag, "name").empty() ? "id" : "name");
    const auto clip = std::ranges::find(asset.clips, name, &Asset::Clip::name);
    float start = 0;
    float end = 0;
    if (clip == asset.clips.end() || !absl::SimpleAtof(ToAbsl(Attribute(tag, "end")), &end))
      continue;
    if (!absl::SimpleAtof(ToAbsl(Attribute(tag, "start")), &start)) start = 0;
    for (Track& track : clip->tracks) {
      if (start < end && std::isfinite(end - start) && std::ranges::is_sorted(track.times))
        Cut(start, end, track);
    }
  }
}

// Assimp joins all keys with straight lines, which shows unless there is a key for every frame.
void WarnOfCurves(std::string_view text, Asset& asset) {
  const auto is_sparse = [](const Track& track) {
    return std::ranges::adjacent_find(track.times, [](float a, float b) { return b - a > 0.1F; }) !=
           track.times.end();
  };
  const bool sparse = std::ranges::any_of(asset.clips, [&](const Asset::Clip& clip) {
    return std::ranges::any_of(clip.tracks, is_sparse);
  });
  for (const std::string_view kind : {"BEZIER", "HERMITE", "STEP"}) {
    if (!sparse || text.find(kind) == std::string_view::npos) continue;
    asset.warnings.push_back(absl::StrFormat(
        "%s keys are joined with straight lines; bake the animation when exporting", kind));
  }
}

}  // namespace

absl::StatusOr<Asset> ImportCollada(const Bundle& bundle) {
  const std::string text = WithoutLeadingSpaces(PlainText(bundle.main().bytes));
  ORRERY_ASSIGN_OR_RETURN(const auto scene, Read(text));
  ORRERY_ASSIGN_OR_RETURN(Asset asset, assimp::ConvertScene(*scene, /*without_root=*/true));
  ORRERY_RETURN_IF_ERROR(AddMaterials(assimp::ReadSurfaces(*scene), bundle, asset));

  WarnOfCurves(text, asset);
  if (text.find("<animation_clip") == std::string::npos) JoinAnimations(asset);
  CutClips(text, asset);

  // Assimp puts the file's unit and up axis into the root.
  const Transform root = Decompose(assimp::MatrixOf(scene->mRootNode->mTransformation));
  Reorient(glm::mat3_cast(glm::quat(root.rotation)), static_cast<float>(root.scale.x), asset);
  return asset;
}

}  // namespace orrery::server
