// A grid over the screen, one row an instance, at the far plane. It is coloured at its vertices,
// which leaves a pixel next to nothing to do.

VARYING vec3 v_color;

#ifdef VERTEX
void main() {
  vec2 cell = vec2(gl_VertexID >> 1, gl_InstanceID + (gl_VertexID & 1));
  vec2 screen = cell / vec2(COLUMNS, ROWS) * 2.0 - 1.0;
  gl_Position = vec4(screen, 1.0, 1.0);

  vec3 ray = Unit(SkyRay(screen));

  // Just below the horizon it stays the colour of the haze, into which far ground has faded.
  vec3 sky = mix(scene.horizon, scene.zenith, SkyBlend(max(ray.y, 0.0)));
  sky = mix(sky, scene.ground, smoothstep(0.2, 1.0, -ray.y));
  float glow = pow(max(dot(ray, scene.sun_direction), 0.0), 24.0) * smoothstep(0.0, 0.2, ray.y);
  v_color = ToSrgb(sky + 0.5 * glow * scene.sun_color);
}
#else
out vec4 color;

void main() { color = vec4(v_color, 1.0); }
#endif
