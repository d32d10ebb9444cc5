#include "server/host/models/model_library.h"

#include <algorithm>
#include <future>
#include <utility>

#include "server/import/compiled/compiled.h"
#include "server/import/process/importer.h"
#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/base/names.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxRememberedDeletions = 100'000;
constexpr size_t kMaxClipFiles = 256;

absl::Status NoSuchModel(std::string_view name) {
  return NotFound("MODEL_NOT_FOUND",
                  "there is no model %s; upload one with `orrery model add` or PUT /v1/models/NAME",
                  Quoted(name));
}

absl::StatusOr<ImportedModel> RunImport(Importer& importer,
                                        std::shared_ptr<const ImportRequest> source,
                                        const std::stop_token& stop) {
  std::promise<absl::StatusOr<ImportedModel>> promise;
  auto result = promise.get_future();
  ORRERY_ASSIGN_OR_RETURN(
      const Importer::Ticket ticket,
      importer.Submit(std::move(source), [promise = std::move(promise)](auto imported) mutable {
        promise.set_value(std::move(imported));
      }));
  const std::stop_callback on_stop(stop, [&] { importer.Cancel(ticket); });
  return result.get();
}

// Whether `entry` began as `source`, whatever clips were added since.
bool IsMadeFrom(const ModelLibrary::Entry& entry, const ImportRequest& source) {
  return entry.source != nullptr && source.clip_files.empty() &&
         entry.source->filename == source.filename && entry.source->skinning == source.skinning &&
         entry.markers_by_file.front() == source.markers && entry.source->bytes == source.bytes;
}

bool HaveSameBytes(const ImportRequest& a, const ImportRequest& b) {
  constexpr auto kBytes = &ImportRequest::ClipFile::bytes;
  return a.bytes == b.bytes && std::ranges::equal(a.clip_files, b.clip_files, {}, kBytes, kBytes);
}

// Whether `file` is `earlier` sent again, perhaps edited.
bool Supersedes(const ImportRequest::ClipFile& file, const ImportRequest::ClipFile& earlier) {
  if (!file.name.empty() || !earlier.name.empty()) return file.name == earlier.name;
  return file.bytes == earlier.bytes ||
         (!file.filename.empty() && file.filename == earlier.filename);
}

}  // namespace

// The right to change one name, for as long as this object lives.
class ModelLibrary::Turn {
 public:
  Turn(ModelLibrary& library, const std::string& name) : library_(library), name_(name) {
    std::unique_lock lock(library.mutex_);
    library.turn_ended_.wait(lock, [&] { return !library.changing_.contains(name); });
    library.changing_.insert(name);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::lock_guard lock(library_.mutex_);
    library_.changing_.erase(name_);
    library_.turn_ended_.notify_all();
  }

 private:
  ModelLibrary& library_;
  const std::string& name_;
};

absl::StatusOr<ModelRef> ModelLibrary::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return NoSuchModel(name);
  return found->second.model;
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::FindEntry(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return NoSuchModel(name);
  return found->second;
}

std::vector<ModelLibrary::Entry> ModelLibrary::List(std::string_view after, size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> page;
  for (auto it = entries_.upper_bound(after); it != entries_.end() && page.size() < count; ++it) {
    page.push_back(it->second);
  }
  return page;
}

void ModelLibrary::AddBuiltin(const std::string& name, std::shared_ptr<const Model> model) {
  const Turn turn(*this, name);
  {
    const std::lock_guard lock(mutex_);
    builtins_[name] = model;
  }
  const absl::StatusOr<Entry> present = FindEntry(name);
  if (!present.ok() || present->source == nullptr) PublishBuiltin(name, std::move(model));
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::Put(const std::string& name, ImportRequest source,
                                                      const std::stop_token& stop) {
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", name));
  const Turn turn(*this, name);
  absl::StatusOr<Entry> present = FindEntry(name);
  if (present.ok() && IsMadeFrom(*present, source)) return present;
  if (!present.ok()) ORRERY_RETURN_IF_ERROR(CheckRoom());

  std::vector<Markers> markers_by_file(1 + source.clip_files.size());
  markers_by_file.front() = source.markers;
  return Import(name, std::move(source), std::move(markers_by_file), stop);
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::AddClips(const std::string& name,
                                                           ImportRequest::ClipFile file,
                                                           Markers markers,
                                                           const std::stop_token& stop) {
  const Turn turn(*this, name);
  ORRERY_ASSIGN_OR_RETURN(Entry present, FindEntry(name));
  if (present.source == nullptr) {
    return FailedPrecondition("MODEL_IS_BUILTIN",
                              "model %s is built in; download it as a GLB and upload that, to have "
                              "one that takes more clips",
                              Quoted(name));
  }

  ImportRequest source = *present.source;
  std::vector<Markers> markers_by_file = present.markers_by_file;
  const size_t place =
      std::ranges::find_if(source.clip_files, std::bind_front(Supersedes, std::cref(file))) -
      source.clip_files.begin();
  if (place == kMaxClipFiles) {
    return ResourceExhausted("TOO_MANY_CLIP_FILES",
                             "model %s has %d clip files, which is the most; put more clips in one",
                             Quoted(name), place);
  }
  source.clip_files.resize(std::max(source.clip_files.size(), place + 1));
  source.clip_files[place] = std::move(file);
  markers_by_file.resize(1 + source.clip_files.size());
  markers_by_file[1 + place] = std::move(markers);
  source.markers.clear();
  for (const Markers& some : markers_by_file) {
    source.markers.insert(source.markers.end(), some.begin(), some.end());
  }

  if (source == *present.source) return present;
  return Import(name, std::move(source), std::move(markers_by_file), stop);
}

absl::Status ModelLibrary::Delete(const std::string& name) {
  const Turn turn(*this, name);
  ORRERY_ASSIGN_OR_RETURN(const Entry present, FindEntry(name));
  if (present.source == nullptr) {
    return FailedPrecondition("MODEL_IS_BUILTIN", "model %s is built in, and cannot be deleted",
                              Quoted(name));
  }
  // Asking first keeps a model that is plainly in use from vanishing for a moment.
  ORRERY_RETURN_IF_ERROR(CheckUnused(name));

  std::unique_lock lock(mutex_);
  if (const auto builtin = builtins_.find(name); builtin != builtins_.end()) {
    lock.unlock();
    PublishBuiltin(name, builtin->second);
    return absl::OkStatus();
  }
  auto hidden = entries_.extract(name);
  lock.unlock();

  // A spawn may have found the model since the first check. None can find it after this one.
  absl::Status status = CheckUnused(name);
  lock.lock();
  if (!status.ok()) {
    entries_.insert(std::move(hidden));
    return status;
  }
  RememberDeleted(*present.model);
  lock.unlock();
  LogInfo("model %s deleted", name);
  return absl::OkStatus();
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::Import(const std::string& name,
                                                         ImportRequest source,
                                                         std::vector<Markers> markers_by_file,
                                                         const std::stop_token& stop) {
  if (importer_ == nullptr) {
    return FailedPrecondition("IMPORTER_UNAVAILABLE", "this library holds only built-in models");
  }
  Entry entry{.source = std::make_shared<const ImportRequest>(std::move(source)),
              .markers_by_file = std::move(markers_by_file)};
  ORRERY_ASSIGN_OR_RETURN(ImportedModel imported, RunImport(*importer_, entry.source, stop));
  entry.compiled_bytes = imported.compiled.size();

  // The same file under another filename, say.
  if (absl::StatusOr<Entry> present = FindEntry(name);
      present.ok() && present->source != nullptr && present->model->hash == imported.hash &&
      HaveSameBytes(*present->source, *entry.source)) {
    return present;
  }
  entry = Publish({.name = name, .hash = imported.hash, .model = imported.model}, std::move(entry));
  LogInfo("model %s imported as revision %d, with %d warnings", name, entry.model->revision,
          imported.model->warnings.size());
  return entry;
}

void ModelLibrary::PublishBuiltin(const std::string& name, std::shared_ptr<const Model> model) {
  const std::string compiled = SaveCompiledModel(*model);
  Publish({.name = name, .hash = ContentHash(compiled), .model = std::move(model)},
          {.compiled_bytes = compiled.size()});
}

ModelLibrary::Entry ModelLibrary::Publish(NamedModel model, Entry entry) {
  Entry replaced;  // Freed outside the lock, for which ticks wait.
  {
    const std::lock_guard lock(mutex_);
    Entry& slot = entries_[model.name];
    uint64_t last = slot.model != nullptr ? slot.model->revision : forgotten_revision_;
    if (const auto deleted = deleted_revisions_.extract(model.name)) last = deleted.mapped();
    model.revision = last + 1;
    entry.model = std::make_shared<const NamedModel>(std::move(model));
    replaced = std::exchange(slot, entry);
  }
  if (replaced.model != nullptr && users_ != nullptr) {
    const auto rebound = std::make_shared<std::promise<void>>();
    const std::future<void> all_rebound = rebound->get_future();
    users_->Rebind(entry.model, [rebound] { rebound->set_value(); });
    all_rebound.wait();
  }
  return entry;
}

void ModelLibrary::RememberDeleted(const NamedModel& model) {
  if (deleted_revisions_.size() == kMaxRememberedDeletions) {
    const auto forgotten = deleted_revisions_.extract(deleted_revisions_.begin());
    forgotten_revision_ = std::max(forgotten_revision_, forgotten.mapped());
  }
  deleted_revisions_[model.name] = model.revision;
}

absl::Status ModelLibrary::CheckRoom() const {
  const std::lock_guard lock(mutex_);
  if (entries_.size() - builtins_.size() < options_.max_models) return absl::OkStatus();
  return ResourceExhausted("TOO_MANY_MODELS",
                           "the server holds %d models; delete one, or raise --max-models",
                           options_.max_models);
}

absl::Status ModelLibrary::CheckUnused(const std::string& name) const {
  if (users_ == nullptr) return absl::OkStatus();
  const auto answer = std::make_shared<std::promise<std::optional<std::string>>>();
  auto answered = answer->get_future();
  users_->FindUser(
      name, [answer](std::optional<std::string> user) { answer->set_value(std::move(user)); });
  const std::optional<std::string> user = answered.get();
  if (!user) return absl::OkStatus();
  return FailedPrecondition("MODEL_IN_USE", "model %s is used by %s; despawn its users first",
                            Quoted(name), *user);
}

}  // namespace orrery::server
