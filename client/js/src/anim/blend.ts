// Which clips a layer shows at a world time, by the formulas of docs/animation.md.

import { MathUtils } from "three";

import {
  type Controller_Blend,
  type Controller_Blend_Point,
  type Controller_Layer,
  RootMotion,
} from "#proto/animation_pb";
import type { Clip, Rig } from "./rig.js";
import { clipTime, numberAt, phaseAt, shares } from "./timing.js";

/** One clip that a layer shows. */
export interface Showing {
  readonly name: string;
  readonly clip: Clip;
  /** Clip time. */
  readonly time: number;
  /** Its share of the layer, times the layer's weight. It is above 0. */
  readonly weight: number;
}

/** Oldest first. A blend space gives the one or two clips that are nearest to its parameter. */
export function showing(rig: Rig, layer: Controller_Layer, time: number): Showing[] {
  const { blend } = layer;
  const layerWeight = layer.weight ? numberAt(layer.weight, time) : 1;
  const lasting = layer.oneShot ? layer.fading.at(-1) : layer.playing;
  const result: Showing[] = [];
  const add = (name: string, weight: number, timeIn: (duration: number) => number) => {
    const clip = rig.clips.get(name);
    if (clip && weight > 0) result.push({ name, clip, time: timeIn(clip.duration), weight });
  };

  const duration = rig.clips.get(layer.playing?.clip ?? "")?.duration ?? 0;
  for (const { playback, share } of shares(layer, duration, time)) {
    const weight = share * layerWeight;
    if (blend && playback === lasting) {
      const clock = phaseAt(playback, time);
      for (const [point, part] of parts(blend, time)) {
        add(point.clip, weight * part, (length) => pointTime(blend, point, length, clock));
      }
    } else {
      add(playback.clip, weight, (length) => clipTime(playback, length, time));
    }
  }
  return result;
}

/** Whether the travel of the layer's clips is taken out of the pose. */
export function playsInPlace({ rootMotion, blend }: Controller_Layer): boolean {
  return rootMotion > RootMotion.AUTHORED || blend !== undefined;
}

function parts(blend: Controller_Blend, time: number): [Controller_Blend_Point, number][] {
  const { points, parameter } = blend;
  const value = parameter ? numberAt(parameter, time) : 0;
  const above = points.findIndex(({ position }) => position > value);
  if (above <= 0) return [[points[above === 0 ? 0 : points.length - 1], 1]];
  const [lower, upper] = [points[above - 1], points[above]];
  const share = MathUtils.inverseLerp(lower.position, upper.position, value);
  return [
    [lower, 1 - share],
    [upper, share],
  ];
}

function pointTime(
  { phase, start, rate, startRate, rampSeconds }: Controller_Blend,
  { cycles, offset }: Controller_Blend_Point,
  duration: number,
  clock: number,
): number {
  if (duration === 0) return 0;
  const ramped = MathUtils.clamp(clock - start, 0, rampSeconds);
  const gained = ramped > 0 ? (startRate - rate) * ramped * (1 - ramped / (2 * rampSeconds)) : 0;
  const rounds =
    cycles === 0 ? clock / duration : offset + (phase + rate * (clock - start) + gained) / cycles;
  return (rounds - Math.floor(rounds)) * duration;
}
