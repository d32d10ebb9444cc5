// Light is scaled so that a white matte surface facing a light of strength 1 has a colour of 1.

// What reaches a matte surface from the whole sky.
vec3 SkyIrradiance(vec3 normal) {
  vec3 above = mix(SCENE(horizon), SCENE(zenith), 0.5);
  vec3 below = mix(SCENE(horizon), SCENE(ground), 0.85);
  return SCENE(ambience) * mix(below, above, 0.5 + 0.5 * normal.y);
}

// `sunlight` is the share of the sun that is not shadowed.
vec3 MatteLight(vec3 normal, float sunlight) {
  return SkyIrradiance(normal) +
         SCENE(sun_color) * (max(dot(normal, SCENE(sun_direction)), 0.0) * sunlight) +
         SCENE(fill_color) * max(dot(normal, SCENE(fill_direction)), 0.0);
}

// Leaves colours as authored up to a knee, and eases brighter ones towards white, keeping the hue.
vec3 ToneMap(vec3 color) {
  const float knee = 0.7;
  float peak = max(max(color.r, color.g), max(color.b, knee));
  float eased = 1.0 - (1.0 - knee) * (1.0 - knee) / (peak + 1.0 - 2.0 * knee);
  float excess = 0.15 * (peak - eased);
  return (color * (eased / peak) + eased * excess) / (1.0 + excess);
}

#if LIGHT == LIGHT_PHYSICAL
struct Surface {
  vec3 normal;
  vec3 to_eye;
  vec3 diffuse;
  vec3 specular;  // Reflected head on.
  float roughness;
};

// Lambert and GGX, with Kelemen's visibility and Schlick's Fresnel terms.
vec3 Reflected(Surface surface, vec3 to_light) {
  vec3 halfway = Unit(to_light + surface.to_eye);
  float facing = max(dot(surface.normal, to_light), 0.0);
  float aligned = clamp(dot(surface.normal, halfway), 0.0, 1.0);
  float incidence = clamp(dot(to_light, halfway), 0.1, 1.0);

  float alpha = surface.roughness * surface.roughness;
  float spread = aligned * aligned * (alpha * alpha - 1.0) + 1.0;
  float lobe = alpha / (2.0 * spread * incidence);
  float grazing = 1.0 - incidence;
  float fresnel = grazing * grazing * grazing * grazing * grazing * (1.0 - surface.roughness);
  return facing * (surface.diffuse + mix(surface.specular, vec3(1.0), fresnel) * (lobe * lobe));
}

// The sky as a mirror sees it, blurring into what a matte surface sees.
vec3 ReflectedSky(Surface surface) {
  float facing = clamp(dot(surface.normal, surface.to_eye), 0.0, 1.0);
  float up = 2.0 * facing * surface.normal.y - surface.to_eye.y;
  float blur = 0.02 + surface.roughness * surface.roughness;
  vec3 above = mix(SCENE(horizon), SCENE(zenith), SkyBlend(clamp(up, 0.0, 1.0)));
  vec3 mirrored = mix(SCENE(ground), above, clamp(0.5 + 0.5 * up / blur, 0.0, 1.0));
  // A sky is brighter to look at than its share of the lighting suggests.
  mirrored *= 1.6 * SCENE(ambience);

  vec3 irradiance = SkyIrradiance(surface.normal);
  float grazing = 1.0 - facing;
  float gloss = 1.0 - surface.roughness;
  float fresnel = grazing * grazing * grazing * grazing * gloss * gloss;
  return surface.diffuse * irradiance +
         mix(surface.specular, vec3(1.0), fresnel) * mix(irradiance * 1.3, mirrored, gloss);
}

vec3 PhysicalColor(Surface surface, float sunlight, float occlusion) {
  return ReflectedSky(surface) * occlusion +
         Reflected(surface, SCENE(sun_direction)) * (SCENE(sun_color) * sunlight) +
         Reflected(surface, SCENE(fill_direction)) * SCENE(fill_color);
}
#endif
