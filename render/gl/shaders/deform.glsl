// Morphing and skinning, from the palette that render/plan/palette.h describes.

#define JOINTS_NONE 0
#define JOINTS_QUATERNION 1
#define JOINTS_DUAL_QUATERNION 2
#define JOINTS_MATRIX 3
#define JOINTS_SCALED_DUAL_QUATERNION 4

// OpenGL 4.3 promises the vertex stage no storage buffers and only small buffer textures, so long
// arrays are textures with rows of 4096.
layout(binding = 5) uniform sampler2D palette;
layout(binding = 6) uniform sampler2D morph_offsets;

vec4 Fetch(sampler2D array, int index) {
  return texelFetch(array, ivec2(index & 4095, index >> 12), 0);
}

#if MORPHS
layout(location = 0) uniform int vertex_count;

void Morph(int first, int count, inout vec3 position, inout vec3 normal) {
  for (int i = 0; i < count; ++i) {
    vec2 target_and_weight = Fetch(palette, first + i).xy;
    int index = 2 * (int(target_and_weight.x) * vertex_count + gl_VertexID);
    position += target_and_weight.y * Fetch(morph_offsets, index).xyz;
    normal += target_and_weight.y * Fetch(morph_offsets, index + 1).xyz;
  }
}
#endif

#if JOINTS != JOINTS_NONE
layout(location = 6) in ivec4 a_joints[2];
layout(location = 8) in vec4 a_weights[2];

int JointAt(int i) { return a_joints[i / 4][i % 4]; }
float WeightAt(int i) { return a_weights[i / 4][i % 4]; }

mat3 Rotation(vec4 q, float scale) {
  vec3 twice = q.xyz * (2.0 * scale);
  vec3 squares = q.xyz * twice;
  vec3 products = q.yzx * twice.zxy;
  vec3 turns = q.w * twice;
  return mat3(scale - squares.y - squares.z, products.z + turns.z, products.y - turns.y,
              products.z - turns.z, scale - squares.x - squares.z, products.x + turns.x,
              products.y + turns.y, products.x - turns.x, scale - squares.x - squares.y);
}

mat4x3 Affine(mat3 basis, vec3 translation) {
  return mat4x3(basis[0], basis[1], basis[2], translation);
}

// The dual quaternion need not have unit length.
mat4x3 FromDualQuaternion(vec4 real, vec4 dual, float scale) {
  float shrink = inversesqrt(dot(real, real));
  real *= shrink;
  dual *= shrink;
  return Affine(Rotation(real, scale),
                2.0 * (real.w * dual.xyz - dual.w * real.xyz + cross(real.xyz, dual.xyz)));
}
#endif

#if JOINTS == JOINTS_QUATERNION
mat4x3 Skin(int first) {
  mat4x3 sum = mat4x3(0.0);
  for (int i = 0; i < INFLUENCES; ++i) {
    int index = first + 2 * JointAt(i);
    vec4 translation_and_scale = Fetch(palette, index + 1) * WeightAt(i);
    sum += Affine(Rotation(Fetch(palette, index), translation_and_scale.w),
                  translation_and_scale.xyz);
  }
  return sum;
}
#elif JOINTS == JOINTS_DUAL_QUATERNION
mat4x3 Skin(int first) {
  vec4 heaviest = Fetch(palette, first + 2 * JointAt(0));
  vec4 real = vec4(0.0);
  vec4 dual = vec4(0.0);
  float scale = 0.0;
  for (int i = 0; i < INFLUENCES; ++i) {
    int index = first + 2 * JointAt(i);
    vec4 rotation = Fetch(palette, index);
    float size = length(rotation);
    // A quaternion and its negative turn alike; blend the one that goes the short way.
    float weight = dot(rotation, heaviest) < 0.0 ? -WeightAt(i) : WeightAt(i);
    real += rotation * (weight / size);
    dual += Fetch(palette, index + 1) * weight;
    scale += size * WeightAt(i);
  }
  return FromDualQuaternion(real, dual, scale);
}
#elif JOINTS == JOINTS_MATRIX
mat4x3 Skin(int first) {
  mat3x4 rows = mat3x4(0.0);
  for (int i = 0; i < INFLUENCES; ++i) {
    int index = first + 3 * JointAt(i);
    rows += WeightAt(i) *
            mat3x4(Fetch(palette, index), Fetch(palette, index + 1), Fetch(palette, index + 2));
  }
  return transpose(rows);
}
#elif JOINTS == JOINTS_SCALED_DUAL_QUATERNION
mat4x3 Skin(int first) {
  vec4 heaviest = Fetch(palette, first + 5 * JointAt(0));
  vec4 real = vec4(0.0);
  vec4 dual = vec4(0.0);
  mat3 stretch = mat3(0.0);
  for (int i = 0; i < INFLUENCES; ++i) {
    int index = first + 5 * JointAt(i);
    vec4 rotation = Fetch(palette, index);
    float weight = dot(rotation, heaviest) < 0.0 ? -WeightAt(i) : WeightAt(i);
    real += rotation * weight;
    dual += Fetch(palette, index + 1) * weight;
    stretch += WeightAt(i) * mat3(Fetch(palette, index + 2).xyz, Fetch(palette, index + 3).xyz,
                                  Fetch(palette, index + 4).xyz);
  }
  mat4x3 rigid = FromDualQuaternion(real, dual, 1.0);
  return Affine(mat3(rigid) * stretch, rigid[3]);
}
#endif

// The direction of a normal under `basis`, also one that scales unevenly, mirrors or is flat.
vec3 CarryNormal(mat3 basis, vec3 normal) {
  mat3 cofactors = mat3(cross(basis[1], basis[2]), cross(basis[2], basis[0]),
                        cross(basis[0], basis[1]));
  return Unit(cofactors * (dot(cofactors[0], basis[0]) < 0.0 ? -normal : normal));
}
