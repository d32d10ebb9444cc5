#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/models/model_users.h"
#include "server/host/worlds/world_host.h"

namespace orrery::server {

struct NewWorld {
  std::string name;
  double tick_hz = 30;
  OctreeOptions octree;
  ClockPatch clock;  // By default it runs, at the pace 1.
  IfExists if_exists = IfExists::kFail;
};

// The server's worlds, by name, and the threads that run them. Any thread may call anything.
class Worlds : public ModelUsers {
 public:
  struct Options {
    int threads = 2;                      // --threads
    size_t max_worlds = 1000;             // --max-worlds
    double max_tick_hz = 1000;            // --max-tick-hz
    uint64_t max_step_ticks = 1'000'000;  // --max-step-ticks
    size_t max_queued_requests = 10'000;  // --max-queued-requests: for one world.
    size_t max_contact_pairs = 250'000;   // --max-contact-pairs
    OctreeOptions octree;  // --octree-leaf-size, --octree-max-depth: for a world that names none.
    WorldLimits limits;
  };

  // Gets the host on its strand; or else an error, on any thread. It is called exactly once.
  using Visitor = absl::AnyInvocable<void(absl::StatusOr<WorldHost*>)>;

  // `models` outlives this.
  Worlds(const ModelLibrary& models, const Options& options);
  // Closes every world, and waits for their tasks.
  ~Worlds() override;

  // A later Visit finds the world with its clock set.
  absl::Status Create(const NewWorld& world);
  absl::Status Delete(std::string_view name);

  // The way for a request to reach a world. It is refused if too many are waiting there.
  void Visit(std::string_view name, Visitor visitor);

  // Up to `count` worlds whose names sort after `after`.
  std::vector<WorldSummary> List(std::string_view after, size_t count) const;

  // Runs slow work for a request off every strand.
  void RunAside(Task task) { loop_->Post(std::move(task)); }

  // Ends every world's streams, and refuses all that comes after.
  void CloseAll();

  const Options& options() const { return options_; }

  void FindUser(const std::string& name,
                std::function<void(std::optional<std::string>)> done) override;
  void Rebind(ModelRef model, std::function<void()> done) override;

 private:
  absl::Status Validate(const NewWorld& world) const;
  absl::StatusOr<std::shared_ptr<WorldHost>> Find(std::string_view name) const;
  // Calls `visit` on each world's strand, and then `done`.
  void VisitAll(const std::function<void(WorldHost&)>& visit, std::function<void()> done);

  const ModelLibrary& models_;
  const Options options_;
  Workers workers_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<WorldHost>, std::less<>> hosts_;
  bool closed_ = false;

  std::unique_ptr<EventLoop> loop_;  // Last, so that its tasks end before the rest goes.
};

}  // namespace orrery::server
