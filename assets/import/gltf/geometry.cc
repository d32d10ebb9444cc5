#include "assets/import/gltf/geometry.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace orrery::assets::gltf {
namespace {

using Indices = std::vector<uint32_t>;

constexpr char kDraco[] = "KHR_draco_mesh_compression";

Indices Segments(const Indices& strip, bool closed) {
  Indices list;
  for (size_t i = 1; i < strip.size(); ++i) list.insert(list.end(), {strip[i - 1], strip[i]});
  if (closed && strip.size() > 1) list.insert(list.end(), {strip.back(), strip.front()});
  return list;
}

Indices Triangles(const Indices& corners, bool fan) {
  Indices list;
  for (size_t i = 2; i < corners.size(); ++i) {
    uint32_t a = corners[fan ? 0 : i - 2];
    uint32_t b = corners[i - 1];
    const uint32_t c = corners[i];
    if (!fan && i % 2 == 1) std::swap(a, b);
    // Repeated corners only join one strip to the next.
    if (a != b && b != c && c != a) list.insert(list.end(), {a, b, c});
  }
  return list;
}

// Early Draco encoders stored joint numbers as floats, and quantised them like any others.
void RoundFloats(Elements& elements) {
  if (elements.component != Component::kFloat) return;
  std::vector<float> values = elements.Floats();
  for (float& value : values) value = std::round(value);
  elements.bytes.assign(reinterpret_cast<const char*>(values.data()),
                        values.size() * sizeof(float));
}

Indices InGroupsOf(size_t size, Indices indices) {
  indices.resize(indices.size() - indices.size() % size);
  return indices;
}

absl::StatusOr<std::pair<Topology, Indices>> ToList(int mode, Indices indices) {
  switch (mode) {
    case TINYGLTF_MODE_POINTS:
      return std::pair(Topology::kPoints, std::move(indices));
    case TINYGLTF_MODE_LINE:
      return std::pair(Topology::kLines, InGroupsOf(2, std::move(indices)));
    case TINYGLTF_MODE_LINE_LOOP:
    case TINYGLTF_MODE_LINE_STRIP:
      return std::pair(Topology::kLines, Segments(indices, mode == TINYGLTF_MODE_LINE_LOOP));
    case TINYGLTF_MODE_TRIANGLES:
      return std::pair(Topology::kTriangles, InGroupsOf(3, std::move(indices)));
    case TINYGLTF_MODE_TRIANGLE_STRIP:
    case TINYGLTF_MODE_TRIANGLE_FAN:
      return std::pair(Topology::kTriangles,
                       Triangles(indices, mode == TINYGLTF_MODE_TRIANGLE_FAN));
    default:
      return Invalid("%d is not a mode", mode);
  }
}

}  // namespace

absl::StatusOr<Geometry> Geometry::Open(const Document& document,
                                        const tinygltf::Primitive& primitive) {
  Geometry geometry(document, primitive);
  ORRERY_RETURN_IF_ERROR(geometry.Decompress());
  ORRERY_ASSIGN_OR_RETURN(const Elements positions, geometry.WholeAttribute("POSITION"));
  geometry.whole_count_ = positions.count();

  if (geometry.draco_.triangles) {
    geometry.indices_ = *std::move(geometry.draco_.triangles);
  } else {
    ORRERY_ASSIGN_OR_RETURN(Indices indices, geometry.ReadIndices());
    ORRERY_ASSIGN_OR_RETURN(std::tie(geometry.topology_, geometry.indices_),
                            ToList(primitive.mode, std::move(indices)));
  }
  ORRERY_RETURN_IF_ERROR(geometry.KeepUsedVertices());
  return geometry;
}

absl::StatusOr<Elements> Geometry::Attribute(const std::string& name) const {
  absl::StatusOr<Elements> elements = UsedOf(WholeAttribute(name));
  if (elements.ok()) elements->label = name;
  return elements;
}

absl::StatusOr<Elements> Geometry::Accessor(int index) const {
  return UsedOf(ReadAccessor(document_, index));
}

absl::Status Geometry::Decompress() {
  const tinygltf::Value& view = Member(Member(primitive_.extensions, kDraco), "bufferView");
  if (!view.IsInt()) return absl::OkStatus();
  const absl::StatusOr<std::string_view>& bytes = document_.views[view.Get<int>()].bytes;
  ORRERY_RETURN_IF_ERROR(bytes.status());
  ORRERY_ASSIGN_OR_RETURN(draco_, DecodeDraco(*bytes));
  return absl::OkStatus();
}

absl::StatusOr<Elements> Geometry::WholeAttribute(const std::string& name) const {
  const int accessor = primitive_.attributes.at(name);
  const tinygltf::Value& ids = Member(Member(primitive_.extensions, kDraco), "attributes");
  if (!ids.Has(name)) return ReadAccessor(document_, accessor);

  const auto found = draco_.attributes.find(ids.Get(name).Get<int>());
  if (found == draco_.attributes.end()) return Invalid("its Draco data lacks %s", name);
  Elements elements = found->second;
  elements.normalized = document_.gltf.accessors[accessor].normalized;
  if (name.starts_with("JOINTS_")) RoundFloats(elements);
  return elements;
}

absl::StatusOr<Indices> Geometry::ReadIndices() const {
  if (primitive_.indices < 0) {
    Indices indices(whole_count_);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
  }
  ORRERY_ASSIGN_OR_RETURN(const Elements elements, ReadAccessor(document_, primitive_.indices));
  ORRERY_RETURN_IF_ERROR(elements.CheckWidth(1));
  return elements.WholeNumbers();
}

absl::Status Geometry::KeepUsedVertices() {
  std::vector<uint32_t> places(whole_count_);
  for (const uint32_t index : indices_) {
    if (index >= whole_count_) {
      return Invalid("the index %d is beyond its %d vertices", index, whole_count_);
    }
    places[index] = 1;
  }
  for (uint32_t vertex = 0; vertex < whole_count_; ++vertex) {
    if (places[vertex] == 0) continue;
    places[vertex] = used_.size();
    used_.push_back(vertex);
  }
  for (uint32_t& index : indices_) index = places[index];
  return absl::OkStatus();
}

absl::StatusOr<Elements> Geometry::UsedOf(absl::StatusOr<Elements> whole) const {
  ORRERY_RETURN_IF_ERROR(whole.status());
  if (whole->count() != whole_count_) {
    return Invalid("%s has %d elements, but there are %d positions", whole->label, whole->count(),
                   whole_count_);
  }
  if (used_.size() == whole_count_) return whole;
  return whole->Pick(used_);
}

}  // namespace orrery::assets::gltf
