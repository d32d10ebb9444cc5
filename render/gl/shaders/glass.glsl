// Surfaces that transmit light. Each function gives sRGB, multiplied by its alpha.

#if TRANSMISSION
// The share of each colour that is left after so many metres inside the body.
vec3 Unabsorbed(float metres) { return exp(-material.absorption * metres); }

float Thickness() { return material.thickness * ThicknessMap().g * v_scale; }

#if LIGHT == LIGHT_PHYSICAL
// The picture so far, with mipmaps.
layout(binding = 17) uniform sampler2D behind;

vec3 FromSrgb(vec3 color) {
  return mix(pow((color + 0.055) / 1.055, vec3(2.4)), color / 12.92, lessThan(color, vec3(0.04045)));
}

// Where a ray from the eye leaves the body, and more blurred the rougher that is.
vec4 SeenThrough(Surface surface, float thickness) {
  vec3 ray = refract(-surface.to_eye, surface.gloss.normal, material.inverse_ior);
  vec4 exit = scene.to_clip * vec4(v_position + ray * thickness, 1.0);
  vec2 place = exit.xy / max(exit.w, 1e-9) * 0.5 + 0.5;
  float level = log2(scene.size.x) * surface.gloss.roughness * material.blur;
  // Four taps hide the grid of a coarse level.
  vec2 reach = 0.5 * (exp2(level) - 1.0) / scene.size;
  return 0.25 * (textureLod(behind, place + reach, level) + textureLod(behind, place - reach, level) +
                 textureLod(behind, place + reach * vec2(1.0, -1.0), level) +
                 textureLod(behind, place + reach * vec2(-1.0, 1.0), level));
}

// Where the background is transparent, so is the glass. Its colour is exact over white, and its
// alpha is what the difference between white and black behind it calls for.
vec4 GlassColor(Surface surface) {
  Shade shade = ShadeOf(surface);
  float thickness = Thickness();
  vec3 transmitted = shade.transmitted * Unabsorbed(thickness);
  vec4 seen = SeenThrough(surface, thickness);
  vec3 on_white = FromSrgb(ToSrgb(seen.rgb) + (1.0 - seen.a));
  vec3 over_white = ToSrgb(NeutralToneMap(shade.light + transmitted * BeforeToneMap(on_white)));
  vec3 over_black = ToSrgb(NeutralToneMap(shade.light + transmitted * BeforeToneMap(seen.rgb)));
  vec3 gained = max(over_white - over_black, 0.0);
  float clear = min(gained.r, min(gained.g, gained.b));
  return vec4(over_white - clear, 1.0 - clear);
}
#else
// Plain shading blends it instead. Smooth, colourless glass is the clearest.
vec4 GlassColor(vec3 base, vec3 light) {
  vec2 rough_metal = RoughnessAndMetalness();
  float transmission = material.transmission * TransmissionMap().r * (1.0 - rough_metal.y);
  vec3 tint = base * mix(vec3(1.0), Unabsorbed(Thickness()), transmission);
  float colorless = min(tint.r, min(tint.g, tint.b));
  float opacity = 1.0 - transmission * mix(0.88, 0.5, rough_metal.x) * mix(0.45, 1.0, colorless);
  return vec4(ToSrgb(ToneMap(tint * light + Emission())), 1.0) * opacity;
}
#endif
#endif
