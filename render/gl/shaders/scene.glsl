// What every program knows. Positions are in scene space: the world's axes, from the eye.

// SceneBlock in blocks.h.
layout(std140, binding = 0) uniform Scene {
  mat4 to_clip;
  mat4 from_clip;
  mat4 to_sun_space;
  mat3x4 cascades;  // In each column, the centre in the sun's space, and 1 / radius.
  vec3 forward;
  float perspective;  // 1 or 0.
  vec3 sun_direction;
  float shadow_map_size;
  vec3 sun_color;
  float shadow_fade;  // 1 / the depth at which shadows have faded out, or 0.
  vec3 fill_direction;
  float ambience;
  vec3 fill_color;
  float sky_spread;  // The tangent of half the field of view.
  vec3 zenith;
  vec3 horizon;
  vec3 ground;
  vec3 haze_color;  // sRGB.
  float haze_density;
  vec2 size;          // In pixels.
  vec2 panorama_turn;  // The cosine and the sine of its yaw.
} scene;

// Also for a vector of no length.
vec3 Unit(vec3 v) { return v * inversesqrt(max(dot(v, v), 1e-36)); }

// Within 0.1 of 255 of the sRGB curve. On a CPU, square roots cost far less than pow.
vec3 ToSrgb(vec3 linear) {
  linear = clamp(linear, 0.0, 1.0);
  vec3 root = sqrt(linear);
  vec3 curve = 0.833758 * root + 0.298102 * sqrt(root) - 0.055317 * linear - 0.076902;
  return mix(curve, linear * 12.92, lessThan(linear, vec3(0.0031308)));
}

// From the horizon to the zenith, at the sine of an elevation.
float SkyBlend(float up) {
  float low = 1.0 - up;
  return 1.0 - low * low * low;
}

// Towards a place on the screen. It does not go through from_clip, so that an orthographic camera
// also sees a spread of sky.
vec3 SkyRay(vec2 screen) {
  mat3 axes = transpose(mat3(scene.to_clip));
  vec2 slope = screen * scene.sky_spread * vec2(scene.size.x / scene.size.y, 1.0);
  return scene.forward + Unit(axes[0]) * slope.x + Unit(axes[1]) * slope.y;
}
