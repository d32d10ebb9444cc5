// Durable storage for models, environments, worlds and secrets. A store treats them as bytes, whose
// meaning is in proto/orrery/stored/stored.proto. tests/server/store/contract.h says how one must
// behave.

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::server {

// Covers the tables and stored.proto. It rises when an earlier Orrery would misread or lose what a
// later one writes, and every later Orrery opens every earlier format.
inline constexpr uint32_t kStoreFormat = 2;

// What is known of a model without reading its files.
struct ModelHeader {
  bool deleted() const { return hash.empty(); }

  bool operator==(const ModelHeader&) const = default;

  std::string name;
  uint64_t revision = 0;  // A deleted model keeps its header, so that no revision comes twice.
  std::string hash;
  std::string summary;
};

// kCompiled is in the form that assets::PackModel gives, and kSource is a stored.ModelSource.
enum class ModelFile { kCompiled, kSource };

// What is known of an environment without reading its file.
struct EnvironmentHeader {
  bool operator==(const EnvironmentHeader&) const = default;

  std::string name;
  std::string hash;
  uint64_t width = 0;
  uint64_t height = 0;
};

struct StoredEnvironment {
  EnvironmentHeader header;
  std::string file;  // Radiance .hdr, of a few megabytes at most.
};

// The part of a Store that holds environments.
class EnvironmentStore {
 public:
  virtual ~EnvironmentStore() = default;

  // The first `count` by name, from the name `first` on.
  virtual absl::StatusOr<std::vector<EnvironmentHeader>> ListEnvironments(std::string_view first,
                                                                          uint64_t count) = 0;
  // NOT_FOUND if there is none.
  virtual absl::StatusOr<StoredEnvironment> ReadEnvironment(std::string_view name) = 0;
  // Adds an environment, or replaces the one of that name.
  virtual absl::Status PutEnvironment(const StoredEnvironment& environment) = 0;
  // Deleting one that is gone already is not an error.
  virtual absl::Status DeleteEnvironment(std::string_view name) = 0;
};

// The right to write one world. A world that is deleted and made again has another id, and one that
// another server has taken over has another epoch, so in either case a late write fails.
struct WorldKey {
  bool operator==(const WorldKey&) const = default;

  std::string name;
  uint64_t id = 0;     // Below 2^63.
  uint64_t epoch = 0;  // It stays 0 unless servers share the store.
};

// A piece of a world's history. The numbers of a world's chunks rise from 1.
struct HistoryRecord {
  uint64_t number = 0;
  std::string bytes;  // A stored.HistoryChunk.
};

// A world is a log of entries, numbered from 1 without gaps.
struct LogEntry {
  WorldKey world;
  uint64_t sequence = 0;
  std::vector<std::string> parts;  // At least one. They are stored all or none.

  // These change the world's history in the same commit. Compaction leaves the history as it is.
  std::vector<HistoryRecord> history;
  uint64_t history_start = 0;  // The chunks with lower numbers are deleted.
};

// Any thread may call anything. Calls block, and a change is all or nothing, and proof against a
// crash or a power cut when its call returns. Reads do not wait for writes.
//
// Trouble with the medium is UNAVAILABLE, after which the change may be tried again. Damage is
// DATA_LOSS.
class Store : public EnvironmentStore {
 public:
  // The secret of this name. If there is none, `fresh` becomes it.
  virtual absl::StatusOr<std::string> Secret(std::string_view name, std::string_view fresh) = 0;

  // By name.
  virtual absl::StatusOr<std::vector<ModelHeader>> ListModels() = 0;
  // For a name that was never used, that of a deleted model with the revision 0.
  virtual absl::StatusOr<ModelHeader> HeaderOf(std::string_view name) = 0;
  // NOT_FOUND unless that is the model's present revision.
  virtual absl::StatusOr<std::string> ReadModel(std::string_view name, uint64_t revision,
                                                ModelFile file) = 0;
  // Adds a model, or replaces the one of that name. ABORTED unless its revision is a new one.
  virtual absl::Status PutModel(const ModelHeader& header, std::string_view compiled,
                                std::string_view source) = 0;
  // Replaces what was made from a model's source. ABORTED unless that is its present revision.
  virtual absl::Status PutCompiled(const ModelHeader& header, std::string_view compiled) = 0;
  virtual absl::Status DeleteModel(std::string_view name) = 0;

  // By name.
  virtual absl::StatusOr<std::vector<WorldKey>> ListWorlds() = 0;

  // Commits entries together, and returns a status for each. One that is not the next of its
  // world is ABORTED, and the others are still stored. Entry 1 adds the world. The latest may be
  // sent again, and changes nothing.
  virtual absl::StatusOr<std::vector<absl::Status>> Append(
      std::span<const LogEntry* const> entries) = 0;

  // Visits the parts of a world's entries in order, as they stood at one moment.
  using PartVisitor = absl::FunctionRef<absl::Status(uint64_t sequence, std::string_view part)>;
  virtual absl::Status ReadWorld(const WorldKey& world, PartVisitor visit) = 0;

  // Visits the chunks of a world's history in order. One that is damaged comes with no bytes.
  using ChunkVisitor = absl::FunctionRef<absl::Status(uint64_t number, std::string_view bytes)>;
  virtual absl::Status ReadHistory(const WorldKey& world, ChunkVisitor visit) = 0;

  // Puts `checkpoint` in the place of every entry up to its sequence, and that one.
  virtual absl::Status Compact(const LogEntry& checkpoint) = 0;

  // Deleting a world that is gone already is not an error.
  virtual absl::Status DeleteWorld(const WorldKey& world) = 0;
};

}  // namespace orrery::server
