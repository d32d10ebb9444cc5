#include "assets/import/bvh/bvh.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>

#include "assets/bundle/encodings.h"
#include "assets/bundle/paths.h"
#include "assets/import/convert/reorient.h"
#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/math/shapes.h"

namespace orrery::assets {
namespace {

// One column of the frames.
struct Channel {
  int node;
  int axis;
  bool turns;
};

class BvhParser {
 public:
  explicit BvhParser(std::string_view text) : text_(ToAbsl(text)), rest_(text_) {}

  absl::StatusOr<Asset> Parse(const std::string& clip_name) && {
    if (!Skip("HIERARCHY")) return Expected("HIERARCHY");
    ORRERY_RETURN_IF_ERROR(ReadSkeleton());
    ORRERY_RETURN_IF_ERROR(ReadMotion(clip_name));
    return std::move(asset_);
  }

 private:
  absl::Status ReadSkeleton() {
    int node = kNone;
    do {
      if (Skip("ROOT") || Skip("JOINT") || (node != kNone && Skip("End"))) {
        ORRERY_ASSIGN_OR_RETURN(node, OpenNode(node));
      } else if (node == kNone) {
        return Expected(asset_.nodes.empty() ? "ROOT" : "MOTION");
      } else if (Skip("OFFSET")) {
        for (int axis = 0; axis < 3; ++axis) {
          ORRERY_ASSIGN_OR_RETURN(asset_.nodes[node].rest.position[axis], Number());
        }
      } else if (Skip("CHANNELS")) {
        ORRERY_RETURN_IF_ERROR(ReadChannels(node));
      } else if (Skip("}")) {
        node = asset_.nodes[node].parent;
      } else {
        return Expected("OFFSET, CHANNELS, JOINT, End Site or }");
      }
    } while (node != kNone || !Skip("MOTION"));
    return absl::OkStatus();
  }

  // A name runs up to the brace, or the end of its line.
  absl::StatusOr<int> OpenNode(int parent) {
    const absl::string_view words = rest_.substr(0, rest_.find_first_of("{\n"));
    rest_.remove_prefix(words.size());
    if (!Skip("{")) return Expected("{");
    std::string name(absl::StripAsciiWhitespace(words));
    if (parent != kNone && absl::EqualsIgnoreCase(name, "Site")) {
      name = asset_.nodes[parent].name + "_end";
    }
    asset_.nodes.push_back({.name = std::move(name), .parent = parent});
    return static_cast<int>(asset_.nodes.size()) - 1;
  }

  absl::Status ReadChannels(int node) {
    ORRERY_ASSIGN_OR_RETURN(const float count, Number());
    for (int i = 0; static_cast<float>(i) < count; ++i) {
      const int axis = Skip("X") ? 0 : Skip("Y") ? 1 : Skip("Z") ? 2 : kNone;
      const bool turns = Skip("rotation");
      if (axis == kNone || !(turns || Skip("position"))) {
        return Expected("a channel such as Xposition or Zrotation");
      }
      channels_.push_back({node, axis, turns});
    }
    return absl::OkStatus();
  }

  absl::Status ReadMotion(const std::string& clip_name) {
    if (!Skip("Frames") || !Skip(":")) return Expected("Frames:");
    ORRERY_ASSIGN_OR_RETURN(const float stated, Number());
    if (!Skip("Frame") || !Skip("Time") || !Skip(":")) return Expected("Frame Time:");
    ORRERY_ASSIGN_OR_RETURN(const double seconds, Number());
    if (seconds <= 0 && stated > 1)
      return InvalidArgument("INVALID_MODEL", "Frame Time must be more than 0");

    Asset::Clip clip = {.name = clip_name};
    for (const Channel& channel : channels_) AddTrackFor(channel, clip.tracks);
    pose_.resize(asset_.nodes.size());
    int frames = 0;
    for (; !channels_.empty() && !AtEnd(); ++frames) {
      ORRERY_RETURN_IF_ERROR(ReadFrame(static_cast<float>(frames * seconds), clip.tracks));
    }
    if (static_cast<float>(frames) != stated) {
      asset_.warnings.push_back(
          absl::StrFormat("the file states %g frames, and holds %d", stated, frames));
    }
    if (frames > 0) asset_.clips.push_back(std::move(clip));
    return absl::OkStatus();
  }

  // A node's channels stand together, so its two tracks can only be the last.
  static void AddTrackFor(const Channel& channel, std::vector<Track>& tracks) {
    const auto property = channel.turns ? Track::Property::kRotation : Track::Property::kPosition;
    for (auto track = tracks.rbegin(); track != tracks.rend() && track->node == channel.node;
         ++track) {
      if (track->property == property) return;
    }
    tracks.push_back({.node = channel.node, .property = property});
  }

  absl::Status ReadFrame(float time, std::vector<Track>& tracks) {
    for (const Channel& channel : channels_) pose_[channel.node] = asset_.nodes[channel.node].rest;
    for (const auto& [node, axis, turns] : channels_) {
      ORRERY_ASSIGN_OR_RETURN(const float value, Number());
      if (turns) {
        pose_[node].rotation *= glm::angleAxis(glm::radians(value), glm::mat3(1)[axis]);
      } else {
        pose_[node].position[axis] = value;
      }
    }
    for (Track& track : tracks) {
      const glm::vec3& p = pose_[track.node].position;
      const glm::quat& q = pose_[track.node].rotation;
      track.times.push_back(time);
      if (track.property == Track::Property::kRotation) {
        track.values.insert(track.values.end(), {q.x, q.y, q.z, q.w});
      } else {
        track.values.insert(track.values.end(), {p.x, p.y, p.z});
      }
    }
    return absl::OkStatus();
  }

  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }

  bool Skip(absl::string_view keyword) {
    if (AtEnd() || !absl::StartsWithIgnoreCase(rest_, keyword)) return false;
    rest_.remove_prefix(keyword.size());
    return true;
  }

  absl::string_view Word() const { return rest_.substr(0, rest_.find_first_of(" \t\n}")); }

  // A computer that is set to a decimal comma writes one.
  absl::StatusOr<float> Number() {
    std::string word(AtEnd() ? "" : Word());
    std::ranges::replace(word, ',', '.');
    float number = 0;
    if (!absl::SimpleAtof(word, &number) || !std::isfinite(number)) return Expected("a number");
    rest_.remove_prefix(word.size());
    return number;
  }

  absl::Status Expected(std::string_view what) const {
    return InvalidArgument("INVALID_MODEL", "line %d: %s was expected, and not %s",
                           1 + std::count(text_.begin(), rest_.begin(), '\n'), what,
                           rest_.empty() ? "the end of the file" : Quoted(ToStd(Word())));
  }

  absl::string_view text_;
  absl::string_view rest_;
  Asset asset_;
  std::vector<Channel> channels_;
  std::vector<NodeTransform> pose_;  // For each node, in the frame that is being read.
};

struct Unit {
  double largest;  // The greatest size of a person, in this unit.
  float metres;
  const char* name;
};

constexpr Unit kUnits[] = {{22, 0.1F, "decimetres"},
                           {40, 0.0254F / 0.45F, "the CMU database's units of 5.6 cm"},
                           {90, 0.0254F, "inches"},
                           {1000, 0.01F, "centimetres"},
                           {INFINITY, 0.001F, "millimetres"}};

// BVH states no unit, but what it holds is nearly always a person.
void GuessUnit(Asset& asset) {
  std::vector<glm::dvec3> positions;
  Box box;
  for (const Asset::Node& node : asset.nodes) {
    const glm::dvec3 above = node.parent == kNone ? glm::dvec3(0) : positions[node.parent];
    box.Include(positions.emplace_back(above + glm::dvec3(node.rest.position)));
  }
  const double size = MaxComponent(box.size());
  if (!(size > 10)) return;
  const Unit& unit =
      *std::ranges::find_if(kUnits, [&](const Unit& u) { return size <= u.largest; });
  Reorient(glm::mat3(1), unit.metres, asset);
  asset.warnings.push_back(absl::StrFormat(
      "BVH states no unit; the skeleton spans %.4g, which is taken to be in %s", size, unit.name));
}

}  // namespace

absl::StatusOr<Asset> ImportBvh(const Bundle& bundle) {
  std::string text = PlainText(bundle.main().bytes);
  // Some exporters pad with zeros, and DOS tools end a file with Ctrl-Z.
  text.erase(text.find_last_not_of(std::string_view("\0\x1A", 2)) + 1);
  ORRERY_ASSIGN_OR_RETURN(Asset asset, BvhParser(text).Parse(StemOf(bundle.main().path)));
  GuessUnit(asset);
  return asset;
}

}  // namespace orrery::assets
