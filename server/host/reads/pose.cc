#include "server/host/reads/pose.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "proto/wire/geometry/geometry.h"
#include "sim/anim/posing.h"
#include "sim/base/error.h"
#include "sim/math/ranges.h"
#include "sim/model/baked.h"
#include "sim/model/deform.h"
#include "sim/world/entities/hidden_nodes.h"

namespace orrery::server {
namespace {

// Posing and writing more nodes than this is a heavy read, as is measuring any triangles.
constexpr size_t kMaxLightPoseNodes = 256;
constexpr int kMaxPoseNames = 1000;
// In a read of several entities. The work counts nodes, and for exact bounds vertices too.
constexpr size_t kMaxReportedNodes = 100'000;
constexpr size_t kMaxPoseWork = 10'000'000;

void WritePoseNode(const Skeleton& skeleton, const Pose& pose, int node, const glm::dmat4& matrix,
                   v1::Pose::Node* out) {
  out->set_name(skeleton.names[node]);
  if (const std::optional<int> index = skeleton.source_indices[node]) out->set_source_index(*index);
  for (int column = 0; column < 4; ++column) {
    for (int row = 0; row < 4; ++row) out->add_matrix(matrix[column][row]);
  }
  const MorphRange morphs = skeleton.morph_ranges[node];
  for (int i = 0; i < morphs.count; ++i)
    out->add_morph_weights(pose.morph_weights[morphs.first + i]);
}

// All that GetPose needs of one entity.
struct PoseInputs {
  std::string name;
  ModelRef model;  // Null for a point.
  Controller controller;
  Transform transform;
  HiddenNodes hidden;
};

// The nodes that a request asks for, in each of the models that it meets.
class NodeSelection {
 public:
  explicit NodeSelection(const v1::GetPoseRequest& request)
      : names_(request.nodes().begin(), request.nodes().end()), found_(names_.size()) {}

  // Returns how many nodes of `rig` are selected.
  size_t Add(const Rig& rig) {
    if (names_.empty()) return rig.skeleton.size();
    const auto [entry, is_new] = nodes_.try_emplace(&rig);
    std::vector<int>& nodes = entry->second;
    if (!is_new) return nodes.size();
    for (size_t i = 0; i < names_.size(); ++i) {
      const auto node = rig.baked->nodes_by_name.find(names_[i]);
      if (node == rig.baked->nodes_by_name.end()) continue;
      found_[i] = true;
      nodes.push_back(node->second);
    }
    std::ranges::sort(nodes);
    return nodes.size();
  }

  absl::Status CheckAllFound() const {
    const auto missing = std::ranges::find(found_, false);
    if (missing == found_.end()) return absl::OkStatus();
    return NotFound("NODE_NOT_FOUND", "nodes: no entity's model has a node %s",
                    Quoted(names_[missing - found_.begin()]));
  }

  bool Has(const Rig& rig, int node) const {
    return names_.empty() || std::ranges::binary_search(nodes_.at(&rig), node);
  }

 private:
  std::vector<std::string> names_;
  std::vector<bool> found_;
  absl::flat_hash_map<const Rig*, std::vector<int>> nodes_;
};

struct PoseRead {
  void Write(v1::Pose* out) const {
    Box all;
    for (const PoseInputs& entity : entities) {
      v1::Pose* const pose = as_list ? out->add_poses() : out;
      if (as_list) pose->set_entity(entity.name);
      all.Include(WriteOne(entity, pose));
    }
    wire::ToProto(all, out->mutable_bounds());
    out->set_time(time);
  }

  // Returns its bounds.
  Box WriteOne(const PoseInputs& entity, v1::Pose* out) const {
    Box bounds;
    if (entity.model) {
      const Model& model = *entity.model->model;
      const Rig& rig = model.rig;
      Pose pose = PoseOf(rig, entity.controller, time);
      pose.hidden = entity.hidden;
      const std::vector<bool> hidden_boxes = pose.hidden.HiddenBoxes(model);
      const glm::dmat4 model_to_world = entity.transform.ToMatrix();
      for (int node = 0; node < rig.skeleton.size(); ++node) {
        const glm::dmat4 matrix = model_to_world * glm::dmat4(pose.matrices[node]);
        if (selection.Has(rig, node))
          WritePoseNode(rig.skeleton, pose, node, matrix, out->add_nodes());
        if (hidden_boxes.empty() || !hidden_boxes[node])
          bounds.Include(matrix * rig.part_boxes[node]);
      }
      if (exact_bounds) bounds = TriangleBounds(model, pose, model_to_world);
    }
    if (bounds.empty()) bounds.Include(entity.transform.position);
    wire::ToProto(bounds, out->mutable_bounds());
    out->set_time(time);
    return bounds;
  }

  NodeSelection selection;
  double time = 0;
  bool exact_bounds = false;
  bool as_list = false;
  std::vector<PoseInputs> entities;
};

absl::Status CheckPoseRequest(const v1::GetPoseRequest& request) {
  if (!request.entity().empty() && !request.entities().empty()) {
    return InvalidArgument("CONFLICTING_FIELDS", "give entity or entities, not both");
  }
  if (std::max(request.entities_size(), request.nodes_size()) > kMaxPoseNames) {
    return InvalidArgument("POSE_TOO_LARGE", "entities and nodes may each have up to %d names",
                           kMaxPoseNames);
  }
  return CheckRange("time", request.time());
}

size_t VerticesOf(const Model& model) {
  size_t count = 0;
  for (const Part& part : model.parts) {
    for (const Primitive& primitive : model.meshes[part.mesh].primitives)
      count += primitive.positions.size();
  }
  return count;
}

}  // namespace

absl::StatusOr<PreparedRead> PreparePose(const Observer& observer,
                                         const v1::GetPoseRequest& request, v1::Pose* response) {
  ORRERY_RETURN_IF_ERROR(CheckPoseRequest(request));
  Observer at_time = observer;
  if (request.has_time()) at_time.SetTime(request.time());
  PoseRead read{.selection = NodeSelection(request),
                .time = at_time.time(),
                .exact_bounds = request.exact_bounds(),
                .as_list = !request.entities().empty()};

  size_t reported_nodes = 0;
  size_t posed_nodes = 0;
  size_t vertices = 0;
  for (int i = 0; i < std::max(request.entities_size(), 1); ++i) {
    ORRERY_ASSIGN_OR_RETURN(const Slot slot,
                            observer.Find(read.as_list ? request.entities(i) : request.entity()));
    const Entity& entity = observer.world().entity(slot);
    if (entity.model) {
      reported_nodes += read.selection.Add(entity.model->rig());
      posed_nodes += entity.model->rig().skeleton.size();
      if (read.exact_bounds) vertices += VerticesOf(*entity.model->model);
    }
    // One entity is never too large, however large its model is.
    if (i > 0 && (reported_nodes > kMaxReportedNodes || posed_nodes + vertices > kMaxPoseWork)) {
      return InvalidArgument(
          "POSE_TOO_LARGE",
          "only the first %d entities fit in one answer, which may report %d "
          "nodes and pose %d nodes and vertices; ask for fewer entities or nodes",
          i, kMaxReportedNodes, kMaxPoseWork);
    }
    read.entities.push_back({.name = entity.name,
                             .model = entity.model,
                             .controller = at_time.ResolvedControllerOf(slot),
                             .transform = at_time.TransformOf(slot),
                             .hidden = HiddenNodesOf(entity)});
  }
  ORRERY_RETURN_IF_ERROR(read.selection.CheckAllFound());

  response->set_revision(observer.world().revision());
  response->set_extrapolated(request.has_time() && request.time() < observer.world().time());
  const bool heavy = vertices > 0 || posed_nodes > kMaxLightPoseNodes;
  return PreparedRead{heavy, [read = std::move(read), response] { read.Write(response); }};
}

}  // namespace orrery::server
