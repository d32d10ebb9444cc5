// glTF's material: a base that scatters or transmits, under a GGX reflection, under sheen, under a
// clear coat.

#if LIGHT == LIGHT_PHYSICAL || PHYSICAL_VERTICES
// A GGX lobe, with Schlick's Fresnel term from `head_on` to `grazing`.
struct Gloss {
  vec3 normal;
  float roughness;
  vec3 head_on;
  float grazing;
};

struct Surface {
  vec3 to_eye;
  vec3 diffuse;       // The base colour of the part that is not metal.
  float dielectric;   // What that part reflects head on, and so keeps from its base.
  float transmission; // The share of `diffuse` that passes through.
  Gloss gloss;
  vec3 sheen;
  float sheen_roughness;
  float coat;
  Gloss coat_gloss;
  vec3 emissive;
  float occlusion;
  float sunlight;  // The share of the sun that is not shadowed.
};

struct Shade {
  vec3 light;        // That the surface sends to the eye.
  vec3 transmitted;  // The share of the light from behind that is added to it.
};

float Fifth(float x) { return x * x * x * x * x; }

// From one light, with Kelemen's visibility term. It lacks the cosine of the light's angle.
vec3 Highlight(Gloss gloss, vec3 to_eye, vec3 to_light) {
  vec3 halfway = Unit(to_light + to_eye);
  float aligned = clamp(dot(gloss.normal, halfway), 0.0, 1.0);
  float incidence = clamp(dot(to_light, halfway), 0.1, 1.0);
  // Under a light of no size, a perfect mirror would show no highlight at all.
  float alpha = max(gloss.roughness * gloss.roughness, 0.01);
  float spread = aligned * aligned * (alpha * alpha - 1.0) + 1.0;
  float lobe = alpha / (2.0 * spread * incidence);
  float fresnel = Fifth(1.0 - incidence) * (1.0 - gloss.roughness);
  return mix(gloss.head_on, vec3(gloss.grazing), fresnel) * (lobe * lobe);
}

// A panorama gives highlights enough, so under one the fill light is soft, and has none.
vec3 FillHighlight(Gloss gloss, vec3 to_eye) {
  return PANORAMA == 1 ? gloss.head_on : Highlight(gloss, to_eye, SCENE(fill_direction));
}

// Of even light from all round: the share that a white GGX lobe reflects in one bounce, and the
// part of it that Fresnel's term gives. Both are least-squares fits to the integrals, with a root
// mean square error of 0.02.
vec2 GlossAlbedo(float facing, float roughness) {
  float r = roughness;
  float slant = 1.0 - facing;
  float lost = r * (slant * (0.3309 - 0.2301 * r) +
                    r * r * facing * (2.0768 - 0.6363 * r - 0.7621 * facing));
  float fresnel = Fifth(slant) * (1.0 - r) * (1.0 - r) * (1.1936 - 0.8487 * r) +
                  slant * slant * r * (0.2446 - 0.2403 * r);
  return vec2(1.0 - lost, min(fresnel, 1.0 - lost));
}

// The surroundings, as a lobe reflects them. Light that bounces again between its facets takes its
// colour again.
vec3 Reflection(Gloss gloss, vec3 to_eye, vec2 albedo, vec3 irradiance) {
  float alpha = gloss.roughness * gloss.roughness;
  // A wide lobe is cut off by the surface, which moves its middle towards the normal.
  vec3 direction = mix(reflect(-to_eye, gloss.normal), gloss.normal, alpha * alpha);
  vec3 once = gloss.head_on * (albedo.x - albedo.y) + gloss.grazing * albedo.y;
  return Radiance(direction, gloss.roughness, irradiance) * once +
         irradiance * (gloss.head_on * once) * (1.0 / albedo.x - 1.0);
}

// The "Charlie" distribution, with Ashikhmin's visibility term.
float SheenHighlight(Surface surface, float facing, vec3 to_light) {
  float lit = max(dot(surface.gloss.normal, to_light), 0.0);
  float aligned = dot(surface.gloss.normal, Unit(to_light + surface.to_eye));
  float sharpness = 1.0 / (surface.sheen_roughness * surface.sheen_roughness);
  float lobe = (1.0 + 0.5 * sharpness) * pow(max(1.0 - aligned * aligned, 1e-6), 0.5 * sharpness);
  return lit * lobe / (4.0 * max(lit + facing - lit * facing, 1e-3));
}

// The share of even light that white sheen reflects. It is fitted to the integral of SheenHighlight,
// and then lowered by a quarter, which is about what three.js, and so the viewer, shows.
float SheenAlbedo(float facing, float r) {
  float slant = 1.0 - facing;
  float square = slant * slant;
  float integral = r * r * (0.4355 - 0.3275 * r + 0.3708 * slant) +
                   square * r * (0.6704 - 0.626 * r) +
                   square * square * (1.0 - r) * (1.7225 - 1.2332 * r);
  return 0.75 * clamp(integral, 0.0, 1.0);
}

Shade ShadeOf(Surface surface) {
  Gloss gloss = surface.gloss;
  vec3 to_eye = surface.to_eye;
  vec3 sun = SCENE(sun_color) * surface.sunlight;
  vec3 from_sun = sun * max(dot(gloss.normal, SCENE(sun_direction)), 0.0);
  vec3 from_fill = SCENE(fill_color) * max(dot(gloss.normal, SCENE(fill_direction)), 0.0);
  vec3 irradiance = Irradiance(gloss.normal);
  vec3 ambient = irradiance * surface.occlusion;

  float facing = clamp(dot(gloss.normal, to_eye), 0.0, 1.0);
  vec2 albedo = GlossAlbedo(facing, gloss.roughness);
  vec3 base = surface.diffuse * (1.0 - mix(surface.dielectric, gloss.grazing, albedo.y));
  Shade shade;
  shade.transmitted = base * surface.transmission;
  shade.light = (base - shade.transmitted) * (ambient + from_sun + from_fill) +
                Reflection(gloss, to_eye, albedo, irradiance) * surface.occlusion +
                Highlight(gloss, to_eye, SCENE(sun_direction)) * from_sun +
                FillHighlight(gloss, to_eye) * from_fill;
#if SHEEN
  float caught = SheenAlbedo(facing, surface.sheen_roughness);
  float passed = 1.0 - caught * max(surface.sheen.r, max(surface.sheen.g, surface.sheen.b));
  shade.transmitted *= passed;
  shade.light = shade.light * passed +
                surface.sheen *
                    (ambient * caught + sun * SheenHighlight(surface, facing, SCENE(sun_direction)) +
                     SCENE(fill_color) * SheenHighlight(surface, facing, SCENE(fill_direction)));
#endif
  shade.light += surface.emissive;
#if CLEARCOAT
  Gloss coat = surface.coat_gloss;
  float coat_facing = clamp(dot(coat.normal, to_eye), 0.0, 1.0);
  vec3 on_coat =
      Reflection(coat, to_eye, GlossAlbedo(coat_facing, coat.roughness), irradiance) *
          surface.occlusion +
      Highlight(coat, to_eye, SCENE(sun_direction)) * sun *
          max(dot(coat.normal, SCENE(sun_direction)), 0.0) +
      FillHighlight(coat, to_eye) * SCENE(fill_color) * max(dot(coat.normal, SCENE(fill_direction)), 0.0);
  float under_coat = 1.0 - surface.coat * mix(0.04, 1.0, Fifth(1.0 - coat_facing));
  shade.transmitted *= under_coat;
  shade.light = shade.light * under_coat + on_coat * surface.coat;
#endif
  return shade;
}
#endif
