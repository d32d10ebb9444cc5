#include "assets/import/3mf/meshes.h"

#include <absl/strings/numbers.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assets/import/convert/recenter.h"
#include "assets/import/convert/weld.h"
#include "assets/import/convert/words.h"
#include "sim/base/error.h"

namespace orrery::assets::threemf {
namespace {

std::optional<size_t> IndexIn(const xml::XMLElement& element, const std::string& attribute) {
  size_t index = 0;
  if (!absl::SimpleAtoi(xml::AttributeOf(element, attribute), &index)) return std::nullopt;
  return index;
}

absl::StatusOr<std::vector<glm::dvec3>> ReadPoints(const xml::XMLElement& object) {
  std::vector<glm::dvec3> points;
  for (const xml::XMLElement* vertex : xml::Descendants(object, "vertex")) {
    glm::dvec3& point = points.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      const std::string name(1, "xyz"[axis]);
      const std::optional<double> number = ParseNumber(xml::AttributeOf(*vertex, name));
      if (!number) {
        return InvalidArgument("INVALID_MODEL", "line %d: a vertex has no number for %s",
                               vertex->GetLineNum(), name);
      }
      point[axis] = *number;
    }
  }
  return points;
}

// Adds a corner of a triangle or an end of a beam. They count from 1.
absl::Status AddCorner(const xml::XMLElement& element, int corner,
                       std::span<const glm::dvec3> points, const glm::dvec3& origin,
                       Primitive& primitive) {
  const std::string attribute = "v" + std::to_string(corner);
  const std::optional<size_t> index = IndexIn(element, attribute);
  if (!index || *index >= points.size()) {
    return InvalidArgument("INVALID_MODEL", "line %d: %s is %s, and there are %d vertices",
                           element.GetLineNum(), attribute,
                           Quoted(xml::AttributeOf(element, attribute)), points.size());
  }
  primitive.indices.push_back(primitive.positions.size());
  primitive.positions.emplace_back(points[*index] - origin);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ObjectMesh> ReadMesh(const xml::XMLElement& object, const Properties& properties,
                                    double metres_per_unit) {
  ORRERY_ASSIGN_OR_RETURN(const std::vector<glm::dvec3> points, ReadPoints(object));
  ObjectMesh result = {.mesh = {.name = xml::AttributeOf(object, "name")},
                       .origin = LocalOriginOf(points, metres_per_unit)};
  const std::string own_group = xml::AttributeOf(object, "pid");
  const size_t own_index = IndexIn(object, "pindex").value_or(0);

  std::map<int, Primitive> by_surface;
  for (const xml::XMLElement* triangle : xml::Descendants(object, "triangle")) {
    const std::optional<size_t> index = IndexIn(*triangle, "p1");
    std::string group = xml::AttributeOf(*triangle, "pid");
    if (group.empty() || !index) group = own_group;
    const Paint first = properties.Find(group, index.value_or(own_index));
    Primitive& primitive = by_surface[first.surface];
    primitive.material = first.surface;
    for (int corner = 1; corner <= 3; ++corner) {
      ORRERY_RETURN_IF_ERROR(AddCorner(*triangle, corner, points, result.origin, primitive));
      const std::optional<size_t> own = IndexIn(*triangle, "p" + std::to_string(corner));
      const Paint paint = own ? properties.Find(group, *own) : first;
      if (first.color) primitive.colors.push_back(paint.color.value_or(*first.color));
      if (first.uv) primitive.uvs[0].push_back(paint.uv.value_or(*first.uv));
    }
  }
  for (auto& [surface, primitive] : by_surface) {
    result.mesh.primitives.push_back(std::move(primitive));
  }

  Primitive beams = {.topology = Topology::kLines, .material = kPlainSurface};
  for (const xml::XMLElement* beam : xml::Descendants(object, "beam")) {
    for (const int end : {1, 2}) {
      ORRERY_RETURN_IF_ERROR(AddCorner(*beam, end, points, result.origin, beams));
    }
  }
  if (!beams.indices.empty()) result.mesh.primitives.push_back(std::move(beams));
  for (Primitive& primitive : result.mesh.primitives) Weld(primitive);
  return result;
}

}  // namespace orrery::assets::threemf
