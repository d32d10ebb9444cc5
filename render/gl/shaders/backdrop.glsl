// The panorama as a background: one triangle over the screen, at the far plane.

VARYING vec3 v_ray;
flat VARYING vec3 v_turn_and_ambience;

#ifdef VERTEX
void main() {
  vec2 screen = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
  gl_Position = vec4(screen, 1.0, 1.0);
  v_ray = SkyRay(screen);
  v_turn_and_ambience = vec3(scene.panorama_turn, scene.ambience);
}
#else
out vec4 color;

void main() {
  vec3 light = PanoramaLevel(PanoramaPlace(v_ray, v_turn_and_ambience.xy), 0.0);
  color = vec4(ToSrgb(NeutralToneMap(light * v_turn_and_ambience.z)), 1.0);
}
#endif
