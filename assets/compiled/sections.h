// What a compiled model holds beyond the fields of version 1. Each section follows its tag, in the
// order of the tags, and is left out unless the model needs it. So a model that needs none has the
// bytes and the hash that it has always had.

#pragma once

#include <algorithm>
#include <cstdint>

#include "assets/compiled/compiled.h"
#include "assets/compiled/model_layout.h"

namespace orrery::assets {

ORRERY_LAYOUT(Specular, v.factor, v.texture, v.color, v.color_texture);
ORRERY_LAYOUT(Transmission, v.factor, v.texture);
ORRERY_LAYOUT(Volume, v.thickness, v.thickness_texture, v.attenuation_color,
              v.attenuation_distance);
ORRERY_LAYOUT(Clearcoat, v.factor, v.texture, v.roughness, v.roughness_texture, v.normal_texture,
              v.normal_scale);
ORRERY_LAYOUT(Sheen, v.color, v.color_texture, v.roughness, v.roughness_texture);

// Calls `section(tag, needed, fields)` for each, where `fields(visit)` visits what it holds. A
// section that has been released never changes.
void ForEachSection(auto& model, auto section) {
  section(1, std::ranges::any_of(model.materials, &Material::HasExtensions), [&](auto& visit) {
    for (auto& v : model.materials) {
      visit(v.ior, v.specular, v.transmission, v.volume, v.clearcoat, v.sheen);
    }
  });
  section(2, !model.ktx2_images.empty(), [&](auto& visit) {
    visit(model.ktx2_images);
    for (auto& material : model.materials) {
      for (auto* texture : TexturesOf(material)) visit(texture->ktx2);
    }
  });
  section(3, !model.variants.empty(), [&](auto& visit) {
    visit(model.variants);
    for (auto& mesh : model.meshes) {
      for (auto& primitive : mesh.primitives) visit(primitive.variant_materials);
    }
  });
  section(4, !model.hidden_nodes.empty(), [&](auto& visit) { visit(model.hidden_nodes); });
}

// The earliest version that holds all of `model`.
inline uint32_t VersionOf(const Model& model) {
  bool any = false;
  ForEachSection(model, [&](uint32_t /*tag*/, bool needed, auto /*fields*/) { any |= needed; });
  return any ? kCompiledModelVersion : kFirstCompiledModelVersion;
}

template <typename Sink>
void WriteSections(BasicLayoutWriter<Sink>& write, const Model& model) {
  ForEachSection(model, [&](uint32_t tag, bool needed, auto fields) {
    if (!needed) return;
    write(tag);
    fields(write);
  });
}

// It stops before a tag that is unknown or out of order, which leaves `read` unfinished.
inline void ReadSections(LayoutReader& read, Model& model) {
  ForEachSection(model, [&](uint32_t tag, bool /*needed*/, auto fields) {
    LayoutReader ahead = read;
    uint32_t next = 0;
    ahead(next);
    if (!ahead.ok() || next != tag) return;
    read = ahead;
    fields(read);
  });
}

}  // namespace orrery::assets
