#include "assets/import/fbx/meshes.h"

#include <algorithm>
#include <glm/gtc/type_ptr.hpp>
#include <limits>
#include <map>

#include "assets/import/convert/influences.h"
#include "assets/import/fbx/morphs.h"
#include "assets/import/fbx/polygons.h"
#include "sim/base/error.h"

namespace orrery::assets::fbx {
namespace {

// It moves a node's mesh but not its children, so it goes into the vertices.
Transform GeometricTransform(const Object& model) {
  return {model.Vector("GeometricTranslation"), FromEuler(model.Vector("GeometricRotation")),
          model.Vector("GeometricScaling", glm::dvec3(1))};
}

void Bake(const Transform& transform, Primitive& primitive) {
  if (transform == Transform()) return;
  const glm::dvec3& s = transform.scale;
  const bool mirrors = s.x * s.y * s.z < 0;
  // The inverse of the scale up to a factor, without a division.
  const glm::dvec3 across = glm::dvec3(s.y * s.z, s.z * s.x, s.x * s.y) * (mirrors ? -1.0 : 1.0);
  for (size_t i = 0; i < primitive.normals.size(); ++i) {
    const double length = std::max(glm::length(across * glm::dvec3(primitive.normals[i])), 1e-30);
    const auto carry = [&](glm::vec3& n) {
      n = transform.rotation * (across * glm::dvec3(n)) / length;
    };
    carry(primitive.normals[i]);
    for (MorphTarget& target : primitive.morph_targets) {
      if (!target.normals.empty()) carry(target.normals[i]);
    }
  }
  for (glm::vec3& position : primitive.positions) position = transform.Apply(position);
  for (MorphTarget& target : primitive.morph_targets) {
    for (glm::vec3& offset : target.positions)
      offset = transform.rotation * (s * glm::dvec3(offset));
  }
  for (size_t i = 0; mirrors && i < primitive.indices.size(); i += 3) {
    std::swap(primitive.indices[i + 1], primitive.indices[i + 2]);
  }
}

// A shape lists only the points that it moves. This has an offset for each, or none if all are 0.
std::vector<glm::vec3> OffsetsOf(const Record& shape, std::string_view field, size_t point_count) {
  const std::vector<int> points = IndicesIn(shape["Indexes"]);
  const std::vector<double> numbers = shape[field].Numbers();
  if (std::ranges::all_of(numbers, [](double number) { return number == 0; })) return {};
  std::vector<glm::vec3> offsets(point_count, glm::vec3(0));
  for (size_t i = 0; i < std::min(points.size(), numbers.size() / 3); ++i) {
    if (static_cast<size_t>(points[i]) < point_count)
      offsets[points[i]] = glm::make_vec3(&numbers[3 * i]);
  }
  return offsets;
}

template <typename T>
std::vector<T> ByVertex(const std::vector<T>& by_point, const PolygonGroup& group) {
  std::vector<T> by_vertex;
  if (by_point.empty()) return by_vertex;
  by_vertex.reserve(group.points.size());
  for (const uint32_t point : group.points) by_vertex.push_back(by_point[point]);
  return by_vertex;
}

void AddMorphTargets(const Object& model, Polygons& polygons, Mesh& mesh) {
  for (const MorphChannel& channel : MorphChannelsOf(model)) {
    for (const MorphChannel::Shape& shape : channel.shapes) {
      mesh.morph_target_names.push_back(shape.name);
      const auto positions = OffsetsOf(*shape.record, "Vertices", polygons.point_count);
      const auto normals = OffsetsOf(*shape.record, "Normals", polygons.point_count);
      for (PolygonGroup& group : polygons.groups) {
        MorphTarget& target = group.primitive.morph_targets.emplace_back();
        target.positions = ByVertex(positions, group);
        if (!group.primitive.normals.empty()) target.normals = ByVertex(normals, group);
      }
    }
  }
}

// Sets the groups' influences. The skin has no joints if the geometry has no usable cluster.
Skin ReadSkin(const Object& geometry, int node, const Hierarchy& hierarchy, Polygons& polygons) {
  const std::vector<const Object*> deformers = geometry.Parts("Deformer", "Skin");
  if (deformers.empty()) return {};

  Skin skin;
  std::vector<std::vector<Influence>> by_point(polygons.point_count);
  for (const Object* cluster : deformers.front()->Parts("Deformer", "Cluster")) {
    const Record& record = *cluster->record;
    const std::vector<const Object*> bones = cluster->Parts("Model");
    const std::vector<int> points = IndicesIn(record["Indexes"]);
    const std::vector<double> weights = record["Weights"].Numbers();
    // From the mesh's node to the bone, as they stood when they were bound.
    const std::vector<double> matrix = record["Transform"].Numbers();
    if (bones.empty() || !hierarchy.indices.contains(bones.front()) || matrix.size() != 16)
      continue;
    if (skin.joints.size() == std::numeric_limits<uint16_t>::max()) break;

    for (size_t i = 0; i < std::min(points.size(), weights.size()); ++i) {
      if (static_cast<size_t>(points[i]) >= by_point.size() || !(weights[i] > 0)) continue;
      by_point[points[i]].push_back(
          {static_cast<uint16_t>(skin.joints.size()), static_cast<float>(weights[i])});
    }
    skin.joints.push_back(hierarchy.indices.at(bones.front()));
    skin.inverse_bind_matrices.emplace_back(glm::make_mat4(matrix.data()));
  }
  if (skin.joints.empty()) return skin;

  for (PolygonGroup& group : polygons.groups) {
    SetInfluences(ByVertex(by_point, group), skin.joints.size(), group.primitive);
  }
  // A vertex that no bone holds stays with the mesh's own node.
  if (std::ranges::any_of(by_point, &std::vector<Influence>::empty)) {
    skin.joints.push_back(node);
    skin.inverse_bind_matrices.emplace_back(1);
  }
  return skin;
}

absl::Status AddMesh(const Object& geometry, int node, const Hierarchy& hierarchy,
                     double metres_per_unit, Materials& materials, ExactPlaces& places,
                     Asset& asset) {
  const Object& model = *hierarchy.models[node];
  ORRERY_ASSIGN_OR_RETURN(Polygons polygons, ReadPolygons(*geometry.record, metres_per_unit));
  if (polygons.groups.empty()) return absl::OkStatus();

  Mesh mesh = {.name = geometry.name.empty() ? model.name : geometry.name};
  AddMorphTargets(model, polygons, mesh);
  if (Skin skin = ReadSkin(geometry, node, hierarchy, polygons); !skin.joints.empty()) {
    asset.nodes[node].skin = static_cast<int>(asset.skins.size());
    asset.skins.push_back(std::move(skin));
  }
  Transform geometric = GeometricTransform(model);
  if (polygons.origin != glm::dvec3(0)) {
    places.mesh_origins[static_cast<int>(asset.meshes.size())] = geometric.Apply(polygons.origin);
    geometric.position = glm::dvec3(0);
  }
  for (PolygonGroup& group : polygons.groups) {
    group.primitive.material = materials.Use(model, polygons, group);
    // Beside a texture, vertex colours are nearly always a shader's data and not paint.
    if (!materials.surfaces()[group.primitive.material].color_map.name.empty()) {
      group.primitive.colors.clear();
    }
    Bake(geometric, group.primitive);
    mesh.primitives.push_back(std::move(group.primitive));
  }
  asset.nodes[node].mesh = static_cast<int>(asset.meshes.size());
  asset.meshes.push_back(std::move(mesh));
  return absl::OkStatus();
}

// The children of a LodGroup are versions of one thing. We keep the first, and make our own.
std::vector<bool> CoarserLevels(const Hierarchy& hierarchy) {
  std::vector<bool> coarser(hierarchy.models.size());
  for (size_t node = 0; node < coarser.size(); ++node) {
    const int parent = hierarchy.parents[node];
    if (parent == kNone) continue;
    const Object& group = *hierarchy.models[parent];
    coarser[node] = coarser[parent] || (group.subtype == "LodGroup" &&
                                        group.Parts("Model").front() != hierarchy.models[node]);
  }
  return coarser;
}

}  // namespace

absl::Status AddMeshes(const Hierarchy& hierarchy, double metres_per_unit, Materials& materials,
                       ExactPlaces& places, Asset& asset) {
  const std::vector<bool> coarser = CoarserLevels(hierarchy);
  // The first node with each geometry and list of materials, whose mesh later ones can share.
  std::map<std::pair<const Object*, std::vector<const Object*>>, int> firsts;
  for (int node = 0; node < std::ssize(hierarchy.models); ++node) {
    const Object& model = *hierarchy.models[node];
    const Object* geometry = GeometryOf(model);
    if (!geometry || coarser[node]) continue;

    const int first = firsts.try_emplace({geometry, model.Parts("Material")}, node).first->second;
    if (first != node && asset.nodes[first].skin == kNone &&
        GeometricTransform(model) == GeometricTransform(*hierarchy.models[first])) {
      asset.nodes[node].mesh = asset.nodes[first].mesh;
    } else {
      ORRERY_RETURN_IF_ERROR(
          Within("mesh " + Quoted(model.name),
                 AddMesh(*geometry, node, hierarchy, metres_per_unit, materials, places, asset)));
    }
  }
  return absl::OkStatus();
}

}  // namespace orrery::assets::fbx
