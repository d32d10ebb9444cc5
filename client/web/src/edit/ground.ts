// Where in a world a new thing can stand.

import { Box3, Plane, Ray, Vector3 } from "three";

import { type Client, toVector, Transform } from "@orrery/client";
import type { Entity, ModelInfo } from "@orrery/client/v1";

export const UP = new Vector3(0, 1, 0);
/** The cosine of the steepest slope that a model is stood on. */
const LEVEL_ENOUGH = 0.9;
const MAX_HITS = 16;
/** What is so wide in metres, or so much wider than it is high, is ground and no obstacle. */
const GROUND = { width: 20, flatness: 4 };
/** Free spots are sought along a sunflower's spiral. */
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const MAX_TRIES = 4000;

/**
 * Where a ray meets level ground: an entity that `isGround`, or else the height 0, or else the
 * height of `target`. Any of these must be near enough to be seen.
 */
export async function spotAlong(
  client: Client,
  world: string,
  ray: Ray,
  target: Vector3,
  isGround: (entity: string) => boolean = () => true,
): Promise<Vector3> {
  const maxDistance = 4 * ray.origin.distanceTo(target);
  const hit = await groundHit(client, world, ray, maxDistance, isGround);
  if (hit) return hit;
  const height = Math.abs(target.y) < maxDistance ? 0 : target.y;
  const level = ray.intersectPlane(new Plane(UP, -height), new Vector3());
  const spot = level && level.distanceTo(ray.origin) < maxDistance ? level : target.clone();
  return spot.setY(height);
}

/** The entities near a place, as ground and as obstacles. */
export class Surroundings {
  private readonly ground = new Set<string>();
  private readonly obstacles: Box3[] = [];

  constructor(entities: Entity[], modelOf: (name: string) => ModelInfo | undefined) {
    for (const { name, model, worldTransform } of entities) {
      const bounds = modelOf(model)?.bounds;
      if (!bounds) continue;
      const box = new Box3(toVector(bounds.min), toVector(bounds.max));
      const { x, y, z } = box
        .applyMatrix4(new Transform().fromMessage(worldTransform).toMatrix())
        .getSize(new Vector3());
      if (Math.min(x, z) >= Math.min(GROUND.width, GROUND.flatness * y)) this.ground.add(name);
      else this.obstacles.push(box);
    }
  }

  readonly isGround = (entity: string): boolean => this.ground.has(entity);

  /** The spot nearest to `wanted`, at its height, from which `box` touches no obstacle. */
  freeSpot(wanted: Vector3, box: Box3): Vector3 {
    const { x, z } = box.getSize(new Vector3());
    const step = Math.max(x, z, 0.2) / 4;
    for (let i = 0; i < MAX_TRIES; i++) {
      const spot = new Vector3()
        .setFromCylindricalCoords(step * Math.sqrt(i), i * GOLDEN_ANGLE, 0)
        .add(wanted);
      const there = box.clone().translate(spot);
      if (!this.obstacles.some((obstacle) => obstacle.intersectsBox(there))) return spot;
    }
    return wanted;
  }
}

/** The ground above or below a spot, within `reach` of it; or else the spot itself. */
export async function settle(
  client: Client,
  world: string,
  spot: Vector3,
  reach: number,
  isGround: (entity: string) => boolean,
): Promise<Vector3> {
  const down = new Ray(spot.clone().addScaledVector(UP, reach), UP.clone().negate());
  return (await groundHit(client, world, down, 2 * reach, isGround)) ?? spot;
}

async function groundHit(
  client: Client,
  world: string,
  { origin, direction }: Ray,
  maxDistance: number,
  isGround: (entity: string) => boolean,
) {
  const { hits } = await client.raycast({
    world,
    origin,
    direction,
    maxDistance,
    triangles: true,
    maxHits: MAX_HITS,
  });
  const hit = hits.find(
    ({ entity, normal }) => isGround(entity) && toVector(normal).dot(UP) > LEVEL_ENOUGH,
  );
  return hit && toVector(hit.point);
}
