/**
 * A late update slows the clock by this share, but only for so long. With quiet ticks the next
 * update may be a second away, and the clock would have to make up the loss in a visible jump.
 */
const SLOWING = 0.02;
const SLOWING_SECONDS = 0.1;
/** Wall seconds that the clock runs on after an update has become overdue. */
const MAX_LEAD = 0.5;

/**
 * Estimates a world's time from when its updates arrive. Delay only ever makes an update late, so the
 * clock jumps ahead to meet an early one, and slows a little for a late one. `now` is in seconds of
 * any steady clock.
 */
export class ServerClock {
  /** Seconds of world time in a second of wall time. 0 is a pause. */
  pace = 0;
  /** How long the server may send nothing, in wall seconds. It is 0 without quiet ticks. */
  heartbeatSeconds = 0;
  private slowing = 0;
  private time = 0;
  private now = 0;
  private start = 0;
  private newest = 0;

  /** For a stream's first update, one that changes the pace, and each of a paused world. */
  set(time: number, pace: number, now: number): void {
    this.time = this.start = this.newest = time;
    this.pace = pace;
    this.slowing = 0;
    this.now = now;
  }

  /** For any other update. */
  observe(time: number, now: number): void {
    const expected = this.timeAt(now);
    this.slowing = time < expected ? SLOWING : 0;
    this.time = Math.max(time, expected);
    this.newest = time;
    this.now = now;
  }

  /** `delay` seconds behind, but never before the last `set`, so that nothing steps back. */
  delayedTimeAt(now: number, delay: number): number {
    return Math.max(this.timeAt(now) - delay, this.start);
  }

  /** The server's present, as far as it is known. */
  timeAt(now: number): number {
    const elapsed = now - this.now;
    const run = elapsed - this.slowing * Math.min(elapsed, SLOWING_SECONDS);
    const lead = this.heartbeatSeconds + MAX_LEAD;
    return Math.min(this.time + run * this.pace, this.newest + lead * this.pace);
  }
}
