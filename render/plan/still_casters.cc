#include "render/plan/still_casters.h"

#include <absl/hash/hash.h>

#include <bit>
#include <optional>
#include <span>
#include <tuple>
#include <utility>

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
std::optional<size_t> HashOfCaster(const Plan& plan, const Batch& batch, size_t seed) {
  if (batch.joint_format != JointFormat::kNone || batch.morphed || batch.faded) return std::nullopt;
  size_t hash = HashOf(seed, batch.shape, batch.level, batch.casting_faces);
  for (const ShapeCopy& copy : std::span(plan.copies).subspan(batch.first_copy, batch.copy_count)) {
    hash = HashOf(hash, BitsOf(copy.rows));
  }
  return hash;
}

}  // namespace

StillCasters::Split StillCasters::Sort(const Plan& plan, int64_t generation) {
  const SunShadows& shadows = plan.shadows;
  struct Caster {
    size_t layer;
    const Batch* batch;
    std::optional<size_t> hash;
  };
  std::vector<Caster> casters;
  absl::flat_hash_set<size_t> present;
  absl::flat_hash_set<size_t> still;
  for (size_t layer = 0; layer < shadows.cascades.size(); ++layer) {
    const Cascade& cascade = shadows.cascades[layer];
    const size_t seed =
        HashOf(generation, shadows.map_size, shadows.cascades.size(), layer,
               BitsOf(shadows.to_sun_space), BitsOf(cascade.center), cascade.radius);
    for (const Batch& batch : cascade.batches) {
      const std::optional<size_t> hash = HashOfCaster(plan, batch, seed);
      casters.push_back({layer, &batch, hash});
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
  for (const auto& [layer, batch, hash] : casters) {
    (hash && still.contains(*hash) ? split.still : split.moving)[layer].push_back(*batch);
  }
  return split;
}

}  // namespace orrery::render
