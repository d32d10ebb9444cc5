// Reads the sun's shadow maps, which render/plan/shadows.h lays out.

#if CASCADES == 0
float Sunlight(vec3 position, vec3 normal) { return 1.0; }
#else
layout(binding = 7) uniform sampler2DArrayShadow shadow_maps;

#define SOFT_SHADOWS (LIGHT == LIGHT_PHYSICAL || PHYSICAL_VERTICES == 1)

// A cascade is used up to this Remoteness, which leaves room for the filter.
const float kCascadeReach = 0.98;

// 0 at a cascade's centre, and 1 on its faces.
float Remoteness(vec3 point, vec4 cascade) {
  vec3 offset = abs(point - cascade.xyz);
  return max(offset.x, max(offset.y, offset.z)) * cascade.w;
}

// How far along the line of sight shadows have faded out: below 0 not at all, and above 1 wholly.
float ShadowFade(vec3 position) {
  return dot(position, SCENE(forward)) * SCENE(shadow_fade) * 5.0 - 4.0;
}

// Where a point of the sun's space is in a cascade's map, and its depth there. Looking from a little
// off the surface keeps it from shadowing itself.
vec3 ShadowPlace(vec3 point, vec3 normal, vec4 cascade) {
  vec3 lift = mat3(SCENE(to_sun_space)) * normal * (SOFT_SHADOWS ? 2.0 : 1.4);
  return (point - cascade.xyz) * (0.5 * cascade.w) + 0.5 +
         (lift - vec3(0.0, 0.0, 0.5)) / SCENE(shadow_map_size);
}

// It compares four texels.
float Tap(vec3 place, float layer, vec2 offset) {
  return texture(shadow_maps, vec4(place.xy + offset, layer, place.z));
}

float ReadShadowMap(vec3 place, float layer, float texel) {
#if LIGHT == LIGHT_PHYSICAL
  // Together they make a smooth filter three texels wide.
  vec2 reach = vec2(0.5, -0.5) * texel;
  return 0.25 * (Tap(place, layer, reach.xx) + Tap(place, layer, reach.xy) +
                 Tap(place, layer, reach.yx) + Tap(place, layer, reach.yy));
#elif PHYSICAL_VERTICES && !FINISHED_VERTICES
  // The same filter, only where one tap finds an edge, and narrowed to end where that edge does. A
  // CPU runs both sides of a branch, but it does leave a loop early.
  vec2 reach = vec2(0.0);
  float sum = 0.0;
  for (float taps = 0.0;; taps += 1.0) {
    float light = Tap(place, layer, reach);
    sum = taps == 0.0 ? 4.0 * light : taps == 1.0 ? light : sum + light;
    if (taps == 0.0 ? abs(light - 0.5) > 0.499 : taps > 3.5) break;
    reach = taps == 0.0 ? vec2(0.5 * texel) : vec2(-reach.y, reach.x);
  }
  return clamp((0.25 * sum - 0.15) / 0.7, 0.0, 1.0);
#else
  return Tap(place, layer, vec2(0.0));
#endif
}

// The share of the sun that reaches a surface.
float Sunlight(vec3 position, vec3 normal) {
  vec3 point = mat3(SCENE(to_sun_space)) * position;
  vec4 cascade = SCENE(cascades)[CASCADES - 1];
  float layer = float(CASCADES - 1);
  for (int i = CASCADES - 2; i >= 0; --i) {
    bool inside = Remoteness(point, SCENE(cascades)[i]) < kCascadeReach;
    cascade = inside ? SCENE(cascades)[i] : cascade;
    layer = inside ? float(i) : layer;
  }
  float light =
      ReadShadowMap(ShadowPlace(point, normal, cascade), layer, 1.0 / SCENE(shadow_map_size));
  return mix(light, 1.0, clamp(ShadowFade(position), 0.0, 1.0));
}
#endif
