// Lighting at the vertices. Each gets its colour in the sun and its colour in the shade, so that a
// pixel has only to read a shadow map. With FINISHED_VERTICES a pixel has nothing at all to do.

#if LIGHT == LIGHT_VERTEX
#define PIXEL_SHADOWS (CASCADES > 0 && !FINISHED_VERTICES)

#if PIXEL_SHADOWS
VARYING vec4 v_shade;  // The colour in the shade, and ShadowFade.
VARYING vec3 v_shadow_places[CASCADES];
#if PHYSICAL_VERTICES
flat VARYING float v_shadow_texel;
#else
const float v_shadow_texel = 0.0;
#endif
#endif

#ifdef VERTEX
// In sRGB, seen through the haze.
vec3 VertexColor(vec3 base, vec3 position, vec3 normal, float sunlight) {
#if PHYSICAL_VERTICES
  Surface surface;
  surface.to_eye = -Unit(mix(scene.forward, position, scene.perspective));
  surface.diffuse = base * (1.0 - material.metallic);
  surface.dielectric = 0.04;
  surface.transmission = 0.0;
  surface.gloss = Gloss(normal, material.roughness, mix(vec3(0.04), base, material.metallic), 1.0);
  surface.emissive = material.emissive;
  surface.occlusion = 1.0;
  surface.sunlight = sunlight;
  vec3 lit = NeutralToneMap(ShadeOf(surface).light);
#else
  vec3 lit = ToneMap(base * MatteLight(normal, sunlight) + material.emissive);
#endif
  float haze = HAZE == 1 ? dot(position, scene.forward) * scene.haze_density : 0.0;
  return mix(scene.haze_color, ToSrgb(lit), exp2(-haze * haze));
}

// Returns the colour in the sun, or the finished colour.
vec3 LightVertex(vec3 base, vec3 position, vec3 normal) {
#if FINISHED_VERTICES
  return VertexColor(base, position, normal, Sunlight(position, normal));
#else
#if PIXEL_SHADOWS
  v_shade = vec4(VertexColor(base, position, normal, 0.0), ShadowFade(position));
  vec3 point = mat3(scene.to_sun_space) * position;
  for (int i = 0; i < CASCADES; ++i) {
    v_shadow_places[i] = ShadowPlace(point, normal, scene.cascades[i]);
  }
#if PHYSICAL_VERTICES
  v_shadow_texel = 1.0 / scene.shadow_map_size;
#endif
#endif
  return VertexColor(base, position, normal, 1.0);
#endif
}
#elif PIXEL_SHADOWS
vec3 Shadowed(vec3 in_sun) {
  vec4 place = vec4(v_shadow_places[CASCADES - 1], CASCADES - 1);
  for (int i = CASCADES - 2; i >= 0; --i) {
    vec3 offset = abs(v_shadow_places[i] - 0.5);
    bool inside = max(offset.x, max(offset.y, offset.z)) < 0.5 * kCascadeReach;
    place = inside ? vec4(v_shadow_places[i], i) : place;
  }
  float light = ReadShadowMap(place.xyz, place.w, v_shadow_texel);
  return mix(v_shade.rgb, in_sun, mix(light, 1.0, clamp(v_shade.a, 0.0, 1.0)));
}
#else
vec3 Shadowed(vec3 in_sun) { return in_sun; }
#endif
#endif
