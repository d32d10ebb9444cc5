// Where a controller's clips and fades stand at a world time, by the formulas of docs/animation.md.

import { MathUtils } from "three";

import {
  type Controller_Fade,
  type Controller_Layer,
  type Controller_NumberTween,
  type Controller_Playback,
  Loop,
} from "#proto/animation_pb";

type Fade = Pick<Controller_Fade, "startTime" | "seconds">;

/** From 0 to 1. */
export function progress(fade: Fade | undefined, time: number): number {
  return fade?.seconds ? MathUtils.clamp((time - fade.startTime) / fade.seconds, 0, 1) : 1;
}

function rate(playback: Controller_Playback): number {
  return playback.paused ? 0 : (playback.speed ?? 1);
}

/** In seconds of clip time, before the loop mode folds it into the clip. */
export function phaseAt(playback: Controller_Playback, time: number): number {
  return playback.time + (time - playback.startTime) * rate(playback);
}

/** From 0 to `duration`. */
export function clipTime(playback: Controller_Playback, duration: number, time: number): number {
  const phase = phaseAt(playback, time);
  if (playback.loop === Loop.ONCE || duration === 0 || (phase >= 0 && phase <= duration)) {
    return MathUtils.clamp(phase, 0, duration);
  }
  return playback.loop === Loop.PING_PONG
    ? MathUtils.pingpong(phase, duration)
    : MathUtils.euclideanModulo(phase, duration);
}

/** `animated` is what an override goes back to when it is released. */
export function numberAt(tween: Controller_NumberTween, time: number, animated = 0): number {
  const goal = tween.releasing ? animated : tween.to;
  return MathUtils.lerp(tween.from, goal, progress(tween.fade, time));
}

/** A layer's clips, oldest first, with shares that sum to 1. `duration` is the playing clip's. */
export function shares(layer: Controller_Layer, duration: number, time: number) {
  const { playing, fading } = layer;
  if (!playing) return [];
  if (fading.length === 0) return [{ playback: playing, share: 1 }];

  const faded = progress(layer.fade, time);
  const returned = layer.oneShot ? oneShotReturn(playing, duration, layer.fade, time) : 0;
  return [...fading, playing].map((playback) => {
    const share = playback.startShare * (1 - faded) + (playback === playing ? faded : 0);
    const comesBack = playback === fading.at(-1);
    return { playback, share: share * (1 - returned) + (comesBack ? returned : 0) };
  });
}

function oneShotReturn(
  playback: Controller_Playback,
  duration: number,
  fade: Fade | undefined,
  time: number,
): number {
  const speed = rate(playback);
  if (playback.loop !== Loop.ONCE || speed === 0) return 0;
  const end = playback.startTime + ((speed > 0 ? duration : 0) - playback.time) / speed;
  return time < end ? 0 : progress({ startTime: end, seconds: fade?.seconds ?? 0 }, time);
}
