#include "assets/import/fbx/fbx.h"

#include <algorithm>
#include <glm/matrix.hpp>

#include "assets/bundle/encodings.h"
#include "assets/import/convert/recenter.h"
#include "assets/import/convert/reorient.h"
#include "assets/import/fbx/animation.h"
#include "assets/import/fbx/meshes.h"
#include "assets/import/fbx/morphs.h"
#include "assets/import/fbx/visibility.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace fbx {
namespace {

absl::StatusOr<Document> Parse(std::string_view bytes) {
  ORRERY_ASSIGN_OR_RETURN(Document document, bytes.starts_with("Kaydara FBX Binary")
                                                 ? ParseBinary(bytes)
                                                 : ParseText(PlainText(bytes)));
  if (document.version < 6000) {
    return InvalidArgument("UNSUPPORTED_VERSION",
                           "version %d is too old; export it as 6.1 or later", document.version);
  }
  if (!document.root["Objects"] || document.root["Connections"].children.empty()) {
    return InvalidArgument("INVALID_MODEL", "it is cut short: Objects or Connections is missing");
  }
  return document;
}

// Takes the file's right, up and front to +X, +Y and +Z.
glm::mat3 AxesOf(const Object& settings) {
  constexpr const char* kNames[] = {"CoordAxis", "UpAxis", "FrontAxis"};
  glm::mat3 axes(0);
  for (int ours = 0; ours < 3; ++ours) {
    const double theirs = settings.Number(kNames[ours], ours);
    if (!(theirs >= 0 && theirs <= 2)) return glm::mat3(1);
    axes[static_cast<int>(theirs)][ours] =
        settings.Number(std::string(kNames[ours]) + "Sign", 1) < 0 ? -1 : 1;
  }
  return glm::determinant(axes) == 0 ? glm::mat3(1) : axes;
}

double MetresPerUnit(const Object& settings) {
  const double centimetres = settings.Number("UnitScaleFactor", 1);
  return std::isnormal(centimetres) ? std::abs(centimetres) / 100 : 0.01;
}

ExactPlaces PlacesOf(const Hierarchy& hierarchy) {
  const Take no_take;
  const TakeEvaluator at_rest(hierarchy, no_take);
  ExactPlaces places;
  for (int node = 0; node < std::ssize(hierarchy.models); ++node) {
    places.node_positions[node] = at_rest.Evaluate(node, 0).local.position;
  }
  return places;
}

// A model has one way of skinning, and a file one for each mesh.
void ChooseSkinning(const ObjectGraph& graph, Asset& asset) {
  int linear = 0;
  int dual = 0;
  int blended = 0;
  for (const Object* deformer : graph.All("Deformer")) {
    if (deformer->subtype != "Skin") continue;
    std::string_view type = (*deformer->record)["SkinningType"].Text();
    // 3ds Max calls every skin a blend, and gives each vertex its share of dual quaternions.
    const std::vector<double> shares = (*deformer->record)["BlendWeights"].Numbers();
    if (type == "Blend" && std::ranges::count(shares, 0) == std::ssize(shares)) type = "Linear";
    if (type == "Blend" && std::ranges::count(shares, 1) == std::ssize(shares)) {
      type = "DualQuaternion";
    }
    ++(type == "DualQuaternion" ? dual : (type == "Blend" ? blended : linear));
  }
  if (dual > 0 && linear + blended == 0) {
    asset.skinning = Skinning::kDualQuaternion;
  } else if (dual + blended > 0) {
    asset.warnings.emplace_back(
        "it mixes linear and dual-quaternion skinning; one is used for the whole model");
  }
}

bool IsSkinned(const Object& model) {
  const Object* geometry = GeometryOf(model);
  return geometry && !geometry->Parts("Deformer", "Skin").empty();
}

bool MovesItself(const Object& model, std::span<const Take> takes) {
  return std::ranges::any_of(takes, [&](const Take& take) {
    return std::ranges::any_of(
        std::array{"Lcl Translation", "Lcl Rotation", "Lcl Scaling"},
        [&](const char* name) { return Property(take, model, name).Changes(); });
  });
}

// What changes the look of a file in its authoring tool, and not here.
void WarnOfOmissions(const ObjectGraph& graph, std::span<const Take> takes, Asset& asset) {
  const auto warn_of = [&](std::string_view type, std::string_view warning, const auto& applies) {
    const std::vector<const Object*> objects = graph.All(type);
    const auto found = std::ranges::find_if(objects, [&](const Object* o) { return applies(*o); });
    if (found == objects.end()) return;
    asset.warnings.push_back(absl::StrFormat("%s %s", Quoted((*found)->name), warning));
  };
  warn_of("Constraint", "is a constraint, which is ignored; bake the animation when exporting",
          [](const Object& o) { return o.subtype != "Character"; });
  warn_of("Deformer", "is a vertex cache, which is ignored; export bones or blend shapes instead",
          [](const Object& o) { return o.subtype == "VertexCacheDeformer"; });
  warn_of("Geometry", "has several skins; only the first is used",
          [](const Object& o) { return o.Parts("Deformer", "Skin").size() > 1; });
  warn_of("Model", "is skinned, so it follows its bones and ignores its own keys",
          [&](const Object& o) { return IsSkinned(o) && MovesItself(o, takes); });
  warn_of("Model", "shares a skinned mesh, so all its copies stand where the bones are",
          [](const Object& o) { return IsSkinned(o) && GeometryOf(o)->owners.size() > 1; });
  warn_of("Model", "is a NURBS or patch surface, which is left out; convert it to polygons",
          [](const Object& o) {
            return o.subtype.ends_with("Surface") || o.subtype == "Nurb" || o.subtype == "Patch";
          });
  warn_of("Model", "has animated visibility, which is ignored; scale it to zero instead",
          [&](const Object& o) {
            return std::ranges::any_of(
                takes, [&](const Take& take) { return Property(take, o, "Visibility").Changes(); });
          });
}

absl::StatusOr<Asset> Import(const Bundle& bundle) {
  ORRERY_ASSIGN_OR_RETURN(const Document document, Parse(bundle.main().bytes));
  const ObjectGraph graph(document);
  ORRERY_ASSIGN_OR_RETURN(const Hierarchy hierarchy, ReadHierarchy(graph));
  const std::vector<Take> takes = ReadTakes(graph);

  Asset asset;
  AddNodesAndClips(hierarchy, takes, asset);
  Materials materials(graph);
  const double unit = MetresPerUnit(graph.settings());
  ExactPlaces places = PlacesOf(hierarchy);
  ORRERY_RETURN_IF_ERROR(AddMeshes(hierarchy, unit, materials, places, asset));
  HideInvisibleNodes(document, hierarchy, takes, asset);
  ORRERY_RETURN_IF_ERROR(AddMaterials(materials.surfaces(), bundle, asset));
  ChooseSkinning(graph, asset);
  WarnOfOmissions(graph, takes, asset);
  const glm::mat3 axes = AxesOf(graph.settings());
  Recenter(std::move(places), asset, glm::dmat3(axes) * unit);
  Reorient(axes, static_cast<float>(unit), asset);
  return asset;
}

}  // namespace
}  // namespace fbx

absl::StatusOr<Asset> ImportFbx(const Bundle& bundle) { return fbx::Import(bundle); }

}  // namespace orrery::assets
