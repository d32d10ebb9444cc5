// A small glTF model with what the built-in ones lack: a morph target, cubic and step keys, uneven
// and mirrored scale, and one mesh on two nodes.

const buffers: object[] = [];
const bufferViews: object[] = [];
const accessors: object[] = [];

function floats(type: "SCALAR" | "VEC3" | "VEC4", rows: number[][]): number {
  const bytes = Buffer.from(new Float32Array(rows.flat()).buffer);
  const index = accessors.length;
  const extreme = (pick: (...values: number[]) => number) =>
    rows[0].map((_, column) => pick(...rows.map((row) => row[column])));
  const uri = `data:application/octet-stream;base64,${bytes.toString("base64")}`;
  const [min, max] = [extreme(Math.min), extreme(Math.max)];
  buffers.push({ uri, byteLength: bytes.length });
  bufferViews.push({ buffer: index, byteLength: bytes.length });
  accessors.push({ bufferView: index, componentType: 5126, count: rows.length, type, min, max });
  return index;
}

const scalars = (...values: number[]) =>
  floats(
    "SCALAR",
    values.map((value) => [value]),
  );
const vectors = (...rows: number[][]) => floats(rows[0].length === 3 ? "VEC3" : "VEC4", rows);

const ZERO = [0, 0, 0];
const times = scalars(0.25, 1);
const samplers = [
  { input: times, output: scalars(0, 1) },
  {
    input: times,
    interpolation: "CUBICSPLINE",
    output: vectors(ZERO, [0, 1, 0], [0, 2, 0], [1, 0, 0], [0, 1.5, 0], ZERO),
  },
  { input: scalars(0, 0.5), interpolation: "STEP", output: vectors([1, 1, 1], [1.5, 1, 1]) },
  { input: times, output: vectors([0, 0, 0, 1], [0, 0, -0.6, -0.8]) },
];
const channels = ["weights", "translation", "scale", "rotation"].map((path, sampler) => ({
  sampler,
  target: { node: 1, path },
}));
const primitive = {
  attributes: { POSITION: vectors(ZERO, [0.7, 0, 0], [0, 0.5, 0]) },
  targets: [{ POSITION: vectors(ZERO, ZERO, [0.3, 0.6, 0]) }],
  material: 0,
};

export const FLAG_GLTF = JSON.stringify({
  asset: { version: "2.0" },
  scenes: [{ nodes: [0] }],
  nodes: [
    { name: "pole", children: [1, 2] },
    { name: "cloth", mesh: 0, translation: [0, 1, 0] },
    { name: "mirror", mesh: 0, scale: [-1, 1, 1] },
  ],
  meshes: [{ primitives: [primitive], extras: { targetNames: ["billow"] } }],
  materials: [{ pbrMetallicRoughness: { metallicFactor: 0 } }],
  animations: [{ name: "flap", samplers, channels }],
  buffers,
  bufferViews,
  accessors,
});

const rolling = { input: scalars(0, 0.5, 1), output: vectors(ZERO, [0, 0.1, 1], [0, 0, 3]) };

/** The flag's mesh under a turned and scaled node, with a clip that carries it away. */
export const CART_GLTF = JSON.stringify({
  asset: { version: "2.0" },
  scenes: [{ nodes: [0] }],
  nodes: [
    { name: "armature", children: [1], rotation: [0, 0.6, 0, 0.8], scale: [2, 2, 2] },
    { name: "cart", mesh: 0 },
  ],
  meshes: [{ primitives: [primitive] }],
  materials: [{}],
  animations: [
    {
      name: "roll",
      samplers: [rolling],
      channels: [{ sampler: 0, target: { node: 1, path: "translation" } }],
    },
  ],
  buffers,
  bufferViews,
  accessors,
});
