// What the viewer changes for everyone: it uploads models and places them.

import { Box3, Matrix4, Quaternion, type Ray, Sphere, Vector3 } from "three";

import { type Client, Code, isError, type SpawnInput, toVector } from "@orrery/client";
import type { CameraControls } from "@orrery/client/three";
import type { ModelInfo } from "@orrery/client/v1";

import type { Catalog } from "../catalog/catalog";
import { rounded } from "../ui/format";
import { previewClip } from "../ui/gallery";
import { showNews, toast } from "../ui/toasts";
import { settle, spotAlong, Surroundings, UP } from "./ground";
import { freeName, type Upload } from "./uploads";

/** An upload outside these sizes, in metres, was most likely made in other units. */
const USUAL_SIZES = { least: 0.1, most: 40, instead: 2 };
/** Entities within so many metres of the wanted spot are kept clear of. */
const CLEARING_RADIUS = 40;
const MAX_WARNINGS_SHOWN = 3;
/** Numbers that are tried in turn for an entity's name, before it takes a random one. */
const TIDY_NAMES = 20;

export interface Placed {
  entity: string;
  bounds: Sphere;
}

export class Editor {
  constructor(
    private readonly client: Client,
    private readonly catalog: Catalog,
  ) {}

  async upload(upload: Upload): Promise<ModelInfo> {
    const { filename } = upload;
    const progress = toast(`Uploading ${filename}`);
    const onProgress = (share: number) => {
      const percent = Math.floor(100 * share);
      progress.update(share < 1 ? `Uploading ${filename}: ${percent}%` : `Importing ${filename}`);
    };
    try {
      const taken = (await this.client.listAllModels()).map(({ name }) => name);
      const name = freeName(filename, taken);
      const model = await this.client.uploadModel(name, await upload.body(), {
        filename,
        onProgress,
      });
      for (const warning of model.warnings.slice(0, MAX_WARNINGS_SHOWN))
        toast(`${name}: ${warning}`);
      return model;
    } finally {
      progress.close();
    }
  }

  /**
   * Stands a model on free ground near where `ray` meets it, playing a clip, and turned so that the
   * camera sees its front and side.
   */
  async place(
    world: string,
    model: ModelInfo,
    ray: Ray,
    { target }: CameraControls,
  ): Promise<Placed> {
    const box = new Box3(toVector(model.bounds?.min), toVector(model.bounds?.max));
    const size = Math.max(...box.getSize(new Vector3()));
    const isUsual = model.builtin || (size >= USUAL_SIZES.least && size <= USUAL_SIZES.most);
    const scale = isUsual || size === 0 ? 1 : USUAL_SIZES.instead / size;
    const bearing = Math.atan2(-ray.direction.x, -ray.direction.z);
    const rotation = new Quaternion().setFromAxisAngle(UP, bearing + Math.PI / 4);

    // A model whose origin is in its middle is lifted; one whose feet only dip below it is not.
    const isSunk = box.min.y < -0.25 * (box.max.y - box.min.y) && size * scale <= USUAL_SIZES.most;
    const lift = UP.clone().multiplyScalar(isSunk ? -box.min.y * scale : 0);
    box.applyMatrix4(new Matrix4().compose(lift, rotation, new Vector3().setScalar(scale)));
    const spot = await this.freeGround(world, ray, target, box);
    const transform = { position: spot.clone().add(lift), rotation, scale };
    const entity = await this.spawn(world, model.name, {
      transform,
      animation: previewClip(model),
    });
    if (scale !== 1) {
      showNews(
        `${model.name} measures ${rounded(size)} m, so here it is scaled to ${USUAL_SIZES.instead} m.`,
      );
    }
    return { entity, bounds: box.translate(spot).getBoundingSphere(new Sphere()) };
  }

  private async freeGround(world: string, ray: Ray, target: Vector3, box: Box3): Promise<Vector3> {
    const { client } = this;
    const center = await spotAlong(client, world, ray, target);
    const { entities } = await client.query({
      world,
      region: { sphere: { center, radius: CLEARING_RADIUS } },
    });
    const around = new Surroundings(entities, (name) => this.catalog.model(name));
    const wanted = await spotAlong(client, world, ray, target, around.isGround);
    // A terrain or a level goes under all else.
    if (Math.max(...box.getSize(new Vector3())) > USUAL_SIZES.most) return wanted;
    const free = around.freeSpot(wanted, box);
    return free.equals(wanted)
      ? free
      : settle(client, world, free, free.distanceTo(wanted), around.isGround);
  }

  private async spawn(
    world: string,
    model: string,
    fields: Pick<SpawnInput, "transform" | "animation">,
  ) {
    for (let tries = 1; ; tries++) {
      const number = tries <= TIDY_NAMES ? tries : Math.floor(1e6 * Math.random());
      const name = number === 1 ? model : `${model}-${number}`;
      try {
        await this.client.apply({ world, commands: { spawn: { name, model, ...fields } } });
        return name;
      } catch (error) {
        if (!isError(error, Code.AlreadyExists)) throw error;
      }
    }
  }
}
