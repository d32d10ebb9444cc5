// What the viewer changes for everyone: it makes worlds, uploads models and places them.

import type { MessageInitShape } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { Box3, Plane, Quaternion, type Ray, Sphere, Vector3 } from "three";

import { isError, type Server, toVector, toWire } from "#client";
import type { SpawnSchema } from "#proto/command_pb";
import type { ModelInfo } from "#proto/model_pb";
import { rounded } from "../ui/format";
import { previewClip } from "../ui/gallery";
import { showNews, toast } from "../ui/toasts";
import { freeName, type Upload } from "./uploads";

const UP = new Vector3(0, 1, 0);
/** An upload outside these sizes, in metres, was most likely made in other units. */
const USUAL_SIZES = { least: 0.1, most: 40, instead: 2 };
/** The cosine of the steepest slope that a model is stood on. */
const LEVEL_ENOUGH = 0.9;
const MAX_HITS = 16;
const MAX_WARNINGS_SHOWN = 3;
/** Numbers that are tried in turn for an entity's name, before it takes a random one. */
const TIDY_NAMES = 20;

type Spawn = MessageInitShape<typeof SpawnSchema>;

export interface Placed {
  entity: string;
  bounds: Sphere;
}

export class Editor {
  constructor(private readonly server: Server) {}

  async upload(upload: Upload): Promise<ModelInfo> {
    const { filename } = upload;
    const progress = toast(`Uploading ${filename}`);
    try {
      const taken = (await this.server.listModels()).map(({ name }) => name);
      const name = freeName(filename, taken);
      await this.server.upload(name, filename, await upload.body(), (share) => {
        const percent = Math.floor(100 * share);
        progress.update(share < 1 ? `Uploading ${filename}: ${percent}%` : `Importing ${filename}`);
      });
      const model = await this.server.models.getModel({ name });
      for (const warning of model.warnings.slice(0, MAX_WARNINGS_SHOWN))
        toast(`${name}: ${warning}`);
      return model;
    } finally {
      progress.close();
    }
  }

  /** Where a ray meets level ground; or else the height of `focus`, if near; or else `focus`. */
  async spotAlong(world: string, ray: Ray, focus: Vector3): Promise<Vector3> {
    const maxDistance = 4 * ray.origin.distanceTo(focus);
    const [origin, direction] = [toWire(ray.origin), toWire(ray.direction)];
    const request = { world, origin, direction, maxDistance, triangles: true, maxHits: MAX_HITS };
    const { hits } = await this.server.worlds.raycast(request);
    const hit = hits.find(({ normal }) => toVector(normal).dot(UP) > LEVEL_ENOUGH);
    if (hit) return toVector(hit.point);
    const level = ray.intersectPlane(new Plane(UP, -focus.y), new Vector3());
    return level && level.distanceTo(ray.origin) < maxDistance ? level : focus.clone();
  }

  /** Stands a model on `spot`, playing a clip, and turned so that `eye` sees its front and side. */
  async place(world: string, model: ModelInfo, spot: Vector3, eye: Vector3): Promise<Placed> {
    const box = new Box3(toVector(model.bounds?.min), toVector(model.bounds?.max));
    const size = Math.max(...box.getSize(new Vector3()));
    const isUsual = model.builtin || (size >= USUAL_SIZES.least && size <= USUAL_SIZES.most);
    const scale = isUsual || size === 0 ? 1 : USUAL_SIZES.instead / size;
    const bearing = Math.atan2(eye.x - spot.x, eye.z - spot.z);
    const rotation = new Quaternion().setFromAxisAngle(UP, bearing + Math.PI / 4);

    // A model whose origin is in its middle is lifted; one whose feet only dip below it is not.
    const isSunk = box.min.y < -0.25 * (box.max.y - box.min.y) && size * scale <= USUAL_SIZES.most;
    const position = spot.clone().addScaledVector(UP, isSunk ? -box.min.y * scale : 0);
    const clip = previewClip(model);
    const entity = await this.spawn(world, model.name, (name) => ({
      name,
      model: model.name,
      transform: {
        position: toWire(position),
        rotation: { y: rotation.y, w: rotation.w },
        scale: { x: scale, y: scale, z: scale },
      },
      animation: clip === undefined ? undefined : { clip },
    }));
    if (scale !== 1) {
      showNews(
        `${model.name} measures ${rounded(size)} m, so here it is scaled to ${USUAL_SIZES.instead} m.`,
      );
    }
    const bounds = box.getBoundingSphere(new Sphere());
    bounds.center.multiplyScalar(scale).applyQuaternion(rotation).add(position);
    bounds.radius *= scale;
    return { entity, bounds };
  }

  async remove(world: string, entity: string): Promise<void> {
    const target = { case: "entity", value: entity } as const;
    const kind = { case: "despawn", value: { target, ifPresent: true } } as const;
    await this.server.worlds.apply({ world, commands: [{ kind }] });
  }

  private async spawn(world: string, stem: string, describe: (name: string) => Spawn) {
    for (let tries = 1; ; tries++) {
      const number = tries <= TIDY_NAMES ? tries : Math.floor(1e6 * Math.random());
      const name = number === 1 ? stem : `${stem}-${number}`;
      try {
        const kind = { case: "spawn", value: describe(name) } as const;
        await this.server.worlds.apply({ world, commands: [{ kind }] });
        return name;
      } catch (error) {
        if (!isError(error, Code.AlreadyExists)) throw error;
      }
    }
  }
}
