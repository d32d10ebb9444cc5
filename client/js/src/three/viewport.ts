// A replica on a canvas, with the world's sky and lights, and a camera that the user moves.

import {
  MathUtils,
  PerspectiveCamera,
  Ray,
  Raycaster,
  Scene,
  type Sphere,
  Vector2,
  Vector3,
  type WebGLRenderer,
} from "three";

import type { SubscribeRequestInput } from "../../generated/calls.js";
import type { Client } from "../api/client.js";
import { Emitter } from "../api/emitter.js";
import { steadySeconds } from "../api/pacing.js";
import { Replica } from "../replica/replica.js";
import { ENTRANCE_SECONDS, type SeenEntity } from "../replica/seen_entity.js";
import { makeBoundary } from "./boundary.js";
import { CameraControls, FOV_DEGREES } from "./camera_controls.js";
import { CameraView } from "./camera_view.js";
import { EntityRenderer } from "./entity_renderer.js";
import { Environment } from "./environment.js";
import { Labels } from "./labels.js";
import { Panoramas } from "./panoramas.js";
import { pick, type PointerPosition } from "./picking.js";
import { disposeRenderer, drawsInSoftware, fitCanvas, makeRenderer } from "./renderer.js";

export type { PointerPosition };

/** The scene is drawn about a nearby corner of this grid, because a GPU's floats lose precision far from 0. */
const ORIGIN_GRID = 512;
/** A press that strays further, in CSS pixels, is a drag. */
const CLICK_SLOP = 5;
/** The share of the picture's height that an entity fills once the camera has flown to it. */
const CLOSE_UP = 0.6;
const LONGEST_STEP_SECONDS = 0.25;
/** Sessions are not sent a world's lighting, so it is read this often. */
const LIGHTING_SECONDS = 3;

export interface ViewportEvents {
  /** A frame begins. Move the camera or steer here. */
  frame: [now: number];
  /** It is over, whether or not it had to be drawn. `time` is the world time that it shows. */
  drawn: [time: number, now: number];
  /** A click or a tap that was no drag. */
  click: [event: MouseEvent];
  /** A model cannot be shown. Its entities show as markers. */
  error: [model: string, error: unknown];
}

export class Viewport extends Emitter<ViewportEvents> {
  /** What it shows. */
  replica?: Replica;
  readonly controls: CameraControls;
  /** @internal */
  readonly entities: EntityRenderer;
  /** @internal */
  readonly environment: Environment;
  readonly labels: Labels;
  /** The view of a replica from `open`, which goes with the camera. */
  readonly view = new CameraView(100);
  /**
   * That view's edge. It is hidden at first.
   * @internal
   */
  readonly boundary = makeBoundary();
  /** Without a GPU they are off at first. */
  shadows = !drawsInSoftware();
  /** Whether the picture lacks something that is on its way. */
  busy = true;
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly panoramas: Panoramas;
  private readonly camera = new PerspectiveCamera(FOV_DEGREES);
  private readonly origin = new Vector3();
  /** The replica whose view goes with the camera. */
  private opened?: Replica;
  /** The entity that the camera goes with, and where that was in the last frame. */
  private followed: { name: string; position?: Vector3 } = { name: "" };
  private lighting: { replica?: Replica; askedAt: number; known: boolean } = {
    askedAt: 0,
    known: false,
  };
  /** What the last frame showed. A picture that would be the same is not drawn. */
  private drawn: { replica?: Replica; key: string; at: number } = { key: "", at: 0 };
  private frameAt = 0;

  /** It draws until `dispose`. The keys are read while the focus is in `keyScope`. */
  constructor(
    readonly canvas: HTMLCanvasElement,
    readonly client: Client,
    keyScope: HTMLElement = document.documentElement,
  ) {
    super();
    this.renderer = makeRenderer(canvas);
    this.renderer.shadowMap.enabled = true;
    this.environment = new Environment(this.scene);
    this.panoramas = new Panoramas(client);
    this.entities = new EntityRenderer(client, (model, error) => this.emit("error", model, error));
    this.labels = new Labels(this.renderer, this.entities);
    this.controls = new CameraControls(canvas, keyScope);
    this.controls.onFly = () => this.follow("");
    this.boundary.visible = false;
    this.scene.fog = this.environment.haze;
    this.scene.add(this.environment.group, this.entities.group, this.boundary);
    this.listen();
    this.renderer.setAnimationLoop(() => this.advance(steadySeconds()));
  }

  /** The name of the entity that the camera goes with, or empty. */
  get following(): string {
    return this.followed.name;
  }

  /** Shows a world, as far as `view.radius` round the camera's target. It closes the last that it opened. */
  open(request: Omit<SubscribeRequestInput, "view" | "$typeName">): Replica {
    void this.opened?.close();
    const view = this.view.about(this.controls.target);
    this.busy = true;
    return (this.replica = this.opened =
      new Replica(this.client, { markers: false, ...request, view }));
  }

  /** Flies to an entity, and stays with it. With an empty name it stays where it is. */
  follow(name: string): void {
    this.followed = { name };
  }

  flyTo({ center, radius }: Sphere): void {
    const halfHeight = Math.tan(MathUtils.degToRad(FOV_DEGREES) / 2);
    this.controls.glide(center, Math.max(radius, 0.1) / CLOSE_UP / halfHeight);
  }

  /** What the last frame showed at a point. */
  pick(point: PointerPosition): SeenEntity | undefined {
    return pick(this.renderer, this.camera, this.entities, point);
  }

  /** In world space: through a point, or else through the foreground of the picture. */
  rayThrough(point?: PointerPosition): Ray {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const place = new Vector2(0, -0.4);
    if (point) {
      place.set((2 * (point.clientX - left)) / width - 1, 1 - (2 * (point.clientY - top)) / height);
    }
    this.aimCamera();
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

  /** It closes a replica from `open`, and no other. */
  dispose(): void {
    void this.opened?.close();
    this.controls.dispose();
    this.entities.dispose();
    this.panoramas.dispose();
    this.labels.dispose();
    disposeRenderer(this.renderer);
  }

  private advance(now: number): void {
    this.emit("frame", now);
    const { replica, controls, view } = this;
    const time = replica?.displayTime(now) ?? 0;
    replica?.avatar.predict(now);
    this.moveWithFollowed(time);
    controls.advance(Math.min(now - this.frameAt, LONGEST_STEP_SECONDS));
    this.frameAt = now;
    if (replica && replica === this.opened && !view.isAbout(controls.target)) {
      // If the server refuses it, the last view stays.
      replica.updateView(view.about(controls.target)).catch(() => undefined);
    }
    this.refreshLighting(now);
    this.drawIfChanged(time, now);
    this.emit("drawn", time, now);
  }

  private moveWithFollowed(time: number): void {
    const { replica, followed, entities } = this;
    const seen = replica?.find(followed.name);
    if (!replica || !seen || (!followed.position && entities.isLoading(seen))) return;
    const { position } = replica.place(seen, time);
    if (followed.position) this.controls.shift(position.clone().sub(followed.position));
    else this.flyTo(entities.boundsOf(seen));
    followed.position = position.clone();
  }

  private refreshLighting(now: number): void {
    const { replica } = this;
    if (this.lighting.replica !== replica)
      this.lighting = { replica, askedAt: -Infinity, known: false };
    const state = this.lighting;
    if (replica?.state !== "live" || now < state.askedAt + LIGHTING_SECONDS) return;
    state.askedAt = Infinity;
    void this.client
      .getWorld({ name: replica.world }, { timeoutMs: 1000 * LIGHTING_SECONDS })
      .then(async ({ lighting }) => {
        const name = lighting?.environment;
        const panorama = name ? await this.panoramas.find(name) : undefined;
        if (this.lighting === state) this.environment.light(lighting, panorama);
      })
      .catch(() => undefined) // The replica tells of a server or a world that is gone.
      .then(() => Object.assign(state, { askedAt: steadySeconds(), known: true }));
  }

  private drawIfChanged(time: number, now: number): void {
    const { replica, canvas, controls, entities, labels, drawn } = this;
    labels.poll();
    const key = [
      [...controls.eye, ...controls.target, ...(replica?.lead?.offset ?? [])].map((x) =>
        x.toFixed(4),
      ),
      [canvas.clientWidth, canvas.clientHeight, devicePixelRatio],
      [this.view.radius, this.boundary.visible, this.shadows, labels.visible, labels.revision],
      [time, replica?.version, entities.revision, this.environment.settings],
    ].join();
    const isEntering = drawn.at < (replica?.traffic.at ?? -Infinity) + ENTRANCE_SECONDS;
    if (key !== drawn.key || replica !== drawn.replica || isEntering) {
      this.draw(time, now);
      this.drawn = { replica, key, at: now };
    }
    this.busy = !replica?.synced || !this.lighting.known || entities.loading > 0 || isEntering;
    this.busy ||= labels.waiting;
    canvas.setAttribute("aria-busy", String(this.busy));
  }

  private draw(time: number, now: number): void {
    const { camera, origin, controls, boundary, environment } = this;
    fitCanvas(this.renderer, camera);
    this.aimCamera();
    boundary.position.subVectors(controls.target, origin);
    boundary.scale.setScalar(this.view.radius);
    environment.shadows = this.shadows;
    environment.aim(boundary.position, controls.distance);
    this.entities.arrange(this.replica, {
      camera,
      origin,
      heightPixels: this.canvas.height,
      time,
      now,
    });
    this.renderer.render(this.scene, camera);
    this.labels.draw(camera, origin);
  }

  private aimCamera(): void {
    const { camera, origin, controls } = this;
    origin.copy(controls.target).divideScalar(ORIGIN_GRID).round().multiplyScalar(ORIGIN_GRID);
    camera.position.subVectors(controls.eye, origin);
    camera.quaternion.copy(controls.camera.quaternion);
    camera.near = controls.distance / 50;
    camera.far = Math.max(3000, 4 * (controls.distance + this.view.radius));
    camera.updateProjectionMatrix();
    camera.updateMatrixWorld();
  }

  private listen(): void {
    const { canvas } = this;
    let press = { x: 0, y: 0 };
    canvas.addEventListener("pointerdown", ({ x, y }) => (press = { x, y }));
    canvas.addEventListener("click", (event) => {
      if (Math.hypot(event.x - press.x, event.y - press.y) <= CLICK_SLOP) this.emit("click", event);
    });
    canvas.addEventListener("webglcontextlost", () => this.labels.reset());
    canvas.addEventListener("webglcontextrestored", () => (this.drawn.key = ""));
  }
}
