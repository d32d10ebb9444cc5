// A line with round ends and smooth edges, which OpenGL's own lines do not promise.

VARYING vec2 v_offset;  // In pixels from the middle: along the line, and across it.
flat VARYING vec2 v_size;  // Half the length, and the radius.
flat VARYING vec3 v_color;

#ifdef VERTEX
// Stroke in render/plan/plan.h.
layout(location = 0) in vec4 ends;
layout(location = 1) in vec4 color_and_radius;

void main() {
  vec2 span = ends.zw - ends.xy;
  vec2 along = length(span) > 1e-3 ? normalize(span) : vec2(1.0, 0.0);
  v_size = vec2(0.5 * length(span), color_and_radius.w);
  v_color = color_and_radius.rgb;
  vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
  v_offset = corner * (vec2(v_size.x, 0.0) + v_size.y + 1.0);
  vec2 pixel = ends.xy + 0.5 * span + mat2(along, vec2(-along.y, along.x)) * v_offset;
  gl_Position = vec4(pixel / scene.size * 2.0 - 1.0, 0.0, 1.0);
}
#else
out vec4 color;

void main() {
  float away = length(vec2(max(abs(v_offset.x) - v_size.x, 0.0), v_offset.y));
  color = vec4(v_color, 1.0) * clamp(v_size.y + 0.5 - away, 0.0, 1.0);
}
#endif
