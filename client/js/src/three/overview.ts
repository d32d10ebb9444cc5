import { MathUtils, Sphere, Vector3 } from "three";

import type { Entity } from "#proto/entity_pb";
import type { ModelInfo } from "#proto/model_pb";
import type { Client } from "../api/client.js";
import { largestScale, toVector } from "../api/geometry.js";

const SAMPLE_SIZE = 500;
/** Of the entities. The rest may be outliers, or a ground that reaches to the horizon. */
const SHARE_SHOWN = 0.8;
/** With so many entities, the picture is better from among them than from outside. */
const CROWD = 100;
const TOWARDS_EYE = new Vector3(0.52, 0.36, 0.77);

export interface Overview {
  eye: Vector3;
  target: Vector3;
  /** Of the view. */
  radius: number;
}

/** Where to look first in a world, and how much of it to take in. `target` overrides its middle. */
export async function overview(client: Client, world: string, target?: Vector3): Promise<Overview> {
  // A token that may not read these still gets a picture, and a missing world its session's error.
  const [entities, models] = await Promise.all([
    client.listEntities({ world, pageSize: SAMPLE_SIZE }).then(
      ({ entities }) => entities,
      () => [],
    ),
    client.listAllModels().catch(() => []),
  ]);
  const { center, distance, radius } = extentOf(entities, models);
  target ??= center;
  return { eye: target.clone().addScaledVector(TOWARDS_EYE, distance), target, radius };
}

function extentOf(entities: Entity[], models: ModelInfo[]) {
  if (entities.length === 0) return { center: new Vector3(), distance: 12, radius: 100 };

  const bounds = new Map(models.map((model) => [model.name, model.boundingSphere]));
  const spheres = entities.map(({ model, worldTransform }) => {
    const { center, radius = 1 } = bounds.get(model) ?? {};
    const scale = largestScale(worldTransform?.scale);
    const middle = toVector(worldTransform?.position);
    middle.y += (center?.y ?? 0) * scale;
    return new Sphere(middle, radius * scale);
  });
  const middle = (axis: "x" | "y" | "z") => {
    const places = spheres.map(({ center }) => center[axis]);
    return (quantile(places, 1 - SHARE_SHOWN) + quantile(places, SHARE_SHOWN)) / 2;
  };
  const center = new Vector3(middle("x"), middle("y"), middle("z"));
  const reaches = spheres.map((sphere) => sphere.center.distanceTo(center) + sphere.radius);
  const reach = quantile(reaches, SHARE_SHOWN) || 1;
  const crowding = Math.min(Math.log(entities.length) / Math.log(CROWD), 1);
  const distance = reach * MathUtils.lerp(3, 1.2, crowding);
  return { center, distance, radius: Math.max(100, Math.round(2 * reach)) };
}

function quantile(values: number[], share: number): number {
  return [...values].sort((a, b) => a - b)[Math.floor(share * (values.length - 1))];
}
