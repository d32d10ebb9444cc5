#include "sim/nav/plan_queue.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

namespace orrery::nav {
namespace {

constexpr size_t kOrdersInJob = 16;
// A search that has built this many tiles goes to the back of the queue, so that a long one does
// not hold up the short. It then starts again, on the tiles that it has built. It may build more
// each time, so it ends even if those are not kept.
constexpr size_t kTilesInAttempt = 16;
constexpr size_t kMoreTilesInAttempt = 4;

}  // namespace

// What the jobs share with the queue, and may outlive it.
class PlanQueue::Shared : public std::enable_shared_from_this<Shared> {
 public:
  Shared(Executor executor, int max_jobs) : executor_(std::move(executor)), max_jobs_(max_jobs) {}

  void StartJobs() {
    for (int started = 0; started < max_jobs_ && ReserveJob(); ++started) Post();
  }

 private:
  friend class PlanQueue;

  bool HasWork() const { return !order_.empty() || !tiles_.empty(); }

  bool ReserveJob() {
    const std::lock_guard lock(mutex_);
    if (jobs_ == max_jobs_ || !HasWork()) return false;
    ++jobs_;
    return true;
  }

  void Post() {
    executor_([self = shared_from_this()] { self->RunJob(); });
  }

  std::optional<PlannedRoute> Attempt(const Order& order) const {
    MeshQuery query(*order.mesh,
                    {.max_builds = kTilesInAttempt + kMoreTilesInAttempt * order.attempts,
                     .should_stop = [this] { return cancelled_.load(); }});
    PlannedRoute route = PlanRoute(query, order.request);
    return query.missed().empty() ? std::optional(std::move(route)) : std::nullopt;
  }

  // An agent that needs a tile is standing still for it, so tiles go first.
  void RunJob() {
    std::unique_lock lock(mutex_);
    if (!tiles_.empty()) {
      const auto tile = tiles_.extract(tiles_.begin());
      lock.unlock();
      tile.mapped()->TileAt(tile.key());
      lock.lock();
    }
    for (size_t i = 0; i < kOrdersInJob && tiles_.empty() && !order_.empty(); ++i) {
      Order order = std::move(orders_.extract(order_.front()).mapped());
      order_.pop_front();
      lock.unlock();
      std::optional<PlannedRoute> route = Attempt(order);
      lock.lock();
      const bool planned = route.has_value();
      if (planned) plans_.push_back({order.walker, order.ticket, *std::move(route)});
      if (planned || cancelled_ || orders_.contains(order.walker)) {
        --unfinished_;
        continue;
      }
      ++order.attempts;
      order_.push_back(order.walker);
      orders_[order_.back()] = std::move(order);
      break;
    }
    std::vector<absl::AnyInvocable<void()>> waiters;
    if (unfinished_ == 0) waiters.swap(waiters_);
    const bool goes_on = HasWork();
    if (!goes_on) --jobs_;
    lock.unlock();
    for (absl::AnyInvocable<void()>& done : waiters) done();
    if (goes_on) Post();
  }

  const Executor executor_;
  const int max_jobs_;
  std::atomic<bool> cancelled_ = false;

  std::mutex mutex_;
  std::deque<uint32_t> order_;  // The walkers of `orders_`, oldest first.
  absl::flat_hash_map<uint32_t, Order> orders_;
  absl::flat_hash_map<TileKey, std::shared_ptr<const NavMesh>> tiles_;
  std::vector<Plan> plans_;
  std::vector<absl::AnyInvocable<void()>> waiters_;
  size_t unfinished_ = 0;  // Orders that wait or are being planned.
  int jobs_ = 0;
};

PlanQueue::PlanQueue(Executor executor, int max_jobs)
    : shared_(std::make_shared<Shared>(std::move(executor), max_jobs)) {}

PlanQueue::~PlanQueue() { Cancel(); }

void PlanQueue::Cancel() {
  shared_->cancelled_ = true;
  const std::lock_guard lock(shared_->mutex_);
  shared_->unfinished_ -= shared_->order_.size();
  shared_->order_.clear();
  shared_->orders_.clear();
  shared_->tiles_.clear();
}

void PlanQueue::Add(Order order) {
  added_ = true;
  const std::lock_guard lock(shared_->mutex_);
  const uint32_t walker = order.walker;
  if (!shared_->orders_.insert_or_assign(walker, std::move(order)).second) return;
  shared_->order_.push_back(walker);
  ++shared_->unfinished_;
}

void PlanQueue::AddTile(std::shared_ptr<const NavMesh> mesh, const TileKey& key) {
  added_ = true;
  const std::lock_guard lock(shared_->mutex_);
  shared_->tiles_[key] = std::move(mesh);
}

void PlanQueue::Start() {
  if (std::exchange(added_, false)) shared_->StartJobs();
}

bool PlanQueue::idle() const {
  const std::lock_guard lock(shared_->mutex_);
  return shared_->unfinished_ == 0;
}

void PlanQueue::WhenIdle(absl::AnyInvocable<void()> done) {
  {
    const std::lock_guard lock(shared_->mutex_);
    if (shared_->unfinished_ > 0) return shared_->waiters_.push_back(std::move(done));
  }
  done();
}

std::vector<PlanQueue::Plan> PlanQueue::TakePlans() {
  std::vector<Plan> plans;
  {
    const std::lock_guard lock(shared_->mutex_);
    plans.swap(shared_->plans_);
  }
  std::ranges::sort(plans, {}, &Plan::ticket);
  return plans;
}

}  // namespace orrery::nav
