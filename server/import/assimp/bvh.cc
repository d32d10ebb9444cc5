#include <algorithm>
#include <cmath>

#include "proto/gather/encodings.h"
#include "proto/gather/paths.h"
#include "server/import/assimp/assimp.h"
#include "server/import/assimp/convert.h"
#include "server/import/assimp/read.h"
#include "server/import/convert/reorient.h"
#include "sim/base/error.h"
#include "sim/math/shapes.h"

namespace orrery::server {
namespace {

struct Unit {
  double largest;  // The most that a person spans in it.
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
  ORRERY_ASSIGN_OR_RETURN(const auto scene,
                          assimp::ReadScene(PlainText(bundle.main().bytes), "bvh"));
  ORRERY_ASSIGN_OR_RETURN(Asset asset, assimp::ConvertScene(*scene, /*without_root=*/false));
  for (Asset::Clip& clip : asset.clips) {
    clip.name = ValidUtf8(StemOf(bundle.main().path));
    // Assimp adds a single key for what has no channel, which would impose this skeleton's bone
    // lengths on any model that is given the clip.
    std::erase_if(clip.tracks, [](const Track& track) {
      return track.property != Track::Property::kRotation && track.times.size() == 1 &&
             track.node != 0;
    });
  }
  GuessUnit(asset);
  return asset;
}

}  // namespace orrery::server
