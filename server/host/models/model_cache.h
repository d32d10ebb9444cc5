#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <mutex>

#include "server/host/common/event_loop.h"
#include "server/host/imports/importer.h"
#include "server/host/models/model_library.h"
#include "server/host/models/recent_models.h"

namespace orrery::server {

// The library's models in memory, in front of the store. It holds every model's summary, and a
// model itself only while it is in use or was used lately. Without a store it holds them all.
//
// Any thread may call anything, but changes to one name come one at a time.
class ModelCache {
 public:
  using Entry = ModelLibrary::Entry;
  using SourceRef = std::shared_ptr<const ModelSource>;

  // What is known of a model without loading it.
  struct Version {
    uint64_t revision = 0;
    std::string hash;
    bool builtin = false;
  };

  // Either pointer may be null, but a store needs an importer.
  ModelCache(Importer* importer, Store* store, size_t max_cache_bytes)
      : importer_(importer), store_(store), recent_(max_cache_bytes) {}

  // Reads the headers of the store's models.
  absl::Status Open();

  size_t size() const;
  absl::StatusOr<Version> VersionOf(std::string_view name) const;
  std::vector<std::shared_ptr<const std::string>> List(std::string_view after, size_t count) const;

  // Its `model` is null if that is not in memory.
  absl::StatusOr<Entry> Peek(std::string_view name);
  // These two read the store if they must.
  absl::StatusOr<Entry> Find(std::string_view name);
  absl::StatusOr<SourceRef> SourceOf(std::string_view name, uint64_t revision) const;

  uint64_t NextRevision(const std::string& name) const;
  // Adds or replaces a model, durably. ABORTED if another server has made that revision meanwhile.
  absl::StatusOr<Entry> Put(const std::string& name, uint64_t revision,
                            const ImportedModel& imported, SourceRef source);
  // A built-in model is not stored. Null if an upload has the name.
  ModelRef PutBuiltin(const std::string& name, const ImportedModel& imported);
  absl::Status Remove(const std::string& name);

  // While any deletion hides a name, no revision of it can be found.
  void Hide(const std::string& name, DeletionId deletion, WallClock::time_point until);
  void Unhide(const std::string& name, DeletionId deletion);

  // Reads a model's header again, because another server may have changed it. Returns whether a
  // model in memory is now out of date.
  absl::StatusOr<bool> Reread(const std::string& name);

 private:
  struct Record {
    Version version;
    std::shared_ptr<const std::string> summary;
    std::weak_ptr<const NamedModel> model;
    size_t bytes = 0;  // Known once it has been in memory.
    // Set for a model that is in no store, and so must stay in memory.
    ModelRef unstored;
    SourceRef source;
  };

  template <typename Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  // Null if the model has changed meanwhile.
  absl::StatusOr<ModelRef> Load(const std::string& name, const Version& version);
  absl::StatusOr<ModelRef> StoreAgain(const std::string& name, const Version& version,
                                      const ImportedModel& imported, const ModelSource& source);
  bool IsAt(std::string_view name, uint64_t revision) const;

  // With `mutex_` held.
  bool IsHidden(std::string_view name);
  // These two return the model that was there, for the caller to free outside the lock.
  ModelRef Replace(const std::string& name, Record record);
  ModelRef MarkDeleted(const std::string& name, uint64_t revision);

  Importer* const importer_;
  Store* const store_;

  // Held from a write to the store until memory agrees with it. Ticks never take this mutex.
  std::mutex storing_;

  mutable std::mutex mutex_;
  ByName<Record> records_;
  RecentModels recent_;
  std::map<std::pair<std::string, DeletionId>, WallClock::time_point> hidden_until_;
  ByName<uint64_t> deleted_revisions_;  // The last revision of each name that was deleted.
  uint64_t forgotten_revision_ = 0;     // The highest revision evicted from that map.
};

// Waits for one import.
absl::StatusOr<ImportedModel> RunImport(Importer& importer, const ModelCache::SourceRef& source,
                                        const std::stop_token& stop = {});

}  // namespace orrery::server
