#include "assets/import/stl/stl.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstdint>
#include <glm/gtc/type_precision.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assets/bundle/encodings.h"
#include "assets/import/convert/polygon.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/surface.h"
#include "assets/import/convert/vertex_colors.h"
#include "assets/import/convert/weld.h"
#include "assets/import/convert/words.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets {
namespace {

constexpr size_t kCommentBytes = 80;
constexpr size_t kHeaderBytes = kCommentBytes + 4;
constexpr size_t kFacetBytes = 50;

// The facets' normals are not kept: many tools write zeros or nonsense there.
struct Solid {
  std::string name;
  std::vector<glm::dvec3> corners;  // Three for each triangle.
  std::vector<glm::vec4> colors;    // For each corner, in sRGB; or empty.
};

// Two conventions put five bits a channel into a facet's spare bytes. Materialise's states the
// colour of the other facets in the header, and has the flag and the channels the other way round.
class FacetColors {
 public:
  explicit FacetColors(std::string_view header) {
    const size_t at = header.find("COLOR=");
    if (at == std::string_view::npos || at + 10 > header.size()) return;
    stated_ = glm::vec4(glm::vec3(NumberAt<glm::u8vec3>(header, at + 6)) / 255.0F, 1);
  }

  std::optional<glm::vec4> Of(uint16_t bits) const {
    const glm::vec3 channels = glm::vec3(bits & 31, bits >> 5 & 31, bits >> 10 & 31) / 31.0F;
    const bool flag = bits >> 15 != 0;
    // Some tools state a colour, and then leave every facet's bytes at zero.
    if (stated_) return flag || bits == 0 ? *stated_ : glm::vec4(channels, 1);
    return flag ? std::optional(glm::vec4(channels.z, channels.y, channels.x, 1)) : std::nullopt;
  }

 private:
  std::optional<glm::vec4> stated_;
};

absl::StatusOr<Solid> ReadBinary(std::string_view bytes) {
  if (bytes.size() < kHeaderBytes) {
    return InvalidArgument("INVALID_MODEL", "it neither starts with \"solid\" nor has a header");
  }
  const size_t room = (bytes.size() - kHeaderBytes) / kFacetBytes;
  const size_t stated = NumberAt<uint32_t>(bytes, kCommentBytes);
  if (stated > room) {
    return InvalidArgument("INVALID_MODEL",
                           "it is cut short: it states %d triangles, and has room for %d", stated,
                           room);
  }
  const FacetColors colors(bytes.substr(0, kCommentBytes));
  Solid solid;
  // A tool that writes as it goes may never come back to fill in the count.
  for (size_t facet = 0; facet < (stated > 0 ? stated : room); ++facet) {
    const std::string_view data = bytes.substr(kHeaderBytes + facet * kFacetBytes, kFacetBytes);
    for (const size_t offset : {12, 24, 36}) {
      solid.corners.emplace_back(NumberAt<glm::vec3>(data, offset));
    }
    if (const std::optional<glm::vec4> color = colors.Of(NumberAt<uint16_t>(data, 48))) {
      solid.colors.resize(solid.corners.size() - 3, glm::vec4(1));
      solid.colors.resize(solid.corners.size(), *color);
    }
  }
  if (!solid.colors.empty()) solid.colors.resize(solid.corners.size(), glm::vec4(1));
  return solid;
}

// After the word "facet". A few tools write polygons.
absl::Status ReadFacet(Words& words, Solid& solid) {
  if (words.Skip("normal")) {
    while (words.TakeNumber()) {
    }
  }
  if (!words.Skip("outer") || !words.Skip("loop")) return words.Expected("outer loop");
  std::vector<glm::dvec3> corners;
  while (words.Skip("vertex")) {
    glm::dvec3& corner = corners.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const std::optional<double> number = words.TakeNumber();
      if (!number) return words.Expected("a number");
      corner[axis] = *number;
    }
  }
  if (!words.Skip("endloop")) return words.Expected("vertex or endloop");
  if (!words.Skip("endfacet")) return words.Expected("endfacet");

  std::vector<glm::vec3> shape;
  shape.reserve(corners.size());
  for (const glm::dvec3& corner : corners) shape.emplace_back(corner - corners.front());
  std::vector<uint32_t> ring(corners.size());
  std::iota(ring.begin(), ring.end(), 0);
  std::vector<uint32_t> triangles;
  Triangulate(ring, shape, triangles);
  for (const uint32_t index : triangles) solid.corners.push_back(corners[index]);
  return absl::OkStatus();
}

bool AtFacet(Words words) { return words.Skip("facet") && words.Skip("normal"); }

// A name takes the rest of its line, but a file may have no line breaks.
std::string TakeName(Words& words) {
  std::vector<std::string> name;
  while (!words.AtEndOfLine() && !AtFacet(words)) name.emplace_back(words.Take());
  return absl::StrJoin(name, " ");
}

absl::StatusOr<std::vector<Solid>> ReadText(std::string_view text,
                                            std::vector<std::string>& warnings) {
  Words words(text);
  std::vector<Solid> solids;
  // Without line breaks, the name after "endsolid" has taken the next "solid" with it.
  while (words.Skip("solid") || (!solids.empty() && AtFacet(words))) {
    Solid& solid = solids.emplace_back(Solid{.name = TakeName(words)});
    if (words.Skip("color")) words.TakeLine();
    while (words.Skip("facet")) ORRERY_RETURN_IF_ERROR(ReadFacet(words, solid));
    if (words.AtEnd()) {
      warnings.emplace_back("the file has no endsolid, so it may be cut short");
    } else if (!words.Skip("endsolid") && !words.Skip("end")) {
      return words.Expected("facet or endsolid");
    }
    TakeName(words);
  }
  if (solids.empty()) return words.Expected("solid");
  return solids;
}

// The header of a binary file may start with "solid" too, but its count has a zero byte.
bool IsText(std::string_view bytes) {
  const std::string head = PlainText(bytes.substr(0, 2 * kHeaderBytes));
  return absl::StartsWithIgnoreCase(ToAbsl(Words(head).Peek()), "solid") &&
         head.find('\0') >= kHeaderBytes;
}

// Returns how many triangles it left out.
size_t AddSolid(const Solid& solid, ExactPlaces& places, Asset& asset) {
  const glm::dvec3 origin = LocalOriginOf(solid.corners);
  Primitive primitive = {.material = 0};
  for (size_t first = 0; first < solid.corners.size(); first += 3) {
    const auto corners = std::span(solid.corners).subspan(first, 3);
    if (!std::ranges::all_of(corners, [](const glm::vec3& corner) { return IsFinite(corner); })) {
      continue;
    }
    for (size_t i = first; i < first + 3; ++i) {
      primitive.indices.push_back(primitive.positions.size());
      primitive.positions.emplace_back(solid.corners[i] - origin);
      if (!solid.colors.empty()) primitive.colors.push_back(solid.colors[i]);
    }
  }
  const size_t lost = (solid.corners.size() - primitive.indices.size()) / 3;
  if (primitive.indices.empty()) return lost;
  Weld(primitive);
  const auto mesh = static_cast<int>(asset.meshes.size());
  places.mesh_origins[mesh] = origin;
  asset.nodes.push_back({.name = solid.name, .mesh = mesh});
  asset.meshes.push_back({.name = solid.name});
  asset.meshes.back().primitives.push_back(std::move(primitive));
  return lost;
}

}  // namespace

absl::StatusOr<Asset> ImportStl(const Bundle& bundle) {
  const std::string& bytes = bundle.main().bytes;
  Asset asset;
  std::vector<Solid> solids(1);
  if (IsText(bytes)) {
    ORRERY_ASSIGN_OR_RETURN(solids, ReadText(PlainText(bytes), asset.warnings));
  } else {
    ORRERY_ASSIGN_OR_RETURN(solids.front(), ReadBinary(bytes));
  }

  ExactPlaces places;
  size_t lost = 0;
  for (const Solid& solid : solids) lost += AddSolid(solid, places, asset);
  if (lost > 0) {
    asset.warnings.push_back(
        absl::StrFormat("%d triangles are left out, because a corner is not finite", lost));
  }
  const Surface surface = PlainSurface(/*under_vertex_colors=*/!solids.front().colors.empty());
  ORRERY_RETURN_IF_ERROR(AddMaterials({&surface, 1}, bundle, asset));
  LinearizeVertexColors(asset);
  Recenter(std::move(places), asset);
  return asset;
}

}  // namespace orrery::assets
