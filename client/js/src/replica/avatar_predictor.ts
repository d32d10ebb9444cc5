// Where to show a player's own avatar. docs/games.md has the method.

import { Vector3, type Vector3Like } from "three";

/** An error shrinks to 1/e in this time. A larger one than SNAP_METRES is a teleport. */
const EASING_SECONDS = 0.1;
const SNAP_METRES = 5;
/** A server sends nothing about an avatar that stands, so this many ticks without news mean that. */
const SILENT_TICKS = 3;
/** How far the prediction runs ahead of a server that does not answer. */
const MAX_LEAD_SECONDS = 1;

interface Input {
  number: number;
  velocity: Vector3;
  givenAt: number;
  confirmedAt?: number;
  /** At which the server applied it. */
  worldTime: number;
}

interface Sample {
  position: Vector3;
  worldTime: number;
  heardAt: number;
  /** Since the sample before, in metres a second of world time. */
  velocity: Vector3;
  previousTime: number;
  previousSpeed: number;
}

/**
 * Adds the steers that are still on their way to the server's last position, and eases out the
 * difference that each new position brings. `now` is in seconds of any steady clock.
 */
export class AvatarPredictor {
  /** 0 is a pause. */
  pace = 1;
  tickHz = 30;
  maxSpeed = Infinity;
  /** Those that the sample does not show yet. */
  private pending: Input[] = [];
  /** The one that it does. */
  private current: Input = {
    number: 0,
    velocity: new Vector3(),
    givenAt: -Infinity,
    worldTime: -Infinity,
  };
  private lastNumber = 0;
  private sample?: Sample;
  private shown?: { position: Vector3; at: number };

  /** Takes effect at once. Returns a number for `confirm` or `reject`. */
  steer({ x, z }: Vector3Like, now: number): number {
    this.positionAt(now); // The time until now is walked at the old velocity.
    const velocity = new Vector3(x, 0, z).clampLength(0, this.maxSpeed);
    this.pending.push({ number: ++this.lastNumber, velocity, givenAt: now, worldTime: -Infinity });
    return this.lastNumber;
  }

  /** It also stands for earlier steers that were never sent. */
  confirm(number: number, worldTime: number, now: number): void {
    for (const input of this.pending) {
      if (input.number > number || input.confirmedAt !== undefined) continue;
      input.confirmedAt = now;
      input.worldTime = worldTime;
    }
  }

  reject(number: number): void {
    this.pending = this.pending.filter(
      (input) => input.number > number || input.confirmedAt !== undefined,
    );
  }

  /** Where the server has the avatar. A position that repeats the last is ignored. */
  observe(position: Vector3, worldTime: number, now: number): void {
    const last = this.sample;
    if (last?.position.equals(position)) return;
    const sample = {
      position: position.clone(),
      worldTime,
      heardAt: now,
      velocity: new Vector3(),
      previousTime: -Infinity,
      previousSpeed: 0,
    };
    if (last && worldTime > last.worldTime) {
      sample.velocity.subVectors(position, last.position).divideScalar(worldTime - last.worldTime);
      sample.previousTime = last.worldTime;
      sample.previousSpeed = last.velocity.length();
    }
    this.sample = sample;
  }

  /** Undefined until the first `observe`. */
  positionAt(now: number): Vector3 | undefined {
    const { sample, shown } = this;
    if (!sample) return undefined;
    this.retireInputs(sample, now);
    const { position, velocity } = this.predict(sample, now);
    if (shown) {
      const elapsed = now - shown.at;
      const error = shown.position.addScaledVector(velocity, elapsed).sub(position);
      if (error.length() <= SNAP_METRES) {
        position.addScaledVector(error, Math.exp(-elapsed / EASING_SECONDS));
      }
    }
    this.shown = { position, at: now };
    return position.clone();
  }

  private predict(sample: Sample, now: number) {
    const { current, pending, pace } = this;
    // The sample shows what the player had asked for one round trip before it arrived.
    const roundTrip = current.confirmedAt === undefined ? 0 : current.confirmedAt - current.givenAt;
    let time = Math.max(sample.heardAt - Math.min(roundTrip, MAX_LEAD_SECONDS), current.givenAt);
    const end = Math.min(now, (pending.at(0)?.givenAt ?? now) + MAX_LEAD_SECONDS);
    const position = sample.position.clone();
    let velocity = this.serverVelocity(sample, now);
    for (const input of pending) {
      position.addScaledVector(velocity, pace * Math.max(Math.min(input.givenAt, end) - time, 0));
      time = Math.max(time, input.givenAt);
      velocity = input.velocity;
    }
    position.addScaledVector(velocity, pace * Math.max(end - time, 0));
    return { position, velocity: velocity.clone().multiplyScalar(end < now ? 0 : pace) };
  }

  private get silenceSeconds(): number {
    return this.pace > 0 ? Math.max(SILENT_TICKS / this.tickHz / this.pace, 0.05) : 0;
  }

  private retireInputs(sample: Sample, now: number): void {
    for (
      let next = this.pending.at(0);
      next?.confirmedAt !== undefined;
      next = this.pending.at(0)
    ) {
      const isShown = next.worldTime < sample.worldTime;
      if (!isShown && now - next.confirmedAt <= this.silenceSeconds) return;
      this.current = next;
      this.pending.shift();
    }
  }

  /** Once the server has shown what it makes of a steer, its own velocity is the better guess. */
  private serverVelocity(sample: Sample, now: number): Vector3 {
    const { current } = this;
    if (now - sample.heardAt > this.silenceSeconds) return new Vector3();
    if (sample.previousTime <= current.worldTime) return current.velocity;
    // A single jump is not a speed to go on at.
    const speed = Math.max(sample.previousSpeed, current.velocity.length());
    return sample.velocity.clone().clampLength(0, speed);
  }
}
