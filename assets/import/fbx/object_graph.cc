#include "assets/import/fbx/object_graph.h"

#include "sim/base/text.h"

namespace orrery::assets::fbx {
namespace {

std::string KeyOf(const Record& record, size_t index) {
  if (index >= record.values.size()) return "";
  const auto* id = std::get_if<int64_t>(&record.values[index]);
  return id ? std::to_string(*id) : std::string(record.Text(index));
}

// Text files write "Model::hip", and binary ones "hip", two separators and "Model".
std::string NameIn(std::string_view full) {
  if (const size_t end = full.find(std::string_view("\0\1", 2)); end != std::string_view::npos) {
    return ValidUtf8(full.substr(0, end));
  }
  const size_t start = full.find("::");
  return ValidUtf8(start == std::string_view::npos ? full : full.substr(start + 2));
}

void AddProperties(const Record& holder, Object& object) {
  for (const char* list : {"Properties60", "Properties70"}) {
    for (const Record& property : holder[list].children) {
      object.properties[property.Text()] = &property;
    }
  }
}

// A property's value follows its name, its type and its flags; since version 7 also a label.
size_t FirstValue(const Record& property) { return property.name == "P" ? 4 : 3; }

}  // namespace

double Object::Number(std::string_view property, double fallback) const {
  return Vector(property, glm::dvec3(fallback)).x;
}

glm::dvec3 Object::Vector(std::string_view property, const glm::dvec3& fallback) const {
  const auto found = properties.find(property);
  if (found == properties.end()) return fallback;
  glm::dvec3 vector;
  for (int i = 0; i < 3; ++i) {
    vector[i] = found->second->Number(FirstValue(*found->second) + i, fallback[i]);
  }
  return vector;
}

std::string_view Object::Text(std::string_view property) const {
  const auto found = properties.find(property);
  return found == properties.end() ? "" : found->second->Text(FirstValue(*found->second));
}

bool Object::States(std::string_view property) const {
  Object own;
  AddProperties(*record, own);
  return own.properties.contains(property);
}

std::vector<const Object*> Object::Parts(std::string_view type, std::string_view subtype) const {
  std::vector<const Object*> found;
  for (const Link& link : parts) {
    if (link.object->type() == type && (subtype.empty() || link.object->subtype == subtype)) {
      found.push_back(link.object);
    }
  }
  return found;
}

ObjectGraph::ObjectGraph(const Document& document) : document_(document) {
  const Record& root = document.root;
  settings_.record =
      root["GlobalSettings"] ? &root["GlobalSettings"] : &root["Objects"]["GlobalSettings"];
  AddProperties(*settings_.record, settings_);

  absl::flat_hash_map<std::string_view, const Record*> defaults;
  for (const Record& definition : root["Definitions"].children) {
    defaults[definition.Text()] = &definition["PropertyTemplate"];
  }

  for (const Record& record : root["Objects"].children) {
    const size_t name_index = record.values.size() >= 3 ? 1 : 0;
    Object& object = objects_.emplace_back(Object{.record = &record,
                                                  .name = NameIn(record.Text(name_index)),
                                                  .subtype = record.Text(name_index + 1)});
    if (const auto found = defaults.find(record.name); found != defaults.end()) {
      AddProperties(*found->second, object);
    }
    AddProperties(record, object);
    by_key_.try_emplace(KeyOf(record, 0), &object);
  }
  for (const Record& connection : root["Connections"].children) Connect(connection);
}

void ObjectGraph::Connect(const Record& connection) {
  // "OO", part, owner; or "OP", part, owner, property.
  if (!connection.Text().starts_with('O')) return;
  const auto part = by_key_.find(KeyOf(connection, 1));
  const auto owner = by_key_.find(KeyOf(connection, 2));
  if (part == by_key_.end() || owner == by_key_.end()) return;
  owner->second->parts.push_back({part->second, connection.Text(3)});
  part->second->owners.push_back({owner->second, connection.Text(3)});
}

std::vector<const Object*> ObjectGraph::All(std::string_view type) const {
  std::vector<const Object*> found;
  for (const Object& object : objects_) {
    if (object.type() == type) found.push_back(&object);
  }
  return found;
}

const Object* ObjectGraph::Find(const Record& record, size_t value) const {
  const auto found = by_key_.find(KeyOf(record, value));
  return found == by_key_.end() ? nullptr : found->second;
}

}  // namespace orrery::assets::fbx
