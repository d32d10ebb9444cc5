// The address bar holds the world and the camera, so that a view can be reloaded and passed on.

import { Vector3 } from "three";

export interface Bookmark {
  world?: string;
  eye?: Vector3;
  target?: Vector3;
  radius?: number;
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
  };
}

export function writeBookmark({ world, eye, target, radius }: Required<Bookmark>): void {
  const text = (...numbers: number[]) => numbers.map((x) => Number(x.toFixed(2))).join(",");
  const camera = `eye=${text(...eye)}&target=${text(...target)}&radius=${text(radius)}`;
  const hash = `#world=${encodeURIComponent(world)}&${camera}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}
