#include "sim/history/heap_bytes.h"

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sim/model/baked.h"

namespace orrery {
namespace {

template <typename... Items>
size_t BytesOfArrays(const std::vector<Items>&... arrays) {
  return (std::span(arrays).size_bytes() + ...);
}

size_t BytesOfNames(const std::vector<std::string>& names) {
  size_t bytes = BytesOfArrays(names);
  for (const std::string& name : names) bytes += name.size();
  return bytes;
}

size_t BytesOfPrimitive(const Primitive& primitive) {
  size_t bytes = BytesOfArrays(primitive.positions, primitive.normals, primitive.tangents,
                               primitive.uvs[0], primitive.uvs[1], primitive.colors,
                               primitive.joints, primitive.weights, primitive.indices);
  for (const MorphTarget& target : primitive.morph_targets) {
    bytes += BytesOfArrays(target.positions, target.normals);
  }
  for (const LevelOfDetail& level : primitive.levels) bytes += BytesOfArrays(level.indices);
  return bytes;
}

}  // namespace

size_t HeapBytes(const Placement& placement) {
  size_t bytes = HeapBytes(placement.glide) + placement.motions.size() * sizeof(Motion);
  for (const Motion& motion : placement.motions) {
    const Path* const path = std::get_if<Path>(&motion.kind);
    if (path != nullptr) bytes += path->route.size() * sizeof(glm::dvec4);
  }
  return bytes;
}

size_t HeapBytes(const Controller& controller) {
  size_t bytes = BytesOfArrays(*controller.nodes, *controller.morphs, *controller.constraints);
  if (controller.layers.size() > 1) bytes += controller.layers.size() * sizeof(Layer);
  for (const Layer& layer : controller.layers) {
    bytes += HeapBytes(layer.weight) + HeapBytes(layer.blend) + BytesOfArrays(*layer.mask);
  }
  return bytes;
}

size_t HeapBytes(const Traits& traits) {
  size_t bytes = BytesOfNames(traits.tags) + BytesOfNames(traits.audience) +
                 BytesOfNames(traits.hidden_nodes) + BytesOfNames(traits.shown_nodes) +
                 traits.variant.size() + BytesOfNames(traits.collision->groups) +
                 BytesOfNames(traits.collision->mask) + BytesOfArrays(traits.attributes);
  if (traits.label) {
    bytes += sizeof(Label) + traits.label->text.size() + traits.label->attribute.size();
  }
  for (const auto& [key, value] : traits.attributes) {
    const std::string* const text = std::get_if<std::string>(&value);
    bytes += key.size() + (text != nullptr ? text->size() : 0);
  }
  return bytes;
}

size_t HeapBytes(const Event& event) {
  size_t bytes = event.entity.size() + event.other.size();
  if (event.contact != nullptr) bytes += sizeof(ContactPoint);
  if (const WorldMessage* const message = event.message) {
    bytes += sizeof(WorldMessage) + message->name.size() + message->data.size() +
             BytesOfNames(message->audience);
  }
  return bytes;
}

size_t HeapBytes(const Model& model) {
  size_t bytes = 0;
  for (const Image& image : model.images) bytes += image.rgba.size() + image.file.size();
  for (const Mesh& mesh : model.meshes) {
    for (const Primitive& primitive : mesh.primitives) bytes += BytesOfPrimitive(primitive);
  }
  for (const Clip& clip : model.rig.clips) {
    for (const Track& track : clip.tracks) bytes += BytesOfArrays(track.times, track.values);
    bytes += BytesOfArrays(clip.baked->channels, clip.baked->rows);
  }
  return bytes;
}

}  // namespace orrery
