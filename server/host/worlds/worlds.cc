#include "server/host/worlds/worlds.h"

#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/base/names.h"
#include "sim/collision/contacts.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

absl::Status ShuttingDown() { return Unavailable("SHUTTING_DOWN", "the server is shutting down"); }

absl::Status NoSuchWorld(std::string_view name) {
  if (name.empty()) return InvalidArgument("INVALID_NAME", "the world's name is required");
  return NotFound("WORLD_NOT_FOUND", "there is no world %s; create it with CreateWorld",
                  Quoted(name));
}

void CloseSoon(WorldHost& host, absl::Status why) {
  host.Post([&host, why = std::move(why)] { host.Close(why); });
}

void SetClockSoon(WorldHost& host, const ClockPatch& patch) {
  host.Post([&host, patch] { host.SetClock(patch); });
}

absl::Status Reuse(WorldHost& host, const NewWorld& wanted) {
  if (wanted.if_exists == IfExists::kFail) {
    return AlreadyExists("WORLD_EXISTS",
                         "there is already a world %s; choose another name, or set ifExists",
                         Quoted(wanted.name));
  }
  if (wanted.if_exists == IfExists::kUpdate) SetClockSoon(host, wanted.clock);
  return absl::OkStatus();
}

}  // namespace

Worlds::Worlds(const ModelLibrary& models, const Options& options)
    : models_(models),
      options_(options),
      workers_(options.threads),
      // One more than can be busy with ticks, for what runs aside.
      loop_(EventLoop::Start(options.threads + 1)) {}

Worlds::~Worlds() { CloseAll(); }

absl::Status Worlds::Create(const NewWorld& world) {
  ORRERY_RETURN_IF_ERROR(Validate(world));
  const std::lock_guard lock(mutex_);
  if (closed_) return ShuttingDown();
  if (const auto found = hosts_.find(world.name); found != hosts_.end()) {
    return Reuse(*found->second, world);
  }
  if (hosts_.size() >= options_.max_worlds) {
    return ResourceExhausted(
        "TOO_MANY_WORLDS", "there are %d worlds; delete one, or raise --max-worlds", hosts_.size());
  }
  const WorldOptions options{world.tick_hz, world.octree, options_.limits};
  auto host = std::make_shared<WorldHost>(
      world.name, options,
      std::make_unique<Contacts>(Contacts::Options{options_.max_contact_pairs}),
      loop_->MakeStrand(), workers_, models_);
  SetClockSoon(*host, {world.clock.paused.value_or(false), world.clock.pace});
  hosts_.emplace(world.name, std::move(host));
  LogInfo("created world %s, at %g Hz", Quoted(world.name), world.tick_hz);
  return absl::OkStatus();
}

absl::Status Worlds::Delete(std::string_view name) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(name);
  if (found == hosts_.end()) return closed_ ? ShuttingDown() : NoSuchWorld(name);
  CloseSoon(*found->second, NotFound("WORLD_DELETED", "world %s was deleted", Quoted(name)));
  hosts_.erase(found);
  LogInfo("deleted world %s", Quoted(name));
  return absl::OkStatus();
}

void Worlds::Visit(std::string_view name, Visitor visitor) {
  const absl::StatusOr<std::shared_ptr<WorldHost>> found = Find(name);
  if (!found.ok()) return visitor(found.status());
  WorldHost& host = **found;
  if (host.backlog() >= options_.max_queued_requests) {
    return visitor(ResourceExhausted(
        "WORLD_BUSY", "%d requests are waiting for world %s; retry, or raise --max-queued-requests",
        options_.max_queued_requests, Quoted(name)));
  }
  host.Post([&host, visitor = std::move(visitor)]() mutable {
    visitor(host.closed() ? absl::StatusOr<WorldHost*>(host.status()) : &host);
  });
}

std::vector<WorldSummary> Worlds::List(std::string_view after, size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<WorldSummary> summaries;
  for (auto it = hosts_.upper_bound(after); it != hosts_.end() && summaries.size() < count; ++it) {
    summaries.push_back(it->second->Summary());
  }
  return summaries;
}

void Worlds::CloseAll() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  for (const auto& [name, host] : hosts_) CloseSoon(*host, ShuttingDown());
  hosts_.clear();
}

void Worlds::FindUser(const std::string& name,
                      std::function<void(std::optional<std::string>)> done) {
  struct Search {
    std::once_flag found;
    std::optional<std::string> user;
  };
  const auto search = std::make_shared<Search>();
  const auto look = [search, name](WorldHost& host) {
    for (const auto& [id, slot] : host.world().entities().by_id()) {
      const Entity& entity = host.world().entity(slot);
      if (!entity.model || entity.model->name != name) continue;
      return std::call_once(search->found, [&] {
        search->user =
            absl::StrFormat("entity %s of world %s", Quoted(entity.name), Quoted(host.name()));
      });
    }
  };
  VisitAll(look, [search, done = std::move(done)] { done(search->user); });
}

void Worlds::Rebind(ModelRef model, std::function<void()> done) {
  VisitAll([model = std::move(model)](WorldHost& host) { host.Rebind(model); }, std::move(done));
}

absl::Status Worlds::Validate(const NewWorld& world) const {
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", world.name));
  ORRERY_RETURN_IF_ERROR(CheckRange("tickHz", world.tick_hz, 0.01));
  if (world.tick_hz > options_.max_tick_hz) {
    return InvalidArgument("TICK_RATE_TOO_HIGH", "tickHz is %g, over %g; raise --max-tick-hz",
                           world.tick_hz, options_.max_tick_hz);
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("octree.leafSize", world.octree.leaf_size, 1));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("octree.maxDepth", world.octree.max_depth, 0, OctreeOptions::kDeepest));
  return world.clock.Validate();
}

absl::StatusOr<std::shared_ptr<WorldHost>> Worlds::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(name);
  if (found != hosts_.end()) return found->second;
  return closed_ ? ShuttingDown() : NoSuchWorld(name);
}

void Worlds::VisitAll(const std::function<void(WorldHost&)>& visit, std::function<void()> done) {
  // Whichever thread lets go of it last calls `done`.
  const std::shared_ptr<void> last(nullptr, [done = std::move(done)](void*) { done(); });
  const std::lock_guard lock(mutex_);
  for (const auto& [name, host] : hosts_)
    host->Post([world = host.get(), visit, last] { visit(*world); });
}

}  // namespace orrery::server
