// The camera, in world space. It orbits a target, which the keys fly about.

import { PerspectiveCamera, Vector3 } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

export const FOV_DEGREES = 45;

/** Right, up and forward, by the key's place on the keyboard. */
const KEYS = new Map<string, [number, number, number]>([
  ["KeyW", [0, 0, 1]],
  ["KeyS", [0, 0, -1]],
  ["KeyA", [-1, 0, 0]],
  ["KeyD", [1, 0, 0]],
  ["KeyE", [0, 1, 0]],
  ["KeyQ", [0, -1, 0]],
  ["ArrowUp", [0, 0, 1]],
  ["ArrowDown", [0, 0, -1]],
  ["ArrowLeft", [-1, 0, 0]],
  ["ArrowRight", [1, 0, 0]],
]);
const GLIDE_RATE = 6;

export class CameraControls {
  /** @internal */
  readonly camera = new PerspectiveCamera(FOV_DEGREES);
  /**
   * Called when the user flies off by the keys.
   * @internal
   */
  onFly?: () => void;
  /** Whether the keys fly the camera. While they steer an avatar instead, they do not. */
  keysFly = true;
  /**
   * Whether Shift is held.
   * @internal
   */
  boosting = false;
  private readonly orbit: OrbitControls;
  private readonly smooth = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  private readonly held = new Set<string>();
  private goal?: { target: Vector3; distance: number };
  private readonly listening = new AbortController();

  /**
   * The keys are read while the focus is in `keyScope`.
   * @internal
   */
  constructor(canvas: HTMLCanvasElement, keyScope: HTMLElement) {
    this.orbit = new OrbitControls(this.camera, canvas);
    Object.assign(this.orbit, {
      enableDamping: this.smooth,
      dampingFactor: 0.18,
      screenSpacePanning: false,
      minDistance: 0.02,
      maxDistance: 1e5,
    });
    this.orbit.addEventListener("start", () => (this.goal = undefined));
    this.jump(new Vector3(7, 4, 10), new Vector3());

    const { signal } = this.listening;
    keyScope.addEventListener("keydown", (event) => this.press(event), { signal });
    addEventListener("keyup", (event) => this.release(event), { signal });
    addEventListener("blur", () => this.held.clear(), { signal });
  }

  /** Whether the pointer turns and moves the camera. */
  get pointerEnabled(): boolean {
    return this.orbit.enabled;
  }

  set pointerEnabled(on: boolean) {
    this.orbit.enabled = on;
  }

  get eye(): Vector3 {
    return this.camera.position;
  }

  get target(): Vector3 {
    return this.orbit.target;
  }

  get distance(): number {
    return this.eye.distanceTo(this.target);
  }

  /**
   * Where the held keys point in the world, at any length.
   * @internal
   */
  get direction(): Vector3 {
    const direction = new Vector3();
    for (const code of this.held) direction.add(new Vector3(...(KEYS.get(code) ?? [])));
    direction.z *= -1;
    return direction.applyAxisAngle(this.camera.up, this.orbit.getAzimuthalAngle());
  }

  jump(eye: Vector3, target: Vector3): void {
    this.goal = undefined;
    this.eye.copy(eye);
    this.target.copy(target);
    this.orbit.update();
  }

  /** Flies there without turning. */
  glide(target: Vector3, distance: number): void {
    this.goal = { target: target.clone(), distance };
  }

  /** Carries the camera along, as when it follows something. */
  shift(step: Vector3): void {
    for (const point of [this.eye, this.target, this.goal?.target]) point?.add(step);
  }

  /** @internal */
  advance(seconds: number): void {
    if (this.keysFly) this.fly(seconds);
    this.approachGoal(seconds);
    this.orbit.update();
  }

  /** @internal */
  dispose(): void {
    this.listening.abort();
    this.orbit.dispose();
  }

  private press(event: KeyboardEvent): void {
    this.boosting = event.shiftKey;
    if (event.ctrlKey || event.metaKey || event.altKey || !KEYS.has(event.code)) return;
    if (isForControl(event)) return;
    event.preventDefault();
    this.held.add(event.code);
    if (!this.keysFly) return;
    this.goal = undefined;
    this.onFly?.();
  }

  private release(event: KeyboardEvent): void {
    this.held.delete(event.code);
    this.boosting = event.shiftKey;
  }

  private fly(seconds: number): void {
    const speed = Math.max(this.distance, 4) * (this.boosting ? 2.5 : 0.7);
    this.shift(this.direction.setLength(speed * seconds));
  }

  private approachGoal(seconds: number): void {
    if (!this.goal) return;
    const { target, distance } = this.goal;
    const gap = target.distanceTo(this.target) + Math.abs(distance - this.distance);
    const share = this.smooth && gap > distance / 500 ? 1 - Math.exp(-GLIDE_RATE * seconds) : 1;
    const offset = this.eye.clone().sub(this.target);
    offset.setLength(this.distance + (distance - this.distance) * share);
    this.eye.copy(this.target.lerp(target, share)).add(offset);
    if (share === 1) this.goal = undefined;
  }
}

/** A text field keeps every key. A menu or a slider keeps only the arrows, which it needs. */
function isForControl({ target, code }: KeyboardEvent): boolean {
  if (!(target instanceof HTMLElement)) return false;
  if (target.matches("select, input[type=range], input[type=radio]"))
    return code.startsWith("Arrow");
  return (
    target.isContentEditable || !!target.closest("input:not([type=checkbox]), textarea, dialog")
  );
}
