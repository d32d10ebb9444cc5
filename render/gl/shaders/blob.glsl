// Darkens what the depth buffer shows inside a flattened ball, so a blob lies on any ground and
// never hangs in the air.

// A pixel shows the point v_far - (1 - depth) * v_span. These are homogeneous, in a space where the
// ball is the unit sphere.
noperspective VARYING vec4 v_far;
flat VARYING vec4 v_span;
flat VARYING float v_darkness;

#ifdef VERTEX
// Blob in render/plan/plan.h.
layout(location = 0) in vec4 rectangle;
layout(location = 1) in vec4 center_and_radius;
layout(location = 2) in vec2 darkness_and_depth;

vec4 ToBallSpace(vec4 clip) {
  vec4 point = scene.from_clip * clip;
  vec3 radii = center_and_radius.w * vec3(1.0, FLATNESS, 1.0);
  return vec4((point.xyz - center_and_radius.xyz * point.w) / radii, point.w);
}

void main() {
  vec2 screen = mix(rectangle.xy, rectangle.zw, vec2(gl_VertexID & 1, gl_VertexID >> 1));
  screen.y = -screen.y;
  v_far = ToBallSpace(vec4(screen, 1.0, 1.0));
  v_span = ToBallSpace(vec4(0.0, 0.0, 2.0, 0.0));
  v_darkness = darkness_and_depth.x;
  gl_Position = vec4(screen, darkness_and_depth.y, 1.0);
}
#else
#if MULTISAMPLED
layout(binding = 0) uniform sampler2DMS depths;
#else
layout(binding = 0) uniform sampler2D depths;
#endif
out vec4 color;

void main() {
  float depth = texelFetch(depths, ivec2(gl_FragCoord.xy), 0).r;
  vec4 point = v_far - (1.0 - depth) * v_span;
  vec3 offset = point.xyz * (1.0 / point.w);
  float inside = depth < 1.0 ? max(1.0 - dot(offset, offset), 0.0) : 0.0;
  color = vec4(0.0, 0.0, 0.0, v_darkness * inside * inside * (3.0 - 2.0 * inside));
}
#endif
