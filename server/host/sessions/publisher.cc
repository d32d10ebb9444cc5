#include "server/host/sessions/publisher.h"

#include <array>
#include <chrono>
#include <utility>

#include "server/host/worlds/world_host.h"

namespace orrery::server {
namespace {

// How soon a paused world looks again at a session that has run out of its byte budget.
constexpr std::chrono::milliseconds kBudgetRetry(50);

}  // namespace

void Publisher::Publish(std::span<Session* const> sessions) {
  const PublishContext context = Now();
  Session::Publish(context, cache_, sessions);
  Session::TrimCache(cache_, sessions);
  if (host_.paused()) PublishAgainIfOwed(context, sessions);
}

void Publisher::PublishFirst(Session& session) {
  Session::Publish(Now(), cache_, std::array{&session});
  PublishSoonIfOwed(session);
}

void Publisher::PublishSoonIfOwed(const Session& session) {
  if (host_.paused() && !session.replaying() && session.IsOwedUpdate(Now())) host_.RequestPublish();
}

absl::AnyInvocable<void()> Publisher::ReadyListener() const {
  return [weak_host = host_.weak_from_this(), flags = flags_] {
    if (!flags->wake_when_ready.exchange(false)) return;
    if (const auto host = weak_host.lock()) host->Post([host] { host->RequestPublish(); });
  };
}

PublishContext Publisher::Now() const {
  return {host_.world(), host_.incarnation(), host_.paused() ? 0 : host_.pace(), WallSeconds()};
}

void Publisher::PublishAgainIfOwed(const PublishContext& context,
                                   std::span<Session* const> sessions) {
  bool waits_for_budget = false;
  for (Session* const session : sessions) {
    if (!session->IsOwedUpdate(context)) continue;
    // The flag is set before the stream is asked, so that it cannot become ready unnoticed.
    flags_->wake_when_ready = true;
    if (!session->CanSend()) continue;
    if (session->HasBudgetAt(context.wall_seconds)) {
      host_.RequestPublish();
    } else {
      waits_for_budget = true;
    }
  }
  if (!waits_for_budget || std::exchange(flags_->retry_scheduled, true)) return;
  host_.PostAfter(kBudgetRetry, [weak_host = host_.weak_from_this(), flags = flags_] {
    flags->retry_scheduled = false;
    if (const auto host = weak_host.lock()) host->RequestPublish();
  });
}

}  // namespace orrery::server
