#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "orrery/stored/stored.pb.h"
#include "server/store/store.h"
#include "sim/world/world.h"

namespace orrery::server {

// Finds the very revisions of models that a stored history names: in the library, or else among the
// history's own copies.
class HistoryModels {
 public:
  HistoryModels(Store& store, const WorldKey& world, ModelLookup find_model)
      : store_(store), world_(world), find_model_(find_model) {}

  absl::StatusOr<ModelRef> Find(const stored::ModelKey& key);
  // Null unless it has been found.
  ModelRef Known(const stored::ModelKey& key) const;

  // The revision with which to load the entities of a world that has `header`. It is the latest,
  // unless the world stopped before it had taken that in, and has a copy of the one that it used.
  absl::StatusOr<ModelRef> FindForEntities(const stored::WorldHeader& header,
                                           std::string_view name);
  // The latest revisions for which FindForEntities has given a copy.
  const std::vector<ModelRef>& replacements() const { return replacements_; }

  const std::vector<ModelRef>& from_library() const { return from_library_; }
  const std::vector<ModelRef>& copies() const { return copies_; }

 private:
  absl::Status ReadCopies();
  void AddCopy(const stored::HistoryChunk::RetiredModel& copy);

  Store& store_;
  const WorldKey& world_;
  const ModelLookup find_model_;
  std::map<std::pair<std::string, std::string>, ModelRef> models_;  // By name and hash.
  std::vector<ModelRef> from_library_;
  std::vector<ModelRef> copies_;
  std::vector<ModelRef> replacements_;
  bool has_copies_ = false;
};

}  // namespace orrery::server
