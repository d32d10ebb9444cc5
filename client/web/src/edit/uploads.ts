// Turns the files that a user brings into uploads: one for each model among them.

import { zipSync } from "fflate";

export interface NamedFile {
  /** With the folders that it was dropped in. */
  path: string;
  file: Blob;
}

export interface Upload {
  /** The model's path, which picks it in a zip. */
  filename: string;
  body(): Promise<Blob>;
}

const MODEL = /\.(glb|gltf|vrm|fbx|x|dae|obj|stl|ply|3mf|bvh|zip|zae)$/i;
const COMPANION = /\.(bin|glbin|glbuf|buf|buffer|mtl|png|jpe?g|webp|tga|bmp|gif|psd|dds|tiff?)$/i;
const MAX_STEM = 100;

export function uploadsOf(files: NamedFile[]): Upload[] {
  // The server knows a lone file by its content, and says what is wrong with it.
  const models = files.length === 1 ? files : files.filter(({ path }) => MODEL.test(path));
  if (models.length === 0) {
    throw new Error(
      "none of these is a glTF, GLB, FBX, .x, Collada, OBJ, STL, PLY, 3MF, BVH or zip file",
    );
  }
  const companions = files.filter((file) => COMPANION.test(file.path) && !models.includes(file));
  return models.map((model) => {
    const standsAlone = companions.length === 0 || /\.(zip|zae|3mf|stl)$/i.test(model.path);
    return {
      filename: model.path,
      body: async () => (standsAlone ? model.file : zip([model, ...companions])),
    };
  });
}

/** A URL-safe name after a file's. It is not one of `taken`, so no model is ever replaced. */
export function freeName(filename: string, taken: string[]): string {
  const stem = filename.replace(/^.*\//, "").replace(/\.[^.]*$/, "");
  const words = stem.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/\w+/g);
  const base = words?.join("-").slice(0, MAX_STEM) ?? "model";
  let name = base;
  for (let number = 2; taken.includes(name); number++) name = `${base}-${number}`;
  return name;
}

async function zip(files: NamedFile[]): Promise<Blob> {
  const entries: Record<string, Uint8Array> = {};
  for (const { path, file } of files) entries[path] = new Uint8Array(await file.arrayBuffer());
  return new Blob([zipSync(entries, { level: 0 }).slice()]);
}
