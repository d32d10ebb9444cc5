// The locations are those of gpu_model.cc.
layout(location = 0) in vec3 a_position;
layout(location = 1) in vec3 a_normal;
layout(location = 2) in vec4 a_tangent;
layout(location = 3) in vec4 a_color;
layout(location = 4) in vec2 a_uv0;
layout(location = 5) in vec2 a_uv1;

// ShapeCopy in render/plan/plan.h.
layout(location = 10) in mat3x4 copy_rows;
layout(location = 13) in vec4 copy_tint;
layout(location = 14) in ivec4 copy_indices;  // First joint, first morph, morph count, number.

vec2 Coordinates(int map) { return Coordinates(map, vec4(a_uv0, a_uv1)); }

void PassOnCoordinates() {
#if HAS_MAP(MAP_BASE_COLOR)
  v_base_color_uv = Coordinates(MAP_BASE_COLOR);
#endif
#if HAS_MAP(MAP_METALLIC_ROUGHNESS)
  v_metallic_roughness_uv = Coordinates(MAP_METALLIC_ROUGHNESS);
#endif
#if HAS_MAP(MAP_NORMAL)
  v_normal_uv = Coordinates(MAP_NORMAL);
#endif
#if HAS_MAP(MAP_OCCLUSION)
  v_occlusion_uv = Coordinates(MAP_OCCLUSION);
#endif
#if HAS_MAP(MAP_EMISSIVE)
  v_emissive_uv = Coordinates(MAP_EMISSIVE);
#endif
#if EXTENSION_MAPS
  v_uv_sets = vec4(a_uv0, a_uv1);
#endif
}

void main() {
  vec3 position = a_position;
  vec3 normal = a_normal;
  vec4 tangent = a_tangent;
#if MORPHS
  Morph(copy_indices.y, copy_indices.z, position, normal);
#endif
#if JOINTS != JOINTS_NONE
  mat4x3 skin = Skin(copy_indices.x);
  position = skin * vec4(position, 1.0);
  tangent.xyz = mat3(skin) * tangent.xyz;
#if JOINTS >= JOINTS_MATRIX
  normal = CarryNormal(mat3(skin), normal);
  tangent.w *= sign(determinant(mat3(skin)));
#else
  normal = mat3(skin) * normal;
#endif
#endif

  mat4x3 transform = transpose(copy_rows);
  position = transform * vec4(position, 1.0);
  normal = CarryNormal(mat3(transform), normal);
  gl_Position = scene.to_clip * vec4(position, 1.0);

  CarryUniforms();
  PassOnCoordinates();
#if NEEDS_COLOR
  v_color = material.base_color * a_color * vec4(copy_tint.rgb, 1.0);
#endif
#if FADED
  v_fade = copy_tint.a;
#endif
#if LIGHT == LIGHT_VERTEX
  v_color.rgb = LightVertex(v_color.rgb, position, normal);
#endif
#if NEEDS_POSITION
  v_position = position;
#endif
#if NEEDS_NORMAL
  v_normal = normal;
#endif
#if TANGENTS
  v_tangent = vec4(Unit(mat3(transform) * tangent.xyz),
                   tangent.w * sign(determinant(mat3(transform))));
#endif
#if TRANSMISSION
  v_scale = (length(transform[0]) + length(transform[1]) + length(transform[2])) / 3.0;
#endif
#if HAZE && LIGHT != LIGHT_VERTEX
  v_haze = dot(position, scene.forward) * scene.haze_density;
#endif
#if PASS == PASS_DEPTH
  v_depth = dot(position, scene.forward);
#endif
#if PASS == PASS_IDS
  v_number = copy_indices.w;
#endif
}
