#include "assets/import/gltf/meshes.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "assets/import/gltf/geometry.h"
#include "assets/import/gltf/materials.h"

namespace orrery::assets::gltf {
namespace {

constexpr int kInfluencesInSet = 4;

// Leaves `values` empty if there is no such attribute.
template <typename T>
absl::Status ReadAttribute(const Geometry& geometry, const std::string& name,
                           std::vector<T>& values) {
  if (!geometry.Has(name)) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(const Elements elements, geometry.Attribute(name));
  ORRERY_ASSIGN_OR_RETURN(values, elements.As<T>());
  return absl::OkStatus();
}

// Colours and weights in integers are fractions, even where an exporter forgot to say so.
absl::StatusOr<Elements> ReadFractions(const Geometry& geometry, const std::string& name) {
  absl::StatusOr<Elements> elements = geometry.Attribute(name);
  if (elements.ok()) elements->normalized = true;
  return elements;
}

absl::StatusOr<std::vector<glm::vec4>> ReadColors(const Geometry& geometry) {
  std::vector<glm::vec4> colors;
  if (!geometry.Has("COLOR_0")) return colors;
  ORRERY_ASSIGN_OR_RETURN(const Elements elements, ReadFractions(geometry, "COLOR_0"));
  if (elements.width != 3) return elements.As<glm::vec4>();
  ORRERY_ASSIGN_OR_RETURN(const std::vector<glm::vec3> opaque, elements.As<glm::vec3>());
  for (const glm::vec3& color : opaque) colors.emplace_back(color, 1);
  return colors;
}

absl::Status ReadInfluenceSet(const Geometry& geometry, int set, Primitive& primitive) {
  const std::string joints_name = absl::StrCat("JOINTS_", set);
  const std::string weights_name = absl::StrCat("WEIGHTS_", set);
  if (!geometry.Has(weights_name))
    return Invalid("it has %s without %s", joints_name, weights_name);
  ORRERY_ASSIGN_OR_RETURN(const Elements joint_elements, geometry.Attribute(joints_name));
  ORRERY_ASSIGN_OR_RETURN(const Elements weight_elements, ReadFractions(geometry, weights_name));
  ORRERY_RETURN_IF_ERROR(joint_elements.CheckWidth(kInfluencesInSet));
  ORRERY_RETURN_IF_ERROR(weight_elements.CheckWidth(kInfluencesInSet));
  ORRERY_ASSIGN_OR_RETURN(const std::vector<uint32_t> joints, joint_elements.WholeNumbers());
  const std::vector<float> weights = weight_elements.Floats();

  for (size_t i = 0; i < joints.size(); ++i) {
    if (joints[i] > std::numeric_limits<uint16_t>::max()) {
      if (weights[i] == 0) continue;  // Exporters leave anything in an unused joint.
      return Invalid("%s holds %d, which is not a joint", joints_name, joints[i]);
    }
    const size_t place =
        i / kInfluencesInSet * primitive.influences + set * kInfluencesInSet + i % kInfluencesInSet;
    primitive.joints[place] = joints[i];
    primitive.weights[place] = weights[i];
  }
  return absl::OkStatus();
}

absl::Status ReadInfluences(const Geometry& geometry, Primitive& primitive) {
  int sets = 0;
  while (geometry.Has(absl::StrCat("JOINTS_", sets))) ++sets;
  primitive.influences = sets * kInfluencesInSet;
  primitive.joints.resize(geometry.vertex_count() * primitive.influences);
  primitive.weights.resize(primitive.joints.size());
  for (int set = 0; set < sets; ++set) {
    ORRERY_RETURN_IF_ERROR(ReadInfluenceSet(geometry, set, primitive));
  }
  return absl::OkStatus();
}

// Where glTF has no place for them, exporters agree on the mesh's extras.
std::vector<std::string> MorphTargetNames(const tinygltf::Mesh& mesh) {
  size_t count = 0;
  for (const tinygltf::Primitive& primitive : mesh.primitives) {
    count = std::max(count, primitive.targets.size());
  }
  std::vector<std::string> names(count);
  const tinygltf::Value& given = Member(mesh.extras, "targetNames");
  for (size_t i = 0; i < std::min(count, given.ArrayLen()); ++i) {
    names[i] = given.Get(static_cast<int>(i)).Get<std::string>();
  }
  return names;
}

class MeshReader {
 public:
  MeshReader(const Document& document, TextureDecoder& textures, Asset& asset)
      : document_(document), warnings_(asset.warnings), materials_(document, textures, asset) {}

  absl::StatusOr<Mesh> Read(int index) {
    const tinygltf::Mesh& source = document_.gltf.meshes[index];
    Mesh mesh{.name = source.name, .morph_target_names = MorphTargetNames(source)};
    for (size_t i = 0; i < source.primitives.size(); ++i) {
      if (!source.primitives[i].attributes.contains("POSITION")) {
        warnings_.emplace_back("a primitive without positions is left out");
        continue;
      }
      absl::StatusOr<Primitive> primitive = ReadPrimitive(source.primitives[i]);
      ORRERY_RETURN_IF_ERROR(
          Within(absl::StrFormat("meshes[%d].primitives[%d]", index, i), primitive.status()));
      mesh.primitives.push_back(*std::move(primitive));
    }
    return mesh;
  }

 private:
  absl::StatusOr<Primitive> ReadPrimitive(const tinygltf::Primitive& source) {
    ORRERY_ASSIGN_OR_RETURN(const Geometry geometry, Geometry::Open(document_, source));
    const MaterialReader::Use use = materials_.Read(source.material);
    Primitive primitive{
        .topology = geometry.topology(), .material = use.material, .indices = geometry.indices()};
    primitive.variant_materials = materials_.ReadVariants(source, use.material);
    ORRERY_RETURN_IF_ERROR(ReadAttribute(geometry, "POSITION", primitive.positions));
    ORRERY_RETURN_IF_ERROR(ReadAttribute(geometry, "NORMAL", primitive.normals));
    ORRERY_RETURN_IF_ERROR(ReadAttribute(geometry, "TANGENT", primitive.tangents));
    for (size_t slot = 0; slot < primitive.uvs.size(); ++slot) {
      ORRERY_RETURN_IF_ERROR(ReadAttribute(geometry, absl::StrCat("TEXCOORD_", use.uv_sets[slot]),
                                           primitive.uvs[slot]));
    }
    ORRERY_ASSIGN_OR_RETURN(primitive.colors, ReadColors(geometry));
    ORRERY_RETURN_IF_ERROR(ReadInfluences(geometry, primitive));
    for (const std::map<std::string, int>& target : source.targets) {
      ORRERY_ASSIGN_OR_RETURN(primitive.morph_targets.emplace_back(),
                              ReadMorphTarget(geometry, target));
    }
    return primitive;
  }

  absl::StatusOr<MorphTarget> ReadMorphTarget(const Geometry& geometry,
                                              const std::map<std::string, int>& accessors) {
    MorphTarget target;
    for (const auto& [name, accessor] : accessors) {
      if (name == "POSITION" || (name == "NORMAL" && geometry.Has(name))) {
        ORRERY_ASSIGN_OR_RETURN(const Elements elements, geometry.Accessor(accessor));
        std::vector<glm::vec3>& offsets = name == "POSITION" ? target.positions : target.normals;
        ORRERY_ASSIGN_OR_RETURN(offsets, elements.As<glm::vec3>());
      } else if (name.starts_with("COLOR_") || name.starts_with("TEXCOORD_")) {
        warnings_.emplace_back("morph targets do not change colours or texture coordinates");
      }
    }
    return target;
  }

  const Document& document_;
  std::vector<std::string>& warnings_;
  MaterialReader materials_;
};

}  // namespace

absl::Status ReadMeshes(const Document& document, TextureDecoder& textures, Asset& asset) {
  std::map<int, int> places;  // From the document's indices to the asset's.
  for (const Asset::Node& node : asset.nodes) {
    if (node.mesh != kNone) places.emplace(node.mesh, kNone);
  }
  MeshReader reader(document, textures, asset);
  for (auto& [index, place] : places) {
    place = static_cast<int>(asset.meshes.size());
    ORRERY_ASSIGN_OR_RETURN(asset.meshes.emplace_back(), reader.Read(index));
  }
  for (Asset::Node& node : asset.nodes) {
    if (node.mesh != kNone) node.mesh = places.at(node.mesh);
  }
  return absl::OkStatus();
}

}  // namespace orrery::assets::gltf
