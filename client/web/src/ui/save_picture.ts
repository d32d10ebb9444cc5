import type { Server } from "#client";
import type { Entity } from "#proto/entity_pb";
import { element } from "./dom";

/** Long enough for the browser to have taken the file. */
const KEEP_MS = 60_000;

/** Downloads the server's thumbnail of an entity's model, in the clip that the entity plays. */
export async function savePicture(server: Server, { model, controller }: Entity): Promise<void> {
  const clip = controller?.layers.at(0)?.playing?.clip ?? "";
  const href = URL.createObjectURL(await server.modelFile(model, "thumbnail.png", { clip }));
  element("a", { href, download: `${model}.png` }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
