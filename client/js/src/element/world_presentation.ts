// A live world, drawn by the browser.

import type { Vector3 } from "three";

import type { Client } from "../api/client.js";
import { overview } from "../three/overview.js";
import { Viewport } from "../three/viewport.js";
import { causeOf, keepShowing, type Stage } from "./presentation.js";

export interface WorldSettings {
  world: string;
  eye?: Vector3;
  target?: Vector3;
  radius?: number;
  follow?: string;
}

export function presentWorld(stage: Stage, client: Client, settings: WorldSettings): Viewport {
  const canvas = stage.frame.appendChild(document.createElement("canvas"));
  canvas.tabIndex = 0;
  const viewport = new Viewport(canvas, client, canvas);
  stage.signal.addEventListener("abort", () => viewport.dispose());

  let isShown = false;
  viewport.on("drawn", () => {
    const { state, error } = viewport.replica ?? {};
    isShown = state === "live" && (isShown || !viewport.busy);
    if (isShown) stage.report("showing");
    else if (state === "stalled") stage.report("reconnecting", "the server does not answer");
    else if (state === "reconnecting") stage.report("reconnecting", causeOf(error));
  });

  let isAimed = false;
  void keepShowing(stage, async () => {
    const { world } = settings;
    await client.getWorld({ name: world }, stage);
    if (!isAimed) await aim(viewport, settings);
    isAimed = true;
    if (stage.signal.aborted) return;
    // A replica outlasts a restart. It closes if the world is deleted, which may yet be made again.
    const replica = viewport.open({ world });
    await new Promise<void>((closed) =>
      replica.on("state", () => replica.state === "closed" && closed()),
    );
    if (replica.error) throw replica.error;
  });
  return viewport;
}

async function aim(viewport: Viewport, { world, eye, target, radius, follow }: WorldSettings) {
  const usual = await overview(viewport.client, world, target);
  viewport.controls.jump(eye ?? usual.eye, usual.target);
  viewport.view.radius = radius ?? usual.radius;
  viewport.view.include = follow ? [follow] : [];
  viewport.follow(follow ?? "");
}
