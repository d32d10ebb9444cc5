layout(binding = MAP_BASE_COLOR) uniform sampler2D base_color_map;
layout(binding = MAP_METALLIC_ROUGHNESS) uniform sampler2D metallic_roughness_map;
layout(binding = MAP_NORMAL) uniform sampler2D normal_map;
layout(binding = MAP_OCCLUSION) uniform sampler2D occlusion_map;
layout(binding = MAP_EMISSIVE) uniform sampler2D emissive_map;

#if PASS == PASS_COLOR
out vec4 color;  // sRGB, multiplied by its alpha.
#elif PASS == PASS_DEPTH
out float depth;
#elif PASS == PASS_IDS
out int number;
#elif PASS == PASS_NORMALS
out vec4 packed_normal;  // From 0 to 1, with an alpha of 1.
#endif

#if NEEDS_POSITION
// Of the side that is seen.
vec3 SurfaceNormal() {
#if NORMALS
  return Unit(DOUBLE_SIDED == 1 && !gl_FrontFacing ? -v_normal : v_normal);
#else
  // Rows run down the picture.
  return Unit(cross(dFdy(v_position), dFdx(v_position)));
#endif
}
#endif

#if LIGHT >= LIGHT_PIXEL
vec3 MappedNormal(vec3 normal) {
#if HAS_MAP(MAP_NORMAL)
  float side = DOUBLE_SIDED == 1 && !gl_FrontFacing ? -1.0 : 1.0;
#if TANGENTS
  vec3 tangent = Unit(v_tangent.xyz);
  vec3 bitangent = cross(normal * side, tangent) * v_tangent.w;
#else
  // Where u grows and where v shrinks, since a map's green points up the image.
  mat2 uv = mat2(dFdx(v_normal_uv), dFdy(v_normal_uv));
  mat2x3 along = mat2x3(dFdx(v_position), dFdy(v_position)) * sign(determinant(uv));
  vec3 tangent = along * vec2(uv[1].y, -uv[0].y);
  vec3 bitangent = along * vec2(uv[1].x, -uv[0].x);
  tangent = Unit(tangent - normal * dot(normal, tangent));
  bitangent = Unit(bitangent - normal * dot(normal, bitangent));
#endif
  vec3 bump = texture(normal_map, v_normal_uv).xyz * 2.0 - 1.0;
  bump.xy *= MATERIAL(normal_scale) * side;
  normal = Unit(mat3(tangent, bitangent, normal) * bump);
#endif
  return normal;
}

vec3 LitColor(vec3 base) {
  vec3 emissive = MATERIAL(emissive);
#if HAS_MAP(MAP_EMISSIVE)
  emissive *= texture(emissive_map, v_emissive_uv).rgb;
#endif
  vec3 normal = SurfaceNormal();
  float sunlight = Sunlight(v_position, normal);

#if LIGHT == LIGHT_PIXEL
  return base * MatteLight(normal, sunlight) + emissive;
#else
  vec2 rough_metal = vec2(MATERIAL(roughness), MATERIAL(metallic));
#if HAS_MAP(MAP_METALLIC_ROUGHNESS)
  rough_metal *= texture(metallic_roughness_map, v_metallic_roughness_uv).gb;
#endif
  float occlusion = 1.0;
#if HAS_MAP(MAP_OCCLUSION)
  occlusion = mix(1.0, texture(occlusion_map, v_occlusion_uv).r, MATERIAL(occlusion_strength));
#endif
  // Under a light of no size, a perfect mirror would show no highlight at all.
  const float smoothest = 0.1;
  Surface surface = Surface(MappedNormal(normal),
                            -Unit(mix(SCENE(forward), v_position, SCENE(perspective))),
                            base * (0.96 - 0.96 * rough_metal.y), mix(vec3(0.04), base, rough_metal.y),
                            max(rough_metal.x, smoothest));
  return PhysicalColor(surface, sunlight, occlusion) + emissive;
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
#if LIGHT == LIGHT_NONE
  vec3 shown = ToSrgb(base.rgb);
#elif LIGHT == LIGHT_VERTEX
  vec3 shown = base.rgb;
#else
  vec3 shown = ToSrgb(ToneMap(LitColor(base.rgb)));
#endif
#if HAZE
  shown = mix(SCENE(haze_color), shown, exp2(-v_haze * v_haze));
#endif
  float opacity = Opacity(base.a);
  color = vec4(shown * opacity, opacity);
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
#if PASS != PASS_COLOR && (ALPHA == ALPHA_BLEND || FADED)
  if (Opacity(base.a) < (PASS == PASS_SHADOW ? 0.5 : 0.1)) discard;
#endif
}
