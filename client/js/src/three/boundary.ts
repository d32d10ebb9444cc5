import { DoubleSide, Mesh, ShaderMaterial, SphereGeometry } from "three";

const VERTEX = /* glsl */ `
varying vec3 place;
void main() {
  place = position;
  gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
}`;

const FRAGMENT = /* glsl */ `
varying vec3 place;

// 1 where value is whole, and 0 from so many pixels away.
float line(float value, float pixels) {
  return 1.0 - smoothstep(0.0, pixels * min(fwidth(value), 0.1), abs(value - round(value)));
}

void main() {
  float latitude = asin(clamp(place.y, -1.0, 1.0)) / radians(7.5);
  float longitude = atan(abs(place.x), place.z) / radians(7.5);
  float grid = max(line(latitude, 1.2), line(longitude, 1.2));
  float low = 1.0 - smoothstep(0.0, 0.45, abs(place.y));
  float equator = line(place.y / 2.0, 3.0);
  float alpha = max(equator, low * low * (0.14 + 0.5 * grid));
  gl_FragColor = vec4(0.1, 0.85, 1.0, alpha);
}`;

/** The edge of the view: a fence round the equator of a unit sphere, which fades towards its poles. */
export function makeBoundary(): Mesh {
  const belt = new SphereGeometry(1, 96, 8, 0, 2 * Math.PI, Math.PI / 3, Math.PI / 3);
  return new Mesh(
    belt,
    new ShaderMaterial({
      vertexShader: VERTEX,
      fragmentShader: FRAGMENT,
      side: DoubleSide,
      forceSinglePass: true,
      transparent: true,
      depthWrite: false,
    }),
  );
}
