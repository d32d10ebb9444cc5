// The address bar holds the world, the camera and the selection, so that a view can be reloaded and
// passed on.

import { Vector3 } from "three";

export interface Bookmark {
  world?: string;
  eye?: Vector3;
  target?: Vector3;
  radius?: number;
  /** The names of entities. */
  select?: string;
  follow?: string;
}

export function readBookmark(): Bookmark {
  const fields = new URLSearchParams(location.hash.slice(1));
  const vector = (name: string) => {
    const numbers = fields.get(name)?.split(",").map(Number) ?? [];
    const isValid = numbers.length === 3 && numbers.every(Number.isFinite);
    return isValid ? new Vector3(...numbers) : undefined;
  };
  const radius = Number(fields.get("radius"));
  return {
    world: fields.get("world") ?? undefined,
    eye: vector("eye"),
    target: vector("target"),
    radius: radius > 0 && Number.isFinite(radius) ? radius : undefined,
    select: fields.get("select") ?? undefined,
    follow: fields.get("follow") ?? undefined,
  };
}

export function writeBookmark({ world, eye, target, radius, ...names }: Required<Bookmark>): void {
  const text = (...numbers: number[]) => numbers.map((x) => Number(x.toFixed(2))).join(",");
  const camera = `eye=${text(...eye)}&target=${text(...target)}&radius=${text(radius)}`;
  const entities = Object.entries(names).map(([key, name]) =>
    name ? `&${key}=${encodeURIComponent(name)}` : "",
  );
  const hash = `#world=${encodeURIComponent(world)}${entities.join("")}&${camera}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}
