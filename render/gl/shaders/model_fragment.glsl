#if PASS == PASS_COLOR
out vec4 color;  // sRGB, multiplied by its alpha.
#elif PASS == PASS_DEPTH
out float depth;
#elif PASS == PASS_IDS
out int number;
#elif PASS == PASS_NORMALS
out vec4 packed_normal;  // From 0 to 1, with an alpha of 1.
#endif

#if PASS == PASS_COLOR
// In sRGB, multiplied by its alpha, which only glass lowers.
vec4 ShownColor(vec3 base) {
#if LIGHT == LIGHT_NONE
  return vec4(ToSrgb(base), 1.0);
#elif LIGHT == LIGHT_VERTEX
  return vec4(Shadowed(base), 1.0);
#elif LIGHT == LIGHT_PIXEL
  vec3 normal = SurfaceNormal();
  vec3 light = MatteLight(normal, Sunlight(v_position, normal));
#if SHEEN
  // Velvet has its colour in its sheen.
  base += material.sheen * SheenColorMap().rgb * 0.2;
#endif
#if TRANSMISSION
  return GlassColor(base, light);
#else
  return vec4(ToSrgb(ToneMap(base * light + Emission())), 1.0);
#endif
#elif TRANSMISSION
  return GlassColor(SurfaceOf(base));
#else
  return vec4(ToSrgb(NeutralToneMap(ShadeOf(SurfaceOf(base)).light)), 1.0);
#endif
}
#endif

float Opacity(float alpha) {
  float opacity = ALPHA == ALPHA_BLEND ? clamp(alpha, 0.0, 1.0) : 1.0;
#if FADED
  opacity *= v_fade;
#endif
  return opacity;
}

void main() {
  vec4 base = vec4(1.0);
#if NEEDS_COLOR
  base = v_color;
#endif
#if HAS_MAP(MAP_BASE_COLOR)
  base *= texture(base_color_map, v_base_color_uv);
#endif

#if PASS == PASS_COLOR
  vec4 shown = ShownColor(base.rgb);
#if HAZE && LIGHT != LIGHT_VERTEX
  shown.rgb = mix(SCENE(haze_color) * shown.a, shown.rgb, exp2(-v_haze * v_haze));
#endif
  color = LAYER == LAYER_OPAQUE_PARTS ? shown : shown * Opacity(base.a);
#elif PASS == PASS_DEPTH
  depth = v_depth;
#elif PASS == PASS_IDS
  number = v_number;
#elif PASS == PASS_NORMALS
  packed_normal = vec4(0.5 * SurfaceNormal() + 0.5, 1.0);
#endif

  // Last, because derivatives are undefined beside a discarded pixel.
#if ALPHA == ALPHA_MASK
  if (base.a < MATERIAL(alpha_cutoff)) discard;
#endif
#if LAYER == LAYER_OPAQUE_PARTS || LAYER == LAYER_SEE_THROUGH_PARTS
  if ((base.a >= LEAST_OPAQUE_ALPHA) != (LAYER == LAYER_OPAQUE_PARTS)) discard;
#endif
#if PASS != PASS_COLOR && (ALPHA == ALPHA_BLEND || FADED)
  if (Opacity(base.a) < (PASS == PASS_SHADOW ? 0.5 : 0.1)) discard;
#endif
}
