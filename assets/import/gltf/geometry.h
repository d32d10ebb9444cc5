#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "assets/import/gltf/document.h"
#include "assets/import/gltf/draco.h"
#include "assets/import/gltf/elements.h"
#include "sim/model/mesh.h"

namespace orrery::assets::gltf {

// A primitive's indices and vertices, compressed or not. Strips, fans and loops become lists, and
// vertices that they do not use are left out: primitives often share one large set.
class Geometry {
 public:
  // The primitive has positions. It and the document outlive the result.
  static absl::StatusOr<Geometry> Open(const Document& document,
                                       const tinygltf::Primitive& primitive);

  Topology topology() const { return topology_; }
  const std::vector<uint32_t>& indices() const { return indices_; }
  size_t vertex_count() const { return used_.size(); }

  bool Has(const std::string& attribute) const { return primitive_.attributes.contains(attribute); }

  // One element for each vertex, of an attribute that it has or of a morph target's accessor.
  absl::StatusOr<Elements> Attribute(const std::string& name) const;
  absl::StatusOr<Elements> Accessor(int index) const;

 private:
  Geometry(const Document& document, const tinygltf::Primitive& primitive)
      : document_(document), primitive_(primitive) {}

  absl::Status Decompress();
  absl::StatusOr<Elements> WholeAttribute(const std::string& name) const;
  absl::StatusOr<std::vector<uint32_t>> ReadIndices() const;
  absl::Status KeepUsedVertices();
  absl::StatusOr<Elements> UsedOf(absl::StatusOr<Elements> whole) const;

  const Document& document_;
  const tinygltf::Primitive& primitive_;
  DracoGeometry draco_;
  Topology topology_ = Topology::kTriangles;
  std::vector<uint32_t> indices_;
  size_t whole_count_ = 0;      // Of the vertices in the file.
  std::vector<uint32_t> used_;  // Where each vertex stands among those.
};

}  // namespace orrery::assets::gltf
