// Text on a rectangle with round corners. Its coverage is in a texture as large as the picture, at
// the place where it is drawn.

VARYING vec2 v_offset;  // In pixels from the middle.
flat VARYING vec3 v_shape;  // Half the width and the height, and the corners' radius.
flat VARYING vec4 v_color;  // Both are multiplied by their alpha.
flat VARYING vec4 v_background;

#ifdef VERTEX
// TextBox in render/text/layout.h.
layout(location = 0) uniform vec4 corners;
layout(location = 1) uniform vec4 text_color;
layout(location = 2) uniform vec4 background;
layout(location = 3) uniform float corner_radius;

void main() {
  vec2 pixel = mix(corners.xy, corners.zw, vec2(gl_VertexID & 1, gl_VertexID >> 1));
  v_offset = pixel - 0.5 * (corners.xy + corners.zw);
  v_shape = vec3(0.5 * (corners.zw - corners.xy), corner_radius);
  v_color = vec4(text_color.rgb, 1.0) * text_color.a;
  v_background = vec4(background.rgb, 1.0) * background.a;
  gl_Position = vec4(pixel / scene.size * 2.0 - 1.0, 0.0, 1.0);
}
#else
layout(binding = 0) uniform sampler2D coverage;

out vec4 color;

void main() {
  float away = length(max(abs(v_offset) - v_shape.xy + v_shape.z, 0.0));
  vec4 ink = v_color * texelFetch(coverage, ivec2(gl_FragCoord.xy), 0).r;
  color = ink + v_background * clamp(v_shape.z + 0.5 - away, 0.0, 1.0) * (1.0 - ink.a);
}
#endif
