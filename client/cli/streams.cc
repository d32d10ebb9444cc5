#include <absl/container/flat_hash_map.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <google/protobuf/util/message_differencer.h>

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "client/cpp/mirror/mirror.h"
#include "client/cpp/reopening_stream.h"
#include "sim/base/sizes.h"

namespace orrery::client::cli {
namespace {

constexpr double kDefaultRadius = 50;

absl::StatusOr<uint64_t> CountOf(const Invocation& call) {
  uint64_t count = std::numeric_limits<uint64_t>::max();
  if (call.Has("--count") && (!absl::SimpleAtoi(call.Get("--count"), &count) || count == 0)) {
    return UsageError("--count: expected a whole number above 0, not " +
                      Quoted(call.Get("--count")));
  }
  return count;
}

void PrintTimedLine(double time, std::string_view kind, std::string_view what) {
  PrintLine(absl::StrFormat("%10.3f  %-13s  %s", time, kind, what));
}

void PrintEvent(const v1::Event& event) {
  std::string what = event.entity();
  for (const std::string& detail :
       {event.clip(), event.marker(), event.other(), event.message().name()}) {
    if (!detail.empty()) what.append("  ").append(detail);
  }
  if (!event.message().data().fields().empty()) {
    what.append("  ").append(fields::ToJson(event.message().data()));
  }
  PrintTimedLine(event.time(), EnumText(v1::Event::Kind_Name(event.kind())), what);
}

// The names of the fields that differ. The world transform is left out, because moves change it.
std::string ChangesText(const v1::Entity& before, const v1::Entity& after) {
  const google::protobuf::Descriptor& type = *v1::Entity::descriptor();
  google::protobuf::util::MessageDifferencer differencer;
  std::vector<std::string> names;
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor* const field = type.field(i);
    if (field->number() == v1::Entity::kWorldTransformFieldNumber) continue;
    if (!differencer.CompareWithFields(before, after, {field}, {field})) {
      names.push_back(field->json_name());
    }
  }
  return absl::StrJoin(names, ", ");
}

// Prints a session's updates line by line.
class UpdatePrinter {
 public:
  explicit UpdatePrinter(bool with_moves) : with_moves_(with_moves) {}

  void Print(const v1::SessionUpdate& update) {
    if (!update.session().empty() && std::exchange(started_, true)) {
      PrintTimedLine(update.time(), "reconnected", "the view starts again");
      entities_.clear();
      synced_ = false;
    }
    for (const v1::Entity& entity : update.entered()) PrintEntity(update, "enter", entity);
    for (const v1::Entity& entity : update.changed()) PrintEntity(update, "change", entity);
    if (with_moves_) PrintMoves(update);
    for (const v1::Event& event : update.events()) PrintEvent(event);
    for (const auto& left : update.left()) {
      const bool gone = left.reason() == v1::SessionUpdate::Left::REASON_DESPAWNED;
      PrintTimedLine(update.time(), gone ? "despawn" : "leave", entities_[left.id()].name());
      entities_.erase(left.id());
    }
    if (update.synced() && !synced_) {
      PrintTimedLine(update.time(), "synced",
                     CountText(entities_.size(), "entity", "entities") + " in view");
    }
    synced_ = update.synced();
  }

 private:
  void PrintEntity(const v1::SessionUpdate& update, std::string_view kind,
                   const v1::Entity& entity) {
    v1::Entity& known = entities_[entity.id()];
    const std::string changes = known.id() == 0 ? "" : ChangesText(known, entity);
    known = entity;
    const std::string model = entity.model().empty() ? "" : " (" + entity.model() + ")";
    PrintTimedLine(update.time(), kind,
                   absl::StrFormat("%s%s at %s%s", entity.name(), model,
                                   VectorText(entity.world_transform().position()),
                                   changes.empty() ? "" : ": " + changes));
  }

  void PrintMoves(const v1::SessionUpdate& update) {
    const auto& moved = update.moved();
    for (int i = 0; i < moved.ids_size() && 3 * i + 2 < moved.positions_size(); ++i) {
      v1::Vec3 position;
      position.set_x(moved.positions(3 * i));
      position.set_y(moved.positions(3 * i + 1));
      position.set_z(moved.positions(3 * i + 2));
      PrintTimedLine(update.time(), "move",
                     entities_[moved.ids(i)].name() + " to " + VectorText(position));
    }
  }

  bool with_moves_;
  bool started_ = false;
  bool synced_ = false;
  absl::flat_hash_map<uint64_t, v1::Entity> entities_;
};

void ResumeReplay(const rpc::Message& response, rpc::Message& next) {
  auto& request = static_cast<v1::SubscribeRequest&>(next);
  if (!request.has_at()) return;
  request.clear_at();
  request.mutable_at()->set_time(static_cast<const v1::SessionUpdate&>(response).time());
}

absl::Status Watch(const Invocation& call) {
  v1::SubscribeRequest request;
  request.mutable_view()->mutable_region()->mutable_sphere()->set_radius(kDefaultRadius);
  ORRERY_RETURN_IF_ERROR(call.Fill(request));
  ORRERY_RETURN_IF_ERROR(CheckRegion(call));
  ORRERY_ASSIGN_OR_RETURN(uint64_t remaining, CountOf(call));

  // JSON and --count show the updates themselves, so those get only the features that --set gives.
  if (!call.json && !call.Has("--count")) {
    request.add_features(v1::FEATURE_PARTIAL_CHANGES);
    request.add_features(v1::FEATURE_QUIET_TICKS);
    request.add_features(v1::FEATURE_EXTENDED_CONTROLLERS);
  }

  UpdatePrinter printer(call.Has("--moves"));
  // The mirror turns patches into whole descriptions.
  Mirror mirror({.on_update = [&](const v1::SessionUpdate& update) { printer.Print(update); }});
  rpc::Answers<v1::SessionUpdate> updates(std::make_unique<ReopeningStream>(
      call.client.caller().WithTimeout(0), Retries(ClientOptions().retry_seconds), "Subscribe",
      request, ResumeReplay));
  while (const auto update = updates.Next()) {
    if (call.json) {
      PrintLine(fields::ToJson(*update));
    } else {
      ORRERY_RETURN_IF_ERROR(mirror.Apply(*update));
    }
    if (--remaining == 0 || (call.Has("--once") && update->synced())) return absl::OkStatus();
  }
  return updates.Finish();
}

absl::Status Events(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto request, call.Filled<v1::WatchEventsRequest>());
  ORRERY_ASSIGN_OR_RETURN(uint64_t remaining, CountOf(call));

  auto batches = call.client.WatchEvents(request);
  while (const auto batch = batches.Next()) {
    if (batch->reset()) PrintNotice("the world was loaded again, and numbers its events anew");
    if (batch->missed() > 0) PrintNotice("missed " + CountText(batch->missed(), "event"));
    for (const v1::Event& event : batch->events()) {
      if (call.json) {
        PrintLine(fields::ToJson(event));
      } else {
        PrintEvent(event);
      }
      if (--remaining == 0) return absl::OkStatus();
    }
  }
  return batches.Finish();
}

absl::Status ListEvents(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(auto request, call.Filled<v1::ListEventsRequest>());
  const auto ask = [&] { return call.client.Call<v1::ListEventsResponse>("ListEvents", request); };
  absl::StatusOr<v1::ListEventsResponse> page = ask();
  // --last may ask for more than the history holds.
  if (call.Has("--last") && ReasonOf(page.status()) == "OUT_OF_HISTORY") {
    request.clear_since();
    page = ask();
  }
  for (; page.ok(); page = ask()) {
    for (const v1::Event& event : page->events()) {
      call.json ? PrintLine(fields::ToJson(event)) : PrintEvent(event);
    }
    if (page->next_page_token().empty()) break;
    request.set_page_token(page->next_page_token());
  }
  return page.status();
}

absl::Status ControlReplay(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto answer, call.Ask<v1::ControlReplayResponse>(
                                                 "ControlReplay", v1::ControlReplayRequest()));
  call.Report(answer, "the session shows the time " + NumberText(answer.time()) + " s");
  return absl::OkStatus();
}

absl::Status ListSessions(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto list, call.client.ListSessions(call.Get("WORLD")));
  Table table = {{"ID", "CONNECTED", "ENCODING", "ENTITIES", "SENT", "AVATAR"}};
  for (const v1::SessionInfo& session : list.sessions()) {
    table.push_back({std::to_string(session.id()), session.connected() ? "yes" : "no",
                     EnumText(v1::Encoding_Name(session.encoding())),
                     std::to_string(session.entity_count()), SizeText(session.bytes_sent()),
                     session.avatar()});
  }
  call.Report(list, table);
  return absl::OkStatus();
}

absl::Status CloseSession(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto closed, call.Ask<v1::CloseSessionResponse>(
                                                 "CloseSession", v1::CloseSessionRequest()));
  call.Report(closed, "session " + call.Get("ID") + ": closed");
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> StreamCommands() {
  const Parameter world = Positional("WORLD", "The world", "world");
  return {
      {"", "watch",
       "Print what enters, changes in and leaves a region; by default, 50 m around 0,0,0",
       WithRegion(
           "view.region",
           WithMoment(
               {world, Flag("--follow", "ENTITY", "The region moves with it", "view.follow"),
                Many(Flag("--tag", "TAG", "Only those with every such tag", "view.tags.all")),
                Flag("--pace", "X", "With --at or --ago, the pace of the replay", "pace"),
                Switch("--moves", "Print every move too"),
                Switch("--once", "Stop when all that is there has been printed"),
                Flag("--count", "N", "Stop after so many updates"),
                SetAnyField("SubscribeRequest")})),
       Watch},
      {"",
       "events",
       "Print a world's events as they happen",
       {world, Flag("--after", "N", "Start after this event; 0 gives all that are kept", "after"),
        Flag("--incarnation", "N", "The world's when --after was read; in another, start at 0",
             "incarnation"),
        Many(Flag("--kind", "KIND", "Such as marker, arrival, contact-begin or message", "kinds")),
        Many(Flag("--entity", "ENTITY", "Only those that name such an entity", "entities")),
        Many(Flag("--tag", "TAG", "Only those of an entity with every such tag", "tags.all")),
        Flag("--count", "N", "Stop after so many")},
       Events},
      {"world",
       "events",
       "Print the events of a span of a world's history",
       {world, Flag("--since", "WHEN", "A world time or UTC; by default, the oldest", "since"),
        Flag("--last", "SECONDS", "Since so long ago", "since.seconds_ago"),
        Flag("--until", "WHEN", "By default, the present", "until"),
        Many(Flag("--kind", "KIND", "Only events of this kind, such as arrival", "kinds")),
        Flag("--entity", "ENTITY", "Only events that name it", "entity"),
        SetAnyField("ListEventsRequest")},
       ListEvents},
      {"session", "replay", "Seek or pause a session's replay, or take it back to the present",
       WithMoment({world, Positional("SECRET", "As the session's first update gives it", "session"),
                   Flag("--pace", "X", "Seconds of world time in a second; 0 pauses", "pace"),
                   Switch("--live", "Follow the present again", "live"),
                   SetAnyField("ControlReplayRequest")}),
       ControlReplay},
      {"session", "list", "List a world's sessions", {world}, ListSessions},
      {"session",
       "close",
       "End a session, with its stream and its avatar",
       {world, Positional("ID", "As the list gives it", "id")},
       CloseSession},
  };
}

}  // namespace orrery::client::cli
