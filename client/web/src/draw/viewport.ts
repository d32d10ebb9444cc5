// The canvas, and the three.js scene behind it.

import {
  NeutralToneMapping,
  PerspectiveCamera,
  Ray,
  Raycaster,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
  WebGLRenderTarget,
} from "three";

import type { Mirror, SeenEntity } from "#client";
import { makeBoundary } from "./boundary";
import type { EntityRenderer } from "./entity_renderer";
import { CameraControls, FOV_DEGREES } from "./camera_controls";
import { Environment } from "./environment";

/** The scene is drawn about a nearby corner of this grid, because a GPU's floats lose precision far from 0. */
const ORIGIN_GRID = 512;
/** A click that misses still picks what is within this square, in CSS pixels. */
const PICK_SIDE = 9;
/** A click that hits prefers an entity in that square which is this much smaller than what it hit. */
const MUCH_SMALLER = 0.1;

export interface Point {
  clientX: number;
  clientY: number;
}

export class Viewport {
  readonly controls: CameraControls;
  readonly environment = new Environment();
  readonly boundary = makeBoundary();
  /** Whether there is no GPU behind the canvas. */
  readonly isSoftware = drawsInSoftware();
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly camera = new PerspectiveCamera(FOV_DEGREES);
  private readonly origin = new Vector3();
  private readonly picks = new WebGLRenderTarget(PICK_SIDE, PICK_SIDE);

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly entityRenderer: EntityRenderer,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: !this.isSoftware });
    this.renderer.toneMapping = NeutralToneMapping;
    this.renderer.shadowMap.enabled = true;
    this.controls = new CameraControls(canvas);
    this.scene.fog = this.environment.haze;
    this.scene.add(this.environment.group, entityRenderer.group, this.boundary);
  }

  draw(mirror: Mirror | undefined, viewRadius: number, now: number): void {
    const { camera, origin, controls, boundary } = this;
    this.fitCanvas();
    origin.copy(controls.focus).divideScalar(ORIGIN_GRID).round().multiplyScalar(ORIGIN_GRID);
    camera.position.subVectors(controls.eye, origin);
    camera.quaternion.copy(controls.camera.quaternion);
    camera.near = controls.distance / 50;
    camera.far = Math.max(3000, 4 * (controls.distance + viewRadius));
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();

    boundary.position.subVectors(controls.focus, origin);
    boundary.scale.setScalar(viewRadius);
    this.environment.aim(boundary.position, controls.distance);
    const time = mirror?.timeAt(now) ?? 0;
    this.entityRenderer.arrange(mirror, {
      camera,
      origin,
      heightPixels: this.canvas.height,
      time,
      now,
    });
    this.renderer.render(this.scene, camera);
  }

  /** What the last frame showed at a point, in the very pose that it showed. */
  pick(point: Point): SeenEntity | undefined {
    const { renderer, camera, entityRenderer, picks } = this;
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const [x, y] = [point.clientX - left - PICK_SIDE / 2, point.clientY - top - PICK_SIDE / 2];
    camera.setViewOffset(width, height, x, y, PICK_SIDE, PICK_SIDE);
    entityRenderer.setPicking(true);
    renderer.setRenderTarget(picks);
    renderer.render(entityRenderer.group, camera);
    renderer.setRenderTarget(null);
    entityRenderer.setPicking(false);
    camera.clearViewOffset();

    const pixels = new Uint8Array(4 * PICK_SIDE ** 2);
    renderer.readRenderTargetPixels(picks, 0, 0, PICK_SIDE, PICK_SIDE, pixels);
    const numbers = Array.from(
      { length: PICK_SIDE ** 2 },
      (_, i) => (pixels[4 * i] << 16) | (pixels[4 * i + 1] << 8) | pixels[4 * i + 2],
    );
    const middleFirst = new Set([numbers[numbers.length >> 1], ...numbers].filter(Boolean));
    const entities = [...middleFirst].map((number) => entityRenderer.drawn[number - 1]);
    const size = (seen: SeenEntity) => entityRenderer.boundsOf(seen).radius;
    return entities.find((seen) => size(seen) < MUCH_SMALLER * size(entities[0])) ?? entities.at(0);
  }

  /** In world space: through a point, or else through the foreground of the picture. */
  rayThrough(point?: Point): Ray {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const place = new Vector2(0, -0.4);
    if (point) {
      place.set((2 * (point.clientX - left)) / width - 1, 1 - (2 * (point.clientY - top)) / height);
    }
    const caster = new Raycaster();
    caster.setFromCamera(place, this.camera);
    return new Ray(caster.ray.origin.add(this.origin), caster.ray.direction);
  }

  /** Where a place in the world is on the canvas, in CSS pixels, unless it is out of sight. */
  project(place: Vector3): Vector2 | undefined {
    const { x, y, z } = place.clone().sub(this.origin).project(this.camera);
    if (Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) > 1) return undefined;
    const { clientWidth, clientHeight } = this.canvas;
    return new Vector2(((1 + x) * clientWidth) / 2, ((1 - y) * clientHeight) / 2);
  }

  private fitCanvas(): void {
    const { canvas } = this;
    const ratio = this.isSoftware ? 1 : Math.min(devicePixelRatio, 2);
    const width = Math.max(1, Math.round(canvas.clientWidth * ratio));
    const height = Math.max(1, Math.round(canvas.clientHeight * ratio));
    if (width !== canvas.width || height !== canvas.height) {
      this.renderer.setSize(width, height, false);
    }
    this.camera.aspect = width / height;
  }
}

/** It takes a canvas of its own, because anti-aliasing is settled when a context is made. */
function drawsInSoftware(): boolean {
  const gl = document.createElement("canvas").getContext("webgl2");
  if (!gl) throw new Error("this browser has no WebGL 2, which the viewer draws with");
  const info = gl.getExtension("WEBGL_debug_renderer_info");
  const name = String(gl.getParameter(info?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER));
  gl.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software/i.test(name);
}
