// Extends three.js's materials to draw many instances at once, each in a pose of its own.
//
// An instance is five texels: three rows of its transform, its tint, then where its pose starts and
// the number that picks it. A pose is a texel for each morph weight, then three for each matrix.

import {
  FrontSide,
  type Material,
  ShaderChunk,
  type WebGLProgramParametersWithUniforms as Shader,
} from "three";

import type { Part } from "./shape.js";
import { type TexelBuffer, TEXELS_PER_ROW } from "./texel_buffer.js";

const VERTEX_HEAD = /* glsl */ `
uniform highp sampler2D instances;
uniform highp sampler2D poses;
uniform int firstMatrix;
uniform int firstMorph;
flat varying vec4 vTint;
flat varying float vPick;
flat varying float vHandedness;
flat varying float vScale;
#if JOINT_SETS > 0
  attribute vec4 skinIndex;
  attribute vec4 skinWeight;
#endif
#if JOINT_SETS > 1
  attribute vec4 joints_1;
  attribute vec4 weights_1;
#endif

vec4 texel(highp sampler2D texels, int index) {
  return texelFetch(texels, ivec2(index % ${TEXELS_PER_ROW}, index / ${TEXELS_PER_ROW}), 0);
}

mat4 matrixAt(highp sampler2D texels, int index) {
  return transpose(
    mat4(texel(texels, index), texel(texels, index + 1), texel(texels, index + 2), vec4(0, 0, 0, 1)));
}

mat4 blendedJoints(int first, vec4 joints, vec4 weights) {
  mat4 sum = mat4(0.0);
  for (int i = 0; i < 4; i++) {
    if (weights[i] != 0.0) sum += weights[i] * matrixAt(poses, first + 3 * int(joints[i]));
  }
  return sum;
}

// It has the directions of the inverse transpose, but flips them in a mirror, where three.js flips
// them back because the faces have turned round.
mat3 cofactors(mat3 m) {
  return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

void main() {
  int instance = 5 * gl_InstanceID;
  vec4 links = texel(instances, instance + 4);
  int pose = int(links.x);
  vPick = links.y;
  vTint = texel(instances, instance + 3);
  #if JOINT_SETS == 0
    mat4 posed = matrixAt(poses, pose + firstMatrix);
  #else
    mat4 posed = blendedJoints(pose + firstMatrix, skinIndex, skinWeight);
  #endif
  #if JOINT_SETS > 1
    posed += blendedJoints(pose + firstMatrix, joints_1, weights_1);
  #endif
  mat4 placed = matrixAt(instances, instance) * posed;
  vHandedness = determinant(mat3(placed));
  vScale = (length(placed[0].xyz) + length(placed[1].xyz) + length(placed[2].xyz)) / 3.0;
`;

// A mirror turns faces round, so a batch that has one cannot leave back faces to the GPU.
const FRAGMENT_HEAD = /* glsl */ `
flat varying vec4 vTint;
flat varying float vPick;
flat varying float vHandedness;
flat varying float vScale;

void main() {
  #if defined(ONE_SIDED) && defined(DOUBLE_SIDED)
    if (gl_FrontFacing == (vHandedness < 0.0)) discard;
  #endif
`;

const morphing = (condition: string, variable: string, attribute: number) => /* glsl */ `
#ifdef ${condition}
  for (int i = 0; i < MORPHTARGETS_COUNT; i++) {
    float weight = texel(poses, pose + firstMorph + i).x;
    if (weight != 0.0) ${variable} += weight * getMorph(gl_VertexID, i, ${attribute}).xyz;
  }
#endif
`;

const VERTEX_EDITS = {
  "void main() {": VERTEX_HEAD,
  "#include <morphtarget_vertex>": morphing("USE_MORPHTARGETS", "transformed", 0),
  "#include <morphnormal_vertex>": morphing("USE_MORPHNORMALS", "objectNormal", 1),
  "#include <project_vertex>":
    "transformed = (placed * vec4(transformed, 1.0)).xyz;\n #include <project_vertex>",
  "#include <skinnormal_vertex>": /* glsl */ `
    objectNormal = normalize(cofactors(mat3(placed)) * objectNormal);
    #ifdef USE_TANGENT
      objectTangent = mat3(placed) * objectTangent;
    #endif`,
};

// Without a panorama, a mirror shows the sky and the ground, as it does in the server's pictures.
const SKY_REFLECTION = /* glsl */ `
#if !defined(USE_ENVMAP) && defined(STANDARD) && NUM_HEMI_LIGHTS > 0
  float up = dot(reflect(-geometryViewDir, geometryNormal), hemisphereLights[0].direction);
  float above = saturate(0.5 + 0.5 * up / (0.02 + pow2(material.roughness)));
  vec3 mirrored = 1.6 * mix(hemisphereLights[0].groundColor, hemisphereLights[0].skyColor, above);
  radiance += mix(mirrored, 1.3 * irradiance, material.roughness) * RECIPROCAL_PI;
  clearcoatRadiance += mirrored * RECIPROCAL_PI;
#elif !defined(USE_ENVMAP)
  radiance += irradiance * RECIPROCAL_PI;
#endif
#include <lights_fragment_end>`;

const FRAGMENT_EDITS = {
  "void main() {": FRAGMENT_HEAD,
  "#include <color_fragment>": "#include <color_fragment>\n diffuseColor *= vTint;",
  "#include <lights_fragment_end>": SKY_REFLECTION,
  // Glass is as thick as its instance is large.
  "#include <transmission_fragment>": ShaderChunk.transmission_fragment.replace(
    "material.thickness = thickness;",
    "material.thickness = thickness * vScale;",
  ),
  "#include <dithering_fragment>": /* glsl */ `
    #ifdef PICKING
      gl_FragColor = vec4(vec3((ivec3(vPick) >> ivec3(16, 8, 0)) & 255) / 255.0, 1.0);
    #endif`,
};

function edited(source: string, edits: Record<string, string>): string {
  return Object.entries(edits).reduce((text, [old, next]) => text.replace(old, next), source);
}

/** Makes `material` draw `part` once for each of `instances`. */
export function instanced<Kind extends Material>(
  material: Kind,
  part: Part,
  buffers: { instances: TexelBuffer; poses: TexelBuffer },
): Kind {
  material.defines = { ...material.defines, JOINT_SETS: part.jointSets };
  if (part.material.side === FrontSide) material.defines.ONE_SIDED = 1;
  material.onBeforeCompile = (shader: Shader) => {
    shader.vertexShader = edited(shader.vertexShader, VERTEX_EDITS);
    shader.fragmentShader = edited(shader.fragmentShader, FRAGMENT_EDITS);
    Object.assign(shader.uniforms, {
      instances: buffers.instances.uniform,
      poses: buffers.poses.uniform,
      firstMatrix: { value: part.firstMatrix },
      firstMorph: { value: part.firstMorph },
    });
  };
  return material;
}
