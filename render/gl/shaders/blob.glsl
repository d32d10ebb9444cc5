// Darkens what the depth buffer shows inside a flattened ball, so a blob lies on any ground and
// never hangs in the air.

VARYING vec2 v_screen;
flat VARYING vec4 v_ball;  // The centre, and 1 / radius.
flat VARYING float v_darkness;

#ifdef VERTEX
// Blob in render/plan/plan.h.
layout(location = 0) in vec4 rectangle;
layout(location = 1) in vec4 center_and_radius;
layout(location = 2) in float darkness;

void main() {
  v_screen = mix(rectangle.xy, rectangle.zw, vec2(gl_VertexID & 1, gl_VertexID >> 1));
  v_screen.y = -v_screen.y;
  v_ball = vec4(center_and_radius.xyz, 1.0 / center_and_radius.w);
  v_darkness = darkness;
  gl_Position = vec4(v_screen, 0.0, 1.0);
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
  vec4 point = scene.from_clip * vec4(v_screen, 2.0 * depth - 1.0, 1.0);
  vec3 offset = (point.xyz / point.w - v_ball.xyz) * v_ball.w;
  offset.y /= FLATNESS;
  float inside = depth < 1.0 ? max(1.0 - dot(offset, offset), 0.0) : 0.0;
  color = vec4(0.0, 0.0, 0.0, v_darkness * inside * inside * (3.0 - 2.0 * inside));
}
#endif
