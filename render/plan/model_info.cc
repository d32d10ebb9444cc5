#include "render/plan/model_info.h"

#include <algorithm>

#include "render/frame/poses.h"
#include "render/plan/blobs.h"

namespace orrery::render {
namespace {

constexpr int64_t kFewestTrianglesForProxy = 32;

const Material& MaterialOf(const Model& model, const Primitive& primitive, int variant) {
  static const auto* const kDefault = new Material;
  const int material = primitive.MaterialIn(variant);
  return material == kNone ? *kDefault : model.materials[material];
}

Extent RestExtent(const ModelInfo& info) {
  Extent extent;
  for (const ModelInfo::Piece& piece : info.pieces) {
    const Shape& shape = info.shapes[piece.shape];
    if (piece.skin == kNone) {
      extent.Include(info.rest_matrices[piece.node] * shape.extent);
      continue;
    }
    const Skin& skin = info.model->skins[piece.skin];
    for (const auto& [joint, joint_extent] : shape.joint_extents) {
      extent.Include(info.rest_matrices[skin.joints[joint]] * skin.inverse_bind_matrices[joint] *
                     joint_extent);
    }
  }
  return extent;
}

Shape ProxyShape(const Proxy& proxy, const Primitive& primitive) {
  Shape shape = Shape::Of(primitive, proxy.materials[primitive.material]);
  shape.is_proxy = true;
  shape.closed = proxy.closed;
  for (int level = 0; level < shape.level_count(); ++level) {
    const std::vector<uint32_t>& indices = shape.IndicesAt(level);
    shape.vertex_ranges.emplace_back(indices.empty() ? 0 : std::ranges::min(indices),
                                     indices.empty() ? 0 : std::ranges::max(indices) + 1);
  }
  return shape;
}

bool HasFineReflections(const Material& material) {
  return material.HasExtensions() || material.normal_texture.image != kNone ||
         material.metallic_roughness_texture.image != kNone ||
         material.occlusion_texture.image != kNone;
}

}  // namespace

ModelInfo::ModelInfo(const Model& model, int variant)
    : model(&model), rest_matrices(RestMatrices(model.rig.skeleton)) {
  std::vector<int> first_shapes;  // For each mesh, and one past the last.
  for (const Mesh& mesh : model.meshes) {
    first_shapes.push_back(std::ssize(shapes));
    for (const Primitive& primitive : mesh.primitives) {
      if (primitive.indices.empty()) continue;
      shapes.push_back(Shape::Of(primitive, MaterialOf(model, primitive, variant)));
    }
  }
  first_shapes.push_back(std::ssize(shapes));

  for (const Part& part : model.parts) {
    for (int shape = first_shapes[part.mesh]; shape < first_shapes[part.mesh + 1]; ++shape) {
      pieces.push_back({shape, part.node, shapes[shape].influences > 0 ? part.skin : kNone});
    }
  }
  std::ranges::stable_sort(pieces, {}, &Piece::skin);
  rest_extent = RestExtent(*this);
  suits_blob = SuitsBlob(*this);
}

const ModelInfo::ProxyInfo& ModelInfo::ProxyFor(Occluders occluders) const {
  std::optional<ProxyInfo>& info = proxies_[static_cast<size_t>(occluders)];
  if (info) return *info;

  info.emplace();
  std::vector<ProxyPart> parts;
  for (const Piece& piece : pieces) {
    const Shape& shape = shapes[piece.shape];
    const ProxyPart part{shape.primitive, shape.material, piece.node,
                         piece.skin == kNone ? nullptr : &model->skins[piece.skin]};
    const bool fits = FitsInProxy(part, rest_matrices);
    info->replaces.push_back(fits);
    if (!fits) continue;
    parts.push_back(part);
    info->triangles_replaced += shape.TrianglesAt(0);
    info->loses_reflections |= HasFineReflections(*shape.material);
  }
  if (info->triangles_replaced < kFewestTrianglesForProxy) return *info;
  info->proxy = BuildProxy(parts, model->images, rest_matrices, occluders);
  for (const Primitive& primitive : info->proxy.primitives) {
    info->shapes.push_back(ProxyShape(info->proxy, primitive));
  }
  // A level is chosen by these, and the shapes meet without cracks only at the same level.
  const auto largest = std::ranges::max_element(
      info->shapes, {}, [](const Shape& shape) { return shape.TrianglesAt(0); });
  for (Shape& shape : info->shapes) shape.triangle_sizes = largest->triangle_sizes;
  return *info;
}

}  // namespace orrery::render
