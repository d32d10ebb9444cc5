// What both stages of a model's program share. variant.cc defines the macros.

#define PASS_COLOR 0
#define PASS_DEPTH 1
#define PASS_IDS 2
#define PASS_SHADOW 3
#define PASS_NORMALS 4

#define LIGHT_NONE 0
#define LIGHT_VERTEX 1
#define LIGHT_PIXEL 2
#define LIGHT_PHYSICAL 3

#define ALPHA_OPAQUE 0
#define ALPHA_MASK 1
#define ALPHA_BLEND 2

// Layer in render/plan/plan.h.
#define LAYER_OPAQUE_PARTS 1
#define LAYER_SEE_THROUGH_PARTS 2

#define MAP_BASE_COLOR 0
#define MAP_METALLIC_ROUGHNESS 1
#define MAP_NORMAL 2
#define MAP_OCCLUSION 3
#define MAP_EMISSIVE 4
#define MAP_SPECULAR 5
#define MAP_SPECULAR_COLOR 6
#define MAP_TRANSMISSION 7
#define MAP_THICKNESS 8
#define MAP_COAT 9
#define MAP_COAT_ROUGHNESS 10
#define MAP_COAT_NORMAL 11
#define MAP_SHEEN_COLOR 12
#define MAP_SHEEN_ROUGHNESS 13
#define HAS_MAP(map) ((MAPS & (1 << map)) != 0)
#define EXTENSION_MAPS (MAPS >= (1 << MAP_SPECULAR))

// MaterialBlock in blocks.h.
struct Mapping {
  vec4 u;  // Dotted with both sets of texture coordinates.
  vec4 v;
  vec4 offset;
};
layout(std140, binding = 1) uniform Material {
  vec4 base_color;
  vec3 emissive;
  float alpha_cutoff;
  float metallic;
  float roughness;
  float normal_scale;
  float occlusion_strength;
  vec3 reflectance;  // Of the part that is not metal, head on, before `specular` scales it.
  float specular;
  vec3 absorption;  // For each metre.
  float thickness;
  vec3 sheen;
  float sheen_roughness;
  float transmission;
  float inverse_ior;
  float blur;  // How much of its roughness blurs what is behind it.
  float coat;
  float coat_roughness;
  float coat_normal_scale;
  Mapping mappings[14];
} material;

// `sets` holds both sets of texture coordinates.
vec2 Coordinates(int map, vec4 sets) {
  Mapping mapping = material.mappings[map];
  return vec2(dot(mapping.u, sets), dot(mapping.v, sets)) + mapping.offset.xy;
}

// On a CPU each of these costs every pixel, so a variant declares only those that it reads.
#define NEEDS_COLOR (PASS == PASS_COLOR || ALPHA != ALPHA_OPAQUE)
#define NEEDS_POSITION (LIGHT >= LIGHT_PIXEL || PASS == PASS_NORMALS)
#define NEEDS_NORMAL (NEEDS_POSITION && NORMALS)

#if NEEDS_COLOR
VARYING vec4 v_color;  // Linear; but with LIGHT_VERTEX, lit and in sRGB.
#endif
#if FADED
flat VARYING float v_fade;  // The tint's alpha.
#endif
#if NEEDS_POSITION
VARYING vec3 v_position;
#endif
#if NEEDS_NORMAL
VARYING vec3 v_normal;
#endif
#if TANGENTS
VARYING vec4 v_tangent;
#endif
#if HAZE && LIGHT != LIGHT_VERTEX
VARYING float v_haze;  // Depth, in haze distances.
#endif
#if PASS == PASS_DEPTH
VARYING float v_depth;
#endif
#if PASS == PASS_IDS
flat VARYING int v_number;
#endif
#if HAS_MAP(MAP_BASE_COLOR)
VARYING vec2 v_base_color_uv;
#endif
#if HAS_MAP(MAP_METALLIC_ROUGHNESS)
VARYING vec2 v_metallic_roughness_uv;
#endif
#if HAS_MAP(MAP_NORMAL)
VARYING vec2 v_normal_uv;
#endif
#if HAS_MAP(MAP_OCCLUSION)
VARYING vec2 v_occlusion_uv;
#endif
#if HAS_MAP(MAP_EMISSIVE)
VARYING vec2 v_emissive_uv;
#endif
#if EXTENSION_MAPS
VARYING vec4 v_uv_sets;  // There are too few varyings for each of these maps to have its own.
#endif
#if TRANSMISSION
flat VARYING float v_scale;  // Metres to a unit of the mesh.
#endif
