#include "assets/import/convert/reorient.h"

#include <glm/matrix.hpp>

namespace orrery::assets {
namespace {

void ScaleLengths(float factor, Asset& asset) {
  for (Asset::Node& node : asset.nodes) node.rest.position *= factor;
  for (Skin& skin : asset.skins) {
    for (glm::mat4& matrix : skin.inverse_bind_matrices)
      matrix[3] *= glm::vec4(glm::vec3(factor), 1);
  }
  for (Mesh& mesh : asset.meshes) {
    for (Primitive& primitive : mesh.primitives) {
      for (glm::vec3& position : primitive.positions) position *= factor;
      for (MorphTarget& target : primitive.morph_targets) {
        for (glm::vec3& offset : target.positions) offset *= factor;
      }
    }
  }
  for (Asset::Clip& clip : asset.clips) {
    for (Track& track : clip.tracks) {
      if (track.property != Track::Property::kPosition) continue;
      for (float& value : track.values) value *= factor;
    }
  }
}

void TurnTrack(const glm::quat& turn, Track& track) {
  std::vector<float>& v = track.values;
  if (track.property == Track::Property::kPosition) {
    for (size_t i = 0; i + 3 <= v.size(); i += 3) {
      const glm::vec3 turned = turn * glm::vec3(v[i], v[i + 1], v[i + 2]);
      for (int axis = 0; axis < 3; ++axis) v[i + axis] = turned[axis];
    }
  } else if (track.property == Track::Property::kRotation) {
    for (size_t i = 0; i + 4 <= v.size(); i += 4) {
      const glm::quat turned = turn * glm::quat(v[i + 3], v[i], v[i + 1], v[i + 2]);
      const glm::vec4 parts(turned.x, turned.y, turned.z, turned.w);
      for (int part = 0; part < 4; ++part) v[i + part] = parts[part];
    }
  }
}

void TurnTopNodes(const glm::quat& turn, Asset& asset) {
  for (Asset::Node& node : asset.nodes) {
    if (node.parent == kNone) node.rest = NodeTransform{.rotation = turn} * node.rest;
  }
  for (Asset::Clip& clip : asset.clips) {
    for (Track& track : clip.tracks) {
      if (asset.nodes[track.node].parent == kNone) TurnTrack(turn, track);
    }
  }
}

// No rotation of the top nodes can mirror them.
void AddMirrorRoot(const glm::mat3& axes, Asset& asset) {
  for (Asset::Node& node : asset.nodes) {
    if (node.parent == kNone) node.parent = static_cast<int>(asset.nodes.size());
  }
  asset.nodes.push_back(
      {.name = "mirror", .rest = {.rotation = glm::quat_cast(-axes), .scale = glm::vec3(-1)}});
}

}  // namespace

void Reorient(const glm::mat3& axes, float metres_per_unit, Asset& asset) {
  ScaleLengths(metres_per_unit, asset);
  if (glm::determinant(axes) < 0) {
    AddMirrorRoot(axes, asset);
  } else if (axes != glm::mat3(1)) {
    TurnTopNodes(glm::quat_cast(axes), asset);
  }
}

}  // namespace orrery::assets
