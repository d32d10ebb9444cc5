// Reads a model's material at a pixel.

layout(binding = MAP_BASE_COLOR) uniform sampler2D base_color_map;
layout(binding = MAP_METALLIC_ROUGHNESS) uniform sampler2D metallic_roughness_map;
layout(binding = MAP_NORMAL) uniform sampler2D normal_map;
layout(binding = MAP_OCCLUSION) uniform sampler2D occlusion_map;
layout(binding = MAP_EMISSIVE) uniform sampler2D emissive_map;

// A map of one of the extensions, or white if there is none. UnitOf in blocks.h gives the units.
#if EXTENSION_MAPS
#define DECLARE_MAP(map, unit, name)                  \
  layout(binding = unit) uniform sampler2D name##_;  \
  vec4 name() { return HAS_MAP(map) ? texture(name##_, Coordinates(map, v_uv_sets)) : vec4(1.0); }
#else
#define DECLARE_MAP(map, unit, name) \
  vec4 name() { return vec4(1.0); }
#endif
DECLARE_MAP(MAP_SPECULAR, 18, SpecularMap)
DECLARE_MAP(MAP_SPECULAR_COLOR, 19, SpecularColorMap)
DECLARE_MAP(MAP_TRANSMISSION, 20, TransmissionMap)
DECLARE_MAP(MAP_THICKNESS, 21, ThicknessMap)
DECLARE_MAP(MAP_COAT, 22, CoatMap)
DECLARE_MAP(MAP_COAT_ROUGHNESS, 23, CoatRoughnessMap)
DECLARE_MAP(MAP_COAT_NORMAL, 24, CoatNormalMap)
DECLARE_MAP(MAP_SHEEN_COLOR, 25, SheenColorMap)
DECLARE_MAP(MAP_SHEEN_ROUGHNESS, 26, SheenRoughnessMap)

#if NEEDS_POSITION
// Of the side that is seen.
vec3 SurfaceNormal() {
#if NORMALS
  return Unit(DOUBLE_SIDED == 1 && !gl_FrontFacing ? -v_normal : v_normal);
#else
  // Rows run down the picture.
  return Unit(cross(dFdy(v_position), dFdx(v_position)));
#endif
}
#endif

#if LIGHT >= LIGHT_PIXEL
vec3 Emission() {
  vec3 emissive = MATERIAL(emissive);
#if HAS_MAP(MAP_EMISSIVE)
  emissive *= texture(emissive_map, v_emissive_uv).rgb;
#endif
  return emissive;
}

vec2 RoughnessAndMetalness() {
  vec2 factors = vec2(MATERIAL(roughness), MATERIAL(metallic));
#if HAS_MAP(MAP_METALLIC_ROUGHNESS)
  factors *= texture(metallic_roughness_map, v_metallic_roughness_uv).gb;
#endif
  return factors;
}
#endif

#if LIGHT == LIGHT_PHYSICAL
// `normal`, turned by the `texel` that a normal map has at `uv`.
vec3 MappedNormal(vec3 normal, vec2 uv, vec3 texel, float scale) {
  float side = DOUBLE_SIDED == 1 && !gl_FrontFacing ? -1.0 : 1.0;
#if TANGENTS
  vec3 tangent = Unit(v_tangent.xyz);
  vec3 bitangent = cross(normal * side, tangent) * v_tangent.w;
#else
  // Where u grows and where v shrinks, since a map's green points up the image.
  mat2 steps = mat2(dFdx(uv), dFdy(uv));
  mat2x3 along = mat2x3(dFdx(v_position), dFdy(v_position)) * sign(determinant(steps));
  vec3 tangent = along * vec2(steps[1].y, -steps[0].y);
  vec3 bitangent = along * vec2(steps[1].x, -steps[0].x);
  tangent = Unit(tangent - normal * dot(normal, tangent));
  bitangent = Unit(bitangent - normal * dot(normal, bitangent));
#endif
  vec3 bump = texel * 2.0 - 1.0;
  bump.xy *= scale * side;
  return Unit(mat3(tangent, bitangent, normal) * bump);
}

Surface SurfaceOf(vec3 base) {
  vec3 normal = SurfaceNormal();
  vec2 rough_metal = RoughnessAndMetalness();
  float metallic = rough_metal.y;
#if SPECULAR
  float strength = material.specular * SpecularMap().a;
  vec3 head_on = min(material.reflectance * SpecularColorMap().rgb, 1.0) * strength;
#else
  const float strength = 1.0;
  const vec3 head_on = vec3(0.04);
#endif

  Surface surface;
  surface.to_eye = -Unit(mix(SCENE(forward), v_position, SCENE(perspective)));
  surface.diffuse = base * (1.0 - metallic);
  surface.dielectric = max(head_on.r, max(head_on.g, head_on.b));
  surface.transmission = TRANSMISSION == 1 ? material.transmission * TransmissionMap().r : 0.0;
  surface.gloss = Gloss(normal, rough_metal.x, mix(head_on, base, metallic),
                        SPECULAR == 1 ? mix(strength, 1.0, metallic) : 1.0);
#if HAS_MAP(MAP_NORMAL)
  surface.gloss.normal = MappedNormal(normal, v_normal_uv, texture(normal_map, v_normal_uv).xyz,
                                      MATERIAL(normal_scale));
#endif
#if SHEEN
  surface.sheen = material.sheen * SheenColorMap().rgb;
  surface.sheen_roughness = max(material.sheen_roughness * SheenRoughnessMap().a, 0.07);
#endif
#if CLEARCOAT
  surface.coat = material.coat * CoatMap().r;
  surface.coat_gloss = Gloss(normal, material.coat_roughness * CoatRoughnessMap().g, vec3(0.04), 1.0);
#endif
#if HAS_MAP(MAP_COAT_NORMAL)
  surface.coat_gloss.normal = MappedNormal(normal, Coordinates(MAP_COAT_NORMAL, v_uv_sets),
                                           CoatNormalMap().xyz, material.coat_normal_scale);
#endif
  surface.emissive = Emission();
  surface.occlusion = 1.0;
#if HAS_MAP(MAP_OCCLUSION)
  surface.occlusion =
      mix(1.0, texture(occlusion_map, v_occlusion_uv).r, MATERIAL(occlusion_strength));
#endif
  surface.sunlight = Sunlight(v_position, normal);
  return surface;
}
#endif
