#include "server/host/models/model_cache.h"

#include <algorithm>
#include <future>

#include "assets/compiled/compiled.h"
#include "assets/packed/packed_model.h"
#include "server/host/models/summary.h"
#include "server/log/log.h"
#include "server/store/store.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxRememberedDeletions = 100'000;

absl::Status NoSuchModel(std::string_view name) {
  return NotFound("MODEL_NOT_FOUND",
                  "there is no model %s; upload one with `orrery model add` or PUT /v1/models/NAME",
                  Quoted(name));
}

std::shared_ptr<const std::string> Shared(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

ModelRef Named(const std::string& name, uint64_t revision, const ImportedModel& imported) {
  return std::make_shared<const NamedModel>(
      NamedModel{name, revision, imported.hash, imported.model});
}

}  // namespace

absl::Status ModelCache::Open() {
  if (store_ == nullptr) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(std::vector<ModelHeader> headers, store_->ListModels());
  const std::lock_guard lock(mutex_);
  for (ModelHeader& header : headers) {
    if (header.deleted()) {
      MarkDeleted(header.name, header.revision);
    } else {
      records_.emplace_hint(
          records_.end(), std::move(header.name),
          Record{{header.revision, header.hash}, Shared(std::move(header.summary))});
    }
  }
  return absl::OkStatus();
}

size_t ModelCache::size() const {
  const std::lock_guard lock(mutex_);
  return records_.size();
}

absl::StatusOr<ModelCache::Version> ModelCache::VersionOf(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(name);
  if (found == records_.end()) return NoSuchModel(name);
  return found->second.version;
}

std::vector<std::shared_ptr<const std::string>> ModelCache::List(std::string_view after,
                                                                 size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const std::string>> page;
  for (auto it = records_.upper_bound(after); it != records_.end() && page.size() < count; ++it) {
    page.push_back(it->second.summary);
  }
  return page;
}

absl::StatusOr<ModelCache::Entry> ModelCache::Peek(std::string_view name) {
  std::vector<ModelRef> dropped;  // Freed outside the lock, for which ticks wait.
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(name);
  if (found == records_.end() || IsHidden(name)) return NoSuchModel(name);
  const Record& record = found->second;
  Entry entry{record.model.lock(), record.summary};
  if (entry.model && !record.unstored) dropped = recent_.Use(entry.model, record.bytes);
  return entry;
}

absl::StatusOr<ModelCache::Entry> ModelCache::Find(std::string_view name) {
  ModelRef loaded;  // Held until Peek has seen it.
  while (true) {
    ORRERY_ASSIGN_OR_RETURN(Entry entry, Peek(name));
    if (entry.model) return entry;
    ORRERY_ASSIGN_OR_RETURN(const Version version, VersionOf(name));
    absl::StatusOr<ModelRef> model = Load(std::string(name), version);
    if (model.ok()) {
      loaded = *std::move(model);
      continue;
    }
    // It may have been replaced or deleted, here or by another server.
    if (absl::IsNotFound(model.status())) Reread(std::string(name)).IgnoreError();
    if (IsAt(name, version.revision)) return Within("model " + Quoted(name), model.status());
  }
}

absl::StatusOr<ModelCache::SourceRef> ModelCache::SourceOf(std::string_view name,
                                                           uint64_t revision) const {
  {
    const std::lock_guard lock(mutex_);
    const auto found = records_.find(name);
    if (found == records_.end()) return NoSuchModel(name);
    if (found->second.version.revision != revision) {
      return FailedPrecondition("MODEL_CHANGED", "model %s has just changed; retry", Quoted(name));
    }
    if (found->second.unstored) return found->second.source;
  }
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes,
                          store_->ReadModel(name, revision, ModelFile::kSource));
  ORRERY_ASSIGN_OR_RETURN(ModelSource source, ModelSource::Parse(bytes));
  return std::make_shared<const ModelSource>(std::move(source));
}

absl::StatusOr<ModelCache::Entry> ModelCache::Put(const std::string& name, uint64_t revision,
                                                  const ImportedModel& imported, SourceRef source) {
  const ModelRef model = Named(name, revision, imported);
  const size_t bytes = imported.compiled.size();
  Entry entry{model, Shared(Summarize(*model, bytes, &source->request))};
  Record record{{revision, model->hash}, entry.summary, model, bytes};

  std::string packed;
  if (store_ != nullptr) {
    ORRERY_ASSIGN_OR_RETURN(packed, assets::PackModel(*imported.model));
  }

  const std::lock_guard storing(storing_);
  if (store_ != nullptr) {
    ORRERY_RETURN_IF_ERROR(store_->PutModel({name, revision, model->hash, *entry.summary}, packed,
                                            source->Serialize()));
  } else {
    record.unstored = model;
    record.source = std::move(source);
  }

  std::vector<ModelRef> dropped;
  const std::lock_guard lock(mutex_);
  if (!record.unstored) dropped = recent_.Use(model, bytes);
  dropped.push_back(Replace(name, std::move(record)));
  return entry;
}

ModelRef ModelCache::PutBuiltin(const std::string& name, const ImportedModel& imported) {
  const std::lock_guard storing(storing_);
  if (const absl::StatusOr<Version> present = VersionOf(name); present.ok() && !present->builtin) {
    return nullptr;
  }
  ModelRef model = Named(name, NextRevision(name), imported);
  const size_t bytes = imported.compiled.size();
  const auto summary = Shared(Summarize(*model, bytes, nullptr));

  ModelRef replaced;
  const std::lock_guard lock(mutex_);
  replaced = Replace(name, {{model->revision, model->hash, true}, summary, model, bytes, model});
  return model;
}

absl::Status ModelCache::Remove(const std::string& name) {
  const std::lock_guard storing(storing_);
  ORRERY_ASSIGN_OR_RETURN(const Version version, VersionOf(name));
  if (store_ != nullptr) ORRERY_RETURN_IF_ERROR(store_->DeleteModel(name));

  ModelRef removed;
  const std::lock_guard lock(mutex_);
  removed = MarkDeleted(name, version.revision);
  return absl::OkStatus();
}

void ModelCache::Hide(const std::string& name, DeletionId deletion, WallClock::time_point until) {
  const std::lock_guard lock(mutex_);
  hidden_until_[{name, deletion}] = until;
}

void ModelCache::Unhide(const std::string& name, DeletionId deletion) {
  const std::lock_guard lock(mutex_);
  hidden_until_.erase({name, deletion});
}

absl::StatusOr<bool> ModelCache::Reread(const std::string& name) {
  if (store_ == nullptr) return false;
  const std::lock_guard storing(storing_);
  ORRERY_ASSIGN_OR_RETURN(ModelHeader header, store_->HeaderOf(name));
  const Version present = VersionOf(name).value_or(Version());
  // A deleted model keeps its revision, and a built-in one that follows it has the next.
  const bool known = header.deleted() ? header.revision == 0 || header.revision < present.revision
                                      : header.revision == present.revision && !present.builtin;
  if (known) return false;

  ModelRef earlier;
  const std::lock_guard lock(mutex_);
  earlier =
      header.deleted()
          ? MarkDeleted(name, header.revision)
          : Replace(name, {{header.revision, header.hash}, Shared(std::move(header.summary))});
  return earlier != nullptr && !header.deleted();
}

absl::StatusOr<ModelRef> ModelCache::Load(const std::string& name, const Version& version) {
  const absl::StatusOr<std::string> packed =
      store_->ReadModel(name, version.revision, ModelFile::kCompiled);
  if (!packed.ok() && !absl::IsDataLoss(packed.status())) return packed.status();
  const auto unpacked = packed.ok() ? assets::UnpackModel(*packed) : packed.status();
  if (absl::IsResourceExhausted(unpacked.status())) return unpacked.status();
  if (!unpacked.ok()) {
    LogInfo("model %s is imported again from its source: %s", name, unpacked.status().message());
    ORRERY_ASSIGN_OR_RETURN(const SourceRef source, SourceOf(name, version.revision));
    ORRERY_ASSIGN_OR_RETURN(const ImportedModel imported, RunImport(*importer_, source));
    return StoreAgain(name, version, imported, *source);
  }

  // Render workers and clients rely on the hash, and another JPEG library could change the pixels.
  const assets::CompiledDigest digest = assets::DigestOf(**unpacked);
  if (digest.hash != version.hash) {
    ORRERY_ASSIGN_OR_RETURN(const SourceRef source, SourceOf(name, version.revision));
    return StoreAgain(name, version,
                      {*unpacked, assets::SaveCompiledModel(**unpacked), digest.hash}, *source);
  }

  ModelRef model = Named(name, version.revision, {.model = *unpacked, .hash = digest.hash});
  const std::lock_guard lock(mutex_);
  const auto found = records_.find(name);
  if (found == records_.end() || found->second.version.revision != version.revision) return nullptr;
  // Another thread may have been quicker, and there must be only one.
  if (ModelRef first = found->second.model.lock()) return first;
  found->second.model = model;
  found->second.bytes = digest.bytes;
  return model;
}

// The model keeps its revision, because nothing was uploaded, though its hash may change.
absl::StatusOr<ModelRef> ModelCache::StoreAgain(const std::string& name, const Version& version,
                                                const ImportedModel& imported,
                                                const ModelSource& source) {
  ModelRef model = Named(name, version.revision, imported);
  const size_t bytes = imported.compiled.size();
  const auto summary = Shared(Summarize(*model, bytes, &source.request));
  ORRERY_ASSIGN_OR_RETURN(const std::string packed, assets::PackModel(*imported.model));

  const std::lock_guard storing(storing_);
  if (!IsAt(name, version.revision)) return nullptr;
  const absl::Status stored =
      store_->PutCompiled({name, version.revision, model->hash, *summary}, packed);
  if (!stored.ok())
    LogWarning("model %s keeps its earlier form in the store: %s", name, stored.message());

  const std::lock_guard lock(mutex_);
  const auto found = records_.find(name);
  if (found == records_.end()) return nullptr;
  if (ModelRef first = found->second.model.lock()) return first;
  found->second = {{version.revision, model->hash}, summary, model, bytes};
  return model;
}

bool ModelCache::IsAt(std::string_view name, uint64_t revision) const {
  const absl::StatusOr<Version> version = VersionOf(name);
  return version.ok() && version->revision == revision;
}

uint64_t ModelCache::NextRevision(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (const auto record = records_.find(name); record != records_.end()) {
    return record->second.version.revision + 1;
  }
  const auto deleted = deleted_revisions_.find(name);
  return (deleted != deleted_revisions_.end() ? deleted->second : forgotten_revision_) + 1;
}

bool ModelCache::IsHidden(std::string_view name) {
  std::erase_if(hidden_until_, [](const auto& hiding) { return hiding.second < WallClock::now(); });
  return std::ranges::any_of(hidden_until_,
                             [&](const auto& hiding) { return hiding.first.first == name; });
}

ModelRef ModelCache::Replace(const std::string& name, Record record) {
  deleted_revisions_.erase(name);
  std::swap(records_[name], record);
  ModelRef replaced = record.model.lock();
  recent_.Drop(replaced.get());
  return replaced;
}

ModelRef ModelCache::MarkDeleted(const std::string& name, uint64_t revision) {
  ModelRef removed = Replace(name, {});
  records_.erase(name);
  if (deleted_revisions_.size() == kMaxRememberedDeletions) {
    const auto forgotten = deleted_revisions_.extract(deleted_revisions_.begin());
    forgotten_revision_ = std::max(forgotten_revision_, forgotten.mapped());
  }
  deleted_revisions_[name] = revision;
  return removed;
}

absl::StatusOr<ImportedModel> RunImport(Importer& importer, const ModelCache::SourceRef& source,
                                        const std::stop_token& stop) {
  std::promise<absl::StatusOr<ImportedModel>> promise;
  auto result = promise.get_future();
  ORRERY_ASSIGN_OR_RETURN(const Importer::Ticket ticket,
                          importer.Submit({source, &source->request},
                                          [promise = std::move(promise)](auto imported) mutable {
                                            promise.set_value(std::move(imported));
                                          }));
  const std::stop_callback on_stop(stop, [&] { importer.Cancel(ticket); });
  return result.get();
}

}  // namespace orrery::server
