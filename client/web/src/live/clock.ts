/** How much the clock slows while updates come later than it expects. */
const SLOWING = 0.98;
/** Wall seconds that it may run past the newest update, when the next is held up. */
const MAX_LEAD = 0.5;

/**
 * A world's time, told from when its updates arrive. Delay only ever makes an update late, so the
 * clock jumps ahead to meet an early one, and slows a little for a late one. `now` is in seconds of
 * any steady clock.
 */
export class Clock {
  /** Seconds of world time in a second of wall time. 0 is a pause. */
  pace = 0;
  private rate = 0;
  private time = 0;
  private now = 0;
  private start = 0;
  private newest = 0;

  /** For a stream's first update, one that changes the pace, and each of a paused world. */
  set(time: number, pace: number, now: number): void {
    this.time = this.start = this.newest = time;
    this.pace = this.rate = pace;
    this.now = now;
  }

  /** For any other update. */
  observe(time: number, now: number): void {
    const expected = this.timeAt(now);
    this.rate = time < expected ? this.pace * SLOWING : this.pace;
    this.time = Math.max(time, expected);
    this.newest = time;
    this.now = now;
  }

  /** `delay` seconds behind, but never before the last `set`, so that nothing steps back. */
  delayedTimeAt(now: number, delay: number): number {
    return Math.max(this.timeAt(now) - delay, this.start);
  }

  private timeAt(now: number): number {
    return Math.min(this.time + (now - this.now) * this.rate, this.newest + MAX_LEAD * this.pace);
  }
}
