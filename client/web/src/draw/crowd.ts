// Turns what a session sees into a few draw calls, fetching models as they are needed.

import { Code } from "@connectrpc/connect";
import { Frustum, Group, MathUtils, Matrix4, type PerspectiveCamera, Sphere, Vector3 } from "three";

import type { Entity } from "#proto/entity_pb";
import type { Rig } from "../anim/rig";
import { isError } from "../api/errors";
import { largestScale } from "../api/geometry";
import { Queue } from "../api/pacing";
import type { Server } from "../api/server";
import type { Figure, Mirror } from "../live/mirror";
import { COARSE_PIXELS, simplifierReady } from "./detail";
import { downloadShape, markerShape } from "./shape";
import { Troupe } from "./troupe";

/** How long a model is kept after its last entity has left. */
const KEEP_SECONDS = 60;
const RETRY_MS = 5000;
/** In radii: what is this far outside the picture may still cast a shadow into it. */
const SHADOW_REACH = 3;

/** What a frame is drawn for. The camera's position is measured from `origin`. */
export interface Shot {
  camera: PerspectiveCamera;
  origin: Vector3;
  heightPixels: number;
  /** World time. */
  time: number;
  /** Wall time. */
  now: number;
}

interface Entry {
  troupe?: Troupe;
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

export class Crowd {
  readonly group = new Group();
  /** Those of the last frame. A pick number is a place in this list, counted from 1. */
  readonly drawn: Figure[] = [];
  /** How many models are on their way. */
  loading = 0;
  /** It rises when the same figures would be drawn differently. */
  revision = 0;
  private readonly markers = new Troupe(markerShape());
  /** By the model's hash. */
  private readonly entries = new Map<string, Entry>();
  private readonly troupes = new Set([this.markers]);
  private readonly downloads = new Queue();

  constructor(
    private readonly server: Server,
    private readonly onError: (model: string, error: unknown) => void,
  ) {
    this.group.add(this.markers.group);
  }

  /** The marker's, until the model has come. */
  rigOf(entity: Entity): Rig {
    return (this.entries.get(entity.modelHash)?.troupe ?? this.markers).shape.rig;
  }

  /** In world space, where the figure was last placed. */
  boundsOf(figure: Figure): Sphere {
    return this.rigOf(figure.entity).sphere.clone().applyMatrix4(figure.matrix());
  }

  isLoading({ model, modelHash }: Entity): boolean {
    const entry = this.entries.get(modelHash);
    return model !== "" && !entry?.troupe && !entry?.failed;
  }

  arrange(mirror: Mirror | undefined, shot: Shot): void {
    const { camera } = shot;
    frustum.setFromProjectionMatrix(
      matrix.multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse),
    );
    this.drawn.length = 0;
    for (const troupe of this.troupes) troupe.begin();
    for (const figure of mirror?.figures.values() ?? []) this.add(figure, shot);
    for (const figure of mirror?.leaving ?? []) this.add(figure, shot);
    for (const troupe of this.troupes) troupe.end();
    this.forgetUnused(shot.now);
  }

  setPicking(on: boolean): void {
    for (const troupe of this.troupes) for (const batch of troupe.batches) batch.setPicking(on);
  }

  private add(figure: Figure, { camera, origin, heightPixels, time, now }: Shot): void {
    const troupe = this.troupeFor(figure.entity, now);
    const size = MathUtils.smoothstep(figure.presenceAt(now), 0, 1);
    if (!troupe || size === 0) return;
    figure.placeAt(time);
    position.subVectors(figure.position, origin);
    matrix.compose(position, figure.rotation, scale.copy(figure.scale).multiplyScalar(size));

    const bounds = troupe.shape.rig.sphere;
    const radius = bounds.radius * largestScale(figure.scale);
    sphere.center.copy(bounds.center).applyMatrix4(matrix);
    sphere.radius = radius * SHADOW_REACH;
    // An override can take a node anywhere.
    if (!frustum.intersectsSphere(sphere) && !figure.entity.controller?.nodes.length) return;

    const focalPixels = (camera.projectionMatrix.elements[5] * heightPixels) / 2;
    const pixels = (2 * radius * focalPixels) / sphere.center.distanceTo(camera.position);
    troupe.add(figure, matrix, time, pixels < COARSE_PIXELS, this.drawn.push(figure));
  }

  private troupeFor(entity: Entity, now: number): Troupe | undefined {
    if (!entity.model) return this.markers;
    let entry = this.entries.get(entity.modelHash);
    if (!entry) this.entries.set(entity.modelHash, (entry = { wanted: true, usedAt: now }));
    if (entry.wanted) void this.load(entity, entry);
    entry.usedAt = now;
    return entry.troupe ?? (entry.failed ? this.markers : undefined);
  }

  private async load({ model, modelHash }: Entity, entry: Entry): Promise<void> {
    entry.wanted = false;
    this.loading++;
    try {
      await simplifierReady;
      const shape = await this.downloads.run(() => downloadShape(this.server, model, modelHash));
      entry.troupe = new Troupe(shape);
      this.troupes.add(entry.troupe);
      this.group.add(entry.troupe.group);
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
    for (const [hash, { troupe, usedAt }] of this.entries) {
      if (!troupe || now < usedAt + KEEP_SECONDS) continue;
      this.entries.delete(hash);
      this.troupes.delete(troupe);
      this.group.remove(troupe.group);
      troupe.dispose();
    }
  }
}
