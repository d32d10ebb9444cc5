#include "server/host/models/model_library.h"

#include <algorithm>
#include <future>
#include <random>
#include <utility>

#include "assets/compiled/compiled.h"
#include "server/host/common/event_loop.h"
#include "server/host/models/model_cache.h"
#include "server/log/log.h"
#include "sim/base/error.h"
#include "sim/base/names.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxClipFiles = 256;
constexpr int kLoaderThreads = 2;
constexpr int kMaxChangeAttempts = 4;
// Longer than a deletion takes. It matters only if the server that deletes dies.
constexpr std::chrono::seconds kLongestHiding(30);

// Whether `model` began as `upload`, whatever clips were added since.
bool IsMadeFrom(const ModelSource& model, const assets::ImportRequest& upload) {
  return upload.clip_files.empty() && model.request.filename == upload.filename &&
         model.request.skinning == upload.skinning &&
         model.markers_by_file.front() == upload.markers && model.request.bytes == upload.bytes;
}

bool HaveSameBytes(const assets::ImportRequest& a, const assets::ImportRequest& b) {
  constexpr auto kBytes = &assets::ImportRequest::ClipFile::bytes;
  return a.bytes == b.bytes && std::ranges::equal(a.clip_files, b.clip_files, {}, kBytes, kBytes);
}

// Whether `file` is `earlier` sent again, perhaps edited.
bool Supersedes(const assets::ImportRequest::ClipFile& file,
                const assets::ImportRequest::ClipFile& earlier) {
  if (!file.name.empty() || !earlier.name.empty()) return file.name == earlier.name;
  return file.bytes == earlier.bytes ||
         (!file.filename.empty() && file.filename == earlier.filename);
}

absl::StatusOr<ModelSource> WithClips(ModelSource source, const std::string& name,
                                      const assets::ImportRequest::ClipFile& file,
                                      const ModelSource::Markers& markers) {
  std::vector<assets::ImportRequest::ClipFile>& files = source.request.clip_files;
  const size_t index =
      std::ranges::find_if(files, std::bind_front(Supersedes, std::cref(file))) - files.begin();
  if (index == kMaxClipFiles) {
    return ResourceExhausted("TOO_MANY_CLIP_FILES",
                             "model %s has %d clip files, which is the most; put more clips in one",
                             Quoted(name), index);
  }
  files.resize(std::max(files.size(), index + 1));
  files[index] = file;
  source.markers_by_file.resize(1 + files.size());
  source.markers_by_file[1 + index] = markers;
  source.GatherMarkers();
  return source;
}

// Starts a call of ModelUsers, and blocks until that has called `done`.
void AwaitUsers(absl::FunctionRef<void(std::function<void()> done)> start) {
  const auto promise = std::make_shared<std::promise<void>>();
  const std::future<void> finished = promise->get_future();
  start([promise] { promise->set_value(); });
  finished.wait();
}

}  // namespace

// The right to change one name, for as long as this object lives.
class ModelLibrary::NameLock {
 public:
  NameLock(ModelLibrary& library, const std::string& name) : library_(library), name_(name) {
    std::unique_lock lock(library.mutex_);
    library.name_unlocked_.wait(lock, [&] { return !library.changing_.contains(name); });
    library.changing_.insert(name);
  }
  NameLock(const NameLock&) = delete;
  NameLock& operator=(const NameLock&) = delete;

  ~NameLock() {
    const std::lock_guard lock(library_.mutex_);
    library_.changing_.erase(name_);
    library_.name_unlocked_.notify_all();
  }

 private:
  ModelLibrary& library_;
  const std::string& name_;
};

ModelLibrary::ModelLibrary() : cache_(std::make_unique<ModelCache>(nullptr, nullptr, 0)) {}

ModelLibrary::ModelLibrary(Importer& importer, Options options, Store* store)
    : importer_(&importer),
      options_(options),
      cache_(std::make_unique<ModelCache>(&importer, store, options.max_cache_bytes)),
      loader_(store != nullptr ? EventLoop::Start(kLoaderThreads) : nullptr) {}

ModelLibrary::~ModelLibrary() = default;

absl::Status ModelLibrary::Open() { return cache_->Open(); }

void ModelLibrary::FinishLoading() { loader_.reset(); }

absl::StatusOr<ModelRef> ModelLibrary::Find(std::string_view name) const {
  ORRERY_ASSIGN_OR_RETURN(Entry entry, cache_->Find(name));
  return std::move(entry.model);
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::FindEntry(std::string_view name) const {
  return cache_->Find(name);
}

absl::StatusOr<ModelLibrary::SourceRef> ModelLibrary::SourceOf(const NamedModel& model) const {
  return cache_->SourceOf(model.name, model.revision);
}

std::vector<std::shared_ptr<const std::string>> ModelLibrary::List(std::string_view after,
                                                                   size_t count) const {
  return cache_->List(after, count);
}

void ModelLibrary::Load(std::vector<std::string> names, Loaded done) const {
  std::vector<ModelRef> held;
  std::erase_if(names, [&](const std::string& name) {
    const absl::StatusOr<Entry> entry = cache_->Peek(name);
    if (entry.ok() && entry->model) held.push_back(entry->model);
    return !entry.ok() || entry->model;
  });
  if (names.empty()) return done(std::move(held));

  loader_->Post(
      [this, names = std::move(names), held = std::move(held), done = std::move(done)]() mutable {
        for (const std::string& name : names) {
          absl::StatusOr<ModelRef> model = Find(name);
          if (!model.ok()) return done(model.status());
          held.push_back(*std::move(model));
        }
        done(std::move(held));
      });
}

void ModelLibrary::AddBuiltin(const std::string& name, std::shared_ptr<const Model> model) {
  const NameLock name_lock(*this, name);
  {
    const std::lock_guard lock(mutex_);
    builtins_[name] = std::move(model);
  }
  PublishBuiltin(name);
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::Put(const std::string& name,
                                                      assets::ImportRequest upload,
                                                      const std::stop_token& stop) {
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", name));
  std::vector<Markers> markers_by_file(1 + upload.clip_files.size());
  markers_by_file.front() = upload.markers;
  const auto source = std::make_shared<const ModelSource>(
      ModelSource{std::move(upload), std::move(markers_by_file)});

  return Change(name, [&](uint64_t revision) -> absl::StatusOr<Entry> {
    SourceRef previous;
    if (const absl::StatusOr<ModelCache::Version> present = cache_->VersionOf(name); present.ok()) {
      // A source that is damaged is simply replaced.
      previous = cache_->SourceOf(name, present->revision).value_or(nullptr);
      if (previous && IsMadeFrom(*previous, source->request)) return FindEntry(name);
    } else {
      ORRERY_RETURN_IF_ERROR(CheckRoom());
    }
    return Import(name, revision, source, previous, stop);
  });
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::AddClips(
    const std::string& name, const assets::ImportRequest::ClipFile& file, const Markers& markers,
    const std::stop_token& stop) {
  return Change(name, [&](uint64_t revision) -> absl::StatusOr<Entry> {
    ORRERY_ASSIGN_OR_RETURN(const ModelCache::Version present, cache_->VersionOf(name));
    if (present.builtin) {
      return FailedPrecondition("MODEL_IS_BUILTIN",
                                "model %s is built in; download it as a GLB and upload that, to "
                                "have one that takes more clips",
                                Quoted(name));
    }
    ORRERY_ASSIGN_OR_RETURN(const SourceRef previous, cache_->SourceOf(name, present.revision));
    ORRERY_ASSIGN_OR_RETURN(ModelSource source, WithClips(*previous, name, file, markers));
    if (source.request == previous->request) return FindEntry(name);
    return Import(name, revision, std::make_shared<const ModelSource>(std::move(source)), previous,
                  stop);
  });
}

absl::Status ModelLibrary::Delete(const std::string& name) {
  const NameLock name_lock(*this, name);
  ORRERY_ASSIGN_OR_RETURN(const ModelCache::Version present, cache_->VersionOf(name));
  if (present.builtin) {
    return FailedPrecondition("MODEL_IS_BUILTIN", "model %s is built in, and cannot be deleted",
                              Quoted(name));
  }
  const auto check_unused = [&](DeletionId deletion) {
    return sharers_ != nullptr ? sharers_->CheckUnused(name, deletion)
                               : CheckUnused(name, deletion);
  };
  // Asking first keeps a model that is plainly in use from vanishing for a moment.
  ORRERY_RETURN_IF_ERROR(check_unused(0));
  // A spawn may have found the model since the first check. None can find it after this one.
  std::random_device source;
  const DeletionId deletion = std::uniform_int_distribution<DeletionId>(1)(source);
  absl::Status status = check_unused(deletion);
  if (status.ok()) status = cache_->Remove(name);
  cache_->Unhide(name, deletion);
  if (status.ok()) {
    PublishBuiltin(name);
    LogInfo("model %s deleted", name);
  }
  if (sharers_ != nullptr) sharers_->Announce(name, deletion);
  return status;
}

absl::Status ModelLibrary::Refresh(const std::string& name) {
  const std::lock_guard lock(refreshing_);
  ORRERY_ASSIGN_OR_RETURN(const bool replaced, cache_->Reread(name));
  if (replaced) outdated_.insert(name);
  if (!cache_->VersionOf(name).ok()) {
    PublishBuiltin(name);
  } else if (outdated_.contains(name)) {
    ORRERY_ASSIGN_OR_RETURN(const ModelRef model, Find(name));
    RebindUsers(model);
  }
  outdated_.erase(name);
  return absl::OkStatus();
}

absl::Status ModelLibrary::CheckUnused(const std::string& name, DeletionId deletion) {
  if (deletion != 0) cache_->Hide(name, deletion, WallClock::now() + kLongestHiding);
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

void ModelLibrary::Preserve(const std::string& name) const {
  if (users_ == nullptr) return;
  AwaitUsers([&](std::function<void()> done) { users_->Preserve(name, std::move(done)); });
}

absl::Status ModelLibrary::Reveal(const std::string& name, DeletionId deletion) {
  absl::Status status = Refresh(name);
  cache_->Unhide(name, deletion);
  return status;
}

// If another server stores a revision first, the edit is made again on top of that revision.
absl::StatusOr<ModelLibrary::Entry> ModelLibrary::Change(const std::string& name, Edit edit) {
  const NameLock name_lock(*this, name);
  for (int attempt = 1;; ++attempt) {
    if (sharers_ != nullptr || attempt > 1) ORRERY_RETURN_IF_ERROR(Refresh(name));
    absl::StatusOr<Entry> entry = edit(cache_->NextRevision(name));
    if (absl::IsAborted(entry.status()) && attempt < kMaxChangeAttempts) continue;
    if (entry.ok() && sharers_ != nullptr) sharers_->Announce(name, 0);
    return entry;
  }
}

absl::StatusOr<ModelLibrary::Entry> ModelLibrary::Import(const std::string& name, uint64_t revision,
                                                         const SourceRef& source,
                                                         const SourceRef& previous,
                                                         const std::stop_token& stop) {
  if (importer_ == nullptr) {
    return FailedPrecondition("IMPORTER_UNAVAILABLE", "this library holds only built-in models");
  }
  ORRERY_ASSIGN_OR_RETURN(const ImportedModel imported, RunImport(*importer_, source, stop));

  // An upload that changes nothing, such as the same file under another filename, makes no
  // revision.
  const absl::StatusOr<ModelCache::Version> present = cache_->VersionOf(name);
  if (previous && present.ok() && present->hash == imported.hash &&
      HaveSameBytes(previous->request, source->request)) {
    return FindEntry(name);
  }
  // A crash may come before the worlds have taken in the new revision.
  if (present.ok()) sharers_ != nullptr ? sharers_->Preserve(name) : Preserve(name);
  ORRERY_ASSIGN_OR_RETURN(Entry entry, cache_->Put(name, revision, imported, source));
  if (present.ok()) RebindUsers(entry.model);
  LogInfo("model %s imported as revision %d, with %d warnings", name, revision,
          imported.model->warnings.size());
  return entry;
}

// Does nothing unless there is a built-in model of that name, which no upload hides.
void ModelLibrary::PublishBuiltin(const std::string& name) {
  ImportedModel builtin;
  if (const std::lock_guard lock(mutex_); builtins_.contains(name)) builtin.model = builtins_[name];
  if (builtin.model == nullptr) return;
  builtin.compiled = assets::SaveCompiledModel(*builtin.model);
  builtin.hash = assets::ContentHash(builtin.compiled);
  const ModelRef model = cache_->PutBuiltin(name, builtin);
  if (model != nullptr && model->revision > 1) RebindUsers(model);
}

void ModelLibrary::RebindUsers(const ModelRef& model) const {
  if (users_ == nullptr) return;
  AwaitUsers([&](std::function<void()> done) { users_->Rebind(model, std::move(done)); });
}

absl::Status ModelLibrary::CheckRoom() const {
  const std::lock_guard lock(mutex_);
  if (cache_->size() - builtins_.size() < options_.max_models) return absl::OkStatus();
  return ResourceExhausted("TOO_MANY_MODELS",
                           "the server holds %d models; delete one, or raise --max-models",
                           options_.max_models);
}

}  // namespace orrery::server
