#include "sim/nav/navigator.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>
#include <utility>

namespace orrery::nav {
namespace {

constexpr double kTurnsASecond = 10;
constexpr size_t kTurnsInRange = 128;
// Walkers take their regular turns in groups, a tick apart, so that every tick has its share.
constexpr uint32_t kWalkersInGroup = 16;
// A route that is planned while the solids change more often than this is planned again.
constexpr size_t kMostGroundChanges = 64;

}  // namespace

Navigator::Navigator(World& world, Executor executor, int max_jobs)
    : world_(world),
      ticks_in_turn_(std::max<int64_t>(std::llround(world.options().tick_hz / kTurnsASecond), 1)),
      solids_(world.options()),
      queue_(std::move(executor), max_jobs),
      crowd_(world.options().navigation) {}

bool Navigator::Prepare() {
  NoticeSolids();
  NoticeAgents();
  queue_.Start();
  return by_slot_.empty() || queue_.idle();
}

void Navigator::BeforeAdvance(Pacing pacing, std::vector<EntityId>& touched) {
  Prepare();
  if (by_slot_.empty()) return;
  DeliverPlans();
  RunTurns(pacing, touched);
}

void Navigator::AfterAdvance(Pacing pacing, std::vector<EntityId>& touched) {
  if (by_slot_.empty()) return;
  NoticeAgents();
  RunTurns(pacing, touched);
}

const std::shared_ptr<const NavMesh>& Navigator::Mesh() {
  Prepare();
  return solids_.mesh();
}

glm::dvec3 Navigator::Walk(const glm::dvec3& from, const glm::dvec3& to) {
  const std::shared_ptr<const NavMesh>& mesh = Mesh();
  if (!mesh->has_solids()) return to;
  MeshQuery query(*mesh, {.known = &tiles_});
  const std::optional<GroundPoint> start = query.Locate(from);
  if (!start) return from;
  Polyline points;
  const glm::dvec3 end = WalkStraight(query, *start, Planar(to), points).end.position;

  const double reach = mesh->grid().tile_size() / 2;
  for (const double x : {-reach, reach}) {
    for (const double z : {-reach, reach}) {
      const TileKey key = mesh->grid().KeyAt(Planar(end) + glm::dvec2(x, z));
      if (!mesh->BuiltTileAt(key)) queue_.AddTile(mesh, key);
    }
  }
  queue_.Start();
  return end;
}

void Navigator::NoticeSolids() {
  std::vector<Rectangle> areas = solids_.Update(world_);
  if (areas.empty()) return;
  tiles_.clear();
  const uint64_t last_ticket = last_ticket_;
  for (uint32_t index = 0; index < walkers_.size(); ++index) {
    std::optional<RouteRequest> request;
    if (!walkers_[index] || !walkers_[index]->OnGroundChanged(world_, areas, request)) continue;
    Request(index, std::move(request));
    WakeAt(index, world_.time());
  }
  if (ground_changes_.size() == kMostGroundChanges) {
    ground_changes_.pop_front();
    ground_changes_.front().areas = {Rectangle::Around({0, 0}, 1e15)};
  }
  ground_changes_.push_back({last_ticket, std::move(areas)});
}

void Navigator::NoticeAgents() {
  world_.agents().TakeChanged(changed_);
  for (const Slot slot : changed_) {
    const Entity& entity = world_.entity(slot);
    const auto known = by_slot_.find(slot);
    if (known != by_slot_.end() && (!entity.agent || walkers_[known->second]->id() != entity.id)) {
      Forget(slot);
    }
    if (!entity.agent) continue;

    const auto [found, is_new] = by_slot_.try_emplace(slot, walkers_.size());
    if (is_new) {
      if (free_.empty()) {
        walkers_.emplace_back();
        tickets_.emplace_back();
      } else {
        found->second = free_.back();
        free_.pop_back();
      }
      walkers_[found->second].emplace(entity, slot, found->second);
    }
    const uint32_t index = found->second;
    const bool commanded = is_new || world_.stamps(slot)[EntityPart::kAgent] > seen_revision_;
    std::optional<RouteRequest> request;
    if (!walkers_[index]->OnChanged(world_, commanded, request)) continue;
    tickets_[index] = 0;
    Request(index, std::move(request));
    WakeAt(index, world_.time());
  }
  seen_revision_ = world_.revision();
}

void Navigator::Forget(Slot slot) {
  const uint32_t index = by_slot_.extract(slot).mapped();
  walkers_[index].reset();
  tickets_[index] = 0;
  turn_times_.Set(index, kNever);
  crowd_.Remove(index);
  free_.push_back(index);
}

void Navigator::Request(uint32_t index, std::optional<RouteRequest> request) {
  if (!request) return;
  tickets_[index] = ++last_ticket_;
  queue_.Add({index, last_ticket_, solids_.mesh(), *std::move(request)});
}

void Navigator::DeliverPlans() {
  const bool all_ready = queue_.idle();
  std::vector<Rectangle> areas;
  for (PlanQueue::Plan& plan : queue_.TakePlans()) {
    if (tickets_[plan.walker] != plan.ticket) continue;
    areas.clear();
    for (const GroundChange& change : ground_changes_) {
      if (change.last_ticket < plan.ticket) continue;
      areas.insert(areas.end(), change.areas.begin(), change.areas.end());
    }
    walkers_[plan.walker]->OnPlanned(std::move(plan.route), areas);
    WakeAt(plan.walker, world_.time());
  }
  if (all_ready) ground_changes_.clear();
}

void Navigator::RunTurns(Pacing pacing, std::vector<EntityId>& touched) {
  due_.clear();
  turn_times_.TakeDue(world_.time(), due_);
  if (due_.empty()) return queue_.Start();
  TakeTurns(pacing);

  const std::vector<EntityId> changed = world_.Commit([&](Transaction& transaction) {
    for (size_t i = 0; i < due_.size(); ++i) {
      TurnResult& result = results_[i];
      const Slot slot = walkers_[due_[i]]->slot();
      if (result.placement) transaction.EditPlacement(slot) = *std::move(result.placement);
      if (result.agent) transaction.Edit<EntityPart::kAgent>(slot).agent = *std::move(result.agent);
    }
  });
  touched.insert(touched.end(), changed.begin(), changed.end());
  world_.agents().ForgetChanges();
  seen_revision_ = world_.revision();

  for (size_t i = 0; i < due_.size(); ++i) {
    const uint32_t index = due_[i];
    const Walker& walker = *walkers_[index];
    RaiseEvents(walker, results_[i]);
    if (results_[i].agent && !world_.entity(walker.slot()).agent) {
      Forget(walker.slot());
    } else {
      Schedule(index, results_[i]);
    }
  }
  queue_.Start();
}

void Navigator::TakeTurns(Pacing pacing) {
  turn_count_ += due_.size();
  results_.resize(due_.size());
  if (tiles_.size() > world_.options().limits.max_nav_tiles) tiles_.clear();
  const std::shared_ptr<const NavMesh>& mesh = solids_.mesh();
  const double turn_seconds = static_cast<double>(ticks_in_turn_) / world_.options().tick_hz;
  std::mutex mutex;
  TileMap loaded;
  world_.workers().ForEachRange(due_.size(), kTurnsInRange, [&](size_t begin, size_t end) {
    MeshQuery query(*mesh, {.max_builds = pacing == Pacing::kStepped ? SIZE_MAX : 0,
                            .limited = false,
                            .known = &tiles_});
    const TurnContext context{world_, crowd_, query, world_.time(), turn_seconds};
    for (size_t i = begin; i < end; ++i) {
      if ((i - begin) % kWalkersInGroup == 0) {
        PrefetchTurns(std::span(due_).subspan(i, std::min<size_t>(end - i, kWalkersInGroup)));
      }
      results_[i] = walkers_[due_[i]]->TakeTurn(context);
    }
    if (query.tiles().empty() && query.missed().empty()) return;
    const std::lock_guard lock(mutex);
    loaded.insert(query.tiles().begin(), query.tiles().end());
    for (const TileKey& key : query.missed()) queue_.AddTile(mesh, key);
  });
  tiles_.merge(loaded);
}

void Navigator::PrefetchTurns(std::span<const uint32_t> group) const {
  std::array<Slot, kWalkersInGroup> slots;
  for (const uint32_t index : group) Prefetch(walkers_[index]);
  for (size_t i = 0; i < group.size(); ++i) {
    walkers_[group[i]]->PrefetchPath();
    slots[i] = walkers_[group[i]]->slot();
  }
  world_.entities().PrefetchMotions(std::span(slots).first(group.size()));
  for (const uint32_t index : group) walkers_[index]->PrefetchWaypoint();
}

void Navigator::Schedule(uint32_t index, TurnResult& result) {
  Request(index, std::move(result.request));
  // Not before the clock has moved, so that a tick gives a walker no second turn for one reason.
  const double soonest = std::nextafter(world_.time(), kNever);
  WakeAt(index, std::max(result.next_time, soonest));
  for (const uint32_t other : result.wakes) {
    if (walkers_[other]) WakeAt(other, soonest);
  }
  if (!result.member) return crowd_.Remove(index);
  crowd_.Put(index, *result.member);
  if (result.avoiding == TurnResult::Avoiding::kWhenPushed) return;

  double next = RegularTurnTime(index, result.member->skipped_turns);
  if (result.avoiding == TurnResult::Avoiding::kAsleep) {
    const Trajectory& trajectory = walkers_[index]->trajectory();
    const auto time_after = [&](double metres) {
      return world_.time() + metres / trajectory.speed();
    };
    const double clear = crowd_.Sleep(
        index, [&](double metres) { return Planar(trajectory.PositionAt(time_after(metres))); });
    next = std::max(next, time_after(clear));
  }
  WakeAt(index, next);
}

void Navigator::RaiseEvents(const Walker& walker, const TurnResult& result) {
  const auto raise = [&](Event::Kind kind, double time, RouteFailure failure) {
    world_.Raise({.kind = kind,
                  .time = time,
                  .entity_id = walker.id(),
                  .entity = world_.entity(walker.slot()).name,
                  .failure = failure});
  };
  for (const double time : result.arrivals) raise(Event::Kind::kArrival, time, RouteFailure::kNone);
  if (result.failure != RouteFailure::kNone)
    raise(Event::Kind::kNoRoute, world_.time(), result.failure);
}

void Navigator::WakeAt(uint32_t index, double time) {
  if (time < turn_times_.TimeOf(index)) turn_times_.Set(index, time);
}

double Navigator::RegularTurnTime(uint32_t index, uint64_t skipped_turns) const {
  const uint64_t tick = world_.tick();
  const uint64_t wait = ticks_in_turn_ - (tick + index / kWalkersInGroup) % ticks_in_turn_;
  return static_cast<double>(tick + wait + skipped_turns * ticks_in_turn_) /
         world_.options().tick_hz;
}

}  // namespace orrery::nav
