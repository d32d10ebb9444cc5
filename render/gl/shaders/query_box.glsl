// A box for an occlusion query, as one strip of 14 vertices.

#ifdef VERTEX
layout(location = 0) uniform mat4 box;  // From the cube of -1 to 1 into scene space.

void main() {
  // Each number has a bit for each vertex: whether it is at the high end of that axis.
  vec3 corner = vec3((ivec3(0x287a, 0x02af, 0x31e3) >> gl_VertexID) & 1) * 2.0 - 1.0;
  gl_Position = scene.to_clip * (box * vec4(corner, 1.0));
}
#else
void main() {}
#endif
