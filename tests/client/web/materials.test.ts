import assert from "node:assert/strict";
import { test } from "node:test";

import { PNG } from "pngjs";

import { TestServer } from "../js/server";
import { launch, SMALL_SIZE, Viewer } from "./browser";

const EYE_DISTANCE = 4;
const CAMERA = `eye=0,0,${EYE_DISTANCE}&target=0,0,0`;
const PATCH_PIXELS = 12;

const [server, browser] = await Promise.all([TestServer.start(), launch()]);

/** Brighter towards the top, redder towards +Z, and bluer towards +X. */
function panorama(): Buffer {
  const [width, height] = [256, 128];
  const pixels = Array.from({ length: width * height }, (_, i) => {
    const longitude = (((i % width) + 0.5) / width - 0.5) * 2 * Math.PI;
    const level = 1 - (0.6 * Math.floor(i / width)) / height;
    const color = [160 + 90 * Math.sin(longitude), 150, 160 + 90 * Math.cos(longitude)];
    return [...color.map((value) => value * level), 128];
  });
  const header = `#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y ${height} +X ${width}\n`;
  return Buffer.concat([Buffer.from(header), Buffer.from(pixels.flat())]);
}

const VARIANTS = {
  gold: { pbrMetallicRoughness: { baseColorFactor: [1, 0.7, 0.2, 1], roughnessFactor: 0.2 } },
  velvet: {
    pbrMetallicRoughness: { baseColorFactor: [0, 0, 0, 1], metallicFactor: 0 },
    extensions: {
      KHR_materials_sheen: { sheenColorFactor: [0.2, 0.3, 1], sheenRoughnessFactor: 0.6 },
    },
  },
  glass: {
    pbrMetallicRoughness: { metallicFactor: 0, roughnessFactor: 0 },
    extensions: {
      KHR_materials_transmission: { transmissionFactor: 1 },
      KHR_materials_volume: {
        thicknessFactor: 0.3,
        attenuationColor: [0.2, 1, 0.2],
        attenuationDistance: 0.5,
      },
    },
  },
  compressed: {
    pbrMetallicRoughness: { metallicFactor: 0, baseColorTexture: { index: 0 } },
    emissiveTexture: { index: 0 },
    emissiveFactor: [1, 0, 0],
  },
};

/** The built-in sphere, with those variants, and with a hidden copy above it. */
async function ballWithChoices(): Promise<string> {
  const glb = await server.fetch("v1/models/sphere/model.glb");
  const length = glb.readUInt32LE(12);
  const gltf = JSON.parse(glb.toString("utf8", 20, 20 + length)) as {
    meshes: { primitives: object[] }[];
  };
  const uriOf = (bytes: Buffer) =>
    `data:application/octet-stream;base64,${bytes.toString("base64")}`;
  const binary = glb.subarray(28 + length);
  const mappings = Object.keys(VARIANTS).map((_, i) => ({ material: i, variants: [i] }));
  const primitive = {
    ...gltf.meshes[0].primitives[0],
    material: 0,
    extensions: { KHR_materials_variants: { mappings } },
  };
  const hidden = { KHR_node_visibility: { visible: false } };
  return JSON.stringify({
    ...gltf,
    buffers: [{ uri: uriOf(binary), byteLength: binary.length }],
    scenes: [{ nodes: [0, 1] }],
    nodes: [{ mesh: 0 }, { name: "spare", mesh: 0, translation: [0, 1, 0], extensions: hidden }],
    meshes: [{ primitives: [primitive] }],
    materials: Object.values(VARIANTS),
    images: [{ uri: uriOf(Buffer.from("\xabKTX 20\xbb", "latin1")) }],
    textures: [{ extensions: { KHR_texture_basisu: { source: 0 } } }],
    extensions: {
      KHR_materials_variants: { variants: Object.keys(VARIANTS).map((name) => ({ name })) },
    },
  });
}

/** The mean colour round a point of the plane z = 0. */
function colorAt({ data, width, height }: PNG, x: number, y: number): number[] {
  const pixelsPerMetre = height / 2 / EYE_DISTANCE / Math.tan(Math.PI / 8);
  const left = Math.round(width / 2 + x * pixelsPerMetre - PATCH_PIXELS / 2);
  const top = Math.round(height / 2 - y * pixelsPerMetre - PATCH_PIXELS / 2);
  const color = [0, 0, 0];
  for (let i = 0; i < PATCH_PIXELS ** 2; i++) {
    const at = 4 * ((top + Math.floor(i / PATCH_PIXELS)) * width + left + (i % PATCH_PIXELS));
    for (let c = 0; c < 3; c++) color[c] += data[at + c] / PATCH_PIXELS ** 2;
  }
  return color;
}

await test("it shows variants, hidden nodes and glass under a panorama as the server does", async () => {
  await server.client.uploadEnvironment("room", panorama());
  await server.client.uploadModel("ball", await ballWithChoices());
  const lighting = {
    environment: "room",
    environmentYawDegrees: 40,
    backdrop: "environment",
  } as const;
  await server.createWorld(
    "shop",
    { setLighting: { lighting: { ...lighting, sunIntensity: 0.3 } } },
    ...Object.keys(VARIANTS).map((variant, i) => ({
      spawn: {
        name: variant,
        model: "ball",
        variant,
        shownNodes: i === 1 ? ["spare"] : [],
        transform: { position: { x: 1.2 * i - 1.8 }, scale: variant === "glass" ? 1.3 : 1 },
      },
    })),
  );
  const viewer = await Viewer.open(browser, server.url, `world=shop&${CAMERA}`, SMALL_SIZE);
  await viewer.settles();
  const seen = await viewer.picture();
  const size = `width=${seen.width}&height=${seen.height}`;
  const query = `${CAMERA}&${size}&fov_degrees=45&shadows=false&antialias=false`;
  const drawn = PNG.sync.read(await server.fetch(`v1/worlds/shop/snapshot.png?${query}`));
  // Each ball, the place of its spare, and the panorama below it.
  for (const x of [-1.8, -0.6, 0.6, 1.8]) {
    for (const y of [0, 1, -1.3]) {
      const [ours, theirs] = [colorAt(seen, x, y), colorAt(drawn, x, y)];
      const difference = Math.max(...ours.map((value, c) => Math.abs(value - theirs[c])));
      assert.ok(difference <= 12, `at ${x}, ${y} the pictures differ by ${difference}`);
    }
  }
  await viewer.close();
});

await Promise.all([browser.close(), server.stop()]);
