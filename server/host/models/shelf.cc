#include "server/host/models/shelf.h"

#include <algorithm>
#include <future>

#include "assets/compiled/compiled.h"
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

absl::Status Shelf::Open() {
  if (store_ == nullptr) return absl::OkStatus();
  ORRERY_ASSIGN_OR_RETURN(std::vector<ModelCard> cards, store_->ListModels());
  const std::lock_guard lock(mutex_);
  for (ModelCard& card : cards) {
    if (card.deleted()) {
      Vacate(card.name, card.revision);
    } else {
      places_.emplace_hint(places_.end(), std::move(card.name),
                           Place{{card.revision, card.hash}, Shared(std::move(card.summary))});
    }
  }
  return absl::OkStatus();
}

size_t Shelf::size() const {
  const std::lock_guard lock(mutex_);
  return places_.size();
}

absl::StatusOr<Shelf::Label> Shelf::LabelOf(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(name);
  if (found == places_.end()) return NoSuchModel(name);
  return found->second.label;
}

std::vector<std::shared_ptr<const std::string>> Shelf::List(std::string_view after,
                                                            size_t count) const {
  const std::lock_guard lock(mutex_);
  std::vector<std::shared_ptr<const std::string>> page;
  for (auto it = places_.upper_bound(after); it != places_.end() && page.size() < count; ++it) {
    page.push_back(it->second.summary);
  }
  return page;
}

absl::StatusOr<Shelf::Entry> Shelf::Peek(std::string_view name) {
  std::vector<ModelRef> dropped;  // Freed outside the lock, for which ticks wait.
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(name);
  if (found == places_.end() || IsHidden(name)) return NoSuchModel(name);
  const Place& place = found->second;
  Entry entry{place.model.lock(), place.summary};
  if (entry.model && !place.kept) dropped = recent_.Use(entry.model, place.bytes);
  return entry;
}

absl::StatusOr<Shelf::Entry> Shelf::Find(std::string_view name) {
  ModelRef loaded;  // Held until Peek has seen it.
  while (true) {
    ORRERY_ASSIGN_OR_RETURN(Entry entry, Peek(name));
    if (entry.model) return entry;
    ORRERY_ASSIGN_OR_RETURN(const Label label, LabelOf(name));
    absl::StatusOr<ModelRef> model = Load(std::string(name), label);
    if (model.ok()) {
      loaded = *std::move(model);
      continue;
    }
    // It may have been replaced or deleted, here or by another server.
    if (absl::IsNotFound(model.status())) Reread(std::string(name)).IgnoreError();
    if (IsAt(name, label.revision)) return Within("model " + Quoted(name), model.status());
  }
}

absl::StatusOr<Shelf::SourceRef> Shelf::SourceOf(std::string_view name, uint64_t revision) const {
  {
    const std::lock_guard lock(mutex_);
    const auto found = places_.find(name);
    if (found == places_.end()) return NoSuchModel(name);
    if (found->second.label.revision != revision) {
      return FailedPrecondition("MODEL_CHANGED", "model %s has just changed; retry", Quoted(name));
    }
    if (found->second.kept) return found->second.source;
  }
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes,
                          store_->ReadModel(name, revision, ModelFile::kSource));
  ORRERY_ASSIGN_OR_RETURN(ModelSource source, ModelSource::Parse(bytes));
  return std::make_shared<const ModelSource>(std::move(source));
}

absl::StatusOr<Shelf::Entry> Shelf::Put(const std::string& name, uint64_t revision,
                                        const ImportedModel& imported, SourceRef source) {
  const ModelRef model = Named(name, revision, imported);
  const size_t bytes = imported.compiled.size();
  Entry entry{model, Shared(Summarize(*model, bytes, &source->request))};
  Place place{{revision, model->hash}, entry.summary, model, bytes};

  const std::lock_guard storing(storing_);
  if (store_ != nullptr) {
    ORRERY_RETURN_IF_ERROR(store_->PutModel({name, revision, model->hash, *entry.summary},
                                            imported.compiled, source->Serialize()));
  } else {
    place.kept = model;
    place.source = std::move(source);
  }

  std::vector<ModelRef> dropped;
  const std::lock_guard lock(mutex_);
  if (!place.kept) dropped = recent_.Use(model, bytes);
  dropped.push_back(Replace(name, std::move(place)));
  return entry;
}

ModelRef Shelf::PutBuiltin(const std::string& name, const ImportedModel& imported) {
  const std::lock_guard storing(storing_);
  if (const absl::StatusOr<Label> present = LabelOf(name); present.ok() && !present->builtin) {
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

absl::Status Shelf::Remove(const std::string& name) {
  const std::lock_guard storing(storing_);
  ORRERY_ASSIGN_OR_RETURN(const Label label, LabelOf(name));
  if (store_ != nullptr) ORRERY_RETURN_IF_ERROR(store_->DeleteModel(name));

  ModelRef removed;
  const std::lock_guard lock(mutex_);
  removed = Vacate(name, label.revision);
  return absl::OkStatus();
}

void Shelf::Hide(const std::string& name, DeletionId deletion, WallClock::time_point until) {
  const std::lock_guard lock(mutex_);
  hidden_until_[{name, deletion}] = until;
}

void Shelf::Unhide(const std::string& name, DeletionId deletion) {
  const std::lock_guard lock(mutex_);
  hidden_until_.erase({name, deletion});
}

absl::StatusOr<bool> Shelf::Reread(const std::string& name) {
  if (store_ == nullptr) return false;
  const std::lock_guard storing(storing_);
  ORRERY_ASSIGN_OR_RETURN(ModelCard card, store_->CardOf(name));
  const Label present = LabelOf(name).value_or(Label());
  // A deleted model keeps its revision, and a built-in one that follows it has the next.
  const bool known = card.deleted() ? card.revision == 0 || card.revision < present.revision
                                    : card.revision == present.revision && !present.builtin;
  if (known) return false;

  ModelRef earlier;
  const std::lock_guard lock(mutex_);
  earlier = card.deleted()
                ? Vacate(name, card.revision)
                : Replace(name, {{card.revision, card.hash}, Shared(std::move(card.summary))});
  return earlier != nullptr && !card.deleted();
}

absl::StatusOr<ModelRef> Shelf::Load(const std::string& name, const Label& label) {
  const absl::StatusOr<std::string> compiled =
      store_->ReadModel(name, label.revision, ModelFile::kCompiled);
  if (!compiled.ok() && !absl::IsDataLoss(compiled.status())) return compiled.status();
  const auto loaded = compiled.ok() ? assets::LoadCompiledModel(*compiled) : compiled.status();
  if (!loaded.ok()) {
    LogInfo("model %s is imported again from its source: %s", name, loaded.status().message());
    return Recompile(name, label);
  }

  ModelRef model = Named(name, label.revision, {.model = *loaded, .hash = label.hash});
  const std::lock_guard lock(mutex_);
  const auto found = places_.find(name);
  if (found == places_.end() || found->second.label.revision != label.revision) return nullptr;
  // Another thread may have been quicker, and there must be only one.
  if (ModelRef first = found->second.model.lock()) return first;
  found->second.model = model;
  found->second.bytes = compiled->size();
  return model;
}

// The model keeps its revision, because nothing was uploaded, though its hash may change.
absl::StatusOr<ModelRef> Shelf::Recompile(const std::string& name, const Label& label) {
  ORRERY_ASSIGN_OR_RETURN(const SourceRef source, SourceOf(name, label.revision));
  ORRERY_ASSIGN_OR_RETURN(const ImportedModel imported, RunImport(*importer_, source));
  ModelRef model = Named(name, label.revision, imported);
  const size_t bytes = imported.compiled.size();
  const auto summary = Shared(Summarize(*model, bytes, &source->request));

  const std::lock_guard storing(storing_);
  if (!IsAt(name, label.revision)) return nullptr;
  const absl::Status stored =
      store_->PutCompiled({name, label.revision, model->hash, *summary}, imported.compiled);
  if (!stored.ok()) LogWarning("model %s will need importing again: %s", name, stored.message());

  const std::lock_guard lock(mutex_);
  const auto found = places_.find(name);
  if (found == places_.end()) return nullptr;
  if (ModelRef first = found->second.model.lock()) return first;
  found->second = {{label.revision, model->hash}, summary, model, bytes};
  return model;
}

bool Shelf::IsAt(std::string_view name, uint64_t revision) const {
  const absl::StatusOr<Label> label = LabelOf(name);
  return label.ok() && label->revision == revision;
}

uint64_t Shelf::NextRevision(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  if (const auto place = places_.find(name); place != places_.end()) {
    return place->second.label.revision + 1;
  }
  const auto deleted = deleted_revisions_.find(name);
  return (deleted != deleted_revisions_.end() ? deleted->second : forgotten_revision_) + 1;
}

bool Shelf::IsHidden(std::string_view name) {
  std::erase_if(hidden_until_, [](const auto& hiding) { return hiding.second < WallClock::now(); });
  return std::ranges::any_of(hidden_until_,
                             [&](const auto& hiding) { return hiding.first.first == name; });
}

ModelRef Shelf::Replace(const std::string& name, Place place) {
  deleted_revisions_.erase(name);
  std::swap(places_[name], place);
  ModelRef replaced = place.model.lock();
  recent_.Drop(replaced.get());
  return replaced;
}

ModelRef Shelf::Vacate(const std::string& name, uint64_t revision) {
  ModelRef removed = Replace(name, {});
  places_.erase(name);
  if (deleted_revisions_.size() == kMaxRememberedDeletions) {
    const auto forgotten = deleted_revisions_.extract(deleted_revisions_.begin());
    forgotten_revision_ = std::max(forgotten_revision_, forgotten.mapped());
  }
  deleted_revisions_[name] = revision;
  return removed;
}

absl::StatusOr<ImportedModel> RunImport(Importer& importer, const Shelf::SourceRef& source,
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
