import { type Camera, Group, Object3D, Vector3 } from "three";

import { steadySeconds } from "../api/pacing.js";
import type { Replica } from "../replica/replica.js";
import { EntityRenderer } from "./entity_renderer.js";

const USUAL_HEIGHT_PIXELS = 1080;

/** A replica's entities, posed and instanced, for a scene of your own. It has no lights. */
export class ReplicaGroup extends Group {
  /** The place in the world that this group's origin stands for. Keep it near a distant camera. */
  readonly origin = new Vector3();
  private readonly entities: EntityRenderer;
  private readonly anchors: { entity: string; node: string; object: Object3D }[] = [];

  constructor(
    readonly replica: Replica,
    onError = (model: string, error: unknown) => console.error(`cannot show ${model}:`, error),
  ) {
    super();
    this.entities = new EntityRenderer(replica.client, onError);
    this.add(this.entities.group);
  }

  /** How many models are on their way. */
  get loadingCount(): number {
    return this.entities.loading;
  }

  /** An object that goes with an entity, or with a node of it, and is hidden while that is absent. */
  anchor(entity: string, node = ""): Object3D {
    const known = this.anchors.find((each) => each.entity === entity && each.node === node);
    if (known) return known.object;
    const object = new Object3D();
    this.anchors.push({ entity, node, object });
    this.add(object);
    return object;
  }

  /** Call it before each frame is rendered. The picture's height chooses the levels of detail. */
  update(camera: Camera, heightPixels = USUAL_HEIGHT_PIXELS): void {
    const { replica, origin } = this;
    const now = steadySeconds();
    const time = replica.displayTime(now);
    replica.avatar.predict(now);
    // The camera may hang from an anchor.
    this.moveAnchors(time);
    camera.updateWorldMatrix(true, false);
    this.entities.arrange(replica, { camera, origin, heightPixels, time, now });
  }

  /** Frees what the GPU holds. The replica stays open. */
  override dispose(): void {
    super.dispose();
    this.entities.dispose();
  }

  private moveAnchors(time: number): void {
    const { replica } = this;
    for (const { entity, node, object } of this.anchors) {
      const seen = replica.find(entity);
      object.visible = seen !== undefined;
      if (!seen) continue;
      const own = replica.transformAt(seen, time);
      const { position, rotation, scale } = (node && replica.socketAt(seen, node, time)) || own;
      const lead = replica.place(seen, time).position.clone().sub(own.position);
      object.position.copy(position).add(lead).sub(this.origin);
      object.quaternion.copy(rotation);
      object.scale.copy(scale);
    }
  }
}
