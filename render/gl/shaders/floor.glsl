// A level square that only darkens what lies under it.

VARYING vec2 v_place;

#ifdef VERTEX
layout(location = 0) uniform vec4 center_and_radius;

void main() {
  v_place = vec2(gl_VertexID & 1, gl_VertexID >> 1);
  vec2 offset = (v_place * 2.0 - 1.0) * center_and_radius.w;
  gl_Position = scene.to_clip * vec4(center_and_radius.xyz + vec3(offset.x, 0.0, offset.y), 1.0);
}
#else
layout(binding = 0) uniform sampler2D darkness;
out vec4 color;

void main() {
  // It fades at the picture's edges, so that a page that shows the picture shows no cut there.
  vec2 inside = smoothstep(0.0, 0.12, 1.0 - abs(gl_FragCoord.xy / scene.size * 2.0 - 1.0));
  color = vec4(0.0, 0.0, 0.0, texture(darkness, v_place).r * inside.x * inside.y);
}
#endif
