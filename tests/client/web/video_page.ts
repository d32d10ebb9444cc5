// A page of the server's origin with one <video>, and the player that docs/video.md gives.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import type { Browser, Locator } from "playwright-core";

import { PATIENCE_MS } from "../js/eventually";

export type Rgb = [number, number, number];

export class VideoPage {
  static async open(browser: Browser, server: URL): Promise<VideoPage> {
    const page = await browser.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    await page.goto(new URL("healthz", server).href);
    await page.evaluate(() => document.body.replaceChildren(document.createElement("video")));
    return new VideoPage(page.locator("video"));
  }

  private constructor(readonly video: Locator) {}

  /** As `<video src muted autoplay>` does. */
  play(url: string): Promise<void> {
    return this.video.evaluate((video: HTMLVideoElement, source) => {
      Object.assign(video, { src: source, muted: true });
      return video.play();
    }, url);
  }

  async playWithLowLatency(url: string): Promise<void> {
    const player = /```js\n([^]*?)```/.exec(readFileSync("docs/video.md", "utf8"))?.[1];
    assert.ok(player);
    const video = 'document.querySelector("video")';
    await this.video.page().evaluate(`void (${player})(${video}, ${JSON.stringify(url)})`);
  }

  /** Waits for a frame whose middle has about this colour, and gives the time of its display. */
  shows(color: Rgb, tolerance = 6): Promise<number> {
    return this.video.evaluate(
      (video: HTMLVideoElement, { wanted, most, patience }) =>
        new Promise<number>((resolve, reject) => {
          const context = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
          let seen: number[] = [];
          const look = (displayTime: number) => {
            context?.drawImage(
              video,
              video.videoWidth / 2,
              video.videoHeight / 2,
              1,
              1,
              0,
              0,
              1,
              1,
            );
            seen = [...(context?.getImageData(0, 0, 1, 1).data ?? [])];
            if (wanted.every((value, i) => Math.abs(value - (seen[i] ?? NaN)) <= most)) {
              resolve(performance.timeOrigin + displayTime);
            } else {
              video.requestVideoFrameCallback((_, frame) => look(frame.expectedDisplayTime));
            }
          };
          look(performance.now());
          setTimeout(
            () => reject(new Error(`it shows ${seen.join()}; ${video.error?.message}`)),
            patience,
          );
        }),
      { wanted: color, most: tolerance, patience: PATIENCE_MS },
    );
  }

  close(): Promise<void> {
    return this.video.page().close();
  }
}
