#include "assets/import/fbx/morphs.h"

#include <algorithm>

#include "sim/base/text.h"

namespace orrery::assets::fbx {
namespace {

MorphChannel ReadChannel(const Object& object) {
  MorphChannel channel = {.owner = &object, .property = "DeformPercent"};
  const std::vector<const Object*> shapes = object.Parts("Geometry", "Shape");
  const std::vector<double> percents = (*object.record)["FullWeights"].Numbers();
  // Blender fills FullWeights with a number for each vertex instead.
  const bool stated = percents.size() == shapes.size() &&
                      std::ranges::all_of(percents, [](double p) { return std::isnormal(p); });
  // Maya puts the deformer's name in front: "blendShape1.smile".
  const std::string name = shapes.size() == 1 && object.name.ends_with("." + shapes.front()->name)
                               ? shapes.front()->name
                               : object.name;
  for (size_t i = 0; i < shapes.size(); ++i) {
    channel.shapes.push_back({.name = shapes.size() == 1 ? name : shapes[i]->name,
                              .record = shapes[i]->record,
                              .percent = stated ? percents[i] : 100.0 * (i + 1) / shapes.size()});
  }
  std::ranges::stable_sort(channel.shapes, {}, &MorphChannel::Shape::percent);
  return channel;
}

}  // namespace

void MorphChannel::AddWeights(double percent, std::vector<float>& weights) const {
  // The mesh itself is a stop too, at 0. Past the ends, the last two stops carry on.
  std::vector<double> stops;
  stops.reserve(shapes.size() + 1);
  for (const Shape& shape : shapes) stops.push_back(shape.percent);
  const auto base = std::ranges::lower_bound(stops, 0) - stops.begin();
  stops.insert(stops.begin() + base, 0);
  const size_t to = std::lower_bound(stops.begin() + 1, stops.end() - 1, percent) - stops.begin();
  const double span = stops[to] - stops[to - 1];
  const double share = span > 0 ? (percent - stops[to - 1]) / span : 1;

  std::vector<float> own(stops.size());
  own[to - 1] = static_cast<float>(1 - share);
  own[to] = static_cast<float>(share);
  own.erase(own.begin() + base);
  weights.insert(weights.end(), own.begin(), own.end());
}

const Object* GeometryOf(const Object& model) {
  if ((*model.record)["PolygonVertexIndex"]) return &model;
  const std::vector<const Object*> meshes = model.Parts("Geometry", "Mesh");
  return meshes.empty() ? nullptr : meshes.front();
}

std::vector<MorphChannel> MorphChannelsOf(const Object& model) {
  const Object* geometry = GeometryOf(model);
  if (!geometry) return {};
  std::vector<MorphChannel> channels;
  for (const Object* deformer : geometry->Parts("Deformer", "BlendShape")) {
    for (const Object* object : deformer->Parts("Deformer", "BlendShapeChannel")) {
      channels.push_back(ReadChannel(*object));
    }
  }
  // Before version 7.2, shapes lie in the mesh and each has a property of its name.
  for (const Record& record : geometry->record->children) {
    if (record.name != "Shape") continue;
    const Object* owner = geometry->properties.contains(record.Text()) ? geometry : &model;
    channels.push_back({owner, record.Text(), {{ValidUtf8(record.Text()), &record}}});
  }
  std::erase_if(channels, [](const MorphChannel& channel) { return channel.shapes.empty(); });
  return channels;
}

}  // namespace orrery::assets::fbx
