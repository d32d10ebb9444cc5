#include "server/host/archive/clock_map.h"

#include <algorithm>
#include <iterator>

namespace orrery::server {

void ClockMap::Add(ClockSegment segment) {
  segment.utc = absl::FromUnixMicros(absl::ToUnixMicros(segment.utc));
  while (!segments_.empty() && segments_.back().utc >= segment.utc) segments_.pop_back();
  segments_.push_back(segment);
  if (segments_.size() > kMaxSegments) segments_.pop_front();
  ++added_;
}

std::optional<double> ClockMap::TimeAt(absl::Time utc) const {
  const auto next = std::ranges::upper_bound(segments_, utc, std::less(), &ClockSegment::utc);
  if (next == segments_.begin()) return std::nullopt;
  const ClockSegment& segment = *std::prev(next);
  const double time = segment.time + segment.pace * absl::ToDoubleSeconds(utc - segment.utc);
  // A world stops at its last tick, which is a little short of where its clock had come to.
  return next == segments_.end() ? time : std::min(time, next->time);
}

std::vector<ClockSegment> ClockMap::AddedSince(uint64_t count) const {
  const auto added = static_cast<ptrdiff_t>(std::min<uint64_t>(added_ - count, segments_.size()));
  return {segments_.end() - added, segments_.end()};
}

}  // namespace orrery::server
