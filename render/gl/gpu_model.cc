#include "render/gl/gpu_model.h"

#include <algorithm>
#include <cstddef>

#include "render/plan/ground.h"
#include "render/plan/solids.h"
#include "render/plan/triangle_culler.h"

namespace orrery::render {
namespace {

// As shaders/model_vertex.glsl and deform.glsl have them.
enum Location : GLuint {
  kPosition = 0,
  kNormal = 1,
  kTangent = 2,
  kColor = 3,
  kUvs = 4,
  kJoints = 6,
  kWeights = 8,
  kCopyRows = 10,
  kCopyTint = 13,
  kCopyIndices = 14,
};

// Lays arrays end to end in the buffer that is bound, and points attributes at them.
class VertexWriter {
 public:
  // Attributes of up to four floats, or of as many 16-bit integers, take `components` a vertex.
  template <typename T>
  void Add(GLuint location, const std::vector<T>& array, int components) {
    if (array.empty()) return;
    constexpr bool kIntegers = std::is_same_v<T, uint16_t>;
    constexpr size_t kSize = kIntegers ? sizeof(uint16_t) : sizeof(float);
    for (int first = 0; first < components; first += 4, ++location) {
      const int count = std::min(components, 4);
      const void* offset = BufferOffset(bytes_.size() + first * kSize);
      glEnableVertexAttribArray(location);
      if (kIntegers) {
        glVertexAttribIPointer(location, count, GL_UNSIGNED_SHORT, components * kSize, offset);
      } else {
        glVertexAttribPointer(location, count, GL_FLOAT, GL_FALSE, components * kSize, offset);
      }
    }
    const std::span<const std::byte> bytes = std::as_bytes(std::span(array));
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

size_t UploadVertices(const Primitive& primitive, const Object& buffer) {
  glBindBuffer(GL_ARRAY_BUFFER, buffer.name());
  VertexWriter writer;
  writer.Add(kPosition, primitive.positions, 3);
  writer.Add(kNormal, primitive.normals, 3);
  writer.Add(kTangent, primitive.tangents, 4);
  writer.Add(kColor, primitive.colors, 4);
  writer.Add(kUvs, primitive.uvs[0], 2);
  writer.Add(kUvs + 1, primitive.uvs[1], 2);
  writer.Add(kJoints, primitive.joints, primitive.influences);
  writer.Add(kWeights, primitive.weights, primitive.influences);
  Fill(GL_ARRAY_BUFFER, buffer, writer.bytes(), GL_STATIC_DRAW);
  return writer.bytes().size();
}

void PointAtCopies(const Object& copies) {
  glBindBuffer(GL_ARRAY_BUFFER, copies.name());
  for (GLuint location = kCopyRows; location <= kCopyIndices; ++location) {
    const void* offset = BufferOffset((location - kCopyRows) * sizeof(glm::vec4));
    glEnableVertexAttribArray(location);
    glVertexAttribDivisor(location, 1);
    if (location == kCopyIndices) {
      glVertexAttribIPointer(location, 4, GL_INT, sizeof(ShapeCopy), offset);
    } else {
      glVertexAttribPointer(location, 4, GL_FLOAT, GL_FALSE, sizeof(ShapeCopy), offset);
    }
  }
}

// For each target, for each vertex: the offsets of its position and of its normal.
std::vector<glm::vec4> MorphOffsets(const Primitive& primitive) {
  std::vector<glm::vec4> offsets;
  offsets.reserve(primitive.morph_targets.size() * primitive.positions.size() * 2);
  for (const MorphTarget& target : primitive.morph_targets) {
    for (size_t vertex = 0; vertex < primitive.positions.size(); ++vertex) {
      offsets.emplace_back(target.positions.empty() ? glm::vec3(0) : target.positions[vertex], 0);
      offsets.emplace_back(target.normals.empty() ? glm::vec3(0) : target.normals[vertex], 0);
    }
  }
  return offsets;
}

GLenum ToGl(Topology topology) {
  if (topology == Topology::kTriangles) return GL_TRIANGLES;
  return topology == Topology::kLines ? GL_LINES : GL_POINTS;
}

}  // namespace

void GpuModel::Draw(const Model& model, const Batch& batch, Triangles triangles,
                    const Variant& variant, const PlanBuffers& buffers) {
  const Shape& shape = *batch.shape;
  materials_.Bind(model, *shape.material, variant.maps);

  const Geometry& geometry = GeometryOf(shape, buffers.copies);
  glBindVertexArray(geometry.vertex_array.name());
  // Drawing from an array of colours leaves this constant undefined.
  if (shape.primitive->colors.empty()) glVertexAttrib4f(kColor, 1, 1, 1, 1);
  if (variant.morphs) {
    glActiveTexture(GL_TEXTURE0 + kMorphUnit);
    glBindTexture(GL_TEXTURE_2D, geometry.morph_offsets.name());
    glUniform1i(0, shape.primitive->positions.size());
  }
  if (batch.first_draw != kNone) {
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers.indices.name());
    glMultiDrawElementsIndirect(GL_TRIANGLES, GL_UNSIGNED_INT,
                                BufferOffset(batch.first_draw * sizeof(PartialDraw)),
                                batch.copy_count, 0);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, geometry.indices.name());
    return;
  }
  const Level& level = geometry.levels[batch.level];
  const size_t begin = triangles == Triangles::kOthers ? level.others_begin : level.begin;
  const size_t end = triangles == Triangles::kOfSolids || triangles == Triangles::kOfGround
                         ? level.others_begin
                         : level.end;
  glDrawElementsInstancedBaseInstance(ToGl(shape.primitive->topology), end - begin, GL_UNSIGNED_INT,
                                      BufferOffset(begin * sizeof(uint32_t)), batch.copy_count,
                                      batch.first_copy);
}

const GpuModel::Geometry& GpuModel::GeometryOf(const Shape& shape, const Object& copies) {
  const Primitive& primitive = *shape.primitive;
  const auto [entry, added] = geometries_.try_emplace(&primitive);
  Geometry& geometry = entry->second;
  if (!added) return geometry;

  geometry = {Object(Object::Kind::kVertexArray), Object(Object::Kind::kBuffer),
              Object(Object::Kind::kBuffer)};
  glBindVertexArray(geometry.vertex_array.name());
  bytes_ += UploadVertices(primitive, geometry.vertices);
  PointAtCopies(copies);

  std::vector<uint32_t> indices;
  for (int level = 0; level < shape.level_count(); ++level) {
    const size_t begin = indices.size();
    indices.insert(indices.end(), shape.IndicesAt(level).begin(), shape.IndicesAt(level).end());
    const std::span<uint32_t> own = std::span(indices).subspan(begin);
    size_t sorted_first = 0;
    if (shape.IsOpaqueOnBothSides()) sorted_first = PutSolidsFirst(primitive, own);
    if (level == 0 && MayBeTerrain(shape)) sorted_first = PutGroundFirst(primitive, own);
    geometry.levels.push_back({begin, begin + sorted_first, indices.size()});
  }
  Fill<uint32_t>(GL_ELEMENT_ARRAY_BUFFER, geometry.indices, indices, GL_STATIC_DRAW);
  bytes_ += indices.size() * sizeof(uint32_t);

  if (!primitive.morph_targets.empty()) {
    glActiveTexture(GL_TEXTURE0 + kMorphUnit);
    geometry.morph_offsets.Assign(MorphOffsets(primitive));
    bytes_ += geometry.morph_offsets.bytes();
  }
  return geometry;
}

}  // namespace orrery::render
