// Averages the four samples of each pixel in a rectangle.

#ifdef VERTEX

layout(location = 0) in vec4 rectangle;  // In pixels: x, y, width and height.

void main() {
  vec2 pixel = rectangle.xy + rectangle.zw * vec2(gl_VertexID & 1, gl_VertexID >> 1);
  gl_Position = vec4(pixel / scene.size * 2.0 - 1.0, 0.0, 1.0);
}

#else

layout(binding = 0) uniform sampler2DMS samples;

out vec4 color;

void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  color = 0.25 * (texelFetch(samples, pixel, 0) + texelFetch(samples, pixel, 1) +
                  texelFetch(samples, pixel, 2) + texelFetch(samples, pixel, 3));
}

#endif
