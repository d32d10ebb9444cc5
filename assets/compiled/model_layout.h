// The layout of a Model, which compiled and packed models share.

#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <string_view>

#include "assets/compiled/layout.h"
#include "sim/model/model.h"

namespace orrery::assets {

// These are the fields of version 1, which never change. sections.h has what was added since.
ORRERY_ENUM_LAYOUT(AlphaMode::kBlend);
ORRERY_ENUM_LAYOUT(Topology::kPoints);
ORRERY_ENUM_LAYOUT(Track::Interpolation::kCubic);
ORRERY_ENUM_LAYOUT(Track::Property::kMorphWeights);
ORRERY_ENUM_LAYOUT(Wrap::kMirror);

ORRERY_LAYOUT(Box, v.min, v.max);
ORRERY_LAYOUT(Sphere, v.center, v.radius);
ORRERY_LAYOUT(NodeTransform, v.position, v.rotation.x, v.rotation.y, v.rotation.z, v.rotation.w,
              v.scale);

ORRERY_LAYOUT(MorphRange, v.first, v.count);
ORRERY_LAYOUT(Skeleton, v.parents, v.names, v.source_indices, v.rest, v.morph_ranges, v.morph_names,
              v.rest_morph_weights);
ORRERY_LAYOUT(Marker, v.name, v.time);
ORRERY_LAYOUT(Track, v.node, v.property, v.interpolation, v.times, v.values);
ORRERY_LAYOUT(Clip, v.name, v.duration, v.markers, v.tracks);
ORRERY_LAYOUT(Rig, v.skeleton, v.clips, v.box, v.sphere, v.part_boxes, v.node_reaches,
              v.morph_reaches);

ORRERY_LAYOUT(MorphTarget, v.positions, v.normals);
ORRERY_LAYOUT(LevelOfDetail, v.indices, v.error);
ORRERY_LAYOUT(Primitive, v.topology, v.material, v.positions, v.normals, v.tangents, v.uvs[0],
              v.uvs[1], v.colors, v.influences, v.joints, v.weights, v.morph_targets, v.indices,
              v.levels);
ORRERY_LAYOUT(Mesh, v.name, v.primitives, v.morph_target_names);
ORRERY_LAYOUT(Skin, v.joints, v.inverse_bind_matrices);
ORRERY_LAYOUT(Part, v.node, v.mesh, v.skin);

ORRERY_LAYOUT(Image, v.width, v.height, v.rgba, v.file);
ORRERY_LAYOUT(Texture, v.image, v.uv_set, v.wrap_u, v.wrap_v, v.nearest, v.mipmaps, v.offset,
              v.rotation_radians, v.scale);
ORRERY_LAYOUT(Material, v.name, v.base_color, v.base_color_texture, v.metallic, v.roughness,
              v.metallic_roughness_texture, v.normal_texture, v.normal_scale, v.occlusion_texture,
              v.occlusion_strength, v.emissive, v.emissive_texture, v.alpha_mode, v.alpha_cutoff,
              v.double_sided, v.unlit);

// A model's fields, with `images` in the place of its own, so that a packed model can differ in
// those.
void ModelFields(auto& visit, auto& v, auto& images) {
  visit(v.rig, v.parts, v.meshes, v.skins, v.materials, images, v.skinning, v.warnings);
}

template <>
struct Layout<Model> {
  static void Fields(auto& visit, auto& v) { ModelFields(visit, v, v.images); }
};

// Reads the header that both forms start with: `magic`, and a version that can be read.
absl::Status ReadMagicAndVersion(LayoutReader& read, uint64_t magic);

absl::Status DamagedModel(std::string_view cause);

}  // namespace orrery::assets
