#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "server/cluster/directory.h"
#include "server/host/models/model_library.h"

namespace orrery::server {

// Keeps the pods' model libraries alike. The pod that changes a model tells the others before it
// answers, so the change holds wherever the next call lands. One that misses the news finds it in
// the database. Thread-safe.
class SharedModels final : public ModelSharers {
 public:
  // The library is about to be opened, and so will have the first `changes`.
  SharedModels(ModelLibrary& library, Ledger& ledger, Directory& directory, uint64_t changes);

  absl::Status CheckUnused(const std::string& name, DeletionId deletion) override;
  void Announce(const std::string& name, DeletionId deletion) override;

  // Takes in every change so far. It blocks.
  absl::Status CatchUp();
  // The same aside, if there have been more changes than it has seen.
  void Notice(uint64_t changes);

  // Runs work for another pod, on a thread that may block.
  void Post(absl::AnyInvocable<void(ModelLibrary&)> work);

 private:
  ModelLibrary& library_;
  Ledger& ledger_;
  Directory& directory_;

  std::mutex catching_up_;
  std::atomic<uint64_t> seen_;
  std::atomic<bool> noticed_ = false;

  std::unique_ptr<EventLoop> loop_;
};

}  // namespace orrery::server
