// The server's own picture of what this session sees, from the same camera.

import type { Vector3 } from "three";

import type { Client, Replica, SnapshotRequestInput } from "@orrery/client";
import { FOV_DEGREES, oneAtATime, pause } from "@orrery/client/internal";
import type { Picture } from "@orrery/client/v1";

import { byId, setText } from "./dom";
import { explain } from "./explain";
import { bytes, count, counted } from "./format";

const FPS = 15;
const MAX_SIDE_PIXELS = 960;
const RETRY_MS = 2000;

export class ServerPicture {
  private readonly pane = byId("stream", "figure");
  private readonly canvas = byId("stream-canvas", "canvas");
  private readonly caption = byId("stream-caption", "figcaption");
  private stream?: { key: string; control: AbortController; answered: boolean };

  constructor(private readonly client: Client) {}

  set visible(on: boolean) {
    this.pane.hidden = !on;
    setText(this.caption, "Waiting for the server");
  }

  /** A stream's camera is fixed, so a move starts another, once this one has given a frame. */
  aim(replica: Replica | undefined, eye: Vector3, target: Vector3): void {
    const { pane, stream } = this;
    if (pane.hidden || !replica?.connected) return this.stop();
    const shrink = Math.min(1, MAX_SIDE_PIXELS / Math.max(pane.clientWidth, pane.clientHeight));
    const request: SnapshotRequestInput = {
      world: replica.world,
      session: replica.session,
      eye,
      target,
      fovDegrees: FOV_DEGREES,
      width: Math.max(1, Math.round(pane.clientWidth * shrink)),
      height: Math.max(1, Math.round(pane.clientHeight * shrink)),
      fps: FPS,
    };
    const key = JSON.stringify(request, (_, value: unknown) =>
      typeof value === "number" ? value.toFixed(2) : value,
    );
    if (stream && (stream.key === key || !stream.answered)) return;
    this.stop();
    this.stream = { key, control: new AbortController(), answered: false };
    void this.play(request, this.stream);
  }

  stop(): void {
    this.stream?.control.abort();
    this.stream = undefined;
  }

  private async play(request: SnapshotRequestInput, stream: NonNullable<ServerPicture["stream"]>) {
    const { signal } = stream.control;
    try {
      for await (const picture of this.client.streamFrames(request, { signal })) {
        stream.answered = true;
        this.paint(picture);
      }
    } catch (error) {
      if (!signal.aborted) this.complain(error);
    }
    await pause(RETRY_MS, signal);
    if (this.stream === stream) this.stop();
  }

  private readonly complain = (error: unknown) =>
    setText(this.caption, `No picture: ${explain(error)}`);

  private readonly paint = oneAtATime(async (picture: Picture) => {
    const { data, width, height, tick, instancesDrawn } = picture;
    const bitmap = await createImageBitmap(new Blob([data.slice()]));
    Object.assign(this.canvas, { width, height }).getContext("2d")?.drawImage(bitmap, 0, 0);
    bitmap.close();
    const drawn = counted(instancesDrawn, "entity", "entities");
    setText(
      this.caption,
      `Drawn by the server: ${drawn}, ${bytes(data.length)}, tick ${count(tick)}`,
    );
  }, this.complain);
}
