// Reads the sun's shadow maps, which render/plan/shadows.h lays out.

#if CASCADES == 0
float Sunlight(vec3 position, vec3 normal) { return 1.0; }
#else
layout(binding = 7) uniform sampler2DArrayShadow shadow_maps;

// 0 at a cascade's centre, and 1 on its faces.
float Remoteness(vec3 point, vec4 cascade) {
  vec3 offset = abs(point - cascade.xyz);
  return max(offset.x, max(offset.y, offset.z)) * cascade.w;
}

// The share of the sun that reaches a surface.
float Sunlight(vec3 position, vec3 normal) {
  vec3 point = mat3(SCENE(to_sun_space)) * position;
  vec4 cascade = SCENE(cascades)[CASCADES - 1];
  float layer = float(CASCADES - 1);
  for (int i = CASCADES - 2; i >= 0; --i) {
    bool inside = Remoteness(point, SCENE(cascades)[i]) < 0.98;
    cascade = inside ? SCENE(cascades)[i] : cascade;
    layer = inside ? float(i) : layer;
  }

  // Looking from a little off the surface keeps it from shadowing itself.
  float texel = 1.0 / SCENE(shadow_map_size);
  vec3 lift = mat3(SCENE(to_sun_space)) * normal * (LIGHT == LIGHT_PHYSICAL ? 2.0 : 1.4);
  vec3 at = (point - cascade.xyz) * (0.5 * cascade.w) + 0.5 + (lift - vec3(0.0, 0.0, 0.5)) * texel;
#if LIGHT == LIGHT_PHYSICAL
  // Each tap compares four texels, so together they make a smooth filter three wide.
  vec2 reach = vec2(0.5, -0.5) * texel;
  float light = 0.25 * (texture(shadow_maps, vec4(at.xy + reach.xx, layer, at.z)) +
                        texture(shadow_maps, vec4(at.xy + reach.xy, layer, at.z)) +
                        texture(shadow_maps, vec4(at.xy + reach.yx, layer, at.z)) +
                        texture(shadow_maps, vec4(at.xy + reach.yy, layer, at.z)));
#else
  float light = texture(shadow_maps, vec4(at.xy, layer, at.z));
#endif
  float beyond = clamp(dot(position, SCENE(forward)) * SCENE(shadow_fade) * 5.0 - 4.0, 0.0, 1.0);
  return mix(light, 1.0, beyond);
}
#endif
