#include "server/host/sessions/sessions.h"

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <mutex>

#include "proto/wire/animation/animation.h"
#include "server/host/sessions/past_view.h"
#include "server/host/sessions/world_sessions.h"
#include "server/host/worlds/moments.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

std::vector<ControllerEdit> EditsOf(const v1::AnimatePrivatelyRequest& request) {
  std::vector<ControllerEdit> edits;
  if (request.has_animation()) edits.emplace_back(wire::FromProto(request.animation()));
  for (const auto& node : request.nodes()) edits.emplace_back(wire::FromProto(node));
  for (const auto& morph : request.morphs()) edits.emplace_back(wire::FromProto(morph));
  if (request.has_look_at()) edits.emplace_back(wire::FromProto(request.look_at()));
  for (const auto& ik : request.ik()) edits.emplace_back(wire::FromProto(ik));
  return edits;
}

// A player may release its own controller after the entity has gone out of its view.
absl::StatusOr<Slot> FindToAnimate(const World& world, Session& session,
                                   const v1::AnimatePrivatelyRequest& request) {
  const Slot slot = world.entities().SlotOf(request.entity());
  const bool own = slot != kNoSlot && session.Controllers(world).contains(world.entity(slot).id);
  if (request.release() && own) return slot;
  return session.Observe(world).Find(request.entity());
}

}  // namespace

// Each world's sessions share ownership of it, so a world may close after Sessions is destroyed.
struct Sessions::Registry {
  explicit Registry(const SessionOptions& options) : options(options) {}

  const SessionOptions options;
  std::atomic<size_t> session_count = 0;
  std::atomic<size_t> replay_count = 0;
  std::mutex mutex;
  absl::flat_hash_map<const WorldHost*, std::weak_ptr<WorldSessions>> worlds;
};

Sessions::Sessions(const SessionOptions& options)
    : registry_(std::make_shared<Registry>(options)) {}

std::shared_ptr<WorldSessions> Sessions::OfWorld(WorldHost& host) {
  std::unique_lock lock(registry_->mutex);
  std::weak_ptr<WorldSessions>& known = registry_->worlds[&host];
  if (auto sessions = known.lock()) return sessions;
  const auto sessions = std::make_shared<WorldSessions>(
      host, registry_->options,
      std::shared_ptr<std::atomic<size_t>>(registry_, &registry_->session_count),
      std::shared_ptr<std::atomic<size_t>>(registry_, &registry_->replay_count),
      [registry = registry_, &host] {
        const std::lock_guard closing(registry->mutex);
        registry->worlds.erase(&host);
      });
  known = sessions;
  lock.unlock();
  host.Watch(sessions);
  return sessions;
}

absl::StatusOr<Observer> Sessions::ObserverOf(WorldHost& host, std::string_view secret) {
  if (secret.empty()) return Observer(host.world());
  ORRERY_ASSIGN_OR_RETURN(Session* const session, OfWorld(host)->Find(secret));
  return session->Observe(host.world());
}

absl::StatusOr<std::shared_ptr<PastView>> Sessions::PastViewOf(WorldHost& host,
                                                               std::string_view secret,
                                                               const v1::Moment& at) {
  std::optional<PastView::Viewer> viewer;
  if (!secret.empty()) {
    ORRERY_ASSIGN_OR_RETURN(const Session* const session, OfWorld(host)->Find(secret));
    viewer = {session->identity().avatar_id, session->replicator().interest().view(),
              session->clearance(), registry_->options.max_player_lookback_seconds};
  }
  ORRERY_ASSIGN_OR_RETURN(const Moment moment, MomentOf(host, at));
  auto view = std::make_shared<PastView>(host.history(), std::move(viewer));
  ORRERY_RETURN_IF_ERROR(view->Seek(moment));
  return view;
}

absl::StatusOr<Receipt> Sessions::Apply(WorldHost& host, std::string_view secret,
                                        std::span<const Command> commands,
                                        const std::string& request_id) {
  return OfWorld(host)->Apply(secret, commands, request_id);
}

absl::StatusOr<VisibleSet> Sessions::VisibleSetOf(WorldHost& host, std::string_view secret) {
  ORRERY_ASSIGN_OR_RETURN(Session* const session, OfWorld(host)->Find(secret));
  const Interest& interest = session->Survey(host.world());
  return VisibleSet{.controllers = &session->Controllers(host.world()),
                    .slots = interest.SlotsInView(),
                    .region = interest.region(),
                    .followed = interest.followed(),
                    .avatar = host.world().entities().SlotOf(session->identity().avatar_id),
                    .edits = session->edits(),
                    .confined = session->clearance().has_value(),
                    .hidden_targets = interest.HiddenTargets()};
}

absl::StatusOr<std::optional<Moment>> Sessions::ReplayedMomentOf(WorldHost& host,
                                                                 std::string_view secret) {
  return OfWorld(host)->ReplayedMomentOf(secret);
}

absl::Status Sessions::Subscribe(WorldHost& host, const v1::SubscribeRequest& request,
                                 std::shared_ptr<StreamWriter<v1::SessionUpdate>> writer,
                                 const std::optional<Player>& player,
                                 const TakeSessionPermit& take_permit) {
  return OfWorld(host)->Subscribe(request, std::move(writer), player, take_permit);
}

absl::Status Sessions::UpdateView(WorldHost& host, const v1::UpdateViewRequest& request,
                                  v1::UpdateViewResponse* response) {
  ORRERY_ASSIGN_OR_RETURN(const Session* const session, OfWorld(host)->UpdateView(request));
  response->set_sequence(session->sequence() + 1);
  host.RequestPublish();
  return absl::OkStatus();
}

absl::Status Sessions::ControlReplay(WorldHost& host, const v1::ControlReplayRequest& request,
                                     v1::ControlReplayResponse* response) {
  return OfWorld(host)->ControlReplay(request, response);
}

absl::Status Sessions::AnimatePrivately(WorldHost& host, const v1::AnimatePrivatelyRequest& request,
                                        v1::AnimatePrivatelyResponse* response) {
  const World& world = host.world();
  ORRERY_ASSIGN_OR_RETURN(Session* const session, OfWorld(host)->Find(request.session()));
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, FindToAnimate(world, *session, request));
  const std::vector<ControllerEdit> edits = EditsOf(request);
  if (request.release() != edits.empty()) {
    return InvalidArgument(
        "INVALID_ANIMATION",
        "give either release, or some of animation, nodes, morphs, lookAt and ik");
  }
  if (request.release()) {
    session->Release(world, world.entity(slot).id);
  } else {
    ORRERY_RETURN_IF_ERROR(
        session->Animate(world, slot, edits, registry_->options.max_private_controllers));
  }
  response->set_sequence(session->sequence() + 1);
  host.RequestPublish();
  return absl::OkStatus();
}

absl::Status Sessions::Acknowledge(WorldHost& host, const v1::AcknowledgeRequest& request,
                                   v1::AcknowledgeResponse* /*response*/) {
  const std::shared_ptr<WorldSessions> sessions = OfWorld(host);
  ORRERY_ASSIGN_OR_RETURN(Session* const session, sessions->Find(request.session()));
  ORRERY_RETURN_IF_ERROR(session->Acknowledge(request.sequence()));
  sessions->publisher().PublishSoonIfOwed(*session);
  return absl::OkStatus();
}

absl::Status Sessions::List(WorldHost& host, const v1::ListSessionsRequest& request,
                            v1::ListSessionsResponse* response) {
  return OfWorld(host)->List(request, response);
}

absl::Status Sessions::Close(WorldHost& host, const v1::CloseSessionRequest& request,
                             v1::CloseSessionResponse* /*response*/) {
  return OfWorld(host)->Close(request);
}

}  // namespace orrery::server
