// An FBX file's objects, and the connections that join them.

#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "assets/import/fbx/record.h"
#include "sim/math/vectors.h"

namespace orrery::assets::fbx {

struct Object {
  struct Link {
    const Object* object = nullptr;
    std::string_view property;  // Of the owner. Empty for a link to the object as a whole.
  };

  std::string_view type() const { return record->name; }  // Model, Geometry, Deformer...

  // A property's value, its own or else its type's default.
  double Number(std::string_view property, double fallback = 0) const;
  glm::dvec3 Vector(std::string_view property, const glm::dvec3& fallback = glm::dvec3(0)) const;
  std::string_view Text(std::string_view property) const;
  // Whether the value is its own.
  bool States(std::string_view property) const;

  // The parts of a type, and if given of a subtype, in the file's order.
  std::vector<const Object*> Parts(std::string_view type, std::string_view subtype = {}) const;

  const Record* record = nullptr;
  std::string name;
  std::string_view subtype;  // Mesh, LimbNode, Cluster...
  absl::flat_hash_map<std::string_view, const Record*> properties;
  std::vector<Link> parts;   // What is connected to it.
  std::vector<Link> owners;  // What it is connected to.
};

// It points into its Document.
class ObjectGraph {
 public:
  explicit ObjectGraph(const Document& document);
  ObjectGraph(const ObjectGraph&) = delete;
  ObjectGraph& operator=(const ObjectGraph&) = delete;

  const Document& document() const { return document_; }
  const Object& settings() const { return settings_; }
  std::vector<const Object*> All(std::string_view type) const;

  // The object that a record's value stands for: a number, or in version 6 a name. Or null.
  const Object* Find(const Record& record, size_t value) const;

 private:
  void Connect(const Record& connection);

  const Document& document_;
  Object settings_;
  std::deque<Object> objects_;
  absl::flat_hash_map<std::string, Object*> by_key_;
};

}  // namespace orrery::assets::fbx
