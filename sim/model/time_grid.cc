#include "sim/model/time_grid.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <limits>
#include <utility>

#include "sim/model/sampling.h"

namespace orrery {
namespace {

// How far a straight line may stray from a cubic: in a quaternion's components, or else as a share
// of the track's extent.
constexpr double kCubicTolerance = 5e-5;
// Over this angle between two quaternions, a normalised line turns within 1e-4 radians of slerp.
constexpr double kWidestArc = 0.146;
constexpr size_t kMaxPieces = 128;
// A track with very many keys is split less finely, so that its memory follows its keys.
constexpr size_t kMaxAddedFrames = 1 << 16;

constexpr size_t kBucketsPerFrame = 2;
constexpr size_t kMaxBuckets = 1 << 20;

double ExtentOf(const Keys& keys) {
  double extent = 0;
  for (size_t key = 1; key < keys.size(); ++key) {
    for (size_t i = 0; i < keys.width(); ++i) {
      extent = std::max(extent, std::abs(double{keys.value(key)[i]} - keys.value(0)[i]));
    }
  }
  return extent;
}

// The largest second derivative of a cubic segment, over a parameter from 0 to 1.
double BendOf(const Keys& keys, size_t key, double seconds) {
  double bend = 0;
  for (size_t i = 0; i < keys.width(); ++i) {
    const double rise = double{keys.value(key + 1)[i]} - keys.value(key)[i];
    const double out = seconds * keys.out_tangent(key)[i];
    const double in = seconds * keys.in_tangent(key + 1)[i];
    bend = std::max(
        {bend, std::abs(6 * rise - 4 * out - 2 * in), std::abs(6 * rise - 2 * out - 4 * in)});
  }
  return bend;
}

// How many straight pieces the segment after `key` needs. 0 if it is flat.
double PiecesOf(const Track& track, size_t key, double extent) {
  const Keys keys(track);
  const bool rotation = track.property == Track::Property::kRotation;
  const bool level = std::ranges::equal(keys.value(key), keys.value(key + 1));
  if (track.interpolation == Track::Interpolation::kCubic) {
    const double bend = BendOf(keys, key, double{track.times[key + 1]} - track.times[key]);
    if (bend == 0) return level ? 0 : 1;
    // Tangents alone can make a hump, of about an eighth of the bend.
    const double tolerance = kCubicTolerance * (rotation ? 1 : std::max(extent, bend / 8));
    return std::sqrt(bend / (8 * tolerance));
  }
  if (level) return 0;
  if (!rotation || track.interpolation == Track::Interpolation::kStep) return 1;
  const double cosine = std::abs(Dot(keys.value(key), keys.value(key + 1)));
  return std::max(1.0, std::acos(std::min(cosine, 1.0)) / kWidestArc);
}

// Adds a frame, unless its time is there `limit` times already.
void Append(std::vector<float>& frames, float time, size_t limit) {
  if (frames.size() < limit || frames[frames.size() - limit] != time) frames.push_back(time);
}

}  // namespace

TimeGrid::TimeGrid(std::vector<float> times) : times_(std::move(times)) {
  const size_t buckets = std::min(kBucketsPerFrame * times_.size(), kMaxBuckets);
  last_bucket_ = static_cast<float>(buckets - 1);
  if (times_.back() > 0) {
    buckets_per_second_ = std::min(last_bucket_ / times_.back(), std::numeric_limits<float>::max());
  }

  // A bucket's window holds its own frames and the one before them. No cursor is on the last frame.
  const auto last_frame = static_cast<uint32_t>(times_.size() - 2);
  window_starts_.reserve(buckets);
  uint32_t frame = 0;
  for (size_t bucket = 0; bucket < buckets; ++bucket) {
    window_starts_.push_back(frame);
    while (frame < last_frame && BucketOf(times_[frame + 1]) <= bucket) ++frame;
    window_size_ = std::max(window_size_, frame - window_starts_.back() + 1);
  }
  for (uint32_t& start : window_starts_) start = std::min(start, last_frame + 1 - window_size_);
}

std::vector<float> FrameTimes(const Track& track) {
  const std::vector<float>& times = track.times;
  const double extent = ExtentOf(Keys(track));
  const double most_pieces = std::clamp<size_t>(kMaxAddedFrames / times.size(), 4, kMaxPieces);

  std::vector<float> frames;
  for (size_t key = 0; key + 1 < times.size(); ++key) {
    const double wanted = PiecesOf(track, key, extent);
    if (wanted == 0) continue;
    const float start = times[key];
    const float end = times[key + 1];
    if (track.interpolation == Track::Interpolation::kStep || start == end) {
      Append(frames, end, 2);
      Append(frames, end, 2);
      continue;
    }
    // Powers of two, so that tracks with the same keys share the frames between them too.
    const size_t pieces =
        std::bit_ceil(static_cast<size_t>(std::ceil(std::min(wanted, most_pieces))));
    for (size_t piece = 0; piece <= pieces; ++piece) {
      const double amount = static_cast<double>(piece) / static_cast<double>(pieces);
      Append(frames, static_cast<float>(std::lerp(double{start}, double{end}, amount)), 1);
    }
  }
  return frames;
}

std::vector<float> MergeFrameTimes(std::span<const std::vector<float>* const> lists) {
  if (lists.size() <= 1) {
    const bool still = lists.empty() || lists[0]->empty();
    return still ? std::vector<float>{0, 0} : *lists[0];
  }
  const std::vector<float> first = MergeFrameTimes(lists.first(lists.size() / 2));
  const std::vector<float> second = MergeFrameTimes(lists.subspan(lists.size() / 2));
  std::vector<float> merged;
  // A union of sorted ranges keeps a time as often as either has it, so jumps survive.
  std::ranges::set_union(first, second, std::back_inserter(merged));
  return merged;
}

}  // namespace orrery
