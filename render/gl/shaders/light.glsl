// The light that reaches a surface. It is scaled so that a white matte surface facing a light of
// strength 1 has a colour of 1.

#if PANORAMA
// What reaches a matte surface from all round.
vec3 Irradiance(vec3 normal) {
#if STUDIO
  // The built-in studio's is a polynomial with constant factors, which spares a CPU the lookup.
  // It comes from FitMatteLight in render/panorama/matte_fit.h.
  vec4 n = vec4(Turned(normal, SCENE(panorama_turn)), 1.0);
  return vec3(SCENE(ambience) * dot(n, mat4(STUDIO_FIT) * n));
#else
  return SCENE(ambience) * PanoramaLevel(PanoramaPlace(normal, SCENE(panorama_turn)), kLastLevel);
#endif
}

// What a surface of some roughness sees in its mirror direction.
vec3 Radiance(vec3 direction, float roughness, vec3 irradiance) {
  if (REFLECTION_LOOKUPS == 0) return STUDIO == 1 ? Irradiance(Unit(direction)) : irradiance;
  vec2 place = PanoramaPlace(direction, SCENE(panorama_turn));
  float level = roughness * kLastLevel;
  if (REFLECTION_LOOKUPS == 1) return SCENE(ambience) * PanoramaLevel(place, floor(level + 0.5));
  float sharper = min(floor(level), kLastLevel - 1.0);
  return SCENE(ambience) *
         mix(PanoramaLevel(place, sharper), PanoramaLevel(place, sharper + 1.0), level - sharper);
}
#else
vec3 Irradiance(vec3 normal) {
  vec3 above = mix(SCENE(horizon), SCENE(zenith), 0.5);
  vec3 below = mix(SCENE(horizon), SCENE(ground), 0.85);
  return SCENE(ambience) * mix(below, above, 0.5 + 0.5 * normal.y);
}

// The sky as a mirror sees it, blurring into what a matte surface sees.
vec3 Radiance(vec3 direction, float roughness, vec3 irradiance) {
  float blur = 0.02 + roughness * roughness;
  vec3 above = mix(SCENE(horizon), SCENE(zenith), SkyBlend(clamp(direction.y, 0.0, 1.0)));
  vec3 mirrored = mix(SCENE(ground), above, clamp(0.5 + 0.5 * direction.y / blur, 0.0, 1.0));
  // A sky is brighter to look at than its share of the lighting suggests.
  return mix(mirrored * (1.6 * SCENE(ambience)), irradiance * 1.3, roughness);
}
#endif

// `sunlight` is the share of the sun that is not shadowed.
vec3 MatteLight(vec3 normal, float sunlight) {
  return Irradiance(normal) +
         SCENE(sun_color) * (max(dot(normal, SCENE(sun_direction)), 0.0) * sunlight) +
         SCENE(fill_color) * max(dot(normal, SCENE(fill_direction)), 0.0);
}
