// Moves and turns the selected entity for everyone: by the inspector's numbers, or by dragging.

import { MathUtils, Plane, Quaternion, Vector3 } from "three";

import { type SeenEntity, Transform } from "@orrery/client";
import { oneAtATime, Queue } from "@orrery/client/internal";
import type { PointerPosition, Viewport } from "@orrery/client/three";

import { byId, Toggle } from "../ui/dom";
import { attempt, showFailure } from "../ui/toasts";
import { UP } from "./ground";

const AXES = ["x", "y", "z"] as const;
const RADIANS_PER_PIXEL = MathUtils.degToRad(0.5);

/** An entity as it was when a change began. */
interface Baseline {
  /** In the world. */
  start: Transform;
  /** Sets it off from there by a step and a turn about +Y, both in the world. */
  displace: (step: Vector3, radians: number) => Promise<unknown>;
}

export class Mover {
  private readonly fields = [...AXES, "heading"].map((name) => byId(`place-${name}`, "input"));
  private readonly toggle = new Toggle(byId("move", "button"), (on) => {
    this.viewport.controls.pointerEnabled = !on;
    this.viewport.canvas.classList.toggle("moving", on);
    if (on) this.viewport.follow("");
  });
  private readonly edits = new Queue();
  private seen?: SeenEntity;
  private drag?: (event: PointerEvent) => void;

  constructor(private readonly viewport: Viewport) {
    this.fields.forEach((field, index) => {
      field.onchange = () => {
        const { seen } = this;
        const value = field.valueAsNumber;
        if (!seen || !Number.isFinite(value)) return;
        void attempt(`move ${seen.name}`, () => this.edits.run(() => this.set(seen, index, value)));
      };
    });
    const { canvas } = viewport;
    canvas.addEventListener("pointerdown", (event) => this.isOn && this.beginDrag(event));
    canvas.addEventListener("pointermove", (event) => this.drag?.(event));
    canvas.addEventListener("lostpointercapture", () => (this.drag = undefined));
  }

  /** Whether a drag on the canvas moves the entity instead of the camera. */
  get isOn(): boolean {
    return this.toggle.on;
  }

  show(seen: SeenEntity | undefined): void {
    if (seen !== this.seen) this.toggle.set(false);
    this.seen = seen;
    if (!seen) return;
    const { position, rotation } = seen.shown;
    const values = [...position, MathUtils.radToDeg(headingOf(rotation))];
    this.fields.forEach((field, index) => {
      const text = String(Number(values[index].toFixed(index < AXES.length ? 2 : 0)));
      if (field !== document.activeElement && field.value !== text) field.value = text;
    });
  }

  private async set(seen: SeenEntity, field: number, value: number): Promise<void> {
    const { start, displace } = await this.baselineOf(seen);
    const step = new Vector3();
    if (field < AXES.length)
      await displace(step.setComponent(field, value - start.position.getComponent(field)), 0);
    else await displace(step, MathUtils.degToRad(value) - headingOf(start.rotation));
  }

  private beginDrag(first: PointerEvent): void {
    const { seen, viewport } = this;
    if (!seen) return;
    viewport.canvas.setPointerCapture(first.pointerId);
    const level = new Plane(UP, -seen.shown.position.y);
    const under = (point: PointerPosition) =>
      viewport.rayThrough(point).intersectPlane(level, new Vector3());
    const from = under(first);
    const baseline = this.edits.run(() => this.baselineOf(seen));
    baseline.catch(showFailure(`move ${seen.name}`));
    const send = oneAtATime(
      async ([step, radians]: [Vector3, number]) => (await baseline).displace(step, radians),
      showFailure(`move ${seen.name}`),
    );
    this.drag = (event) => {
      if (first.shiftKey)
        return send([new Vector3(), (event.clientX - first.clientX) * RADIANS_PER_PIXEL]);
      const to = under(event);
      if (from && to) send([to.sub(from), 0]);
    };
  }

  /** A change goes to the transform beneath the entity's motions, which is in its parent's space. */
  private async baselineOf({ name: entity }: SeenEntity): Promise<Baseline> {
    const { client, replica } = this.viewport;
    const world = replica?.world;
    const { transform, worldTransform, parent, socket } = await client.getEntity({ world, entity });
    const holder = replica?.find(parent);
    const frame =
      (holder && (replica?.socketAt(holder, socket) ?? replica?.transformAt(holder))) ??
      new Transform();
    const toParent = frame.rotation.clone().invert();
    const base = new Transform().fromMessage(transform);
    const displace = (step: Vector3, radians: number) => {
      const position = step
        .clone()
        .applyQuaternion(toParent)
        .divide(frame.scale)
        .add(base.position);
      const axis = UP.clone().applyQuaternion(toParent);
      const rotation = new Quaternion().setFromAxisAngle(axis, radians).multiply(base.rotation);
      const changed = radians === 0 ? { position } : { rotation };
      return client.apply({ world, commands: { setTransform: { entity, transform: changed } } });
    };
    return { start: new Transform().fromMessage(worldTransform), displace };
  }
}

/** The angle about +Y from +Z to where it faces. */
function headingOf(rotation: Quaternion): number {
  const { x, z } = new Vector3(0, 0, 1).applyQuaternion(rotation);
  return Math.atan2(x, z);
}
