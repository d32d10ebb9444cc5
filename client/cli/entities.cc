#include <absl/strings/str_join.h>

#include <utility>

#include "client/cli/command.h"
#include "client/cli/output.h"

namespace orrery::client::cli {
namespace {

absl::Status Apply(const Invocation& call, v1::Command command, const std::string& subject,
                   std::string_view outcome) {
  ORRERY_ASSIGN_OR_RETURN(const v1::ApplyResponse applied,
                          call.client.Apply(call.Get("WORLD"), std::move(command)));
  const std::string id = applied.ids().empty() ? "" : absl::StrFormat(", id %d", applied.ids(0));
  call.Report(applied, absl::StrFormat("%s: %s%s", subject, outcome, id));
  return absl::OkStatus();
}

absl::Status Spawn(const Invocation& call) {
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_spawn()));
  return Apply(call, std::move(command), call.Get("ENTITY"), "spawned");
}

absl::Status Despawn(const Invocation& call) {
  if (call.Has("ENTITY") == call.Has("--tag")) return UsageError("give either ENTITY or --tag");
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_despawn()));
  return Apply(call, std::move(command),
               call.Has("ENTITY") ? call.Get("ENTITY") : "all tagged " + call.Get("--tag"),
               "despawned");
}

absl::Status Animate(const Invocation& call) {
  if (call.Has("--pause") && call.Has("--resume")) {
    return UsageError("give --pause or --resume, not both");
  }
  v1::Command command;
  v1::Animate& animate = *command.mutable_animate();
  ORRERY_RETURN_IF_ERROR(call.Fill(animate));
  if (call.Has("--resume")) animate.mutable_animation()->set_paused(false);
  return Apply(call, std::move(command), call.Get("ENTITY"), "animated");
}

std::string ClipsText(const v1::Entity& entity) {
  return absl::StrJoin(entity.controller().layers(), ", ", [](std::string* out, const auto& layer) {
    out->append(layer.playing().clip()).append(layer.playing().paused() ? " (paused)" : "");
  });
}

absl::Status Query(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(auto request, call.Filled<v1::QueryRequest>());
  ORRERY_RETURN_IF_ERROR(CheckRegion(call));
  ORRERY_ASSIGN_OR_RETURN(const v1::ListEntitiesResponse list,
                          request.has_region()
                              ? call.client.Query(request)
                              : call.client.ListEntities(request.world(), request.tags()));
  Table table = {{"ID", "NAME", "MODEL", "POSITION", "CLIP", "PARENT", "TAGS"}};
  for (const v1::Entity& entity : list.entities()) {
    table.push_back({std::to_string(entity.id()), entity.name(), entity.model(),
                     VectorText(entity.world_transform().position()), ClipsText(entity),
                     entity.parent(), absl::StrJoin(entity.tags(), ", ")});
  }
  call.Report(list, table);
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> EntityCommands() {
  const Parameter world = Positional("WORLD", "The world");
  return {
      {"",
       "spawn",
       "Add an entity",
       {world, Positional("ENTITY", "Its name", "name"),
        Flag("-m,--model", "NAME", "Its model; without one it is a point", "model"),
        Flag("--at", "X,Y,Z", "Its position, in metres", "transform.position"),
        Flag("--rotation", "X,Y,Z,W", "A quaternion", "transform.rotation"),
        Flag("--scale", "S", "One number, or X,Y,Z", "transform.scale"),
        Flag("--clip", "CLIP", "A clip to play", "animation.clip"),
        Flag("--parent", "ENTITY", "What it moves with", "parent"),
        Flag("--socket", "NODE", "The node of the parent's model to hang from", "socket"),
        Many(Flag("--tag", "TAG", "A tag to give it", "tags")),
        Flag("--tint", "RRGGBB", "Multiplies its colours", "tint"),
        Flag("--if-exists", "WHAT", "fail, keep or update", "if_exists"), SetAnyField("Spawn")},
       Spawn},
      {"",
       "despawn",
       "Remove entities, with their descendants",
       {world, Optional(Positional("ENTITY", "Its name", "entity")),
        Flag("--tag", "TAG", "Every entity with this tag instead", "tag"),
        Switch("--if-present", "A missing entity is no error", "if_present")},
       Despawn},
      {"",
       "animate",
       "Change what an entity plays; what is left out is kept",
       {world, Positional("ENTITY", "Its name", "entity"),
        Optional(Positional("CLIP", "A name or an index", "animation.clip")),
        Flag("--time", "SECONDS", "Seek to this clip time", "animation.time"),
        Flag("--advance", "SECONDS", "Seek forward or back by this much", "animation.advance"),
        Flag("--speed", "X", "Negative plays in reverse", "animation.speed"),
        Flag("--loop", "MODE", "repeat, once or ping-pong", "animation.loop"),
        Flag("--fade", "SECONDS", "Cross-fade over this long", "animation.fade_seconds"),
        Switch("--pause", "Hold the clip where it is", "animation.paused"),
        Switch("--resume", "Let it go on"),
        Switch("--one-shot", "Play it once, then go back", "animation.one_shot"),
        Flag("--layer", "N", "From 0 to 7", "animation.layer"), SetAnyField("Animate")},
       Animate},
      {"", "query", "List a world's entities: all, or those in a region",
       WithRegion("region",
                  {Positional("WORLD", "The world", "world"),
                   Many(Flag("--tag", "TAG", "Only those with every such tag", "tags.all")),
                   SetAnyField("QueryRequest")}),
       Query},
  };
}

}  // namespace orrery::client::cli
