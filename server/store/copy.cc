#include "server/store/copy.h"

#include "server/secrets/secrets.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

absl::Status CopyModel(Store& from, Store& to, const ModelHeader& header) {
  if (header.deleted()) {
    ORRERY_RETURN_IF_ERROR(to.PutModel(header, "", ""));
    return to.DeleteModel(header.name);
  }
  ORRERY_ASSIGN_OR_RETURN(const std::string source,
                          from.ReadModel(header.name, header.revision, ModelFile::kSource));
  // One that is damaged is made again from the source when it is needed.
  const auto compiled = from.ReadModel(header.name, header.revision, ModelFile::kCompiled);
  if (absl::IsUnavailable(compiled.status())) return compiled.status();
  return to.PutModel(header, compiled.value_or(""), source);
}

absl::Status CopyEnvironments(Store& from, Store& to) {
  ORRERY_ASSIGN_OR_RETURN(const auto headers, from.ListEnvironments("", INT64_MAX));
  for (const EnvironmentHeader& header : headers) {
    ORRERY_ASSIGN_OR_RETURN(const StoredEnvironment environment, from.ReadEnvironment(header.name));
    ORRERY_RETURN_IF_ERROR(to.PutEnvironment(environment));
  }
  return absl::OkStatus();
}

// Chunks come with entries, so each batch of them gets an entry that changes nothing.
absl::Status CopyHistory(Store& from, Store& to, const WorldKey& world, uint64_t last_sequence) {
  constexpr size_t kBatchBytes = 64 << 20;
  LogEntry entry{{world.name, world.id}, last_sequence, {""}};
  size_t bytes = 0;
  const auto commit = [&]() -> absl::Status {
    if (entry.history.empty()) return absl::OkStatus();
    ++entry.sequence;
    const LogEntry* const only = &entry;
    ORRERY_ASSIGN_OR_RETURN(const std::vector<absl::Status> verdicts, to.Append({&only, 1}));
    entry.history.clear();
    bytes = 0;
    return verdicts.front();
  };
  ORRERY_RETURN_IF_ERROR(from.ReadHistory(world, [&](uint64_t number, std::string_view chunk) {
    entry.history.push_back({number, std::string(chunk)});
    bytes += chunk.size();
    return bytes >= kBatchBytes ? commit() : absl::OkStatus();
  }));
  return commit();
}

// Its entries are numbered from 1 again, and committed together.
absl::Status CopyWorld(Store& from, Store& to, const WorldKey& world) {
  std::vector<LogEntry> entries;
  uint64_t last = 0;
  ORRERY_RETURN_IF_ERROR(from.ReadWorld(world, [&](uint64_t sequence, std::string_view part) {
    if (std::exchange(last, sequence) != sequence) {
      entries.push_back({{world.name, world.id}, entries.size() + 1});
    }
    entries.back().parts.emplace_back(part);
    return absl::OkStatus();
  }));
  std::vector<const LogEntry*> group;
  group.reserve(entries.size());
  for (const LogEntry& entry : entries) group.push_back(&entry);
  ORRERY_ASSIGN_OR_RETURN(const std::vector<absl::Status> verdicts, to.Append(group));
  ORRERY_RETURN_IF_ERROR(verdicts.back());
  return CopyHistory(from, to, world, entries.size());
}

absl::Status CheckUnused(Store& store) {
  ORRERY_ASSIGN_OR_RETURN(const std::vector<ModelHeader> models, store.ListModels());
  ORRERY_ASSIGN_OR_RETURN(const std::vector<WorldKey> worlds, store.ListWorlds());
  ORRERY_ASSIGN_OR_RETURN(const auto environments, store.ListEnvironments("", 1));
  if (models.empty() && worlds.empty() && environments.empty()) return absl::OkStatus();
  return AlreadyExists("BACKUP_EXISTS", "it has models or worlds already; give a new database");
}

}  // namespace

absl::Status CopyStore(Store& from, Store& to) {
  ORRERY_RETURN_IF_ERROR(CheckUnused(to));
  ORRERY_ASSIGN_OR_RETURN(const std::string key, from.Secret(kSigningKeyName, RandomHex(32)));
  ORRERY_ASSIGN_OR_RETURN(const std::string kept, to.Secret(kSigningKeyName, key));
  if (kept != key) {
    return AlreadyExists("BACKUP_EXISTS", "it has a signing key already; give a new database");
  }
  ORRERY_ASSIGN_OR_RETURN(const std::vector<ModelHeader> models, from.ListModels());
  for (const ModelHeader& header : models) ORRERY_RETURN_IF_ERROR(CopyModel(from, to, header));
  ORRERY_RETURN_IF_ERROR(CopyEnvironments(from, to));
  ORRERY_ASSIGN_OR_RETURN(const std::vector<WorldKey> worlds, from.ListWorlds());
  for (const WorldKey& world : worlds) {
    ORRERY_RETURN_IF_ERROR(Within("world " + Quoted(world.name), CopyWorld(from, to, world)));
  }
  return absl::OkStatus();
}

}  // namespace orrery::server
