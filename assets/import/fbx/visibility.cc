#include "assets/import/fbx/visibility.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace orrery::assets::fbx {
namespace {

bool IsNeverVisible(const Object& model, std::span<const Take> takes) {
  return model.Number("Visibility", 1) == 0 && std::ranges::all_of(takes, [&](const Take& take) {
           const Property visibility(take, model, "Visibility");
           return !visibility.Changes() && visibility.Vector(take.start).x == 0;
         });
}

// Our hidden nodes hide their descendants, so one that should not gives its mesh to a new child.
void HideOnlyMesh(int node, Asset& asset) {
  Asset::Node& holder = asset.nodes[node];
  Asset::Node child = {.name = holder.name + ".mesh",
                       .parent = node,
                       .mesh = std::exchange(holder.mesh, kNone),
                       .skin = std::exchange(holder.skin, kNone),
                       .morph_weights = std::exchange(holder.morph_weights, {}),
                       .hidden = true};
  for (Asset::Clip& clip : asset.clips) {
    for (Track& track : clip.tracks) {
      if (track.node == node && track.property == Track::Property::kMorphWeights) {
        track.node = static_cast<int>(asset.nodes.size());
      }
    }
  }
  asset.nodes.push_back(std::move(child));
}

}  // namespace

void HideInvisibleNodes(const Document& document, const Hierarchy& hierarchy,
                        std::span<const Take> takes, Asset& asset) {
  // Blender hides one object at a time, although its files say that visibility is inherited.
  const bool inherits =
      !document.root["FBXHeaderExtension"]["Creator"].Text().starts_with("Blender");
  const int count = static_cast<int>(hierarchy.models.size());
  std::vector<bool> invisible(count);
  for (int node = 0; node < count; ++node) {
    const Object& model = *hierarchy.models[node];
    const int parent = hierarchy.parents[node];
    invisible[node] =
        IsNeverVisible(model, takes) || (inherits && parent != kNone && invisible[parent] &&
                                         model.Number("Visibility Inheritance", 1) != 0);
  }

  // "Show" is 3ds Max's flag, and is not inherited.
  const auto is_off = [&](int node) {
    return invisible[node] || hierarchy.models[node]->Number("Show", 1) == 0;
  };
  std::vector<bool> bears_mesh(count);
  std::vector<bool> bears_shown_mesh(count);
  for (int node = count - 1; node >= 0; --node) {
    if (asset.nodes[node].mesh != kNone) {
      bears_mesh[node] = true;
      if (!is_off(node)) bears_shown_mesh[node] = true;
    }
    if (const int parent = hierarchy.parents[node]; parent != kNone) {
      if (bears_mesh[node]) bears_mesh[parent] = true;
      if (bears_shown_mesh[node]) bears_shown_mesh[parent] = true;
    }
  }

  std::vector<bool> covered(count);  // By its own flag or an ancestor's.
  for (int node = 0; node < count; ++node) {
    const int parent = hierarchy.parents[node];
    covered[node] = parent != kNone && covered[parent];
    if (covered[node] || !is_off(node) || !bears_mesh[node]) continue;
    if (!bears_shown_mesh[node]) {
      covered[node] = asset.nodes[node].hidden = true;
    } else if (asset.nodes[node].mesh != kNone) {
      HideOnlyMesh(node, asset);
    }
  }
}

}  // namespace orrery::assets::fbx
