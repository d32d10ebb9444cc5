#include <absl/strings/str_join.h>

#include "client/cli/command.h"
#include "client/cli/output.h"

namespace orrery::client::cli {
namespace {

std::string ClockText(const v1::World& world) {
  if (world.paused()) return "paused";
  return world.pace() == 1 ? "running" : "running at " + NumberText(world.pace()) + "x";
}

// Sends the parameters on top of `request`, to a method that answers with the world.
template <typename Request>
absl::Status Change(const Invocation& call, std::string_view method, Request request = {}) {
  ORRERY_ASSIGN_OR_RETURN(const auto world, call.Ask<v1::World>(method, std::move(request)));
  call.Report(world, absl::StrFormat("%s: %s, tick %d, time %s s", world.name(), ClockText(world),
                                     world.tick(), NumberText(world.time())));
  return absl::OkStatus();
}

absl::Status Create(const Invocation& call) {
  return Change<v1::CreateWorldRequest>(call, "CreateWorld");
}

absl::Status Step(const Invocation& call) { return Change<v1::StepRequest>(call, "Step"); }

absl::Status SetHistory(const Invocation& call) {
  return Change<v1::SetClockRequest>(call, "SetClock");
}

template <bool kPaused>
absl::Status SetPaused(const Invocation& call) {
  v1::SetClockRequest request;
  request.set_paused(kPaused);
  return Change(call, "SetClock", request);
}

absl::Status ListWorlds(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto list, call.client.ListWorlds());
  Table table = {{"NAME", "ENTITIES", "HZ", "TICK", "TIME", "CLOCK"}};
  for (const v1::World& world : list.worlds()) {
    table.push_back({world.name(), std::to_string(world.entity_count()),
                     NumberText(world.tick_hz()), std::to_string(world.tick()),
                     NumberText(world.time()), ClockText(world)});
  }
  call.Report(list, table);
  return absl::OkStatus();
}

absl::Status ShowWorld(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const v1::World world, call.client.GetWorld(call.Get("WORLD")));
  Table facts = {
      {"name", world.name()},
      {"entities", absl::StrFormat("%d, %d moving", world.entity_count(), world.moving_count())},
      {"clock", absl::StrFormat("%s Hz, %s", NumberText(world.tick_hz()), ClockText(world))},
      {"tick", absl::StrFormat("%d, %d skipped", world.tick(), world.skipped_ticks())},
      {"time", NumberText(world.time()) + " s"},
      {"revision", std::to_string(world.revision())},
  };
  if (world.has_history()) {
    facts.push_back(
        {"history", absl::StrFormat("from %s s on, of %s s; %d bytes",
                                    NumberText(world.history().oldest_time()),
                                    NumberText(world.history_seconds()), world.history().bytes())});
  }
  call.Report(world, facts);
  return absl::OkStatus();
}

absl::Status ShowClock(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const v1::Clock clock, call.client.GetClock(call.Get("WORLD")));
  Table table = {{"UTC", "TIME", "CLOCK"}};
  for (const v1::Clock::Segment& segment : clock.segments()) {
    const std::string stopped = segment.down() ? "down" : "paused";
    table.push_back(
        {segment.utc(), NumberText(segment.time()),
         segment.pace() == 0 ? stopped : "running at " + NumberText(segment.pace()) + "x"});
  }
  table.push_back({clock.utc(), NumberText(clock.time()), "now"});
  call.Report(clock, table);
  return absl::OkStatus();
}

absl::Status Delete(const Invocation& call) {
  ORRERY_RETURN_IF_ERROR(call.client.DeleteWorld(call.Get("WORLD")));
  call.Report(v1::DeleteWorldResponse(), call.Get("WORLD") + ": deleted");
  return absl::OkStatus();
}

absl::Status ExportWorld(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto request, call.Filled<v1::ExportWorldRequest>());
  ORRERY_ASSIGN_OR_RETURN(const SceneFile scene, call.client.ExportWorld(request));
  ORRERY_RETURN_IF_ERROR(call.Save(call.Has("--output") ? call.Get("--output") : "-", scene.json));
  if (!scene.models.empty()) {
    PrintNotice("the scene uses these models, and does not hold their files: " +
                absl::StrJoin(scene.models, ", "));
  }
  return absl::OkStatus();
}

absl::Status Load(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const LoadedScene scene,
                          call.client.LoadScene(call.Get("FILE"), {.world = call.Get("--world")}));
  ORRERY_ASSIGN_OR_RETURN(const v1::World world, call.client.GetWorld(scene.world));
  call.Report(world, absl::StrFormat("%s: %s, %s uploaded", scene.world,
                                     CountText(scene.entity_count, "entity", "entities"),
                                     CountText(scene.models.size(), "model")));
  for (const std::string& warning : scene.warnings) PrintNotice("warning: " + warning);
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> WorldCommands() {
  const Parameter world = Positional("WORLD", "The world", "world");
  const Parameter pace = Flag("--pace", "X", "Seconds of world time in a second", "pace");
  return {
      {"world",
       "create",
       "Create an empty world",
       {Positional("WORLD", "Its name", "name"),
        Flag("--tick-hz", "HZ", "Ticks in a second of world time; 30 by default", "tick_hz"),
        Flag("--markers", "WHOSE", "all, or watched: only entities that a session sees", "markers"),
        Flag("--history", "SECONDS", "How much of its past to keep", "history_seconds"),
        Switch("--paused", "Start with the clock stopped", "paused"), pace,
        Flag("--if-exists", "WHAT", "fail, keep or update", "if_exists"),
        SetAnyField("CreateWorldRequest")},
       Create},
      {"world", "list", "List the worlds", {}, ListWorlds},
      {"world", "show", "Describe a world", {world}, ShowWorld},
      {"world", "clock", "Show how a world's time maps to UTC", {world}, ShowClock},
      {"world", "pause", "Stop a world's clock", {world}, SetPaused<true>},
      {"world",
       "resume",
       "Start a world's clock, or change its pace",
       {world, pace},
       SetPaused<false>},
      {"world",
       "step",
       "Advance a paused world",
       {world, Optional(Positional("TICKS", "How far; 1 by default", "ticks"))},
       Step},
      {"world",
       "history",
       "Change how much of its past a world keeps",
       {world, Positional("SECONDS", "Of world time; 0 keeps none", "history_seconds")},
       SetHistory},
      {"world", "delete", "Delete a world and all that is in it", {world}, Delete},
      {"world", "export", "Write a world as a scene file",
       WithMoment({world, Flag("-o,--output", "FILE", "By default, standard output")}),
       ExportWorld},
      {"scene",
       "load",
       "Upload a scene's models, create its world and apply its commands",
       {Positional("FILE", "YAML or JSON"),
        Flag("--world", "NAME", "Load it under this name instead")},
       Load},
  };
}

}  // namespace orrery::client::cli
