// Turns what a session sees into a few draw calls, fetching models as they are needed.

import { Code } from "@connectrpc/connect";
import { Frustum, Group, MathUtils, Matrix4, type PerspectiveCamera, Sphere, Vector3 } from "three";

import {
  isError,
  largestScale,
  locatorFor,
  type Mirror,
  Queue,
  type Rig,
  type SeenEntity,
  type Server,
} from "#client";
import type { Entity } from "#proto/entity_pb";
import { COARSE_PIXELS, simplifierReady } from "./detail";
import { downloadShape, markerShape } from "./shape";
import { ModelInstances } from "./model_instances";

/** How long a model is kept after its last entity has left. */
const KEEP_SECONDS = 60;
const RETRY_MS = 5000;
/** In radii: what is this far outside the picture may still cast a shadow into it. */
const SHADOW_REACH = 3;

/** What a frame is drawn for. The camera's position is measured from `origin`. */
export interface FrameSpec {
  camera: PerspectiveCamera;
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
    private readonly server: Server,
    private readonly onError: (model: string, error: unknown) => void,
  ) {
    this.group.add(this.markers.group);
  }

  /** The marker's, until the model has come. */
  rigOf(entity: Entity): Rig {
    return (this.entries.get(entity.modelHash)?.instances ?? this.markers).shape.rig;
  }

  /** In world space, where the entity was last placed. */
  boundsOf(seen: SeenEntity): Sphere {
    return this.rigOf(seen.entity).sphere.clone().applyMatrix4(seen.matrix());
  }

  isLoading({ model, modelHash }: Entity): boolean {
    const entry = this.entries.get(modelHash);
    return model !== "" && !entry?.instances && !entry?.failed;
  }

  arrange(mirror: Mirror | undefined, frame: FrameSpec): void {
    const { camera } = frame;
    frustum.setFromProjectionMatrix(
      matrix.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse),
    );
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

  private add(mirror: Mirror, seen: SeenEntity, frame: FrameSpec): void {
    const { camera, origin, heightPixels, time, now } = frame;
    const instances = this.instancesFor(seen.entity, now);
    const size = MathUtils.smoothstep(seen.presenceAt(now), 0, 1);
    if (!instances || size === 0) return;
    seen.placeAt(time);
    position.subVectors(seen.position, origin);
    matrix.compose(position, seen.rotation, scale.copy(seen.scale).multiplyScalar(size));

    const bounds = instances.shape.rig.sphere;
    const radius = bounds.radius * largestScale(seen.scale);
    sphere.center.copy(bounds.center).applyMatrix4(matrix);
    sphere.radius = radius * SHADOW_REACH;
    // An override can take a node anywhere.
    if (!frustum.intersectsSphere(sphere) && !seen.entity.controller?.nodes.length) return;

    const focalPixels = (camera.projectionMatrix.elements[5] * heightPixels) / 2;
    const pixels = (2 * radius * focalPixels) / sphere.center.distanceTo(camera.position);
    const locate = seen.controllerAt(time)?.constraints.length
      ? locatorFor(mirror, seen, time, (entity) => this.rigOf(entity))
      : undefined;
    instances.add(seen, matrix, time, pixels < COARSE_PIXELS, this.drawn.push(seen), locate);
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
      const shape = await this.downloads.run(() => downloadShape(this.server, model, modelHash));
      entry.instances = new ModelInstances(shape);
      this.models.add(entry.instances);
      this.group.add(entry.instances.group);
    } catch (error) {
      // A model that has been replaced is no failure: its entities are about to change too.
      if (!entry.failed && !isError(error, Code.NotFound, Code.FailedPrecondition)) {
        this.onError(model, error);
      }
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
