#pragma once

#include <absl/status/statusor.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/common/stream_writer.h"
#include "sim/history/moment.h"
#include "sim/math/region.h"
#include "sim/world/observer.h"

namespace orrery::v1 {
class AcknowledgeRequest;
class AcknowledgeResponse;
class AnimatePrivatelyRequest;
class AnimatePrivatelyResponse;
class CloseSessionRequest;
class CloseSessionResponse;
class ControlReplayRequest;
class ControlReplayResponse;
class ListSessionsRequest;
class ListSessionsResponse;
class Moment;
class SessionUpdate;
class SubscribeRequest;
class UpdateViewRequest;
class UpdateViewResponse;
}  // namespace orrery::v1

namespace orrery::server {

class PastView;
class PlayerRules;
class WorldHost;
class WorldSessions;
struct Receipt;

struct SessionOptions {
  size_t max_sessions = 10'000;           // --max-sessions: in all worlds together.
  size_t max_private_controllers = 1024;  // --max-private-controllers: of one session.
  double grace_seconds = 30;              // --session-grace-seconds: to resume in.
  double max_player_radius = 200;  // --max-player-radius: how far a player sees from its avatar.
  double max_player_lookback_seconds = 1;  // --max-player-lookback-seconds
  // These two bound a player's avatar, and each entity that it holds.
  double max_avatar_radius = 200;       // --max-avatar-radius
  double max_avatar_marker_rate = 250;  // --max-avatar-marker-rate: markers a second.
  double max_message_rate = 60;         // --max-message-rate: of one player, in a second.
  size_t max_replays = 256;  // --max-replays: sessions that replay, in all worlds together.
  size_t max_replay_entities = 20'000;  // --max-replay-entities: near the view of one.
};

// A subscriber with a player's token, which limits what its session may see.
struct Player {
  std::string secret_prefix;  // What its session's secret starts with.
  std::string avatar;         // Its avatar's name. If it is empty, a name is generated.
  std::vector<std::string> audiences;
  ModelRef avatar_model;  // The model that its request's avatar names, if there is one.
  std::shared_ptr<const PlayerRules> rules;  // Null if its token has none.
};

// Takes a new session from its caller's quota. The session keeps the result until it ends.
using TakeSessionPermit = std::function<absl::StatusOr<std::shared_ptr<void>>()>;

// What a session sees now. It is valid until the strand's present task ends or changes the world.
struct VisibleSet {
  const PrivateControllers* controllers = nullptr;  // For an Observer.
  std::vector<Slot> slots;                          // In no order.
  Region region;                                    // In world space.
  Slot followed = kNoSlot;
  Slot avatar = kNoSlot;
  uint64_t edits = 0;           // Rises with each UpdateView and AnimatePrivately.
  bool confined = false;        // The session is a player's, for whom only `slots` exist.
  TargetFilter hidden_targets;  // For an Observer.
};

// The sessions of all worlds. Call each method on the strand of the `host` that it is given. An
// unknown secret is the error SESSION_NOT_FOUND.
class Sessions {
 public:
  explicit Sessions(const SessionOptions& options = {});

  // The world as a session sees it, valid as long as a VisibleSet. For a player's, only what is in
  // view exists. An empty `secret` gives the shared state.
  absl::StatusOr<Observer> ObserverOf(WorldHost& host, std::string_view secret);

  // The same for the moment `at` of the world's past, with nothing included yet.
  absl::StatusOr<std::shared_ptr<PastView>> PastViewOf(WorldHost& host, std::string_view secret,
                                                       const v1::Moment& at);

  // Applies `commands` if they only concern the session's avatar and what that holds, cut to a
  // player's rules. A session has request ids of its own, so it can neither use up nor push out
  // another caller's.
  absl::StatusOr<Receipt> Apply(WorldHost& host, std::string_view secret,
                                std::span<const Command> commands, const std::string& request_id);

  absl::StatusOr<VisibleSet> VisibleSetOf(WorldHost& host, std::string_view secret);

  // The moment that a session's replay shows, or nothing if it follows the present.
  absl::StatusOr<std::optional<Moment>> ReplayedMomentOf(WorldHost& host, std::string_view secret);

  // SessionService's methods. After an error nothing has changed, and `writer` is untouched.
  absl::Status Subscribe(WorldHost& host, const v1::SubscribeRequest& request,
                         std::shared_ptr<StreamWriter<v1::SessionUpdate>> writer,
                         const std::optional<Player>& player = std::nullopt,
                         const TakeSessionPermit& take_permit = nullptr);
  absl::Status UpdateView(WorldHost& host, const v1::UpdateViewRequest& request,
                          v1::UpdateViewResponse* response);
  absl::Status ControlReplay(WorldHost& host, const v1::ControlReplayRequest& request,
                             v1::ControlReplayResponse* response);
  absl::Status AnimatePrivately(WorldHost& host, const v1::AnimatePrivatelyRequest& request,
                                v1::AnimatePrivatelyResponse* response);
  absl::Status Acknowledge(WorldHost& host, const v1::AcknowledgeRequest& request,
                           v1::AcknowledgeResponse* response);
  absl::Status List(WorldHost& host, const v1::ListSessionsRequest& request,
                    v1::ListSessionsResponse* response);
  absl::Status Close(WorldHost& host, const v1::CloseSessionRequest& request,
                     v1::CloseSessionResponse* response);

 private:
  struct Registry;

  std::shared_ptr<WorldSessions> OfWorld(WorldHost& host);

  std::shared_ptr<Registry> registry_;
};

}  // namespace orrery::server
