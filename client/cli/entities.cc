#include <absl/strings/strip.h>

#include <deque>
#include <iostream>
#include <mutex>
#include <utility>

#include "assets/bundle/encodings.h"
#include "client/cli/command.h"
#include "client/cli/output.h"

namespace orrery::client::cli {
namespace {

absl::Status Spawn(const Invocation& call) {
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_spawn()));
  return call.Apply(std::move(command), call.Get("ENTITY"), "spawned");
}

absl::Status Despawn(const Invocation& call) {
  if (call.Has("ENTITY") == call.Has("--tag")) return UsageError("give either ENTITY or --tag");
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_despawn()));
  return call.Apply(std::move(command),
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
  if (animate.has_look_at() && call.Has("--fade")) {
    animate.mutable_look_at()->set_fade_seconds(animate.animation().fade_seconds());
  }
  return call.Apply(std::move(command), call.Get("ENTITY"), "animated");
}

absl::Status HideAndShow(const Invocation& call) {
  v1::Command command;
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_update()));
  return call.Apply(std::move(command), call.Get("ENTITY"), "updated");
}

absl::Status SetLabel(const Invocation& call) {
  v1::Command command;
  command.mutable_update()->mutable_label();
  ORRERY_RETURN_IF_ERROR(call.Fill(*command.mutable_update()));
  return call.Apply(std::move(command), call.Get("ENTITY"), "updated");
}

absl::Status SendMessage(const Invocation& call) {
  v1::Command command;
  v1::MessageCommand& message = *command.mutable_message();
  ORRERY_RETURN_IF_ERROR(call.Fill(message));
  if (const absl::Status status = fields::FromJson(call.Get("DATA"), *message.mutable_data());
      !status.ok()) {
    return UsageError("DATA: " + std::string(status.message()));
  }
  return call.Apply(std::move(command), call.Get("NAME"), "sent");
}

// A bad line is reported, and the rest go on, as the server does with a bad batch.
absl::Status Feed(const Invocation& call) {
  std::mutex mutex;
  std::deque<size_t> unanswered;  // Their line numbers.
  size_t failures = 0;
  const auto refuse = [&](size_t number, absl::string_view why) {
    PrintNotice(absl::StrFormat("line %d: %s", number, absl::StripPrefix(why, "line 1: ")));
    ++failures;
  };
  const auto feeder = call.client.Feed(call.Get("WORLD"), [&](const auto& answer) {
    const std::lock_guard lock(mutex);
    if (call.json) PrintLine(fields::ToJson(answer));
    if (unanswered.empty()) return;
    if (answer.has_error()) refuse(unanswered.front(), answer.error().message());
    unanswered.pop_front();
  });

  size_t number = 0;
  for (std::string line; std::getline(std::cin, line);) {
    const absl::StatusOr<v1::ApplyRequest> batch = Parse<v1::ApplyRequest>(assets::PlainText(line));
    std::unique_lock lock(mutex);
    ++number;
    if (!batch.ok()) refuse(number, batch.status().message());
    if (!batch.ok() || batch->commands().empty()) continue;
    unanswered.push_back(number);
    lock.unlock();
    if (!feeder->Write(*batch)) break;
  }
  absl::Status outcome = feeder->Finish();
  if (failures == 0 || !unanswered.empty()) return outcome;
  return InvalidArgument("SOME_FAILED", "%d of %d lines were not applied", failures, number);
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
        Flag("--label", "TEXT", "Text to show over it", "label.text"),
        Many(Flag("--hide", "NODE", "A node of its model not to draw", "hidden_nodes")),
        Flag("--variant", "NAME", "One of its model's sets of materials", "variant"),
        Switch("--solid", "Make its triangles ground and walls for navigation", "solid"),
        Flag("--if-exists", "WHAT", "fail, keep or update", "if_exists"), SetAnyField("Spawn")},
       Spawn},
      {"",
       "parts",
       "Hide and show nodes of an entity's model, with their descendants",
       {world, Positional("ENTITY", "Its name", "entity"),
        Switch("--show-all", "First show all that are hidden", "show_all_nodes"),
        Many(Flag("--hide", "NODE", "A node to hide", "hide_nodes")),
        Many(Flag("--show", "NODE", "A hidden node to show", "show_nodes")),
        Flag("--variant", "NAME", "Also change to this set of materials", "variant")},
       HideAndShow},
      {"",
       "label",
       "Replace the label over an entity; with nothing to show, remove it",
       {world, Positional("ENTITY", "Its name", "entity"),
        Optional(Positional("TEXT", "Text to show", "label.text")),
        Switch("--name", "Show its name", "label.name"),
        Flag("--attribute", "KEY", "Show this attribute's value", "label.attribute"),
        Flag("--color", "RRGGBB", "Of the text", "label.color"),
        Flag("--background", "RRGGBBAA", "Behind the text", "label.background"),
        Flag("--scale", "X", "Multiplies the text's size", "label.scale"),
        Flag("--offset", "X,Y,Z", "Metres from the entity's top", "label.offset"),
        Flag("--max-distance", "METRES", "Hide it from farther cameras", "label.max_distance")},
       SetLabel},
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
        Many(Flag("--locomotion", "CLIP", "One of the clips to blend by the entity's speed",
                  "animation.locomotion.clips")),
        Flag("--parameter", "X", "Move its blend space's parameter", "animation.parameter"),
        Flag("--root-motion", "MODE", "authored, in-place or moves-entity",
             "animation.root_motion"),
        Flag("--look-at", "ENTITY", "Turn its head to this entity", "look_at.target.entity"),
        Switch("--look-ahead", "Stop looking at anything", "look_at.release"),
        Flag("--layer", "N", "From 0 to 7", "animation.layer"), SetAnyField("Animate")},
       Animate},
      {"",
       "message",
       "Raise a message event, for every session or for some",
       {world, Positional("NAME", "What it means", "name"),
        Optional(Positional("DATA", "A JSON object")),
        Flag("--entity", "ENTITY", "Only for those who see it", "entity"),
        Flag("--to", "AVATAR", "Only for this avatar's session", "to"),
        Many(Flag("--audience", "NAME", "Only for the players in such an audience", "audience"))},
       SendMessage},
      {"",
       "feed",
       R"(Apply each line of standard input, {"commands": [...]}, as it comes)",
       {world},
       Feed},
  };
}

}  // namespace orrery::client::cli
