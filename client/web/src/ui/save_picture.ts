import { type Client, clipTime, type Rig, type SeenEntity } from "@orrery/client";

import { element } from "./dom";

/** Long enough for the browser to have taken the file. */
const KEEP_MS = 60_000;

/** Downloads the server's thumbnail of an entity's model, at the frame that it shows at `time`. */
export async function savePicture(
  client: Client,
  seen: SeenEntity,
  rig: Rig,
  time: number,
): Promise<void> {
  const playing = seen.controllerAt(time)?.layers.at(0)?.playing;
  const clip = playing && rig.clips.get(playing.clip);
  const query = clip && {
    clip: playing.clip,
    time: clipTime(playing, clip.duration, seen.poseTime(time)),
  };
  const href = URL.createObjectURL(await client.fetchModelFile(seen.model, "thumbnail.png", query));
  element("a", { href, download: `${seen.model}.png` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
