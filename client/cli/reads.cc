#include <absl/strings/str_join.h>

#include <map>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "proto/fields/sorted_json.h"

namespace orrery::client::cli {
namespace {

std::string ClipsText(const v1::Entity& entity) {
  return absl::StrJoin(entity.controller().layers(), ", ", [](std::string* out, const auto& layer) {
    const auto name = [](std::string* names, const auto& point) { names->append(point.clip()); };
    const bool blends = layer.has_blend() && !layer.one_shot();
    out->append(blends ? absl::StrJoin(layer.blend().points(), "/", name) : layer.playing().clip());
    out->append(layer.playing().paused() ? " (paused)" : "");
  });
}

template <typename List>
absl::Status ReportEntities(const Invocation& call, const absl::StatusOr<List>& list) {
  if (!list.ok()) return list.status();
  Table table = {{"ID", "NAME", "MODEL", "POSITION", "CLIP", "PARENT", "TAGS"}};
  for (const v1::Entity& entity : list->entities()) {
    table.push_back({std::to_string(entity.id()), entity.name(), entity.model(),
                     VectorText(entity.world_transform().position()), ClipsText(entity),
                     entity.parent(), absl::StrJoin(entity.tags(), ", ")});
  }
  call.Report(*list, table);
  return absl::OkStatus();
}

absl::Status Query(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto request, call.Filled<v1::QueryRequest>());
  ORRERY_RETURN_IF_ERROR(CheckRegion(call));
  if (request.has_region()) return ReportEntities(call, call.client.Query(request));
  v1::ListEntitiesRequest all;
  all.set_world(request.world());
  *all.mutable_tags() = request.tags();
  if (request.has_at()) *all.mutable_at() = request.at();
  return ReportEntities(call, call.client.ListEntities(all));
}

absl::Status ShowEntity(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto entity,
                          call.Ask<v1::Entity>("GetEntity", v1::GetEntityRequest()));
  const v1::Quat& turn = entity.world_transform().rotation();
  Table facts = {
      {"name", entity.name()},
      {"id", std::to_string(entity.id())},
      {"model", entity.model()},
      {"parent", entity.parent()},
      {"socket", entity.socket()},
      {"position", VectorText(entity.world_transform().position())},
      {"rotation", absl::StrJoin({NumberText(turn.x()), NumberText(turn.y()), NumberText(turn.z()),
                                  NumberText(turn.w())},
                                 ",")},
      {"scale", VectorText(entity.world_transform().scale())},
      {"clip", ClipsText(entity)},
      {"tags", absl::StrJoin(entity.tags(), ", ")},
      {"label",
       entity.has_label() ? fields::SortedJson(entity.label(), fields::ZeroValues::kOmit) : ""},
      {"hidden nodes", absl::StrJoin(entity.hidden_nodes(), ", ")},
      {"shown nodes", absl::StrJoin(entity.shown_nodes(), ", ")},
      {"variant", entity.variant()},
  };
  for (const v1::Motion& motion : entity.motions())
    facts.push_back({"motion", fields::ToJson(motion)});
  const std::map<std::string, google::protobuf::Value> attributes(entity.attributes().begin(),
                                                                  entity.attributes().end());
  for (const auto& [name, value] : attributes) {
    facts.push_back({"attribute", name + " = " + fields::ToJson(value)});
  }
  std::erase_if(facts, [](const auto& fact) { return fact.back().empty(); });
  call.Report(entity, facts);
  return absl::OkStatus();
}

void AddNodeRows(const v1::Pose& pose, const std::string& prefix, Table& table) {
  for (const v1::Pose::Node& node : pose.nodes()) {
    const auto& matrix = node.matrix();
    table.push_back({prefix + node.name(), NumberText(matrix.at(12)), NumberText(matrix.at(13)),
                     NumberText(matrix.at(14))});
  }
}

absl::Status ShowPose(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(auto request, call.Filled<v1::GetPoseRequest>());
  if (call.Has("--and")) {
    request.add_entities(request.entity());
    request.clear_entity();
    for (const std::string& entity : call.All("--and")) request.add_entities(entity);
  }
  ORRERY_ASSIGN_OR_RETURN(const auto pose, call.client.GetPose(request));
  Table table = {{"NODE", "X", "Y", "Z"}};
  AddNodeRows(pose, "", table);
  for (const v1::Pose& each : pose.poses()) AddNodeRows(each, each.entity() + "/", table);
  call.Report(pose, table);
  return absl::OkStatus();
}

absl::Status Raycast(const Invocation& call) {
  if (!call.Has("--direction")) return UsageError("a ray needs a --direction");
  ORRERY_ASSIGN_OR_RETURN(const auto cast,
                          call.Ask<v1::RaycastResponse>("Raycast", v1::RaycastRequest()));
  Table table = {{"ENTITY", "NODE", "DISTANCE", "POINT", "NORMAL"}};
  for (const auto& hit : cast.hits()) {
    table.push_back({hit.entity(), hit.node(), NumberText(hit.distance()), VectorText(hit.point()),
                     VectorText(hit.normal())});
  }
  call.Report(cast, table);
  return absl::OkStatus();
}

absl::Status Overlap(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto overlap,
                          call.Ask<v1::OverlapResponse>("Overlap", v1::OverlapRequest()));
  Table table = {{"NODE", "OTHER NODE"}};
  for (const auto& contact : overlap.contacts())
    table.push_back({contact.node(), contact.other_node()});
  call.Report(overlap, overlap.touching() ? table : Table{{"not touching"}});
  return absl::OkStatus();
}

absl::Status FindPath(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto path,
                          call.Ask<v1::FindPathResponse>("FindPath", v1::FindPathRequest()));
  Table table = {{"POINT"}};
  for (const v1::Vec3& point : path.points()) table.push_back({VectorText(point)});
  if (!path.complete()) table.push_back({"stops short: " + v1::RouteFailure_Name(path.failure())});
  call.Report(path, table);
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> ReadCommands() {
  const Parameter world = Positional("WORLD", "The world", "world");
  const Parameter entity = Positional("ENTITY", "Its name", "entity");
  const Parameter tag = Many(Flag("--tag", "TAG", "Only those with every such tag", "tags.all"));
  return {
      {"", "query", "List a world's entities: all, or those in a region",
       WithRegion("region", WithMoment({world, tag, SetAnyField("QueryRequest")})), Query},
      {"", "show", "Describe an entity", WithMoment({world, entity}), ShowEntity},
      {"", "pose", "List where an entity's joints are in the world",
       WithMoment({world, entity, Flag("--time", "SECONDS", "World time; by default, now", "time"),
                   Many(Flag("--and", "ENTITY", "Another entity to pose at the same moment")),
                   Many(Flag("--node", "NODE", "Only such nodes", "nodes")),
                   SetAnyField("GetPoseRequest")}),
       ShowPose},
      {"", "raycast", "List what a ray hits, nearest first",
       WithMoment(
           {world, Flag("--from", "X,Y,Z", "Where it starts; by default, 0,0,0", "origin"),
            Flag("--direction", "X,Y,Z", "Of any length", "direction"),
            Flag("--hits", "N", "The most to list; 1 by default", "max_hits"),
            Switch("--triangles", "Test the triangles, not a box around each part", "triangles"),
            Flag("--radius", "METRES", "Sweep a sphere instead", "radius"),
            Flag("--capsule", "X,Y,Z", "With --radius, sweep a capsule that has this axis",
                 "capsule_axis"),
            tag, SetAnyField("RaycastRequest")}),
       Raycast},
      {"", "overlap", "List the parts of two entities that touch",
       WithMoment({world, entity, Positional("OTHER", "The other's name", "other")}), Overlap},
      {"",
       "path",
       "List the points of the way that an agent would walk",
       {world, Flag("--from", "X,Y,Z", "The start; by default, 0,0,0", "from"),
        Flag("--to", "X,Y,Z", "The goal; by default, 0,0,0", "to")},
       FindPath},
  };
}

}  // namespace orrery::client::cli
