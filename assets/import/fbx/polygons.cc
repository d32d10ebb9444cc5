#include "assets/import/fbx/polygons.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <glm/gtc/type_ptr.hpp>
#include <limits>
#include <map>

#include "assets/import/convert/polygon.h"
#include "assets/import/convert/recenter.h"
#include "sim/base/error.h"

namespace orrery::assets::fbx {
namespace {

struct Corner {
  size_t index = 0;
  size_t point = 0;
  size_t polygon = 0;
};

// One LayerElement: normals, coordinates, colours or material slots.
class Attribute {
 public:
  Attribute() = default;
  Attribute(const Record& element, std::string_view values, std::string_view indices, int width)
      : mapping_(element["MappingInformationType"].Text()),
        values_(element[values].Numbers()),
        width_(width) {
    if (element["ReferenceInformationType"].Text() != "Direct")
      indices_ = IndicesIn(element[indices]);
  }

  bool empty() const { return values_.empty(); }

  // `value`, with as much of it replaced as the file has for this corner.
  glm::vec4 At(const Corner& corner, glm::vec4 value = glm::vec4(0)) const {
    size_t index = corner.index;
    if (mapping_.starts_with("ByVert") || mapping_ == "ByControlPoint") index = corner.point;
    if (mapping_ == "ByPolygon") index = corner.polygon;
    if (mapping_ == "AllSame") index = 0;
    if (!indices_.empty()) index = index < indices_.size() ? indices_[index] : -1;
    if (index >= values_.size() / width_) return value;
    for (int i = 0; i < width_; ++i) {
      const auto number = static_cast<float>(values_[index * width_ + i]);
      if (std::isfinite(number)) value[i] = number;
    }
    return value;
  }

  int SlotAt(const Corner& corner, int fallback) const {
    return static_cast<int>(std::clamp(At(corner, glm::vec4(fallback)).x, -1.0F, 1e6F));
  }

 private:
  std::string_view mapping_;
  std::vector<double> values_;
  std::vector<int> indices_;
  int width_ = 1;
};

struct Vertex {
  uint32_t point;
  glm::vec3 normal;
  std::array<glm::vec2, 2> uvs;
  glm::vec4 color;
};

class Builder {
 public:
  Builder(const Record& geometry, double metres_per_unit)
      : positions_(geometry["Vertices"].Numbers()),
        normals_(geometry["LayerElementNormal"], "Normals", "NormalsIndex", 3),
        colors_(geometry["LayerElementColor"], "Colors", "ColorIndex", 4),
        materials_(geometry["LayerElementMaterial"], "Materials", "", 1),
        textures_(geometry["LayerElementTexture"], "TextureId", "", 1) {
    polygons_.point_count = positions_.size() / 3;
    Box box;
    for (size_t point = 0; point < point_count(); ++point) box.Include(PointAt(point));
    polygons_.origin = LocalOriginOf(box, metres_per_unit);
    for (const Record& element : geometry.children) {
      if (element.name != "LayerElementUV" || polygons_.uv_set_names.size() == 2) continue;
      uvs_[polygons_.uv_set_names.size()] = Attribute(element, "UV", "UVIndex", 2);
      polygons_.uv_set_names.push_back(element["Name"].Text());
    }
  }

  size_t point_count() const { return polygons_.point_count; }

  void Add(const std::vector<Corner>& corners) {
    if (corners.size() < 3) return;
    const int material = materials_.SlotAt(corners[0], 0);
    const int texture = textures_.SlotAt(corners[0], kNone);
    Group& group = groups_[{material, texture}];
    group.result.material_slot = material;
    group.result.texture_slot = texture;

    std::vector<uint32_t> vertices;
    vertices.reserve(corners.size());
    for (const Corner& corner : corners) vertices.push_back(VertexAt(corner, group));
    Triangulate(vertices, group.result.primitive.positions, group.result.primitive.indices);
  }

  Polygons Finish() && {
    for (auto& [slots, group] : groups_) polygons_.groups.push_back(std::move(group.result));
    return std::move(polygons_);
  }

 private:
  using VertexBits = std::array<uint32_t, sizeof(Vertex) / 4>;

  struct Group {
    PolygonGroup result;
    absl::flat_hash_map<VertexBits, uint32_t> known;
  };

  glm::dvec3 PointAt(size_t point) const { return glm::make_vec3(&positions_[3 * point]); }

  uint32_t VertexAt(const Corner& corner, Group& group) const {
    const Vertex vertex = {.point = static_cast<uint32_t>(corner.point),
                           .normal = normals_.At(corner),
                           .uvs = {uvs_[0].At(corner), uvs_[1].At(corner)},
                           .color = colors_.At(corner, glm::vec4(1))};
    const auto [known, is_new] =
        group.known.try_emplace(std::bit_cast<VertexBits>(vertex), group.known.size());
    if (!is_new) return known->second;

    Primitive& primitive = group.result.primitive;
    group.result.points.push_back(vertex.point);
    primitive.positions.emplace_back(PointAt(corner.point) - polygons_.origin);
    if (!normals_.empty()) primitive.normals.push_back(vertex.normal);
    if (!colors_.empty()) primitive.colors.push_back(vertex.color);
    for (size_t set = 0; set < uvs_.size(); ++set) {
      if (!uvs_[set].empty())
        primitive.uvs[set].emplace_back(vertex.uvs[set].x, 1 - vertex.uvs[set].y);
    }
    return known->second;
  }

  std::vector<double> positions_;
  Attribute normals_;
  Attribute colors_;
  Attribute materials_;
  Attribute textures_;
  std::array<Attribute, 2> uvs_;
  std::map<std::pair<int, int>, Group> groups_;
  Polygons polygons_;
};

}  // namespace

absl::StatusOr<Polygons> ReadPolygons(const Record& geometry, double metres_per_unit) {
  Builder builder(geometry, metres_per_unit);
  const std::vector<int> points = IndicesIn(geometry["PolygonVertexIndex"]);
  std::vector<Corner> corners;
  size_t polygon = 0;
  for (size_t index = 0; index < points.size(); ++index) {
    // A polygon's last corner has its bits inverted.
    const bool last = points[index] < 0;
    const size_t point = last ? ~points[index] : points[index];
    if (point >= builder.point_count()) {
      return InvalidArgument("INVALID_MODEL", "polygon %d uses vertex %d, and there are only %d",
                             polygon, point, builder.point_count());
    }
    corners.push_back({index, point, polygon});
    if (!last && index + 1 < points.size()) continue;
    builder.Add(corners);
    corners.clear();
    ++polygon;
  }
  return std::move(builder).Finish();
}

std::vector<int> IndicesIn(const Record& record) {
  std::vector<int> indices;
  for (const double number : record.Numbers()) {
    indices.push_back(std::abs(number) < 0x1p31 ? static_cast<int>(number)
                                                : std::numeric_limits<int>::min());
  }
  return indices;
}

}  // namespace orrery::assets::fbx
