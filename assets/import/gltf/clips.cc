#include "assets/import/gltf/clips.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <map>
#include <optional>
#include <utility>

#include "assets/import/gltf/elements.h"

namespace orrery::assets::gltf {
namespace {

std::optional<Track::Property> ToProperty(const std::string& path) {
  if (path == "translation") return Track::Property::kPosition;
  if (path == "rotation") return Track::Property::kRotation;
  if (path == "scale") return Track::Property::kScale;
  if (path == "weights") return Track::Property::kMorphWeights;
  return std::nullopt;
}

absl::StatusOr<Track::Interpolation> ToInterpolation(const std::string& name) {
  if (name == "LINEAR") return Track::Interpolation::kLinear;
  if (name == "STEP") return Track::Interpolation::kStep;
  if (name == "CUBICSPLINE") return Track::Interpolation::kCubic;
  return Invalid("the interpolation %s is not LINEAR, STEP or CUBICSPLINE", Quoted(name));
}

absl::Status ReadKeys(const Document& document, const tinygltf::AnimationSampler& sampler,
                      Track& track) {
  ORRERY_ASSIGN_OR_RETURN(track.interpolation, ToInterpolation(sampler.interpolation));
  ORRERY_ASSIGN_OR_RETURN(const Elements times, ReadAccessor(document, sampler.input));
  ORRERY_RETURN_IF_ERROR(times.CheckWidth(1));
  ORRERY_ASSIGN_OR_RETURN(const Elements values, ReadAccessor(document, sampler.output));
  if (track.property != Track::Property::kMorphWeights) {
    const int width = track.property == Track::Property::kRotation ? 4 : 3;
    ORRERY_RETURN_IF_ERROR(values.CheckWidth(width));
  }
  track.times = times.Floats();
  track.values = values.Floats();
  return absl::OkStatus();
}

// The node whose KHR_node_visibility a channel's pointer names, or kNone.
int VisibilityTarget(absl::string_view pointer) {
  int node = kNone;
  const bool matches = absl::ConsumePrefix(&pointer, "/nodes/") &&
                       absl::ConsumeSuffix(&pointer, "/extensions/KHR_node_visibility/visible") &&
                       absl::SimpleAtoi(pointer, &node);
  return matches ? node : kNone;
}

class ClipReader {
 public:
  ClipReader(const Document& document, Asset& asset)
      : document_(document), asset_(asset), places_(document.gltf.nodes.size(), kNone) {
    for (int place = 0; place < std::ssize(asset.nodes); ++place) {
      if (const auto index = asset.nodes[place].source_index) places_[*index] = place;
    }
  }

  absl::Status Read(int index) {
    const tinygltf::Animation& animation = document_.gltf.animations[index];
    label_ = animation.name.empty() ? absl::StrCat(index) : Quoted(animation.name);
    Asset::Clip clip{.name = animation.name, .markers = ReadMarkers(animation)};
    for (size_t i = 0; i < animation.channels.size(); ++i) {
      ORRERY_RETURN_IF_ERROR(Within(absl::StrFormat("animations[%d].channels[%d]", index, i),
                                    ReadChannel(animation, animation.channels[i], clip)));
    }
    asset_.clips.push_back(std::move(clip));
    return absl::OkStatus();
  }

 private:
  absl::Status ReadChannel(const tinygltf::Animation& animation,
                           const tinygltf::AnimationChannel& channel, Asset::Clip& clip) {
    const std::optional<Track::Property> property = ToProperty(channel.target_path);
    const int node = property ? channel.target_node : VisibilityTarget(channel.target_path);
    if (node < 0 || node >= std::ssize(places_)) {
      Warn("a channel that animates neither a node's transform nor its morph weights is ignored");
      return absl::OkStatus();
    }
    if (places_[node] == kNone) return absl::OkStatus();  // It is not in the scene.

    if (channel.sampler >= std::ssize(animation.samplers)) {
      return Invalid("its sampler is %d, and must be the index of one of the animation's %d",
                     channel.sampler, animation.samplers.size());
    }
    const tinygltf::AnimationSampler& sampler = animation.samplers[channel.sampler];
    if (!property) return ReadVisibility(sampler, places_[node], clip);
    Track track{.node = places_[node], .property = *property};
    ORRERY_RETURN_IF_ERROR(ReadKeys(document_, sampler, track));
    clip.tracks.push_back(std::move(track));
    return absl::OkStatus();
  }

  // A pose has no visibility, so a parent that is added for the purpose scales the node to nothing.
  absl::Status ReadVisibility(const tinygltf::AnimationSampler& sampler, int place,
                              Asset::Clip& clip) {
    Track flags{.property = Track::Property::kMorphWeights};  // They too are one number a key.
    ORRERY_RETURN_IF_ERROR(ReadKeys(document_, sampler, flags));
    Track track{.node = VisibilityParentOf(place),
                .property = Track::Property::kScale,
                .interpolation = Track::Interpolation::kStep,
                .times = std::move(flags.times)};
    for (const float flag : flags.values)
      track.values.insert(track.values.end(), 3, flag != 0 ? 1.0F : 0.0F);
    clip.tracks.push_back(std::move(track));
    if (asset_.nodes[place].skin != kNone) Warn("the visibility of a skinned mesh is not animated");
    return absl::OkStatus();
  }

  int VisibilityParentOf(int place) {
    const auto [entry, is_new] = visibility_parents_.try_emplace(place, asset_.nodes.size());
    if (!is_new) return entry->second;
    Asset::Node& node = asset_.nodes[place];
    Asset::Node parent{.name = node.name + "_visibility",
                       .parent = std::exchange(node.parent, entry->second)};
    if (node.skin == kNone && std::exchange(node.hidden, false)) parent.rest.scale = glm::vec3(0);
    asset_.nodes.push_back(std::move(parent));
    return entry->second;
  }

  std::vector<Marker> ReadMarkers(const tinygltf::Animation& animation) {
    std::vector<Marker> markers;
    const tinygltf::Value& list = Member(animation.extras, "markers");
    for (int i = 0; std::cmp_less(i, list.ArrayLen()); ++i) {
      const tinygltf::Value& name = Member(list.Get(i), "name");
      const tinygltf::Value& time = Member(list.Get(i), "time");
      if (name.IsString() && time.IsNumber()) {
        markers.push_back({name.Get<std::string>(), time.GetNumberAsDouble()});
      } else {
        Warn(
            R"(a marker in extras.markers that is not {"name": TEXT, "time": SECONDS} is ignored)");
      }
    }
    return markers;
  }

  void Warn(const char* text) { asset_.warnings.push_back("clip " + label_ + ": " + text); }

  const Document& document_;
  Asset& asset_;
  std::vector<int> places_;                // The asset's index for each of the document's nodes.
  std::map<int, int> visibility_parents_;  // By the asset's indices.
  std::string label_;                      // Of the clip being read.
};

}  // namespace

absl::Status ReadClips(const Document& document, Asset& asset) {
  ClipReader reader(document, asset);
  for (int index = 0; index < std::ssize(document.gltf.animations); ++index) {
    ORRERY_RETURN_IF_ERROR(reader.Read(index));
  }
  return absl::OkStatus();
}

}  // namespace orrery::assets::gltf
