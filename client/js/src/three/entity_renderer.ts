// Turns what a session sees into a few draw calls, fetching models as they are needed.

import { Code } from "@connectrpc/connect";
import { Frustum, Group, MathUtils, Matrix4, type Camera, Sphere, Vector3 } from "three";

import type { Entity } from "#proto/entity_pb";
import type { Rig } from "../anim/rig.js";
import type { Client } from "../api/client.js";
import { isError, isTemporary } from "../api/errors.js";
import { largestScale } from "../api/geometry.js";
import { Queue } from "../api/pacing.js";
import type { Mirror } from "../replica/mirror.js";
import type { SeenEntity } from "../replica/seen_entity.js";
import { COARSE_PIXELS, simplifierReady } from "./detail.js";
import { downloadShape, markerShape, type Shape } from "./shape.js";
import { ModelInstances } from "./model_instances.js";

/** How long a model is kept after its last entity has left. */
const KEEP_SECONDS = 60;
const RETRY_MS = 5000;
/** In radii: what is this far outside the picture may still cast a shadow into it. */
const SHADOW_REACH = 3;

/** What a frame is drawn for. */
export interface FrameSpec {
  camera: Camera;
  /** The place in the world that the group's own origin stands for. */
  origin: Vector3;
  heightPixels: number;
  /** World time. */
  time: number;
  /** Wall time. */
  now: number;
}

interface Entry {
  instances?: ModelInstances;
  /** Whether to download it when it is next needed. */
  wanted: boolean;
  failed?: boolean;
  usedAt: number;
}

const frustum = new Frustum();
const matrix = new Matrix4();
/** From the group's space to the camera's clip space. */
const toClip = new Matrix4();
const sphere = new Sphere();
const position = new Vector3();
const scale = new Vector3();

export class EntityRenderer {
  readonly group = new Group();
  /** Those of the last frame. A pick number is a place in this list, counted from 1. */
  readonly drawn: SeenEntity[] = [];
  /** How many models are on their way. */
  loading = 0;
  /** It rises when the same entities would be drawn differently. */
  revision = 0;
  private readonly markers = new ModelInstances(markerShape());
  /** By the model's hash. */
  private readonly entries = new Map<string, Entry>();
  private readonly models = new Set([this.markers]);
  private readonly downloads = new Queue();

  constructor(
    private readonly client: Client,
    private readonly onError: (model: string, error: unknown) => void,
  ) {
    this.group.add(this.markers.group);
  }

  /** The marker's, until the model has come. */
  shapeOf({ description }: SeenEntity): Shape {
    return (this.entries.get(description.modelHash)?.instances ?? this.markers).shape;
  }

  rigOf(seen: SeenEntity): Rig {
    return this.shapeOf(seen).rig;
  }

  /** In world space, where the entity was last placed. */
  boundsOf(seen: SeenEntity): Sphere {
    return this.rigOf(seen).sphere.clone().applyMatrix4(seen.shown.toMatrix());
  }

  isLoading({ description: { model, modelHash } }: SeenEntity): boolean {
    const entry = this.entries.get(modelHash);
    return model !== "" && !entry?.instances && !entry?.failed;
  }

  arrange(mirror: Mirror | undefined, frame: FrameSpec): void {
    const { camera } = frame;
    this.group.updateWorldMatrix(true, false);
    toClip.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
    frustum.setFromProjectionMatrix(toClip.multiply(this.group.matrixWorld));
    this.drawn.length = 0;
    for (const instances of this.models) instances.begin();
    if (mirror) {
      for (const seen of mirror.entities.values()) this.add(mirror, seen, frame);
      for (const seen of mirror.leaving) this.add(mirror, seen, frame);
    }
    for (const instances of this.models) instances.end();
    this.forgetUnused(frame.now);
  }

  setPicking(on: boolean): void {
    for (const instances of this.models)
      for (const batch of instances.batches) batch.setPicking(on);
  }

  dispose(): void {
    for (const instances of this.models) instances.dispose();
  }

  private add(mirror: Mirror, seen: SeenEntity, frame: FrameSpec): void {
    const { origin, time, now } = frame;
    const instances = this.instancesFor(seen.description, now);
    const size = MathUtils.smoothstep(seen.presenceAt(now), 0, 1);
    if (!instances || size === 0) return;
    const shown = mirror.place(seen, time);
    position.subVectors(shown.position, origin);
    matrix.compose(position, shown.rotation, scale.copy(shown.scale).multiplyScalar(size));

    const bounds = instances.shape.rig.sphere;
    const radius = bounds.radius * largestScale(shown.scale);
    sphere.center.copy(bounds.center).applyMatrix4(matrix);
    sphere.radius = radius * SHADOW_REACH;
    // An override can take a node anywhere.
    if (!frustum.intersectsSphere(sphere) && !seen.description.controller?.nodes.length) return;

    const isSmall = radius * this.pixelsPerRadius(sphere.center, frame) < COARSE_PIXELS;
    const locate = mirror.locatorFor(seen, time);
    instances.add(seen, matrix, time, isSmall, this.drawn.push(seen), locate);
  }

  /** How many pixels across a sphere of radius 1 is there, under any projection. */
  private pixelsPerRadius({ x, y, z }: Vector3, { camera, heightPixels }: FrameSpec): number {
    const e = toClip.elements;
    const depth = Math.abs(e[3] * x + e[7] * y + e[11] * z + e[15]);
    const zoom = camera.projectionMatrix.elements[5] * this.group.matrixWorld.getMaxScaleOnAxis();
    return (zoom * heightPixels) / depth;
  }

  private instancesFor(entity: Entity, now: number): ModelInstances | undefined {
    if (!entity.model) return this.markers;
    let entry = this.entries.get(entity.modelHash);
    if (!entry) this.entries.set(entity.modelHash, (entry = { wanted: true, usedAt: now }));
    if (entry.wanted) void this.load(entity, entry);
    entry.usedAt = now;
    return entry.instances ?? (entry.failed ? this.markers : undefined);
  }

  private async load({ model, modelHash }: Entity, entry: Entry): Promise<void> {
    entry.wanted = false;
    this.loading++;
    try {
      await simplifierReady;
      const shape = await this.downloads.run(() => downloadShape(this.client, model, modelHash));
      entry.instances = new ModelInstances(shape);
      this.models.add(entry.instances);
      this.group.add(entry.instances.group);
    } catch (error) {
      // A model that has been replaced is no failure: its entities are about to change too.
      const passes = isTemporary(error) || isError(error, Code.NotFound, Code.FailedPrecondition);
      if (!entry.failed && !passes) this.onError(model, error);
      entry.failed = true;
      setTimeout(() => {
        entry.wanted = true;
        this.revision++;
      }, RETRY_MS);
    }
    this.loading--;
    this.revision++;
  }

  private forgetUnused(now: number): void {
    for (const [hash, { instances, usedAt }] of this.entries) {
      if (!instances || now < usedAt + KEEP_SECONDS) continue;
      this.entries.delete(hash);
      this.models.delete(instances);
      this.group.remove(instances.group);
      instances.dispose();
    }
  }
}
