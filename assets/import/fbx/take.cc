#include "assets/import/fbx/take.h"

#include <algorithm>
#include <limits>

#include "assets/import/fbx/keys.h"
#include "sim/base/text.h"

namespace orrery::assets::fbx {
namespace {

// "Y" and "d|Y" are the second number; a property with one number names it as it likes.
int AxisOf(std::string_view name) {
  if (name.starts_with("d|")) name.remove_prefix(2);
  return name == "Y" ? 1 : (name == "Z" ? 2 : 0);
}

Channels ReadCurveNode(const Object& node, const Document& document) {
  Channels channels;
  for (const Record& property : (*node.record)["Properties70"].children) {
    const std::string_view name = property.Text();
    if (name.starts_with("d|")) channels.stated[AxisOf(name)] = node.Number(name);
  }
  for (const Object::Link& link : node.parts) {
    if (link.object->type() != "AnimationCurve") continue;
    channels.curves[AxisOf(link.property)] = ReadCurve(*link.object->record, document);
  }
  return channels;
}

Layer ReadLayer(const Object& object, const Document& document) {
  Layer layer = {.additive = object.Number("BlendMode") == 0,
                 .composes_rotations = object.Number("RotationAccumulationMode") == 0,
                 .multiplies_scales = object.Number("ScaleAccumulationMode") == 0,
                 .percent = object.Number("Weight", 100)};
  for (const Object::Link& link : object.parts) {
    if (link.object->type() != "AnimationCurveNode") continue;
    if (link.property == "Weight") layer.percent_channels = ReadCurveNode(*link.object, document);
    if (!link.property.empty()) continue;
    for (const Object::Link& target : link.object->owners) {
      if (target.property.empty()) continue;
      layer.channels[{target.object, target.property}] = ReadCurveNode(*link.object, document);
    }
  }
  return layer;
}

Take ReadStack(const Object& stack, const Document& document) {
  const double ticks_per_second = TicksPerSecond(document);
  Take take = {.name = stack.name,
               .start = stack.Number("LocalStart") / ticks_per_second,
               .stop = stack.Number("LocalStop") / ticks_per_second};
  for (const Object* layer : stack.Parts("AnimationLayer")) {
    if (layer->Number("Mute") == 0) take.layers.push_back(ReadLayer(*layer, document));
  }
  return take;
}

// Version 6 nests channels by name: Transform, then T, R or S, then X, Y or Z.
void ReadOldChannels(const Record& parent, const Object& object, const Document& document,
                     Layer& layer) {
  for (const Record& record : parent.children) {
    if (record.name != "Channel") continue;
    std::string_view property = record.Text();
    if (property == "Transform") {
      ReadOldChannels(record, object, document, layer);
      continue;
    }
    if (property == "T") property = "Lcl Translation";
    if (property == "R") property = "Lcl Rotation";
    if (property == "S") property = "Lcl Scaling";

    Channels& channels = layer.channels[{&object, property}];
    const auto read = [&](const Record& channel, int axis) {
      channels.curves[axis] = ReadChannel(channel, document);
      if (channel["Default"]) channels.stated[axis] = channel["Default"].Number();
    };
    read(record, 0);
    for (const Record& child : record.children) {
      if (child.name == "Channel") read(child, AxisOf(child.Text()));
    }
  }
}

Take ReadOldTake(const Record& record, const ObjectGraph& graph) {
  const double ticks_per_second = TicksPerSecond(graph.document());
  Take take = {.name = ValidUtf8(record.Text()),
               .start = record["LocalTime"].Number(0) / ticks_per_second,
               .stop = record["LocalTime"].Number(1) / ticks_per_second,
               .layers = std::vector<Layer>(1)};
  for (const Record& child : record.children) {
    if (const Object* object = graph.Find(child, 0)) {
      ReadOldChannels(child, *object, graph.document(), take.layers.front());
    }
  }
  return take;
}

// From the first key to the last; or nothing, without keys.
std::optional<std::pair<double, double>> KeyedTimes(const Take& take) {
  double first = std::numeric_limits<double>::infinity();
  double last = -first;
  for (const Layer& layer : take.layers) {
    for (const auto& [target, channels] : layer.channels) {
      for (const Curve& curve : channels.curves) {
        if (curve.keys.empty()) continue;
        first = std::min(first, curve.keys.front().time);
        last = std::max(last, curve.keys.back().time);
      }
    }
  }
  return first <= last ? std::optional(std::pair(first, last)) : std::nullopt;
}

}  // namespace

glm::dvec3 Channels::Evaluate(double time, glm::dvec3 fallback) const {
  for (int axis = 0; axis < 3; ++axis) {
    fallback[axis] = curves[axis].keys.empty() ? stated[axis].value_or(fallback[axis])
                                               : curves[axis].Evaluate(time);
  }
  return fallback;
}

const Channels* Layer::Find(const Object& object, std::string_view property) const {
  const auto found = channels.find({&object, property});
  return found == channels.end() ? nullptr : &found->second;
}

std::vector<Take> ReadTakes(const ObjectGraph& graph) {
  const Document& document = graph.document();
  std::vector<Take> takes;
  for (const Object* stack : graph.All("AnimationStack"))
    takes.push_back(ReadStack(*stack, document));
  for (const Record& record : document.root["Takes"].children) {
    if (record.name != "Take") continue;
    // Version 7 keeps the list of version 6, and some exporters state a take's times only there.
    Take old = ReadOldTake(record, graph);
    const auto same = std::ranges::find(takes, old.name, &Take::name);
    if (document.version < 7000) {
      takes.push_back(std::move(old));
    } else if (same != takes.end() && same->stop <= same->start) {
      std::tie(same->start, same->stop) = std::pair(old.start, old.stop);
    }
  }

  std::erase_if(takes, [](const Take& take) { return !KeyedTimes(take); });
  for (Take& take : takes) {
    const bool stated = take.stop > take.start && std::isfinite(take.stop - take.start);
    if (!stated) std::tie(take.start, take.stop) = *KeyedTimes(take);
  }
  return takes;
}

}  // namespace orrery::assets::fbx
