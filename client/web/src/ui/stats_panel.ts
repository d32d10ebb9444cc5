// The card that counts what the view holds and costs, and sets its size.

import { MathUtils } from "three";

import type { Mirror } from "@orrery/client";
import type { World } from "@orrery/client/v1";

import { byId, setText } from "./dom";
import { bytes, count, counted, rounded } from "./format";

/** Of the average that the byte rate shows. */
const RATE_SECONDS = 1;

export class StatsPanel {
  readonly labels = byId("show-labels", "input");
  readonly boundary = byId("show-boundary", "input");
  readonly shadows = byId("show-shadows", "input");
  /** It is logarithmic. */
  private readonly slider = byId("radius", "input");
  private metres = 0;
  private rate = { bytesPerSecond: 0, bytes: 0, since: 0 };

  constructor() {
    this.slider.oninput = () => (this.radius = Number((10 ** +this.slider.value).toPrecision(2)));
    this.radius = 100;
  }

  get radius(): number {
    return this.metres;
  }

  set radius(metres: number) {
    this.metres = MathUtils.clamp(metres, 10 ** +this.slider.min, 10 ** +this.slider.max);
    this.slider.value = String(Math.log10(this.metres));
    setText(byId("radius-value", "output"), `${rounded(this.metres)} m`);
  }

  show(mirror: Mirror | undefined, world: World | undefined, received: number, now: number): void {
    const seconds = now - this.rate.since;
    if (seconds >= RATE_SECONDS) {
      const bytesPerSecond = (received - this.rate.bytes) / seconds;
      this.rate = { bytesPerSecond, bytes: received, since: now };
    }
    const size = counted(world?.entityCount ?? 0, "entity", "entities");
    setText(byId("in-view", "dd"), count(mirror?.entities.size ?? 0));
    setText(byId("entered", "dd"), count(mirror?.traffic.entered ?? 0));
    setText(byId("left", "dd"), count(mirror?.traffic.left ?? 0));
    setText(byId("world-facts", "dd"), `${size}, tick ${count(mirror?.tick ?? 0)}`);
    setText(byId("bytes", "dd"), `${bytes(received)}, ${bytes(this.rate.bytesPerSecond)}/s`);
  }
}
