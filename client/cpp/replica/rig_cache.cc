#include "client/cpp/replica/rig_cache.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "sim/base/error.h"

namespace orrery::client {
namespace {

// Beyond this many, rigs that no entity uses are forgotten.
constexpr size_t kRigsToKeep = 64;

}  // namespace

absl::Status RigCache::Fetch(const v1::SessionUpdate& update, const Mirror& mirror) {
  const bool is_full = rigs_.size() > kRigsToKeep;
  absl::erase_if(rigs_, [&](const auto& entry) {
    return entry.second == nullptr || (is_full && entry.second.use_count() == 1);
  });
  for (const v1::Entity& entity : update.entered()) ORRERY_RETURN_IF_ERROR(Fetch(entity));
  for (const v1::Entity& entity : update.changed()) ORRERY_RETURN_IF_ERROR(Fetch(entity));
  ORRERY_ASSIGN_OR_RETURN(const std::vector<v1::Entity> patched, mirror.Patched(update));
  for (const v1::Entity& entity : patched) ORRERY_RETURN_IF_ERROR(Fetch(entity));
  return absl::OkStatus();
}

absl::Status RigCache::Fetch(const v1::Entity& entity) {
  if (entity.model().empty() || rigs_.contains(entity.model_hash())) return absl::OkStatus();
  absl::StatusOr<Rig> rig = connection_.DownloadRig(entity.model(), entity.model_hash());
  if (IsTransient(rig.status())) return rig.status();
  // Any other failure means that the model has just been replaced, and a change will follow.
  rigs_[entity.model_hash()] = rig.ok() ? std::make_shared<Rig>(*std::move(rig)) : nullptr;
  return absl::OkStatus();
}

std::shared_ptr<const Rig> RigCache::Find(const std::string& hash) const {
  const auto found = rigs_.find(hash);
  return found == rigs_.end() ? nullptr : found->second;
}

}  // namespace orrery::client
