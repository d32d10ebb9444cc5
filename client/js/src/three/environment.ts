// A world's sky or panorama, lights and haze, with the same defaults as the server's pictures.

import {
  BackSide,
  Color,
  DirectionalLight,
  FogExp2,
  Group,
  HemisphereLight,
  MathUtils,
  Matrix4,
  Mesh,
  type Scene,
  ShaderMaterial,
  SphereGeometry,
  type Texture,
  Vector3,
} from "three";

import type { Color as WireColor } from "#proto/geometry_pb";
import { type Lighting, Lighting_Backdrop as Backdrop } from "#proto/lighting_pb";
import { ORIGIN, toLinear, toVector } from "../api/geometry.js";

const SHADOW_PIXELS = 2048;
const UP = new Vector3(0, 1, 0);

const SKY_VERTEX = /* glsl */ `
varying vec3 ray;
void main() {
  ray = position;
  gl_Position = (projectionMatrix * vec4(mat3(viewMatrix) * position, 1.0)).xyww;
}`;

const SKY_FRAGMENT = /* glsl */ `
uniform vec3 zenith, horizon, ground, glow, sun;
varying vec3 ray;
void main() {
  vec3 way = normalize(ray);
  vec3 sky = mix(zenith, horizon, pow(1.0 - max(way.y, 0.0), 3.0));
  sky = mix(sky, ground, smoothstep(0.2, 1.0, -way.y));
  sky += glow * pow(max(dot(way, sun), 0.0), 24.0) * smoothstep(0.0, 0.2, way.y);
  gl_FragColor = vec4(sky, 1.0);
  #include <colorspace_fragment>
}`;

export class Environment {
  readonly group = new Group();
  /** The lighting, as text that is the same while it is. */
  settings = "";
  readonly haze = new FogExp2(0);
  private readonly sun = new DirectionalLight();
  private readonly fill = new DirectionalLight(new Color(1, 0.95, 0.9));
  private readonly ambient = new HemisphereLight();
  private readonly sky = {
    zenith: { value: new Color() },
    horizon: { value: new Color() },
    ground: { value: new Color() },
    glow: { value: new Color() },
    sun: { value: new Vector3() },
  };

  private readonly dome: Mesh;

  /** It sets the scene's environment and background. */
  constructor(private readonly scene: Scene) {
    const dome = (this.dome = new Mesh(
      new SphereGeometry(1, 16, 8),
      new ShaderMaterial({
        uniforms: this.sky,
        vertexShader: SKY_VERTEX,
        fragmentShader: SKY_FRAGMENT,
        side: BackSide,
        depthWrite: false,
      }),
    ));
    dome.frustumCulled = false;
    dome.renderOrder = 1;
    this.fill.position.set(0.6, 0.3, -0.7);
    this.sun.shadow.mapSize.setScalar(SHADOW_PIXELS);
    this.group.add(dome, this.sun, this.sun.target, this.fill, this.ambient);
    this.light(undefined);
  }

  set shadows(on: boolean) {
    this.sun.castShadow = on;
  }

  /** `panorama` is the one that `lighting` names, if it names one. */
  light(lighting: Lighting | undefined, panorama?: Texture): void {
    const given: Partial<Lighting> = lighting ?? {};
    this.settings = JSON.stringify([given, panorama?.id]);
    const { sun, fill, ambient, sky } = this;
    const zenith = colorOr(given.skyColor, 0.2, 0.42, 0.85);
    const horizon = colorOr(given.horizonColor, 0.7, 0.8, 0.9);
    const ground = colorOr(given.groundColor, 0.36, 0.35, 0.3);

    // At an intensity of pi, a matte surface that faces a light shows its own colour.
    const unit = Math.PI * (given.exposure ?? 1);
    sun.color.copy(colorOr(given.sunColor, 1, 0.94, 0.82));
    sun.intensity = unit * 0.95 * (given.sunIntensity ?? 1);
    fill.intensity = unit * 0.12 * (given.fillIntensity ?? 1);
    ambient.intensity = unit * 0.55 * (given.ambientIntensity ?? 1);
    ambient.visible = !panorama;
    ambient.color.lerpColors(horizon, zenith, 0.5);
    ambient.groundColor.lerpColors(horizon, ground, 0.85);

    const plain = given.backdrop === Backdrop.COLOR && colorOr(given.backgroundColor, 1, 1, 1);
    sky.zenith.value = plain || zenith;
    sky.horizon.value = plain || horizon;
    sky.ground.value = plain || ground;
    sky.glow.value.copy(sun.color).multiplyScalar(plain ? 0 : 0.45);
    sky.sun.value = toVector(given.sunDirection ?? { x: -0.45, y: 0.7, z: 0.55 }).normalize();

    this.surround(given, panorama);

    const usualHaze = given.backdrop === Backdrop.ENVIRONMENT ? 0 : 400;
    const hazeDistance =
      given.backdrop === Backdrop.TRANSPARENT ? 0 : (given.hazeDistance ?? usualHaze);
    this.haze.color.copy(sky.horizon.value);
    this.haze.density = hazeDistance && Math.sqrt(Math.LN2) / hazeDistance;
  }

  /** Spends the shadow map around `focus`. It moves by whole pixels, so shadows do not crawl. */
  aim(focus: Vector3, eyeDistance: number): void {
    const { shadow, target, position } = this.sun;
    const direction = this.sky.sun.value;
    const reach = 2 ** (Math.ceil(2 * Math.log2(Math.max(eyeDistance, 4) * 1.5)) / 2);
    const pixel = (2 * reach) / SHADOW_PIXELS;

    const axes = new Matrix4().lookAt(direction, toVector(ORIGIN), UP);
    const inLight = focus.clone().applyMatrix4(axes.clone().transpose());
    target.position.copy(inLight.divideScalar(pixel).round().multiplyScalar(pixel));
    target.position.applyMatrix4(axes);
    position.copy(target.position).addScaledVector(direction, 3 * reach);

    const box = { left: -reach, right: reach, bottom: -reach, top: reach, near: 0, far: 6 * reach };
    Object.assign(shadow.camera, box).updateProjectionMatrix();
    shadow.normalBias = 1.5 * pixel;
    shadow.bias = -0.0002;
  }

  private surround(given: Partial<Lighting>, panorama: Texture | undefined): void {
    const { scene } = this;
    scene.environment = panorama ?? null;
    scene.background = given.backdrop === Backdrop.ENVIRONMENT ? scene.environment : null;
    this.dome.visible = !scene.background;
    scene.environmentIntensity = (given.exposure ?? 1) * (given.ambientIntensity ?? 1);
    scene.backgroundIntensity = scene.environmentIntensity;
    scene.environmentRotation.y = MathUtils.degToRad(given.environmentYawDegrees ?? 0);
    scene.backgroundRotation.copy(scene.environmentRotation);
  }
}

function colorOr(given: WireColor | undefined, r: number, g: number, b: number): Color {
  return given ? toLinear(given) : new Color(r, g, b);
}
