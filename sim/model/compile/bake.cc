#include "sim/model/compile/bake.h"

#include <algorithm>
#include <map>

#include "sim/base/error.h"
#include "sim/model/baked.h"
#include "sim/model/compile/posing_passes.h"
#include "sim/model/sampling.h"
#include "sim/model/time_grid.h"

namespace orrery {
namespace {

using Property = Track::Property;

// A track's place in a channel.
struct Lane {
  int lane = 0;
  const Track* track = nullptr;
  int component = 0;  // Which of a morph track's weights.
  const std::vector<float>* frame_times = nullptr;
};

// What one channel is baked from.
struct ChannelSource {
  size_t row_count() const {
    const Track& track = *lanes[0].track;
    return track.property == Property::kMorphWeights ? 1 : Keys(track).width();
  }

  std::vector<Lane> lanes;
  std::vector<float> times;  // Of its own frames. Empty if it never changes.
};

using ChannelSources = std::map<int, ChannelSource>;

ChannelSources SortIntoChannels(const Skeleton& skeleton, const Clip& clip,
                                const std::vector<std::vector<float>>& frame_times) {
  ChannelSources sources;
  for (size_t i = 0; i < clip.tracks.size(); ++i) {
    const Track& track = clip.tracks[i];
    if (track.property != Property::kMorphWeights) {
      sources[NodeChannel(track.node / kGroupSize, track.property)].lanes.push_back(
          {track.node % kGroupSize, &track, 0, &frame_times[i]});
      continue;
    }
    const MorphRange range = skeleton.morph_ranges[track.node];
    for (int target = 0; target < range.count; ++target) {
      const int morph = range.first + target;
      sources[MorphChannel(skeleton.size(), morph / kGroupSize)].lanes.push_back(
          {morph % kGroupSize, &track, target, &frame_times[i]});
    }
  }
  return sources;
}

absl::Status Spend(size_t bytes, size_t& budget) {
  if (bytes > budget) {
    return ResourceExhausted("MODEL_TOO_LARGE",
                             "the clips need more than %d MiB to play; use fewer or shorter ones",
                             kMaxBakedBytes >> 20);
  }
  budget -= bytes;
  return absl::OkStatus();
}

// Gives each changing channel its frame times, and returns how many rows those frames come to.
absl::StatusOr<size_t> FindOwnFrames(ChannelSources& sources, size_t budget) {
  size_t rows = 0;
  for (auto& [index, source] : sources) {
    std::vector<const std::vector<float>*> lists;
    for (const Lane& lane : source.lanes) {
      if (!lane.frame_times->empty()) lists.push_back(lane.frame_times);
    }
    if (lists.empty()) continue;
    source.times = MergeFrameTimes(lists);
    const size_t own_rows = source.times.size() * source.row_count();
    ORRERY_RETURN_IF_ERROR(Spend(own_rows * sizeof(Row), budget));
    rows += own_rows;
  }
  return rows;
}

// Chooses the grids and gives each channel its rows. Returns how many rows there are.
size_t LayOut(ChannelSources& sources, size_t own_rows, BakedClip& baked) {
  std::vector<const std::vector<float>*> lists;
  size_t frame_rows = 0;
  for (const auto& [index, source] : sources) {
    if (source.times.empty()) continue;
    lists.push_back(&source.times);
    frame_rows += source.row_count();
  }
  std::vector<float> whole = MergeFrameTimes(lists);
  const size_t whole_rows = whole.size() * frame_rows;
  const bool shared = whole_rows <= std::max<size_t>(2 * own_rows, (256 << 10) / sizeof(Row));

  // On a shared grid a frame's rows lie together, so an instance reads one stretch of memory.
  size_t next_in_frame = 0;
  size_t next_row = shared ? whole_rows : 0;
  if (shared) {
    baked.grids.emplace_back(std::move(whole));
    baked.frame_stride = frame_rows;
  }
  for (auto& [index, source] : sources) {
    BakedClip::Channel& channel = baked.channels[index];
    if (source.times.empty()) {
      channel.first_row = next_row;
      next_row += source.row_count();
    } else if (shared) {
      channel.first_row = next_in_frame;
      channel.stride = frame_rows;
      next_in_frame += source.row_count();
    } else {
      channel.first_row = next_row;
      channel.stride = source.row_count();
      channel.grid = baked.grids.size();
      next_row += source.times.size() * source.row_count();
      baked.grids.emplace_back(std::move(source.times));
    }
  }
  return next_row;
}

// For the lanes that no track will fill.
void FillWithRest(int index, const BakedSkeleton& skeleton, BakedClip& baked) {
  if (index / 3 >= std::ssize(skeleton.rest)) return;  // Morph weights.
  const NodeGroup& group = skeleton.rest[index / 3];
  const std::span<const Row> rest = group.RowsOf(static_cast<Property>(index % 3));
  const BakedClip::Channel& channel = baked.channels[index];
  for (size_t frame = 0; frame < baked.FramesOf(channel); ++frame) {
    std::ranges::copy(rest, &baked.rows[channel.first_row + frame * channel.stride]);
  }
}

void FillLane(const Lane& lane, size_t row_count, BakedClip::Channel& channel, BakedClip& baked) {
  const std::vector<float>& times = baked.grids[channel.grid].times();
  const Keys keys(*lane.track);
  channel.lanes |= 1U << lane.lane;

  std::array<float, 4> previous{};
  std::array<float, 4> value{};
  for (size_t frame = 0; frame < baked.FramesOf(channel); ++frame) {
    if (frame == 0 || !lane.frame_times->empty()) {
      const bool before_jump = frame + 1 < times.size() && times[frame + 1] == times[frame];
      keys.Sample(times[frame], before_jump ? Side::kBefore : Side::kAfter, lane.component,
                  std::span(value).first(row_count));
    }
    // Neighbouring rotations keep to one hemisphere, so the kernel need not check.
    if (lane.track->property == Property::kRotation && Dot(previous, value) < 0) {
      for (float& part : value) part = -part;
    }
    previous = value;
    Row* const rows = &baked.rows[channel.first_row + frame * channel.stride];
    for (size_t i = 0; i < row_count; ++i) rows[i].lanes[lane.lane] = value[i];
  }
}

// Widens the range of what `lane` animates to hold all its frames.
void WidenRange(const Skeleton& skeleton, const Lane& lane, const BakedClip::Channel& channel,
                const BakedClip& baked, BakedSkeleton& ranges) {
  const Track& track = *lane.track;
  NodeRange& node = ranges.node_ranges[track.node];
  node.animated |= track.property != Property::kMorphWeights;
  if (track.property == Property::kRotation) return;

  for (size_t frame = 0; frame < baked.FramesOf(channel); ++frame) {
    const Row* const rows = &baked.rows[channel.first_row + frame * channel.stride];
    const auto at = [&](int row) { return rows[row].lanes[lane.lane]; };
    if (track.property == Property::kMorphWeights) {
      MorphWeightRange& range =
          ranges.morph_weight_ranges[skeleton.morph_ranges[track.node].first + lane.component];
      range = {std::min(range.low, at(0)), std::max(range.high, at(0))};
    } else {
      Box& box = track.property == Property::kPosition ? node.positions : node.scales;
      box.Include(glm::dvec3(at(0), at(1), at(2)));
    }
  }
}

absl::StatusOr<BakedClip> BakeClip(const Skeleton& skeleton, const Clip& clip,
                                   BakedSkeleton& ranges, size_t& budget) {
  std::vector<std::vector<float>> frame_times;
  frame_times.reserve(clip.tracks.size());
  for (const Track& track : clip.tracks) {
    frame_times.push_back(FrameTimes(track));
    ORRERY_RETURN_IF_ERROR(Spend(frame_times.back().size() * sizeof(float), budget));
  }
  ChannelSources sources = SortIntoChannels(skeleton, clip, frame_times);
  ORRERY_ASSIGN_OR_RETURN(const size_t own_rows, FindOwnFrames(sources, budget));

  BakedClip baked;
  baked.channels.resize(MorphChannel(skeleton.size(), GroupsOf(skeleton.morph_names.size())));
  const size_t rows = LayOut(sources, own_rows, baked);
  ORRERY_RETURN_IF_ERROR(
      Spend(rows * sizeof(Row) + baked.channels.size() * sizeof(BakedClip::Channel), budget));
  baked.rows.resize(rows);
  for (const auto& [index, source] : sources) {
    FillWithRest(index, ranges, baked);
    for (const Lane& lane : source.lanes) {
      FillLane(lane, source.row_count(), baked.channels[index], baked);
      WidenRange(skeleton, lane, baked.channels[index], baked, ranges);
    }
  }
  return baked;
}

// Its ranges hold only the rest pose.
BakedSkeleton BakeSkeleton(const Skeleton& skeleton) {
  BakedSkeleton baked;
  baked.rest.resize(GroupsOf(skeleton.size()));
  for (size_t node = 0; node < baked.rest.size() * kGroupSize; ++node) {
    baked.rest[node / kGroupSize].Set(
        node % kGroupSize, node < skeleton.rest.size() ? skeleton.rest[node] : NodeTransform());
  }
  for (int node = 0; node < skeleton.size(); ++node) {
    const NodeTransform& rest = skeleton.rest[node];
    baked.nodes_by_name[skeleton.names[node]] = node;
    baked.node_ranges.push_back({false, {rest.position, rest.position}, {rest.scale, rest.scale}});
    baked.subtree_ends.push_back(node + 1);
  }
  for (int node = skeleton.size() - 1; node >= 0; --node) {
    if (skeleton.parents[node] == kNone) continue;
    int& end = baked.subtree_ends[skeleton.parents[node]];
    end = std::max(end, baked.subtree_ends[node]);
  }
  baked.rest_morph_weights.resize(GroupsOf(skeleton.morph_names.size()));
  for (size_t morph = 0; morph < skeleton.morph_names.size(); ++morph) {
    const float weight = skeleton.rest_morph_weights[morph];
    baked.rest_morph_weights[morph / kGroupSize].lanes[morph % kGroupSize] = weight;
    baked.morph_weight_ranges.push_back({weight, weight});
  }
  return baked;
}

}  // namespace

absl::Status Bake(Rig& rig) {
  BakedSkeleton skeleton = BakeSkeleton(rig.skeleton);
  size_t budget = kMaxBakedBytes;
  for (Clip& clip : rig.clips) {
    ORRERY_ASSIGN_OR_RETURN(BakedClip baked, BakeClip(rig.skeleton, clip, skeleton, budget));
    clip.baked = std::make_shared<const BakedClip>(std::move(baked));
  }
  skeleton.passes = MakePosingPasses(rig.skeleton, skeleton.node_ranges);
  rig.baked = std::make_shared<const BakedSkeleton>(std::move(skeleton));
  return absl::OkStatus();
}

}  // namespace orrery
