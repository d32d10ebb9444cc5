// Reads what the server exports as the server draws it.

import { GLTFLoader, type GLTFParser } from "three/addons/loaders/GLTFLoader.js";

interface WithTextures {
  extensionsRequired?: string[];
  textures?: { source?: number }[];
  materials?: { emissiveFactor?: number[]; emissiveTexture?: { index: number } }[];
}

/** Of a node, in its `extensions`. */
export interface Visibility {
  KHR_node_visibility?: { visible?: boolean };
}

export function isHidden(extensions: Visibility | undefined): boolean {
  return extensions?.KHR_node_visibility?.visible === false;
}

/** A texture that has only a KTX2 image is left out, and so is the glow that it would have masked. */
function withoutKtx2(parser: GLTFParser) {
  const gltf = parser.json as WithTextures;
  const isLost = (index: number) => gltf.textures?.[index].source === undefined;
  return {
    name: "withoutKtx2",
    beforeRoot: () => {
      gltf.extensionsRequired = [];
      for (const material of gltf.materials ?? []) {
        const { emissiveTexture } = material;
        if (emissiveTexture && isLost(emissiveTexture.index)) material.emissiveFactor = [0, 0, 0];
      }
      return null;
    },
    // The loader takes a null for no texture, although its types do not say so.
    loadTexture: (index: number) => (isLost(index) ? Promise.resolve(null as never) : null),
  };
}

export function makeLoader(): GLTFLoader {
  return new GLTFLoader().register(withoutKtx2);
}
