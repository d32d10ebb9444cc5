#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "server/cluster/world_directory.h"
#include "server/host/models/model_library.h"

namespace orrery::pod {
class AnnounceRequest;
class CheckUnusedRequest;
class CheckUnusedResponse;
class PreserveRequest;
}  // namespace orrery::pod

namespace orrery::server {

class Worlds;

// Keeps the pods' model libraries alike. The pod that changes a model tells the others before it
// answers, so the change holds wherever the next call lands. A pod that misses the announcement
// finds the change in the database. Thread-safe.
class SharedModels final : public ModelSharers {
 public:
  using Done = absl::AnyInvocable<void(absl::Status)>;

  // `changes` counts the model changes so far. The library is opened after this, so it will have
  // those.
  SharedModels(ModelLibrary& library, const Worlds& worlds, LeaseTable& lease_table,
               WorldDirectory& directory, uint64_t changes);

  absl::Status CheckUnused(const std::string& name, DeletionId deletion) override;
  void Preserve(const std::string& name) override;
  void Announce(const std::string& name, DeletionId deletion) override;

  // Takes in every change so far. It blocks.
  absl::Status CatchUp();
  // Does the same on another thread, if `changes` is more than this pod has seen.
  void CatchUpInBackground(uint64_t changes);

  // These answer another pod's calls of the above. They call `done` on another thread, and their
  // arguments must live until then.
  void Answer(const pod::CheckUnusedRequest& request, pod::CheckUnusedResponse* response,
              Done done);
  void Answer(const pod::PreserveRequest& request, Done done);
  void Answer(const pod::AnnounceRequest& request, Done done);

 private:
  ModelLibrary& library_;
  const Worlds& worlds_;
  LeaseTable& lease_table_;
  WorldDirectory& directory_;

  std::mutex catching_up_;
  std::atomic<uint64_t> seen_;
  std::atomic<bool> catch_up_posted_ = false;

  std::unique_ptr<EventLoop> loop_;
};

}  // namespace orrery::server
