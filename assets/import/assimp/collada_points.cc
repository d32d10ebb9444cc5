#include "assets/import/assimp/collada_points.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <assimp/scene.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <utility>

#include "assets/import/assimp/convert.h"
#include "sim/base/error.h"
#include "sim/model/sampling.h"

namespace orrery::assets::assimp {
namespace {

using xml::AttributeOf;
using xml::Descendants;
using xml::XMLElement;

XMLElement* VerticesOf(XMLElement& geometry) {
  XMLElement* const mesh = geometry.FirstChildElement("mesh");
  return mesh != nullptr ? mesh->FirstChildElement("vertices") : nullptr;
}

std::vector<glm::dvec3> PointsOf(XMLElement& geometry, const ColladaSources& sources) {
  XMLElement* const vertices = VerticesOf(geometry);
  if (vertices == nullptr) return {};
  const ColladaSources::Numbers numbers = sources.NumbersOf(*vertices, "POSITION");
  std::vector<glm::dvec3> points;
  for (size_t row = 0; numbers.stride >= 3 && row < numbers.rows(); ++row) {
    points.emplace_back(numbers.At(row, 0), numbers.At(row, 1), numbers.At(row, 2));
  }
  return points;
}

// Makes whatever used a morph controller use its base geometry.
void Bypass(xml::XMLDocument& document, const std::map<std::string, std::string>& bases) {
  for (XMLElement* skin : Descendants(document, "skin")) {
    const auto base = bases.find(AttributeOf(*skin, "source"));
    if (base != bases.end()) skin->SetAttribute("source", base->second.c_str());
  }
  for (XMLElement* instance : Descendants(document, "instance_controller")) {
    const auto base = bases.find(AttributeOf(*instance, "url"));
    if (base == bases.end()) continue;
    instance->SetName("instance_geometry");
    instance->SetAttribute("url", base->second.c_str());
  }
}

// Where a node's first transform puts it, if that is a translation or a matrix.
std::optional<glm::dvec3> FirstPositionOf(const XMLElement& node) {
  for (const auto* step = node.FirstChildElement(); step; step = step->NextSiblingElement()) {
    const std::string_view tag = step->Name();
    if (tag != "translate" && tag != "matrix") continue;
    const std::vector<double> n = xml::NumbersIn(xml::ContentOf(*step));
    if (n.size() == 3) return glm::dvec3(n[0], n[1], n[2]);
    if (n.size() == 16) return glm::dvec3(n[3], n[7], n[11]);
  }
  return std::nullopt;
}

// One track for all the weights of a node, with a key wherever any of them has one.
Track JoinWeights(int node, const std::vector<float>& rest,
                  const std::map<size_t, const Track*>& by_target) {
  std::set<float> times;
  for (const auto& [target, keys] : by_target) times.insert(keys->times.begin(), keys->times.end());
  Track track = {.node = node, .property = Track::Property::kMorphWeights};
  for (const float time : times) {
    track.times.push_back(time);
    track.values.insert(track.values.end(), rest.begin(), rest.end());
    const std::span<float> weights = std::span(track.values).last(rest.size());
    for (const auto& [target, keys] : by_target) {
      Keys(*keys).Sample(time, Side::kAfter, 0, weights.subspan(target, 1));
    }
  }
  return track;
}

}  // namespace

ColladaPoints::ColladaPoints(xml::XMLDocument& document, ColladaSources& sources,
                             std::vector<std::string>& warnings) {
  TakeMorphs(document, sources, warnings);
  if (lists_.empty()) TakeFarPoints(document, sources);
  for (const XMLElement* node : Descendants(document, "node")) {
    if (const auto position = FirstPositionOf(*node)) {
      node_positions_[AttributeOf(*node, "name")] = *position;
    }
  }
}

// Returns the name of the geometry's list.
std::string ColladaPoints::TakePoints(XMLElement& geometry, const glm::dvec3& origin,
                                      ColladaSources& sources) {
  std::string name = absl::StrCat("point list ", lists_.size());
  geometry.SetAttribute("name", name.c_str());
  ColladaSources::Numbers indices = sources.NumbersOf(*VerticesOf(geometry), "POSITION");
  std::ranges::fill(indices.values, 0);
  PointList& list = lists_[name];
  for (const glm::dvec3& point : PointsOf(geometry, sources)) {
    indices.values[list.positions.size() * indices.stride] = std::ssize(list.positions);
    list.positions.emplace_back(point - origin);
  }
  sources.Replace(*VerticesOf(geometry), "POSITION", indices);
  return name;
}

void ColladaPoints::TakeMorphs(xml::XMLDocument& document, ColladaSources& sources,
                               std::vector<std::string>& warnings) {
  const std::vector<XMLElement*> morphs = Descendants(document, "morph");
  const xml::ElementsByUrl geometries = xml::ByUrl(document, "geometry");
  // All are read first, since the base of one morph may be a target of another.
  std::map<std::string, std::pair<std::string, std::vector<glm::dvec3>>> shapes;
  for (const auto& [url, geometry] : morphs.empty() ? xml::ElementsByUrl() : geometries) {
    const std::string name = AttributeOf(*geometry, "name");
    shapes[url] = {name.empty() ? url.substr(1) : name, PointsOf(*geometry, sources)};
  }

  std::map<std::string, std::string> bases;  // By the URL of a controller.
  std::set<std::string> morphed;
  std::map<std::string, std::string> lists_by_weights;
  for (XMLElement* morph : morphs) {
    const XMLElement* const controller = morph->Parent()->ToElement();
    const std::string id = controller != nullptr ? AttributeOf(*controller, "id") : "";
    const std::string source_url = AttributeOf(*morph, "source");
    const std::string base = bases.contains(source_url) ? bases.at(source_url) : source_url;
    bases["#" + id] = base;
    const std::vector<glm::dvec3>& points = shapes[base].second;
    if (points.empty() || !morphed.insert(base).second) {
      warnings.push_back(absl::StrFormat(
          "morph %s is left out: its source is no mesh, or has a morph already", Quoted(id)));
      continue;
    }
    const std::string name = TakePoints(*geometries.at(base), glm::dvec3(0), sources);

    const bool relative = AttributeOf(*morph, "method") == "RELATIVE";
    const std::vector<double> weights = sources.NumbersOf(*morph, "MORPH_WEIGHT").values;
    std::vector<PointList::Target>& targets = lists_[name].targets;
    for (const std::string& target_id : sources.NamesOf(*morph, "MORPH_TARGET")) {
      const auto& [target_name, moved] = shapes["#" + target_id];
      const double weight = targets.size() < weights.size() ? weights[targets.size()] : 0;
      targets.push_back({target_name, static_cast<float>(weight), {points.size(), glm::vec3(0)}});
      if (moved.size() != points.size()) {
        warnings.push_back(
            absl::StrFormat("morph target %s is left out: it has %d points, and its mesh %d",
                            Quoted(target_id), moved.size(), points.size()));
        continue;
      }
      for (size_t i = 0; i < points.size(); ++i) {
        targets.back().offsets[i] = relative ? moved[i] : moved[i] - points[i];
      }
    }
    // A channel names the source of the weights or its array. Blender's names neither.
    lists_by_weights[id + "-weights"] = name;
    if (const XMLElement* source = sources.Find(*morph, "MORPH_WEIGHT")) {
      lists_by_weights[AttributeOf(*source, "id")] = name;
      for (const XMLElement* array : Descendants(*source, "float_array")) {
        lists_by_weights[AttributeOf(*array, "id")] = name;
      }
    }
  }
  TakeChannels(document, sources, lists_by_weights);
  Bypass(document, bases);
  // Unlinked and not deleted, since `sources` points into them.
  XMLElement* const unlinked = document.NewElement("unused");
  for (XMLElement* morph : morphs) {
    if (morph->Parent()->ToElement() != nullptr) unlinked->InsertEndChild(morph->Parent());
  }
}

// The target of a channel is "weights(2)" for one weight, or "weights" for all.
void ColladaPoints::TakeChannels(xml::XMLDocument& document, const ColladaSources& sources,
                                 const std::map<std::string, std::string>& lists_by_weights) {
  const xml::ElementsByUrl samplers = xml::ByUrl(document, "sampler");
  for (XMLElement* element : Descendants(document, "channel")) {
    std::string target = AttributeOf(*element, "target");
    target.erase(0, target.rfind('/') + 1);
    const size_t bracket = std::min(target.find('('), target.size());
    const auto list = lists_by_weights.find(target.substr(0, bracket));
    const auto sampler = samplers.find(AttributeOf(*element, "source"));
    size_t first = 0;
    if (list == lists_by_weights.end() || sampler == samplers.end() ||
        (bracket < target.size() &&
         !absl::SimpleAtoi(target.substr(bracket + 1, target.size() - bracket - 2), &first))) {
      continue;
    }
    Channel channel = {.list = list->second, .keys = {.property = Track::Property::kMorphWeights}};
    for (const auto* above = element->Parent()->ToElement(); above;
         above = above->Parent()->ToElement()) {
      channel.animations.insert(AttributeOf(*above, "id"));
    }
    element->Parent()->DeleteChild(element);
    const std::vector<double> times = sources.NumbersOf(*sampler->second, "INPUT").values;
    const ColladaSources::Numbers values = sources.NumbersOf(*sampler->second, "OUTPUT");
    const size_t count = lists_.at(channel.list).targets.size();
    const auto is_finite = [](double time) { return std::isfinite(static_cast<float>(time)); };
    if (times.empty() || values.rows() != times.size() || first >= count ||
        !std::ranges::all_of(times, is_finite) || !std::ranges::is_sorted(times)) {
      continue;
    }
    channel.keys.times.assign(times.begin(), times.end());
    for (size_t column = 0; column < std::min(values.stride, count - first); ++column) {
      channel.target = first + column;
      channel.keys.values.resize(times.size());
      for (size_t key = 0; key < times.size(); ++key)
        channel.keys.values[key] = values.At(key, column);
      channels_.push_back(channel);
    }
  }
}

void ColladaPoints::TakeFarPoints(xml::XMLDocument& document, ColladaSources& sources) {
  std::vector<XMLElement*> geometries;
  Box box;
  for (XMLElement* geometry : Descendants(document, "geometry")) {
    const std::vector<glm::dvec3> points = PointsOf(*geometry, sources);
    if (points.empty()) continue;
    geometries.push_back(geometry);
    for (const glm::dvec3& point : points) box.Include(point);
  }
  const std::vector<XMLElement*> units = Descendants(document, "unit");
  origin_ = LocalOriginOf(box, units.empty() ? 1 : units[0]->DoubleAttribute("meter", 1));
  if (origin_ == glm::dvec3(0)) return;
  for (XMLElement* geometry : geometries) TakePoints(*geometry, origin_, sources);
}

std::vector<Track> ColladaPoints::MorphTracks(const aiScene& scene, const Asset& asset,
                                              const std::set<std::string>* animations) const {
  const auto is_wanted = [&](const std::string& id) {
    return animations == nullptr || animations->contains(id);
  };
  std::vector<Track> tracks;
  for (int node = 0; node < std::ssize(asset.nodes); ++node) {
    const std::vector<float>& rest = asset.nodes[node].morph_weights;
    const aiNode* const source =
        rest.empty() ? nullptr : scene.mRootNode->FindNode(asset.nodes[node].name.c_str());
    if (source == nullptr) continue;
    // The node has the targets of each of its lists in turn.
    std::map<std::string, size_t> first_targets;
    size_t count = 0;
    for (const unsigned mesh : std::span(source->mMeshes, source->mNumMeshes)) {
      const auto list = lists_.find(TextOf(scene.mMeshes[mesh]->mName));
      if (list != lists_.end() && first_targets.emplace(list->first, count).second) {
        count += list->second.targets.size();
      }
    }
    std::map<size_t, const Track*> by_target;
    for (const Channel& channel : channels_) {
      const auto first = first_targets.find(channel.list);
      if (first != first_targets.end() && std::ranges::any_of(channel.animations, is_wanted)) {
        by_target[first->second + channel.target] = &channel.keys;
      }
    }
    if (!by_target.empty() && count == rest.size()) {
      tracks.push_back(JoinWeights(node, rest, by_target));
    }
  }
  return tracks;
}

ExactPlaces ColladaPoints::Places(const Asset& asset) const {
  ExactPlaces places;
  for (int mesh = 0; mesh < std::ssize(asset.meshes); ++mesh) places.mesh_origins[mesh] = origin_;
  for (int node = 0; node < std::ssize(asset.nodes); ++node) {
    // A later transform may have moved the node on.
    const auto found = node_positions_.find(asset.nodes[node].name);
    if (found != node_positions_.end() &&
        glm::distance(found->second, glm::dvec3(asset.nodes[node].rest.position)) <=
            2e-7 * glm::length(found->second)) {
      places.node_positions[node] = found->second;
    }
  }
  return places;
}

}  // namespace orrery::assets::assimp
