#include "sim/history/timeline.h"

#include <algorithm>
#include <optional>

#include "sim/history/heap_bytes.h"

namespace orrery {
namespace {

// A queue that grows by doubling has about a third to spare.
template <typename Version>
size_t BytesOfVersion(const Version& version) {
  const auto sum = [](const auto&... members) { return (HeapBytes(members) + ...); };
  return sizeof version * 3 / 2 + std::apply(sum, version.members);
}

}  // namespace

void Timeline::Add(EntityVersion version, double tick_hz) {
  const uint64_t until = version.until;
  Touch(until);
  if (version.parts.Has(EntityPart::kPlacement)) {
    const bool repeated = std::exchange(last_placement_, until) == until;
    const bool sample = version.entity.placement.motions.empty();
    if (sample && !repeated) samples_.Append(until, version.entity.placement, tick_hz);
    if (sample || repeated) version.parts = version.parts.Without(EntityPart::kPlacement);
  }
  ForEachEntityPart([&]<EntityPart part> {
    auto& queue = std::get<IndexOf(part)>(versions_);
    if (!version.parts.Has(part) || (!queue.empty() && queue.back().until == until)) return;
    const auto take = [](auto&... members) { return std::tuple(std::move(members)...); };
    queue.Push({until, version.parent_id, std::apply(take, MembersOf<part>(version.entity))});
    version_bytes_ += BytesOfVersion(queue.back());
  });
}

EntityParts Timeline::Read(uint64_t revision, double tick_hz, PastEntity& past) const {
  EntityParts parts;
  if (latest_ <= revision) return parts;
  const std::optional<SampleState> sample = samples_.After(revision, tick_hz);
  ForEachEntityPart([&]<EntityPart part> {
    const auto later = std::get<IndexOf(part)>(versions_).After(revision);
    if (part == EntityPart::kPlacement && sample &&
        (later.empty() || sample->until < later.front().until)) {
      past.member.entity.placement = sample->ToPlacement();
      past.until = std::min(past.until, sample->until);
    } else if (!later.empty()) {
      MembersOf<part>(past.member.entity) = later.front().members;
      if (part == EntityPart::kIdentity) past.member.parent_id = later.front().parent_id;
      past.until = std::min(past.until, later.front().until);
    } else {
      return;
    }
    parts.Add(part);
  });
  return parts;
}

uint64_t Timeline::NextControllerChange(uint64_t revision) const {
  const auto later = std::get<IndexOf(EntityPart::kController)>(versions_).After(revision);
  return later.empty() ? kNoRevision : later.front().until;
}

void Timeline::DropThrough(uint64_t revision) {
  samples_.DropThrough(revision);
  const auto uncount = [&](const auto& version) { version_bytes_ -= BytesOfVersion(version); };
  std::apply([&](auto&... queues) { (queues.DropThrough(revision, uncount), ...); }, versions_);
}

uint64_t Timeline::next_expiry() const {
  const auto earliest = [&](const auto&... queues) {
    return std::min({latest_, samples_.next_expiry(), queues.next_expiry()...});
  };
  return std::apply(earliest, versions_);
}

}  // namespace orrery
