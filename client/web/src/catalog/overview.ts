import { MathUtils, Sphere, Vector3 } from "three";

import { largestScale, type Server, toVector } from "#client";
import type { ModelInfo } from "#proto/model_pb";

const SAMPLE_SIZE = 500;
/** Of the entities. The rest may be outliers, or a ground that reaches to the horizon. */
const SHARE_SHOWN = 0.8;
/** With so many entities, the picture is better from among them than from outside. */
const CROWD = 100;

/** Where to look first in a world, and how much of it to take in. */
export async function overview(server: Server, world: string, models: ModelInfo[]) {
  const { entities } = await server.worlds.listEntities({ world, pageSize: SAMPLE_SIZE });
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
