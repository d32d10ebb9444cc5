#include "render/plan/still_batches.h"

#include <absl/hash/hash.h>

#include <bit>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "render/panorama/panorama.h"

namespace orrery::render {
namespace {

template <typename... Values>
size_t HashOf(const Values&... values) {
  return absl::Hash<std::tuple<const Values&...>>()(std::tie(values...));
}

template <typename Floats>
auto BitsOf(const Floats& floats) {
  return std::bit_cast<std::array<uint32_t, sizeof(Floats) / sizeof(float)>>(floats);
}

// Nothing for a batch that is deformed, which seldom stays as it is.
std::optional<size_t> HashOfBatch(const Plan& plan, const Batch& batch, size_t seed) {
  if (batch.joint_format != JointFormat::kNone || batch.morphed || batch.faded) return std::nullopt;
  size_t hash = HashOf(seed, batch.shape, batch.level, batch.casting_faces, batch.shading_rate,
                       batch.layer, batch.hides_insides);
  for (const ShapeCopy& copy : std::span(plan.copies).subspan(batch.first_copy, batch.copy_count)) {
    hash = HashOf(hash, BitsOf(copy.rows), BitsOf(copy.tint));
  }
  return hash;
}

}  // namespace

StillBatches::Split StillBatches::SplitCasters(const Plan& plan, int64_t generation) {
  const SunShadows& shadows = plan.shadows;
  std::vector<Group> groups;
  groups.reserve(shadows.cascades.size());
  for (const Cascade& cascade : shadows.cascades) {
    groups.push_back({cascade.batches, HashOf(generation, shadows.map_size, shadows.cascades.size(),
                                              groups.size(), BitsOf(shadows.to_sun_space),
                                              BitsOf(cascade.center), cascade.radius)});
  }
  return SplitGroups(plan, groups);
}

StillBatches::Split StillBatches::SplitView(const DrawList& list, const Plan& plan,
                                            int64_t generation) {
  if (std::exchange(environment_, list.environment) != list.environment) ++environment_changes_;
  const std::string panorama = list.panorama ? list.panorama->hash : "";
  // A crowd is left to the TriangleCuller, so that it looks the same in each picture.
  const Group view = {plan.opaque,
                      HashOf(generation, environment_changes_, panorama, list.width, list.height,
                             list.quality.shading, list.quality.samples, BitsOf(plan.to_clip)),
                      /*proxies_move=*/plan.crowded};
  return SplitGroups(plan, {&view, 1});
}

StillBatches::Split StillBatches::SplitGroups(const Plan& plan, std::span<const Group> groups) {
  struct Hashed {
    size_t group;
    const Batch* batch;
    std::optional<size_t> hash;
  };
  std::vector<Hashed> hashed;
  absl::flat_hash_set<size_t> present;
  absl::flat_hash_set<size_t> still;
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const Batch& batch : groups[group].batches) {
      const bool moves = groups[group].proxies_move && batch.shape->is_proxy;
      const auto hash = moves ? std::nullopt : HashOfBatch(plan, batch, groups[group].seed);
      hashed.push_back({group, &batch, hash});
      if (!hash) continue;
      present.insert(*hash);
      if (previous_.contains(*hash) || saved_.contains(*hash)) still.insert(*hash);
    }
  }
  previous_ = std::move(present);

  Split split;
  if (!still.empty()) {
    split.action = still == saved_ ? Split::Action::kRestore : Split::Action::kSave;
    saved_ = still;
  }
  for (const auto& [group, batch, hash] : hashed) {
    (hash && still.contains(*hash) ? split.still : split.moving)[group].push_back(*batch);
  }
  return split;
}

}  // namespace orrery::render
