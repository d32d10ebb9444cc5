#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "assets/import/assimp/collada_points.h"
#include "assets/import/xml/xml.h"

namespace orrery::assets::assimp {

// A Collada file, to be rewritten as Assimp needs it. Assimp knows a node only by a name, which it
// takes to be unique; it binds a skin to the first joints of the right sid in any skeleton; it
// fails on a space before a number; and it loses animation clips.
class ColladaText {
 public:
  using Ids = std::set<std::string>;

  // Some animations, from `start` to `end` in seconds.
  struct Clip {
    std::string name;
    Ids animations;
    float start = 0;
    std::optional<float> end;
  };

  static absl::StatusOr<ColladaText> Parse(std::string_view text);

  std::vector<Clip> Clips() const;
  const ColladaPoints& points() const { return *points_; }

  // What Assimp will still get wrong.
  const std::vector<std::string>& warnings() const { return warnings_; }

  // With all its animations, or only these.
  std::string Print(const Ids* animations = nullptr) const;

 private:
  std::shared_ptr<xml::XMLDocument> document_;
  std::optional<ColladaPoints> points_;
  std::vector<std::string> warnings_;
};

}  // namespace orrery::assets::assimp
