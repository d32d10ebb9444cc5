#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/models/model_users.h"
#include "server/host/worlds/world_host.h"
#include "server/store/store.h"

namespace orrery::server {

struct NewWorld {
  std::string name;
  double tick_hz = 30;
  OctreeOptions octree;
  ClockPatch clock;  // By default it runs, at the pace 1.
  IfExists if_exists = IfExists::kFail;
  uint64_t tick = 0;
};

absl::Status NoSuchWorld(std::string_view name);
absl::Status TooManyWorlds(size_t count);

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
    size_t compact_log_bytes = 4 << 20;   // --compact-log-bytes
    int max_exports = 4;                  // --max-exports
    OctreeOptions octree;  // --octree-leaf-size, --octree-max-depth: for a world that names none.
    WorldLimits limits;
    // Other servers use the store too. Worlds then come by Adopt, and one that is not here is
    // taken to have moved.
    bool shared = false;
  };

  // Gets the host on its strand; or else an error, on any thread. It is called exactly once.
  using Visitor = absl::AnyInvocable<void(absl::StatusOr<WorldHost*>)>;

  // `models` and `store` outlive this. Without a store, worlds are in memory only.
  Worlds(const ModelLibrary& models, const Options& options, Store* store = nullptr);
  // Closes every world, and waits for their tasks.
  ~Worlds() override;

  // Resumes the store's worlds, before any other is created. One that cannot be loaded is set
  // aside: it keeps its name and its place in the store, and answers every Visit with the cause.
  absl::Status Load();

  // A later Visit finds the world with its clock set. It is durable when its host says so.
  absl::Status Create(const NewWorld& world);
  // It blocks, so not on a strand or in a gRPC callback. RunBlocking is for those.
  absl::Status Delete(std::string_view name);
  // Whether it is here, and has not departed.
  bool Contains(std::string_view name) const;

  // Keeps the next world that is created with this name out of the store.
  void Withhold(std::string name);
  // Stores such a world after all, in one piece. It blocks. In a shared store, that is as by Found.
  absl::Status StoreWithheld(std::string_view name);

  // For a shared store. The first two block.

  // Stores a new world, for some server to adopt. ABORTED if the name is taken.
  absl::Status Found(const NewWorld& world);
  // Serves a stored world while `tenure` holds, or sets it aside. It returns once the world is
  // read, and calls `done` when that has reserved ids too. After an error, try again.
  using Adopted = absl::AnyInvocable<void(absl::StatusOr<std::shared_ptr<WorldHost>>)>;
  void Adopt(const WorldKey& key, std::shared_ptr<const Tenure> tenure, Adopted done);
  // Stops serving a world. Flush its host to learn when all of it is stored.
  void Dismiss(WorldHost& host);

  // The way for a request to reach a world. It is refused if too many are waiting there.
  void Visit(std::string_view name, Visitor visitor);
  // The same, once these models are in memory, so that the strand need not wait for the disk.
  void Visit(std::string name, std::vector<std::string> models, Visitor visitor);

  // Up to `count` worlds whose names sort after `after`.
  std::vector<WorldSummary> List(std::string_view after, size_t count) const;

  // Runs slow work for a request off every strand.
  void RunAside(Task task) { loop_->Post(std::move(task)); }
  // The same for work that waits for a world or for the store.
  void RunBlocking(Task task) { blocking_->Post(std::move(task)); }

  // Ends every world's streams, and refuses all that comes after.
  void CloseAll();
  // Tells of that, for a stream that belongs to no world.
  std::stop_token closing() const { return closing_.get_token(); }

  const Options& options() const { return options_; }

  void FindUser(const std::string& name,
                std::function<void(std::optional<std::string>)> done) override;
  void Rebind(ModelRef model, std::function<void()> done) override;

 private:
  absl::Status Validate(const NewWorld& world) const;
  std::shared_ptr<WorldHost> NewHost(const std::string& name, double tick_hz,
                                     const OctreeOptions& octree);
  std::shared_ptr<WorldHost> NewHost(const NewWorld& world);
  // `models` gets those that its entities have.
  absl::StatusOr<std::shared_ptr<WorldHost>> Resume(const WorldKey& key,
                                                    std::shared_ptr<const Tenure> tenure,
                                                    std::set<ModelRef>& models);
  std::shared_ptr<WorldHost> SetAside(const WorldKey& key, const absl::Status& cause);
  void Admit(const std::shared_ptr<WorldHost>& host, const std::set<ModelRef>& models);
  absl::Status StoreAndClose(WorldHost& host);
  absl::Status DeleteSetAside(const WorldHost& host);
  void Remove(const WorldHost& host);
  absl::StatusOr<std::shared_ptr<WorldHost>> Find(std::string_view name) const;
  // Calls `visit` on each world's strand, and `done` once every copy of `pending` is gone.
  using Pending = std::shared_ptr<void>;
  void VisitAll(const std::function<void(WorldHost&, const Pending& pending)>& visit,
                std::function<void()> done);

  const ModelLibrary& models_;
  const Options options_;
  Workers workers_;
  std::unique_ptr<Archive> archive_;  // Null without a store.

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<WorldHost>, std::less<>> hosts_;
  std::map<std::string, WorldKey> set_aside_;
  std::set<std::string> withheld_;
  bool closed_ = false;
  std::stop_source closing_;

  // Last, so that their tasks end before the rest goes.
  std::unique_ptr<EventLoop> loop_;
  std::unique_ptr<EventLoop> blocking_;
};

}  // namespace orrery::server
