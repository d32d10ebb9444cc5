#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "assets/import/assimp/collada_sources.h"
#include "assets/import/assimp/point_list.h"
#include "assets/import/convert/recenter.h"
#include "sim/model/compile/asset.h"

struct aiScene;

namespace orrery::assets::assimp {

// The geometry of a Collada file whose points are read here. Assimp refuses every morph controller,
// and rounds survey coordinates to floats.
class ColladaPoints {
 public:
  // Takes those points, and the morph controllers with their channels, out of the document.
  ColladaPoints(xml::XMLDocument& document, ColladaSources& sources,
                std::vector<std::string>& warnings);

  const PointLists& lists() const { return lists_; }

  // The tracks of morph weights in these animations, or in all. `asset` was made of `scene`.
  std::vector<Track> MorphTracks(const aiScene& scene, const Asset& asset,
                                 const std::set<std::string>* animations = nullptr) const;
  ExactPlaces Places(const Asset& asset) const;

 private:
  // The keys of one morph target.
  struct Channel {
    std::set<std::string> animations;  // The ids of those that it is in.
    std::string list;
    size_t target = 0;
    Track keys;
  };

  std::string TakePoints(xml::XMLElement& geometry, const glm::dvec3& origin,
                         ColladaSources& sources);
  void TakeMorphs(xml::XMLDocument& document, ColladaSources& sources,
                  std::vector<std::string>& warnings);
  void TakeChannels(xml::XMLDocument& document, const ColladaSources& sources,
                    const std::map<std::string, std::string>& lists_by_weights);
  void TakeFarPoints(xml::XMLDocument& document, ColladaSources& sources);

  PointLists lists_;
  std::vector<Channel> channels_;
  glm::dvec3 origin_{0};                              // Of every geometry.
  std::map<std::string, glm::dvec3> node_positions_;  // By name.
};

}  // namespace orrery::assets::assimp
