#include "server/host/worlds/worlds.h"

#include "server/host/archive/archive.h"
#include "server/host/common/shutting_down.h"
#include "server/host/models/model_library.h"
#include "server/host/worlds/tenure.h"
#include "server/log/log.h"
#include "server/metrics/metrics.h"
#include "sim/base/error.h"
#include "sim/base/names.h"
#include "sim/collision/contacts.h"
#include "sim/math/ranges.h"

namespace orrery::server {
namespace {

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

absl::Status NoSuchWorld(std::string_view name) {
  if (name.empty()) return InvalidArgument("INVALID_NAME", "the world's name is required");
  return NotFound("WORLD_NOT_FOUND", "there is no world %s; create it with CreateWorld",
                  Quoted(name));
}

absl::Status TooManyWorlds(size_t count) {
  return ResourceExhausted("TOO_MANY_WORLDS",
                           "there are %d worlds; delete one, or raise --max-worlds", count);
}

Worlds::Worlds(const ModelLibrary& models, const Options& options, Store* store)
    : models_(models),
      options_(options),
      workers_(options.threads),
      archive_(store ? std::make_unique<Archive>(*store, options.compact_log_bytes) : nullptr),
      // One more than can be busy with ticks, for what runs aside.
      loop_(EventLoop::Start(options.threads + 1)),
      blocking_(EventLoop::Start(1)) {}

// NOLINTNEXTLINE(bugprone-exception-escape): every host is shared, so none throws bad_weak_ptr.
Worlds::~Worlds() { CloseAll(); }

absl::Status Worlds::Create(const NewWorld& world) {
  ORRERY_RETURN_IF_ERROR(Validate(world));
  const std::lock_guard lock(mutex_);
  if (closed_) return ShuttingDown();
  if (const auto found = hosts_.find(world.name); found != hosts_.end()) {
    return Reuse(*found->second, world);
  }
  if (options_.shared && !withheld_.contains(world.name)) return WorldMoved(world.name);
  if (hosts_.size() >= options_.max_worlds) return TooManyWorlds(hosts_.size());
  std::shared_ptr<WorldHost> host = NewHost(world);
  if (withheld_.erase(world.name) == 0 && archive_) {
    host->Post([this, &host = *host] { host.StartStoring(*archive_); });
  }
  hosts_.emplace(world.name, std::move(host));
  LogInfo("created world %s, at %g Hz", Quoted(world.name), world.tick_hz);
  return absl::OkStatus();
}

absl::Status Worlds::Delete(std::string_view name) {
  ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<WorldHost> host, Find(name));
  if (host->Summary().load_error.empty()) {
    ORRERY_RETURN_IF_ERROR(
        host->Await([&](WorldHost::Done done) { host->Delete(std::move(done)); }));
  } else {
    ORRERY_RETURN_IF_ERROR(DeleteSetAside(*host));
  }
  Remove(*host);
  LogInfo("deleted world %s", Quoted(name));
  return absl::OkStatus();
}

bool Worlds::Contains(std::string_view name) const {
  const absl::StatusOr<std::shared_ptr<WorldHost>> host = Find(name);
  return host.ok() && !(*host)->departed();
}

void Worlds::Withhold(std::string name) {
  const std::lock_guard lock(mutex_);
  withheld_.insert(std::move(name));
}

void Worlds::Visit(std::string name, std::vector<std::string> models, Visitor visitor) {
  models_.Load(std::move(models), [this, name = std::move(name), visitor = std::move(visitor)](
                                      absl::StatusOr<std::vector<ModelRef>> loaded) mutable {
    if (!loaded.ok()) return visitor(loaded.status());
    Visit(name, [held = *std::move(loaded), visitor = std::move(visitor)](
                    absl::StatusOr<WorldHost*> host) mutable { visitor(std::move(host)); });
  });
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
  closing_.request_stop();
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
  const auto look = [search, name](WorldHost& host, const Pending& pending) {
    const auto report = [search, &host](const std::string& user) {
      std::call_once(search->found, [&] {
        search->user = absl::StrFormat("%s of world %s", user, Quoted(host.name()));
      });
    };
    for (const auto& [id, slot] : host.world().entities().by_id()) {
      const Entity& entity = host.world().entity(slot);
      if (entity.model && entity.model->name == name)
        return report("entity " + Quoted(entity.name));
    }
    // The stored world may have a user that this one has just lost.
    host.WhenDurable([report, pending](const absl::Status& status) {
      if (absl::IsUnavailable(status)) report("what may still be stored");
    });
  };
  VisitAll(look, [search, done = std::move(done)] { done(search->user); });
}

void Worlds::Rebind(ModelRef model, std::function<void()> done) {
  const auto rebind = [model = std::move(model)](WorldHost& host, const Pending& pending) {
    host.Rebind(model);
    // If this fails, a load fits the stored entities to the model instead.
    host.WhenDurable([pending](const absl::Status&) {});
  };
  VisitAll(rebind, std::move(done));
}

absl::Status Worlds::Validate(const NewWorld& world) const {
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", world.name));
  if (world.tick_hz > options_.max_tick_hz) {
    return InvalidArgument("TICK_RATE_TOO_HIGH", "tickHz is %g, over %g; raise --max-tick-hz",
                           world.tick_hz, options_.max_tick_hz);
  }
  ORRERY_RETURN_IF_ERROR(CheckRange("tickHz", world.tick_hz, 0.01, options_.max_tick_hz));
  ORRERY_RETURN_IF_ERROR(CheckRange("octree.leafSize", world.octree.leaf_size, 1));
  ORRERY_RETURN_IF_ERROR(
      CheckRange("octree.maxDepth", world.octree.max_depth, 0, OctreeOptions::kDeepest));
  ORRERY_RETURN_IF_ERROR(CheckRange("tick", static_cast<double>(world.tick), 0,
                                    std::floor(kMaxMagnitude * world.tick_hz)));
  return world.clock.Validate();
}

std::shared_ptr<WorldHost> Worlds::NewHost(const std::string& name, double tick_hz,
                                           const OctreeOptions& octree) {
  return std::make_shared<WorldHost>(
      name, WorldOptions{tick_hz, octree, options_.limits},
      std::make_unique<Contacts>(Contacts::Options{options_.max_contact_pairs}),
      loop_->MakeStrand(), workers_, models_);
}

std::shared_ptr<WorldHost> Worlds::NewHost(const NewWorld& world) {
  std::shared_ptr<WorldHost> host = NewHost(world.name, world.tick_hz, world.octree);
  host->StartAt(world.tick);
  SetClockSoon(*host, {world.clock.paused.value_or(false), world.clock.pace});
  return host;
}

void Worlds::Remove(const WorldHost& host) {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(host.name());
  if (found == hosts_.end() || found->second.get() != &host) return;
  if (set_aside_.erase(host.name()) != 0) Metrics().set_aside_worlds.Decrement();
  hosts_.erase(found);
}

absl::StatusOr<std::shared_ptr<WorldHost>> Worlds::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = hosts_.find(name);
  if (found != hosts_.end()) return found->second;
  if (options_.shared && !name.empty()) return WorldMoved(name);
  return closed_ ? ShuttingDown() : NoSuchWorld(name);
}

void Worlds::VisitAll(const std::function<void(WorldHost&, const Pending&)>& visit,
                      std::function<void()> done) {
  // Whichever thread lets go of it last calls `done`.
  const Pending last(nullptr, [done = std::move(done)](void*) { done(); });
  const std::lock_guard lock(mutex_);
  for (const auto& [name, host] : hosts_)
    host->Post([world = host.get(), visit, last] { visit(*world, last); });
}

}  // namespace orrery::server
