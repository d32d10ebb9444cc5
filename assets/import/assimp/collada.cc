#include <algorithm>
#include <map>
#include <set>

#include "assets/bundle/encodings.h"
#include "assets/import/assimp/assimp.h"
#include "assets/import/assimp/collada_text.h"
#include "assets/import/assimp/convert.h"
#include "assets/import/assimp/read.h"
#include "assets/import/convert/reorient.h"
#include "sim/base/error.h"
#include "sim/model/sampling.h"

namespace orrery::assets {
namespace {

using assimp::ColladaText;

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
  // One that Assimp has joined is called "combinedAnim_0".
  if (asset.clips.size() > 1 ||
      (!asset.clips.empty() && asset.clips[0].name.starts_with("combinedAnim"))) {
    asset.clips = {std::move(joined)};
  }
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

// The tracks of some animations, which Assimp is shown alone. The nodes come out the same each
// time.
absl::StatusOr<std::vector<Track>> ReadTracks(const ColladaText& file,
                                              const ColladaText::Ids& animations) {
  ORRERY_ASSIGN_OR_RETURN(const auto scene, assimp::ReadScene(file.Print(&animations), "dae"));
  ORRERY_ASSIGN_OR_RETURN(const Asset asset, assimp::ConvertScene(*scene, /*without_root=*/true,
                                                                  file.points().lists()));
  std::vector<Track> tracks = file.points().MorphTracks(*scene, asset, &animations);
  for (const Asset::Clip& clip : asset.clips) {
    tracks.insert(tracks.end(), clip.tracks.begin(), clip.tracks.end());
  }
  return tracks;
}

// Puts the clips that the file states, if any, in the place of its bare animations.
absl::Status UseStatedClips(const ColladaText& file, Asset& asset) {
  std::map<ColladaText::Ids, std::vector<Track>> known;
  std::vector<Asset::Clip> clips;
  for (const auto& [name, animations, start, end] : file.Clips()) {
    if (!known.contains(animations)) {
      ORRERY_ASSIGN_OR_RETURN(known[animations], ReadTracks(file, animations));
    }
    if (known[animations].empty()) continue;
    for (Track& track : clips.emplace_back(Asset::Clip{name, known[animations]}).tracks) {
      const float stop = end.value_or(track.times.back());
      if (start < stop && std::isfinite(stop - start) && std::ranges::is_sorted(track.times)) {
        Cut(start, stop, track);
      }
    }
  }
  if (!clips.empty()) asset.clips = std::move(clips);
  return absl::OkStatus();
}

// They join the only clip. Among several actions, nothing says which they belong to.
void AddMorphTracks(const std::vector<Track>& tracks, Asset& asset) {
  if (tracks.empty()) return;
  if (asset.clips.size() != 1) asset.clips.push_back({.name = "morphs"});
  std::ranges::copy(tracks, std::back_inserter(asset.clips.back().tracks));
}

}  // namespace

absl::StatusOr<Asset> ImportCollada(const Bundle& bundle) {
  ORRERY_ASSIGN_OR_RETURN(const ColladaText file,
                          ColladaText::Parse(PlainText(bundle.main().bytes)));
  ORRERY_ASSIGN_OR_RETURN(const auto scene, assimp::ReadScene(file.Print(), "dae"));
  ORRERY_ASSIGN_OR_RETURN(
      Asset asset, assimp::ConvertScene(*scene, /*without_root=*/true, file.points().lists()));
  ORRERY_RETURN_IF_ERROR(AddMaterials(assimp::ReadSurfaces(*scene), bundle, asset));

  std::ranges::copy(file.warnings(), std::back_inserter(asset.warnings));
  JoinAnimations(asset);
  AddMorphTracks(file.points().MorphTracks(*scene, asset), asset);
  ORRERY_RETURN_IF_ERROR(UseStatedClips(file, asset));

  // Assimp puts the file's unit and up axis into the root.
  const Transform root = Decompose(assimp::MatrixOf(scene->mRootNode->mTransformation));
  Recenter(file.points().Places(asset), asset, glm::mat3_cast(root.rotation) * root.scale.x);
  Reorient(glm::mat3_cast(glm::quat(root.rotation)), static_cast<float>(root.scale.x), asset);
  return asset;
}

}  // namespace orrery::assets
