#include "assets/import/3mf/3mf.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "assets/bundle/encodings.h"
#include "assets/import/3mf/meshes.h"
#include "assets/import/3mf/properties.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/reorient.h"
#include "sim/base/error.h"
#include "sim/model/naming.h"

namespace orrery::assets {
namespace threemf {
namespace {

// Components can use one another many times over, so a small file can stand for any number of them.
constexpr size_t kMaxComponents = 262'144;
constexpr int kMaxComponentDepth = 64;

// One model file of a package.
struct Part {
  xml::XMLDocument document;
  std::optional<Properties> properties;
  std::map<std::string, const xml::XMLElement*> objects;  // By id.
};

absl::StatusOr<double> MetresPerUnit(const xml::XMLElement& model) {
  constexpr std::pair<std::string_view, double> kUnits[] = {
      {"", 1e-3},       {"micron", 1e-6}, {"millimeter", 1e-3}, {"centimeter", 1e-2},
      {"inch", 0.0254}, {"foot", 0.3048}, {"meter", 1}};
  const std::string unit = xml::AttributeOf(model, "unit");
  for (const auto& [name, metres] : kUnits) {
    if (unit == name) return metres;
  }
  return InvalidArgument("INVALID_MODEL", "%s is not a unit of 3MF", Quoted(unit));
}

absl::StatusOr<glm::dmat4> TransformOf(const xml::XMLElement& use) {
  const std::string text = xml::AttributeOf(use, "transform");
  glm::dmat4 matrix(1);
  if (text.empty()) return matrix;
  const std::vector<double> numbers = xml::NumbersIn(text);
  if (numbers.size() != 12) {
    return InvalidArgument("INVALID_MODEL", "line %d: a transform needs 12 numbers",
                           use.GetLineNum());
  }
  for (int i = 0; i < 12; ++i) matrix[i / 3][i % 3] = numbers[i];
  return matrix;
}

class PackageReader {
 public:
  explicit PackageReader(const Bundle& bundle) : bundle_(bundle) {}

  absl::StatusOr<Asset> Read() && {
    ORRERY_ASSIGN_OR_RETURN(const Part* const main, Open(bundle_.main()));
    const xml::XMLElement& model = *main->document.RootElement();
    ORRERY_ASSIGN_OR_RETURN(metres_per_unit_, MetresPerUnit(model));
    if (const xml::XMLElement* build = model.FirstChildElement("build")) {
      for (const xml::XMLElement* item : xml::Descendants(*build, "item")) {
        ORRERY_RETURN_IF_ERROR(AddUse(*item, main, kNone, 0));
      }
    }
    ORRERY_RETURN_IF_ERROR(AddMaterials(surfaces_, bundle_, asset_));
    asset_.warnings.insert(asset_.warnings.end(), warnings_.begin(), warnings_.end());
    NameCopiesApart();

    const glm::dmat3 z_up(1, 0, 0, 0, 0, -1, 0, 1, 0);
    Recenter(std::move(places_), asset_, z_up * metres_per_unit_);
    Reorient(glm::mat3(z_up), static_cast<float>(metres_per_unit_), asset_);
    return std::move(asset_);
  }

 private:
  absl::StatusOr<const Part*> Open(const Bundle::File& file) {
    const auto [place, is_new] = parts_.try_emplace(&file);
    Part& part = place->second;
    if (!is_new) return &part;
    ORRERY_RETURN_IF_ERROR(xml::Parse(PlainText(file.bytes), part.document));
    const xml::XMLElement* const model = part.document.RootElement();
    if (model == nullptr || xml::LocalName(model->Name()) != "model") {
      return InvalidArgument("INVALID_MODEL", "it is not a zip with a 3D model part");
    }
    part.properties.emplace(*model, surfaces_);
    for (const xml::XMLElement* object : xml::Descendants(*model, "object")) {
      part.objects.emplace(xml::AttributeOf(*object, "id"), object);
    }
    return &part;
  }

  // Adds a node for an item of the build or a component, and those of its own components.
  absl::Status AddUse(const xml::XMLElement& use, const Part* part, int parent, int depth) {
    if (depth == kMaxComponentDepth || asset_.nodes.size() == kMaxComponents) {
      return InvalidArgument("INVALID_MODEL",
                             "an object contains itself, or there are more than %d components",
                             kMaxComponents);
    }
    if (const std::string path = xml::AttributeOf(use, "path"); !path.empty()) {
      const Bundle::File* const file = bundle_.Find(path);
      if (file == nullptr)
        return InvalidArgument("MISSING_FILE", "it lacks its part %s", Quoted(path));
      const absl::StatusOr<const Part*> other = Open(*file);
      ORRERY_RETURN_IF_ERROR(Within(Quoted(path), other.status()));
      part = *other;
    }
    const std::string id = xml::AttributeOf(use, "objectid");
    const auto found = part->objects.find(id);
    if (found == part->objects.end()) {
      return InvalidArgument("INVALID_MODEL", "line %d: there is no object %s", use.GetLineNum(),
                             Quoted(id));
    }
    const xml::XMLElement& object = *found->second;
    const std::string name = xml::AttributeOf(object, "name");
    const auto node = static_cast<int>(asset_.nodes.size());
    ORRERY_ASSIGN_OR_RETURN(const glm::dmat4 matrix, TransformOf(use));
    ORRERY_ASSIGN_OR_RETURN(const int mesh, MeshOf(object, *part));
    const Transform rest = Decompose(matrix);
    if (glm::distance(rest.Apply(glm::dvec3(1)), glm::dvec3(matrix * glm::dvec4(1))) >
        0.01 * glm::length(rest.scale)) {
      warnings_.emplace("the transform of an object shears, and that is left out");
    }
    places_.node_positions[node] = rest.position;
    asset_.nodes.push_back({.name = name.empty() ? "object" + id : name,
                            .parent = parent,
                            .rest = {rest.position, glm::quat(rest.rotation), rest.scale},
                            .mesh = mesh});
    if (const xml::XMLElement* components = object.FirstChildElement("components")) {
      for (const xml::XMLElement* component : xml::Descendants(*components, "component")) {
        ORRERY_RETURN_IF_ERROR(AddUse(*component, part, node, depth + 1));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int> MeshOf(const xml::XMLElement& object, const Part& part) {
    const auto [place, is_new] = meshes_.try_emplace(&object, kNone);
    if (!is_new) return place->second;
    ORRERY_ASSIGN_OR_RETURN(ObjectMesh read, ReadMesh(object, *part.properties, metres_per_unit_));
    if (read.mesh.primitives.empty()) {
      if (!xml::Descendants(object, "booleanshape").empty()) {
        warnings_.emplace("an object made by Boolean operations is left out; export it as a mesh");
      }
      return kNone;
    }
    if (read.mesh.primitives.back().topology == Topology::kLines) {
      warnings_.emplace("the beams of a lattice are shown as lines");
    }
    place->second = static_cast<int>(asset_.meshes.size());
    places_.mesh_origins[place->second] = read.origin;
    asset_.meshes.push_back(std::move(read.mesh));
    return place->second;
  }

  // Copies of an object have its name, which is no cause for a warning.
  void NameCopiesApart() {
    std::vector<std::string> names(asset_.nodes.size());
    std::ranges::transform(asset_.nodes, names.begin(), &Asset::Node::name);
    MakeUnique(names, "node");
    for (size_t node = 0; node < names.size(); ++node) asset_.nodes[node].name = names[node];
  }

  const Bundle& bundle_;
  double metres_per_unit_ = 1;
  std::map<const Bundle::File*, Part> parts_;
  std::map<const xml::XMLElement*, int> meshes_;
  std::vector<Surface> surfaces_ = {PlainSurface(/*under_vertex_colors=*/false),
                                    PlainSurface(/*under_vertex_colors=*/true)};
  std::set<std::string> warnings_;
  ExactPlaces places_;
  Asset asset_;
};

}  // namespace
}  // namespace threemf

absl::StatusOr<Asset> Import3mf(const Bundle& bundle) {
  return threemf::PackageReader(bundle).Read();
}

}  // namespace orrery::assets
