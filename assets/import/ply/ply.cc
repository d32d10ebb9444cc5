#include "assets/import/ply/ply.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include "assets/import/convert/polygon.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/surface.h"
#include "assets/import/convert/vertex_colors.h"
#include "assets/import/convert/weld.h"
#include "assets/import/ply/elements.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace ply {
namespace {

using Indices = std::vector<uint32_t>;

// Gaussian splats have 45 more numbers for their colour, and scans have measures of their own.
bool MayBeUsed(std::string_view name) {
  return !name.starts_with("f_rest_") && !name.starts_with("scalar_");
}

// Three properties as one vector for each row; or nothing, if one is absent.
std::vector<glm::dvec3> VectorsOf(const Element& element, std::array<std::string_view, 3> names) {
  std::array<const Property*, 3> columns{};
  for (int axis = 0; axis < 3; ++axis) {
    columns[axis] = element.FindScalar({names[axis]});
    if (columns[axis] == nullptr) return {};
  }
  std::vector<glm::dvec3> vectors(element.rows);
  for (size_t row = 0; row < vectors.size(); ++row) {
    for (int axis = 0; axis < 3; ++axis) vectors[row][axis] = columns[axis]->values[row];
  }
  return vectors;
}

// In sRGB, for each row; or nothing.
std::vector<glm::vec4> ColorsOf(const Element& element) {
  constexpr std::array<std::string_view, 3> kNames[] = {
      {"red", "green", "blue"}, {"diffuse_red", "diffuse_green", "diffuse_blue"}, {"r", "g", "b"}};
  std::vector<glm::vec4> colors;
  for (const auto& names : kNames) {
    for (const glm::dvec3& color : VectorsOf(element, names)) colors.emplace_back(color, 1);
    if (colors.empty()) continue;
    const NumberType type = element.Find({names[0]})->type;
    if (type.kind == NumberType::Kind::kFloat) return colors;
    // Wider integers usually hold bytes all the same.
    const bool is_wide = std::ranges::any_of(
        colors, [](const glm::vec3& color) { return MaxComponent(color) > 255; });
    for (glm::vec4& color : colors) color /= is_wide ? 65535.0F : 255.0F;
    return colors;
  }
  constexpr double kFirstHarmonic = 0.2820948;
  for (const glm::dvec3& harmonic : VectorsOf(element, {"f_dc_0", "f_dc_1", "f_dc_2"})) {
    colors.emplace_back(glm::clamp(0.5 + kFirstHarmonic * harmonic, 0.0, 1.0), 1);
  }
  return colors;
}

glm::vec2 TextureCoordinate(double u, double v) {
  const glm::vec2 uv(u, 1 - v);
  return IsFinite(uv) ? uv : glm::vec2(0);
}

// Without indices.
Primitive ReadVertices(const Element& element, std::span<const glm::dvec3> points,
                       const glm::dvec3& origin) {
  Primitive vertices = {.material = 0, .colors = ColorsOf(element)};
  for (const glm::dvec3& point : points) vertices.positions.emplace_back(point - origin);
  for (const glm::dvec3& normal : VectorsOf(element, {"nx", "ny", "nz"})) {
    vertices.normals.push_back(IsFinite(glm::vec3(normal)) ? glm::vec3(normal) : glm::vec3(0));
  }
  if (std::ranges::count(vertices.normals, glm::vec3(0)) > std::ssize(points) / 2) {
    vertices.normals.clear();
  }
  const Property* const u = element.FindScalar({"s", "u", "texture_u", "texture_s"});
  const Property* const v = element.FindScalar({"t", "v", "texture_v", "texture_t"});
  for (size_t row = 0; u != nullptr && v != nullptr && row < points.size(); ++row) {
    vertices.uvs[0].push_back(TextureCoordinate(u->values[row], v->values[row]));
  }
  return vertices;
}

absl::StatusOr<Indices> ToIndices(std::span<const double> numbers, const Primitive& vertices) {
  Indices indices;
  for (const double number : numbers) {
    if (!(number >= 0 && number < static_cast<double>(vertices.positions.size()))) {
      return InvalidArgument("INVALID_MODEL", "it uses vertex %g, and there are only %d", number,
                             vertices.positions.size());
    }
    indices.push_back(static_cast<uint32_t>(number));
  }
  return indices;
}

// Gives every corner of a face a vertex of its own, for the colour or the texture coordinates that
// the face has. There is a primitive for each texture.
class FaceSplitter {
 public:
  FaceSplitter(const Element& faces, const Primitive& vertices, size_t texture_count)
      : vertices_(vertices),
        colors_(vertices.colors.empty() ? ColorsOf(faces) : std::vector<glm::vec4>()),
        uvs_(faces.Find({"texcoord"})),
        textures_(faces.FindScalar({"texnumber"})),
        texture_count_(static_cast<double>(texture_count)) {}

  bool is_needed() const { return !colors_.empty() || uvs_ != nullptr; }

  void Add(size_t face, const Indices& corners) {
    const double texture = textures_ != nullptr ? textures_->values[face] : 0;
    const int material = texture >= 0 && texture < texture_count_ ? static_cast<int>(texture) : 0;
    Primitive& primitive = primitives_[material];
    primitive.material = material;
    const std::span<const double> uvs = uvs_ != nullptr ? uvs_->Row(face) : std::span<double>();
    Indices own;
    for (size_t i = 0; i < corners.size(); ++i) {
      const uint32_t vertex = corners[i];
      own.push_back(primitive.positions.size());
      primitive.positions.push_back(vertices_.positions[vertex]);
      if (!vertices_.normals.empty()) primitive.normals.push_back(vertices_.normals[vertex]);
      if (!vertices_.colors.empty()) primitive.colors.push_back(vertices_.colors[vertex]);
      if (!colors_.empty()) primitive.colors.push_back(colors_[face]);
      if (uvs_ != nullptr) {
        primitive.uvs[0].push_back(
            2 * i + 1 < uvs.size() ? TextureCoordinate(uvs[2 * i], uvs[2 * i + 1]) : glm::vec2(0));
      } else if (!vertices_.uvs[0].empty()) {
        primitive.uvs[0].push_back(vertices_.uvs[0][vertex]);
      }
    }
    Triangulate(own, primitive.positions, primitive.indices);
  }

  void Finish(Mesh& mesh) {
    for (auto& [material, primitive] : primitives_) mesh.primitives.push_back(std::move(primitive));
  }

 private:
  const Primitive& vertices_;
  std::vector<glm::vec4> colors_;
  const Property* uvs_;
  const Property* textures_;
  double texture_count_;
  std::map<int, Primitive> primitives_;
};

// To the vertices' own indices if they can serve as they are, and otherwise to the mesh.
absl::Status AddFaces(const Document& document, Primitive& vertices, Mesh& mesh) {
  const Element& faces = document["face"];
  const Property* const lists = faces.Find({"vertex_indices", "vertex_index"});
  if (faces.rows == 0) return absl::OkStatus();
  if (lists == nullptr) return InvalidArgument("INVALID_MODEL", "its faces have no vertex_indices");
  FaceSplitter splitter(faces, vertices, document.textures.size());
  for (size_t face = 0; face < faces.rows; ++face) {
    const absl::StatusOr<Indices> corners = ToIndices(lists->Row(face), vertices);
    if (!corners.ok()) return Within(absl::StrFormat("face %d", face), corners.status());
    if (splitter.is_needed()) {
      splitter.Add(face, *corners);
    } else {
      Triangulate(*corners, vertices.positions, vertices.indices);
    }
  }
  splitter.Finish(mesh);
  return absl::OkStatus();
}

// An index of -1 ends a strip.
absl::Status AddStrips(const Element& strips, Primitive& vertices) {
  const Property* const lists = strips.Find({"vertex_indices", "vertex_index"});
  for (size_t row = 0; lists != nullptr && row < strips.rows; ++row) {
    for (std::span<const double> rest = lists->Row(row); !rest.empty();) {
      const size_t size = std::ranges::find(rest, -1) - rest.begin();
      ORRERY_ASSIGN_OR_RETURN(const Indices strip, ToIndices(rest.first(size), vertices));
      for (size_t i = 2; i < size; ++i) {
        vertices.indices.insert(vertices.indices.end(),
                                {strip[i - 2 + i % 2], strip[i - 1 - i % 2], strip[i]});
      }
      rest = rest.subspan(std::min(size + 1, rest.size()));
    }
  }
  return absl::OkStatus();
}

absl::Status AddEdgesOrPoints(const Element& edges, Primitive& vertices) {
  const Property* const from = edges.FindScalar({"vertex1"});
  const Property* const to = edges.FindScalar({"vertex2"});
  for (size_t row = 0; from != nullptr && to != nullptr && row < edges.rows; ++row) {
    const std::array numbers = {from->values[row], to->values[row]};
    ORRERY_ASSIGN_OR_RETURN(const Indices ends, ToIndices(numbers, vertices));
    vertices.indices.insert(vertices.indices.end(), ends.begin(), ends.end());
  }
  vertices.topology = vertices.indices.empty() ? Topology::kPoints : Topology::kLines;
  if (!vertices.indices.empty()) return absl::OkStatus();
  // A depth camera writes NaN where it saw nothing.
  for (uint32_t vertex = 0; vertex < vertices.positions.size(); ++vertex) {
    if (IsFinite(vertices.positions[vertex])) vertices.indices.push_back(vertex);
  }
  return absl::OkStatus();
}

absl::StatusOr<Mesh> ReadMesh(const Document& document, Primitive vertices) {
  Mesh mesh;
  ORRERY_RETURN_IF_ERROR(AddFaces(document, vertices, mesh));
  ORRERY_RETURN_IF_ERROR(AddStrips(document["tristrips"], vertices));
  if (vertices.indices.empty() && mesh.primitives.empty()) {
    ORRERY_RETURN_IF_ERROR(AddEdgesOrPoints(document["edge"], vertices));
  }
  mesh.primitives.push_back(std::move(vertices));
  std::erase_if(mesh.primitives, [](const Primitive& part) { return part.indices.empty(); });
  for (Primitive& primitive : mesh.primitives) Weld(primitive);
  return mesh;
}

absl::StatusOr<Asset> Import(const Bundle& bundle) {
  ORRERY_ASSIGN_OR_RETURN(const Document document, Parse(bundle.main().bytes, MayBeUsed));
  const Element& element = document["vertex"];
  const std::vector<glm::dvec3> points = VectorsOf(element, {"x", "y", "z"});
  if (points.size() != element.rows) {
    return InvalidArgument("INVALID_MODEL", "its vertices have no x, y and z");
  }
  const glm::dvec3 origin = LocalOriginOf(points);
  ORRERY_ASSIGN_OR_RETURN(Mesh mesh, ReadMesh(document, ReadVertices(element, points, origin)));
  Asset asset;
  if (mesh.primitives.empty()) return asset;
  if (element.Find({"f_dc_0"}) != nullptr) {
    asset.warnings.emplace_back("Gaussian splats are shown as points");
  }

  std::vector<Surface> surfaces(std::max<size_t>(document.textures.size(), 1),
                                PlainSurface(!mesh.primitives.front().colors.empty()));
  for (size_t i = 0; i < document.textures.size() && !mesh.primitives[0].uvs[0].empty(); ++i) {
    surfaces[i].color_map.name = document.textures[i];
  }
  asset.nodes.push_back({.name = "mesh", .mesh = 0});
  asset.meshes.push_back(std::move(mesh));
  ORRERY_RETURN_IF_ERROR(AddMaterials(surfaces, bundle, asset));
  DropVertexColorsUnderTextures(asset);
  LinearizeVertexColors(asset);
  Recenter({.mesh_origins = {{0, origin}}}, asset);
  return asset;
}

}  // namespace
}  // namespace ply

absl::StatusOr<Asset> ImportPly(const Bundle& bundle) { return ply::Import(bundle); }

}  // namespace orrery::assets
