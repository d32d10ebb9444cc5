#include "assets/export/glb.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "assets/export/glb_writer.h"
#include "assets/export/materials.h"
#include "assets/export/meshes.h"
#include "assets/export/strict_track.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace glb {
namespace {

// By Track::Property and Track::Interpolation.
constexpr const char* kPaths[] = {"translation", "rotation", "scale", "weights"};
constexpr int kWidths[] = {3, 4, 3, 1};
constexpr const char* kInterpolations[] = {"LINEAR", "STEP", "CUBICSPLINE"};

// Writes the nodes and all that refers to them. A node keeps its index; those that glTF's stricter
// rules call for come after the model's own.
class SceneWriter {
 public:
  SceneWriter(const Model& model, Writer& writer)
      : model_(model),
        skeleton_(model.rig.skeleton),
        writer_(writer),
        meshes_(model, writer),
        mesh_holders_(skeleton_.size()) {}

  void Write() {
    for (int node = 0; node < skeleton_.size(); ++node) WriteNode(node);
    for (const int node : model_.hidden_nodes) {
      writer_.UseExtension("KHR_node_visibility");
      NodeAt(node)["extensions"]["KHR_node_visibility"]["visible"] = false;
    }
    for (const Skin& skin : model_.skins) WriteSkin(skin);
    for (const Part& part : model_.parts) WritePart(part);
    WriteScene();
    for (const Clip& clip : model_.rig.clips) WriteClip(clip);
  }

 private:
  Json& NodeAt(int index) { return writer_.root()["nodes"][index]; }

  int AddNode(Json node, int parent) {
    const int index = writer_.Add("nodes", std::move(node));
    if (parent != kNone) NodeAt(parent)["children"].push_back(index);
    return index;
  }

  // A child that stands exactly where `node` does.
  int AddTwin(int node) { return AddNode(Json::object(), node); }

  void WriteNode(int node) {
    const NodeTransform& rest = skeleton_.rest[node];
    const NodeTransform identity;
    const glm::quat& q = rest.rotation;
    Json json = {{"name", skeleton_.names[node]}};
    if (rest.position != identity.position) json["translation"] = ToJson(rest.position);
    if (q != identity.rotation) {
      json["rotation"] = ToJson(glm::clamp(glm::vec4(q.x, q.y, q.z, q.w), -1.0F, 1.0F));
    }
    if (rest.scale != identity.scale) json["scale"] = ToJson(rest.scale);
    AddNode(std::move(json), skeleton_.parents[node]);
  }

  void WriteSkin(const Skin& skin) {
    if (skin.joints.empty()) {
      skins_.push_back(kNone);
      return;
    }
    Json json = {
        {"inverseBindMatrices", writer_.AddFloats(FloatsOf(skin.inverse_bind_matrices), 16)}};
    std::set<int> listed;  // glTF lists a node only once.
    for (const int joint : skin.joints) {
      json["joints"].push_back(listed.insert(joint).second ? joint : AddTwin(joint));
    }
    skins_.push_back(writer_.Add("skins", std::move(json)));
  }

  void WritePart(const Part& part) {
    using enum MeshWriter::Selection;
    if (part.skin == kNone) {
      PlaceMesh(part.node, meshes_.Write(part.mesh, kAllAsRigid), kNone);
    } else {
      PlaceMesh(part.node, meshes_.Write(part.mesh, kSkinned), skins_[part.skin]);
      PlaceMesh(part.node, meshes_.Write(part.mesh, kRigid), kNone);
    }
  }

  void PlaceMesh(int node, int mesh, int skin) {
    if (mesh == kNone) return;
    std::vector<int>& holders = mesh_holders_[node];
    holders.push_back(holders.empty() ? node : AddTwin(node));
    Json& json = NodeAt(holders.back());
    json["mesh"] = mesh;
    if (skin != kNone) json["skin"] = skin;
    const MorphRange morphs = skeleton_.morph_ranges[node];
    for (int i = morphs.first; i < morphs.first + morphs.count; ++i) {
      json["weights"].push_back(skeleton_.rest_morph_weights[i]);
    }
  }

  void WriteScene() {
    std::vector<int> roots;
    std::vector<int> root_of(skeleton_.size());
    for (int node = 0; node < skeleton_.size(); ++node) {
      const int parent = skeleton_.parents[node];
      root_of[node] = parent == kNone ? node : root_of[parent];
      if (parent == kNone) roots.push_back(node);
    }
    // glTF wants the joints of a skin to have a common ancestor.
    const auto spans_roots = [&](const Skin& skin) {
      return std::ranges::any_of(
          skin.joints, [&](int joint) { return root_of[joint] != root_of[skin.joints.front()]; });
    };
    if (std::ranges::any_of(model_.skins, spans_roots)) {
      roots = {AddNode({{"children", roots}}, kNone)};
    }
    const int scene = writer_.Add("scenes", {{"nodes", roots}});
    writer_.root()["scene"] = scene;
  }

  void WriteClip(const Clip& clip) {
    Json json = {{"name", clip.name}};
    for (const Track& track : clip.tracks) WriteTrack(track, json);
    // glTF has no empty animation, so one that moves nothing holds a node at rest.
    if (!json.contains("channels")) {
      const glm::vec3& rest = skeleton_.rest.front().position;
      WriteTrack({.times = {static_cast<float>(clip.duration)}, .values = {rest.x, rest.y, rest.z}},
                 json);
    }
    for (const Marker& marker : clip.markers) {
      json["extras"]["markers"].push_back({{"name", marker.name}, {"time", marker.time}});
    }
    writer_.Add("animations", std::move(json));
  }

  void WriteTrack(const Track& authored, Json& animation) {
    const std::vector<int> nodes = authored.property == Track::Property::kMorphWeights
                                       ? mesh_holders_[authored.node]
                                       : std::vector{authored.node};
    if (nodes.empty()) return;
    const Track track = StrictTrack(authored);
    const auto property = static_cast<size_t>(track.property);
    const auto [times, is_new] = times_.try_emplace(track.times);
    if (is_new) times->second = writer_.AddBoundedFloats(track.times, 1);

    Json& samplers = animation["samplers"];
    samplers.push_back({{"input", times->second},
                        {"output", writer_.AddFloats(track.values, kWidths[property])},
                        {"interpolation", kInterpolations[static_cast<int>(track.interpolation)]}});
    for (const int node : nodes) {
      animation["channels"].push_back({{"sampler", samplers.size() - 1},
                                       {"target", {{"node", node}, {"path", kPaths[property]}}}});
    }
  }

  const Model& model_;
  const Skeleton& skeleton_;
  Writer& writer_;
  MeshWriter meshes_;
  std::vector<int> skins_;                      // The file's index for each of the model's.
  std::vector<std::vector<int>> mesh_holders_;  // For each node, those that draw its mesh.
  std::map<std::vector<float>, int> times_;     // Accessors, which tracks share.
};

}  // namespace
}  // namespace glb

absl::StatusOr<std::string> ExportGlb(const Model& model) {
  glb::Writer writer;
  writer.root()["asset"] = {{"version", "2.0"}, {"generator", "Orrery"}};
  ORRERY_RETURN_IF_ERROR(glb::WriteMaterials(model, writer));
  glb::SceneWriter(model, writer).Write();
  return std::move(writer).Finish();
}

}  // namespace orrery::assets
