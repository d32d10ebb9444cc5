import { Code } from "@connectrpc/connect";
import {
  DataTexture,
  EquirectangularReflectionMapping,
  HalfFloatType,
  LinearFilter,
  type Texture,
} from "three";
import { HDRLoader } from "three/addons/loaders/HDRLoader.js";

import type { Client } from "../api/client.js";
import { isError } from "../api/errors.js";

/** The server's environments as textures. It holds the latest one. */
export class Panoramas {
  private latest?: { hash: string; texture: Texture };

  constructor(private readonly client: Client) {}

  /** It downloads only what has changed. For a missing one it gives the studio, as the server does. */
  async find(name: string): Promise<Texture> {
    const { client } = this;
    const info = await client.getEnvironment({ name }).catch((error: unknown) => {
      if (!isError(error, Code.NotFound)) throw error;
      return client.getEnvironment({ name: "studio" });
    });
    if (this.latest?.hash === info.hash) return this.latest.texture;
    const { data, hash } = await client.downloadEnvironment({ name: info.name });
    this.dispose();
    this.latest = { hash, texture: textureOf(data) };
    return this.latest.texture;
  }

  dispose(): void {
    this.latest?.texture.dispose();
  }
}

function textureOf(file: Uint8Array): Texture {
  const { data, width, height } = new HDRLoader().parse(file.slice().buffer);
  return Object.assign(new DataTexture(data, width, height), {
    type: HalfFloatType,
    mapping: EquirectangularReflectionMapping,
    minFilter: LinearFilter,
    magFilter: LinearFilter,
    flipY: true,
    needsUpdate: true,
  });
}
