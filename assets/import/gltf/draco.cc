#include "assets/import/gltf/draco.h"

#include <absl/strings/str_cat.h>
#include <draco/compression/decode.h>

namespace orrery::assets::gltf {
namespace {

std::optional<Component> ToComponent(draco::DataType type) {
  switch (type) {
    case draco::DT_INT8:
      return Component::kByte;
    case draco::DT_UINT8:
      return Component::kUnsignedByte;
    case draco::DT_INT16:
      return Component::kShort;
    case draco::DT_UINT16:
      return Component::kUnsignedShort;
    case draco::DT_INT32:
      return Component::kInt;
    case draco::DT_UINT32:
      return Component::kUnsignedInt;
    case draco::DT_FLOAT32:
      return Component::kFloat;
    default:
      return std::nullopt;
  }
}

absl::StatusOr<Elements> ReadAttribute(const draco::PointAttribute& attribute, uint32_t points) {
  Elements elements{.label = absl::StrCat("Draco attribute ", attribute.unique_id()),
                    .width = attribute.num_components()};
  const std::optional<Component> component = ToComponent(attribute.data_type());
  if (!component || elements.width <= 0) {
    return Invalid("%s has a type that glTF lacks", elements.label);
  }
  elements.component = *component;

  const size_t size = elements.element_bytes();
  elements.bytes.reserve(points * size);
  for (draco::PointIndex point(0); point < points; ++point) {
    const draco::AttributeValueIndex value = attribute.mapped_index(point);
    if (value >= attribute.size()) return Invalid("%s is damaged", elements.label);
    elements.bytes.append(reinterpret_cast<const char*>(attribute.GetAddress(value)), size);
  }
  return elements;
}

std::vector<uint32_t> ReadTriangles(const draco::Mesh& mesh) {
  std::vector<uint32_t> indices;
  indices.reserve(size_t{3} * mesh.num_faces());
  for (draco::FaceIndex face(0); face < mesh.num_faces(); ++face) {
    for (const draco::PointIndex& corner : mesh.face(face)) indices.push_back(corner.value());
  }
  return indices;
}

}  // namespace

absl::StatusOr<DracoGeometry> DecodeDraco(std::string_view bytes) {
  draco::DecoderBuffer buffer;
  buffer.Init(bytes.data(), bytes.size());
  const auto decoded = draco::Decoder().DecodePointCloudFromBuffer(&buffer);
  if (!decoded.ok()) {
    return Invalid("its Draco data is damaged: %s", decoded.status().error_msg_string());
  }
  const draco::PointCloud& cloud = *decoded.value();

  DracoGeometry geometry;
  if (const auto* mesh = dynamic_cast<const draco::Mesh*>(&cloud)) {
    geometry.triangles = ReadTriangles(*mesh);
  }
  for (int i = 0; i < cloud.num_attributes(); ++i) {
    const draco::PointAttribute& attribute = *cloud.attribute(i);
    ORRERY_ASSIGN_OR_RETURN(geometry.attributes[attribute.unique_id()],
                            ReadAttribute(attribute, cloud.num_points()));
  }
  return geometry;
}

}  // namespace orrery::assets::gltf
