#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "server/host/models/earlier_revisions.h"
#include "server/host/models/model_source.h"
#include "server/host/models/model_users.h"
#include "sim/model/model.h"

namespace orrery::server {

class EventLoop;
class Importer;
class ModelCache;
class Store;

// The models that every world shares, by name. Any thread may call anything.
//
// Reads are quick, except that a stored model is read from the disk when it is first needed. Load
// does that on another thread. A change blocks until it is complete, for as long as an import and a
// visit to every world take, so it must not be made on a world's strand or in a gRPC callback.
// Changes to one name happen one at a time.
class ModelLibrary {
 public:
  struct Options {
    size_t max_models = 100'000;               // --max-models: built-in ones aside.
    size_t max_cache_bytes = size_t{1} << 30;  // --max-model-cache-bytes
  };

  using Markers = ModelSource::Markers;

  struct Entry {
    ModelRef model;
    std::shared_ptr<const std::string> summary;  // A serialised v1.ModelInfo, without its nodes.
  };

  // A library without an importer, for built-in models alone.
  ModelLibrary();
  // `importer` and `store` outlive the library. Without a store, models are in memory only.
  ModelLibrary(Importer& importer, Options options, Store* store = nullptr);
  ~ModelLibrary();

  // Learns which models the store has, and loads none. Call it before anything else.
  absl::Status Open();
  // Waits for every Load. None may follow.
  void FinishLoading();

  // Sets who is told of changes. Call these before the first change; `users` outlives the last one.
  void SetUsers(ModelUsers* users) { users_ = users; }
  void SetSharers(ModelSharers* sharers) { sharers_ = sharers; }

  absl::StatusOr<ModelRef> Find(std::string_view name) const;
  absl::StatusOr<Entry> FindEntry(std::string_view name) const;
  // Worlds add to these, although they may not change the library.
  EarlierRevisions& earlier_revisions() const { return earlier_revisions_; }
  // Null for a built-in model.
  absl::StatusOr<std::shared_ptr<const ModelSource>> SourceOf(const NamedModel& model) const;
  // The summaries of up to `count` models whose names sort after `after`.
  std::vector<std::shared_ptr<const std::string>> List(std::string_view after, size_t count) const;

  // Gives `done` those of the named models that exist: at once if they are in memory, and otherwise
  // on another thread. While they are held, finding them is quick.
  using Loaded = absl::AnyInvocable<void(absl::StatusOr<std::vector<ModelRef>>)>;
  void Load(std::vector<std::string> names, Loaded done) const;

  // Adds a model of the server's own. An upload of the same name hides it until that is deleted.
  void AddBuiltin(const std::string& name, std::shared_ptr<const Model> model);

  // Imports a model, or replaces one and waits until its users have the new revision. Sending what
  // the model was made from changes nothing, and neither does a failure.
  absl::StatusOr<Entry> Put(const std::string& name, assets::ImportRequest upload,
                            const std::stop_token& stop = {});

  // The same for a file whose clips are added to an uploaded model. It takes the place of an
  // earlier one with its clip name or, without one, with its filename or bytes.
  absl::StatusOr<Entry> AddClips(const std::string& name,
                                 const assets::ImportRequest::ClipFile& file,
                                 const Markers& markers, const std::stop_token& stop = {});

  // Refuses a model that is in use.
  absl::Status Delete(const std::string& name);

  // For a store that servers share. All three block.

  // Reads another server's change to a model, and waits until this server's entities have it.
  absl::Status Refresh(const std::string& name);
  // Fails if an entity on this server uses the model. Unless `deletion` is 0, it also hides the
  // model from new users until Reveal, or until a time limit.
  absl::Status CheckUnused(const std::string& name, DeletionId deletion);
  // Waits until the histories on this server have stored their copies of a model.
  void Preserve(const std::string& name) const;
  // Refreshes, and ends `deletion`.
  absl::Status Reveal(const std::string& name, DeletionId deletion);

 private:
  class NameLock;

  using SourceRef = std::shared_ptr<const ModelSource>;
  // `revision` is the one that a new model would have.
  using Edit = absl::FunctionRef<absl::StatusOr<Entry>(uint64_t revision)>;

  absl::StatusOr<Entry> Change(const std::string& name, Edit edit);
  // `previous` is the source of the present revision, if there is one.
  absl::StatusOr<Entry> Import(const std::string& name, uint64_t revision, const SourceRef& source,
                               const SourceRef& previous, const std::stop_token& stop);
  void PublishBuiltin(const std::string& name);
  void RebindUsers(const ModelRef& model) const;
  absl::Status CheckRoom() const;

  Importer* importer_ = nullptr;
  Options options_;
  ModelUsers* users_ = nullptr;
  ModelSharers* sharers_ = nullptr;

  const std::unique_ptr<ModelCache> cache_;
  mutable EarlierRevisions earlier_revisions_;

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Model>> builtins_;
  std::set<std::string> changing_;
  std::condition_variable name_unlocked_;

  // Refresh takes this and no NameLock, or two servers that change one name would deadlock.
  std::mutex refreshing_;
  std::set<std::string> outdated_;  // Models whose users may have an earlier revision.

  std::unique_ptr<EventLoop> loader_;  // Null without a store.
};

}  // namespace orrery::server
