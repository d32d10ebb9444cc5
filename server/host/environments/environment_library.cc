#include "server/host/environments/environment_library.h"

#include <algorithm>
#include <utility>

#include "assets/compiled/compiled.h"
#include "render/panorama/studio.h"
#include "server/host/environments/memory_store.h"
#include "server/log/log.h"
#include "server/store/checks.h"
#include "sim/base/environment_names.h"
#include "sim/base/error.h"
#include "sim/base/names.h"

namespace orrery::server {
namespace {

StoredEnvironment StoredFormOf(std::string_view name, const render::SphereImage& image) {
  std::string file = render::EncodeRadiance(image);
  return {{std::string(name), assets::ContentHash(file), static_cast<uint64_t>(image.size.x),
           static_cast<uint64_t>(image.size.y)},
          std::move(file)};
}

const StoredEnvironment& BuiltinStudio() {
  static const auto* const kStudio =
      new StoredEnvironment(StoredFormOf(render::kStudioName, render::StudioImage()));
  return *kStudio;
}

}  // namespace

EnvironmentLibrary::EnvironmentLibrary(std::shared_ptr<EnvironmentStore> store,
                                       size_t max_environments)
    : store_(store ? std::move(store) : std::make_shared<MemoryEnvironmentStore>()),
      max_environments_(max_environments) {}

absl::StatusOr<EnvironmentLibrary::Entry> EnvironmentLibrary::Describe(
    const std::string& name) const {
  ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("name", name));
  ORRERY_ASSIGN_OR_RETURN(const auto headers, store_->ListEnvironments(name, 1));
  if (!headers.empty() && headers.front().name == name) return Entry{headers.front()};
  if (name == render::kStudioName) return Entry{BuiltinStudio().header, true};
  return NoSuchEnvironment(name);
}

absl::StatusOr<std::vector<EnvironmentLibrary::Entry>> EnvironmentLibrary::List(
    const std::string& after, size_t count) const {
  if (!after.empty()) ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("pageToken", after));
  ORRERY_ASSIGN_OR_RETURN(const auto headers, store_->ListEnvironments(after, count + 1));
  std::vector<Entry> entries;
  for (const EnvironmentHeader& header : headers) {
    if (header.name != after) entries.push_back({header});
  }
  const auto place = std::ranges::find_if(
      entries, [](const Entry& entry) { return entry.header.name >= render::kStudioName; });
  if (after < render::kStudioName &&
      (place == entries.end() || place->header.name != render::kStudioName)) {
    entries.insert(place, {BuiltinStudio().header, true});
  }
  entries.resize(std::min(entries.size(), count));
  return entries;
}

absl::StatusOr<EnvironmentLibrary::File> EnvironmentLibrary::FileOf(const std::string& name) const {
  ORRERY_ASSIGN_OR_RETURN(const Entry entry, Describe(name));
  if (entry.builtin) return File{BuiltinStudio().file, entry.header.hash, true};
  ORRERY_ASSIGN_OR_RETURN(StoredEnvironment stored, store_->ReadEnvironment(name));
  return File{std::move(stored.file), std::move(stored.header.hash)};
}

absl::StatusOr<PanoramaRef> EnvironmentLibrary::Find(const std::string& name) const {
  ORRERY_ASSIGN_OR_RETURN(const Entry entry, Describe(name));
  if (entry.builtin) return render::StudioPanorama();
  if (PanoramaRef known = panoramas_.Find(entry.header.hash)) return known;

  const std::lock_guard lock(loading_);
  if (PanoramaRef known = panoramas_.Find(entry.header.hash)) return known;
  ORRERY_ASSIGN_OR_RETURN(const StoredEnvironment stored, store_->ReadEnvironment(name));
  ORRERY_ASSIGN_OR_RETURN(const render::SphereImage image, render::DecodeRadiance(stored.file));
  return panoramas_.Add(stored.header.hash, render::Prefilter(image));
}

absl::StatusOr<EnvironmentLibrary::Entry> EnvironmentLibrary::Put(const std::string& name,
                                                                  std::string_view file) {
  if (name == kNoEnvironment) {
    return InvalidArgument("INVALID_NAME", "name: %s means no environment; choose another",
                           Quoted(name));
  }
  ORRERY_RETURN_IF_ERROR(CheckRoom(name));
  const absl::StatusOr<render::SphereImage> image = render::DecodeRadiance(file);
  if (!image.ok()) return Within("the panorama", image.status());
  const StoredEnvironment stored = StoredFormOf(name, *image);

  const std::lock_guard lock(changing_);
  ORRERY_RETURN_IF_ERROR(CheckRoom(name));  // Another upload may have ended meanwhile.
  ORRERY_RETURN_IF_ERROR(store_->PutEnvironment(stored));
  LogInfo("environment %s stored", name);
  return Entry{stored.header};
}

absl::Status EnvironmentLibrary::Delete(const std::string& name) {
  const std::lock_guard lock(changing_);
  ORRERY_ASSIGN_OR_RETURN(const Entry entry, Describe(name));
  if (entry.builtin) {
    return FailedPrecondition("ENVIRONMENT_IS_BUILTIN",
                              "environment %s is built in, and cannot be deleted", Quoted(name));
  }
  ORRERY_RETURN_IF_ERROR(store_->DeleteEnvironment(name));
  LogInfo("environment %s deleted", name);
  return absl::OkStatus();
}

absl::Status EnvironmentLibrary::CheckRoom(const std::string& name) const {
  const absl::StatusOr<Entry> present = Describe(name);
  if (present.ok() ? !present->builtin : !absl::IsNotFound(present.status()))
    return present.status();
  ORRERY_ASSIGN_OR_RETURN(const auto headers, store_->ListEnvironments("", max_environments_));
  if (headers.size() < max_environments_) return absl::OkStatus();
  return ResourceExhausted(
      "TOO_MANY_ENVIRONMENTS",
      "the server holds %d environments; delete one, or raise --max-environments", headers.size());
}

}  // namespace orrery::server
