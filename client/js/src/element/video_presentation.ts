// The server's own picture of a world, as H.264 or as MJPEG. The stream is read here, and not by an
// <img> or a <video>, because those never open it again once it has ended.

import type { Client } from "../api/client.js";
import { transportError, unreachable } from "../api/errors.js";
import { keepShowing, type Stage } from "./presentation.js";

/** How long a stream may be silent. A paused world's MJPEG has only the server's heartbeats. */
const SILENCE_MS = { first: 45_000, mp4: 8000, mjpeg: 45_000 };
/** In seconds behind the newest frame: from where it plays faster, and from where it jumps. */
const LAG = { hurry: 0.2, jump: 1 };
const KEPT_SECONDS = 10;
const HEAD_END = "\r\n\r\n";
const MAX_HEAD_BYTES = 1024;

export function canPlayMp4(): boolean {
  return (
    typeof MediaSource !== "undefined" &&
    MediaSource.isTypeSupported('video/mp4; codecs="avc1.640028"')
  );
}

/** `path` is that of a stream.mp4 or a stream.mjpeg, with its parameters. */
export function presentVideo(stage: Stage, client: Client, path: string): void {
  const isMp4 = path.split("?")[0].endsWith(".mp4");
  if (isMp4 && !canPlayMp4()) throw new Error("this browser cannot play H.264; use stream.mjpeg");
  const screen = stage.frame.appendChild(document.createElement(isMp4 ? "video" : "canvas"));
  const onFrame = () => stage.report("showing");

  void keepShowing(stage, async () => {
    const call = new AbortController();
    const cancel = () => call.abort();
    stage.signal.addEventListener("abort", cancel);
    let watchdog = setTimeout(cancel, SILENCE_MS.first);
    const onData = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(cancel, isMp4 ? SILENCE_MS.mp4 : SILENCE_MS.mjpeg);
    };
    try {
      const response = await client.fetch(path, {}, call.signal);
      const chunks = chunksOf(response, onData);
      if (screen instanceof HTMLCanvasElement) await playMjpeg(screen, chunks, onFrame);
      else await playMp4(screen, response.headers.get("Orrery-Codec") ?? "", chunks, onFrame);
      throw unreachable();
    } catch (error) {
      throw call.signal.aborted ? unreachable() : transportError(error);
    } finally {
      clearTimeout(watchdog);
      stage.signal.removeEventListener("abort", cancel);
      cancel();
    }
  });
}

type Chunks = AsyncIterable<Uint8Array<ArrayBuffer>>;

async function* chunksOf({ body }: Response, onData: () => void): Chunks {
  for (const reader = body?.getReader(); reader;) {
    const { value } = await reader.read();
    if (!value) return;
    onData();
    yield value;
  }
}

async function playMp4(
  video: HTMLVideoElement,
  codec: string,
  chunks: Chunks,
  onFrame: () => void,
) {
  const source = new MediaSource();
  const url = URL.createObjectURL(source);
  Object.assign(video, { muted: true, autoplay: true, playsInline: true, src: url });
  await nextEvent(source, "sourceopen");
  URL.revokeObjectURL(url);
  const buffer = source.addSourceBuffer(`video/mp4; codecs="${codec}"`);
  for await (const chunk of chunks) {
    buffer.appendBuffer(chunk);
    await nextEvent(buffer, "updateend");
    const { buffered } = buffer;
    if (buffered.length === 0) continue;
    if (video.readyState >= video.HAVE_CURRENT_DATA) onFrame();
    const newest = buffered.end(buffered.length - 1);
    if (newest - video.currentTime > LAG.jump && !video.seeking)
      video.currentTime = newest - LAG.hurry;
    video.playbackRate = newest - video.currentTime > LAG.hurry ? 1.1 : 1;
    if (newest - buffered.start(0) < 2 * KEPT_SECONDS) continue;
    buffer.remove(0, newest - KEPT_SECONDS);
    await nextEvent(buffer, "updateend");
  }
}

async function playMjpeg(canvas: HTMLCanvasElement, chunks: Chunks, onFrame: () => void) {
  let unread = new Uint8Array();
  for await (const chunk of chunks) {
    const joined = new Uint8Array(unread.length + chunk.length);
    joined.set(unread);
    joined.set(chunk, unread.length);
    unread = joined;
    // Of several frames that have come together, only the newest is worth decoding.
    let newest: Uint8Array<ArrayBuffer> | undefined;
    for (let part; (part = firstPart(unread)); unread = unread.subarray(part.end)) {
      newest = unread.subarray(part.start, part.end);
    }
    if (!newest) continue;
    const bitmap = await createImageBitmap(new Blob([newest]));
    const { width, height } = bitmap;
    Object.assign(canvas, { width, height }).getContext("2d")?.drawImage(bitmap, 0, 0);
    bitmap.close();
    onFrame();
  }
}

/** Where the body of the first part of a multipart stream is, if all of it has come. */
function firstPart(bytes: Uint8Array): { start: number; end: number } | undefined {
  const text = String.fromCharCode(...bytes.subarray(0, MAX_HEAD_BYTES));
  const headEnd = text.indexOf(HEAD_END);
  const length = /Content-Length: (\d+)/.exec(text)?.[1];
  if (headEnd < 0 || !length) return undefined;
  const start = headEnd + HEAD_END.length;
  const end = start + Number(length);
  return end <= bytes.length ? { start, end } : undefined;
}

function nextEvent(target: EventTarget, name: string): Promise<unknown> {
  return new Promise((resolve) => target.addEventListener(name, resolve, { once: true }));
}
