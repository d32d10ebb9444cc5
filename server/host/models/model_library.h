#pragma once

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

#include "server/host/models/model_users.h"
#include "server/import/pipeline/request.h"
#include "sim/model/model.h"

namespace orrery::server {

class Importer;

// The models that every world shares, by name. Any thread may call anything.
//
// Reads are quick. A change blocks until it is complete, for as long as an import and a visit to
// every world take, so it must not be made on a world's strand or in a gRPC callback. Changes to
// one name happen one at a time.
class ModelLibrary {
 public:
  struct Options {
    size_t max_models = 100'000;  // --max-models: built-in ones aside.
  };

  using Markers = std::vector<ImportRequest::ClipMarker>;

  // A model and where it came from.
  struct Entry {
    ModelRef model;
    size_t compiled_bytes = 0;
    std::shared_ptr<const ImportRequest> source;  // Null for a built-in model.
    // The source's markers, by the upload that brought them: the model's, then each clip file's.
    std::vector<Markers> markers_by_file;
  };

  // A library without an importer, for built-in models alone.
  ModelLibrary() = default;
  // `importer` outlives the library.
  ModelLibrary(Importer& importer, Options options) : importer_(&importer), options_(options) {}

  // Says whom changes concern. Call it before the first change; `users` outlives the last one.
  void SetUsers(ModelUsers* users) { users_ = users; }

  absl::StatusOr<ModelRef> Find(std::string_view name) const;
  absl::StatusOr<Entry> FindEntry(std::string_view name) const;
  // Up to `count` models whose names sort after `after`.
  std::vector<Entry> List(std::string_view after, size_t count) const;

  // Adds a model of the server's own. An upload of the same name hides it until that is deleted.
  void AddBuiltin(const std::string& name, std::shared_ptr<const Model> model);

  // Imports a model, or replaces one and waits until its users have the new revision. Sending what
  // the model was made from changes nothing, and neither does a failure.
  absl::StatusOr<Entry> Put(const std::string& name, ImportRequest source,
                            const std::stop_token& stop = {});

  // The same for a file whose clips are added to an uploaded model. It takes the place of an
  // earlier one with its clip name or, without one, with its filename or bytes.
  absl::StatusOr<Entry> AddClips(const std::string& name, ImportRequest::ClipFile file,
                                 Markers markers, const std::stop_token& stop = {});

  // Refuses a model that is in use.
  absl::Status Delete(const std::string& name);

 private:
  class Turn;

  template <typename Value>
  using ByName = std::map<std::string, Value, std::less<>>;

  absl::StatusOr<Entry> Import(const std::string& name, ImportRequest source,
                               std::vector<Markers> markers_by_file, const std::stop_token& stop);
  Entry Publish(NamedModel model, Entry entry);
  void PublishBuiltin(const std::string& name, std::shared_ptr<const Model> model);
  void RememberDeleted(const NamedModel& model);  // With the mutex held.
  absl::Status CheckRoom() const;
  absl::Status CheckUnused(const std::string& name) const;

  Importer* importer_ = nullptr;
  Options options_;
  ModelUsers* users_ = nullptr;

  mutable std::mutex mutex_;
  ByName<Entry> entries_;
  ByName<std::shared_ptr<const Model>> builtins_;
  ByName<uint64_t> deleted_revisions_;  // The last revision of each name that was deleted.
  uint64_t forgotten_revision_ = 0;     // The highest that was dropped from there to bound it.
  std::set<std::string> changing_;
  std::condition_variable turn_ended_;
};

}  // namespace orrery::server
