// A proxy is a model's parts merged into one mesh with levels of detail, for instances that are
// small on screen. Each level has vertices of its own, with the colours and normals of the surface
// that it replaces, so it reads no texture and cannot smear one.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sim/model/model.h"

namespace orrery::render {

// A primitive at a node, which a proxy can stand for.
struct ProxyPart {
  const Primitive* primitive = nullptr;
  const Material* material = nullptr;
  int node = 0;
  const Skin* skin = nullptr;  // Null if it follows the node.
};

// A proxy spends few triangles on what is hidden. This says what may be counted on to hide it.
enum class Occluders : uint8_t { kWholeModel, kSameNode };

struct Proxy {
  // They are bound in the rest pose, scaled to a radius of 1. Each has the same levels, and one
  // for each finish: parts that differ only in their base colour share a primitive. If there is
  // only one joint, the vertices have no weights and simply follow it.
  std::vector<Primitive> primitives;
  std::vector<Material> materials;
  Skin skin;
  // For each joint, the node whose mesh it moves. No joint moves two, so a mesh can be hidden by
  // scaling its joints to nothing.
  std::vector<int> mesh_nodes;
  float error = 0;      // Of the primitives' own indices, as LevelOfDetail has it.
  bool closed = false;  // From any side, its front faces alone fill its outline.
};

// Whether a proxy can stand for the part: it is opaque triangles, of which the base colour is most
// of the look, and the rest pose does not tear or flatten it.
bool FitsInProxy(const ProxyPart& part, std::span<const glm::mat4> rest_matrices);

// The parts fit in a proxy. The result has no primitives if they have no area, or are too many. It
// takes about a fifth of a second, and depends on nothing but its arguments.
Proxy BuildProxy(std::span<const ProxyPart> parts, std::span<const Image> images,
                 std::span<const glm::mat4> rest_matrices, Occluders occluders);

}  // namespace orrery::render
