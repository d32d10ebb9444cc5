#include "assets/compiled/compiled.h"

#include <absl/strings/escaping.h>
#include <openssl/sha.h>

#include "assets/compiled/layout.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"

namespace orrery::assets {

// Any change here needs a new kCompiledModelVersion.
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

ORRERY_LAYOUT(Model, v.rig, v.parts, v.meshes, v.skins, v.materials, v.images, v.skinning,
              v.warnings);

namespace {

constexpr uint64_t kMagic = 0x4D'5952'4552'524F;  // "ORRERYM" and a zero.

absl::Status Damaged(std::string_view cause) {
  return DataLoss("BAD_COMPILED_MODEL", "the compiled model is damaged (%s); import it again",
                  cause);
}

}  // namespace

std::string SaveCompiledModel(const Model& model) {
  LayoutWriter write;
  write(kMagic, kCompiledModelVersion, model);
  return std::move(write).Finish();
}

absl::StatusOr<std::shared_ptr<const Model>> LoadCompiledModel(std::string_view bytes) {
  LayoutReader read(bytes);
  uint64_t magic = 0;
  uint32_t version = 0;
  read(magic, version);
  if (!read.ok() || magic != kMagic) return Damaged("it has no header");
  if (version != kCompiledModelVersion) {
    return FailedPrecondition(
        "COMPILED_MODEL_VERSION",
        "the compiled model has version %d, and this Orrery reads version %d; %s", version,
        kCompiledModelVersion,
        version > kCompiledModelVersion ? "upgrade Orrery" : "import its source again");
  }

  auto model = std::make_shared<Model>();
  read(*model);
  if (!read.finished()) return Damaged("its contents do not fit its size");
  if (const absl::Status status = RestoreModel(*model); !status.ok()) {
    return Damaged(std::string(status.message()));
  }
  return model;
}

std::string ContentHash(std::string_view bytes) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest);
  return absl::BytesToHexString({reinterpret_cast<const char*>(digest), sizeof digest});
}

}  // namespace orrery::assets
