// How a model's pixels read their uniforms. llvmpipe gathers a uniform anew for every pixel, at
// some twenty instructions a number, and broadcasts a flat input with one. So on a CPU the vertex
// stage carries them over. The linker drops those that a variant does not read. What only the
// material extensions need is not carried, because all of it together would not fit.

#if SOFTWARE && !defined(VERTEX)
#define SCENE(name) v_##name
#define MATERIAL(name) v_##name
#else
#define SCENE(name) scene.name
#define MATERIAL(name) material.name
#endif

#if SOFTWARE
#define EACH_CARRIED(DO)                \
  DO(mat3, to_sun_space, scene)         \
  DO(mat3x4, cascades, scene)           \
  DO(vec3, forward, scene)              \
  DO(float, perspective, scene)         \
  DO(vec3, sun_direction, scene)        \
  DO(float, shadow_map_size, scene)     \
  DO(vec3, sun_color, scene)            \
  DO(float, shadow_fade, scene)         \
  DO(vec3, fill_direction, scene)       \
  DO(float, ambience, scene)            \
  DO(vec3, fill_color, scene)           \
  DO(vec3, zenith, scene)               \
  DO(vec3, horizon, scene)              \
  DO(vec3, ground, scene)               \
  DO(vec3, haze_color, scene)           \
  DO(vec2, panorama_turn, scene)        \
  DO(vec3, emissive, material)          \
  DO(float, alpha_cutoff, material)     \
  DO(float, metallic, material)         \
  DO(float, roughness, material)        \
  DO(float, normal_scale, material)     \
  DO(float, occlusion_strength, material)
#else
#define EACH_CARRIED(DO)
#endif

#define DECLARE(type, name, block) flat VARYING type v_##name;
EACH_CARRIED(DECLARE)

#ifdef VERTEX
#define ASSIGN(type, name, block) v_##name = type(block.name);
void CarryUniforms() { EACH_CARRIED(ASSIGN) }
#endif
