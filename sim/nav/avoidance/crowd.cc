#include "sim/nav/avoidance/crowd.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>

namespace orrery::nav {
namespace {

// A cell and those around it. Its own comes first, because what is found there narrows the search.
constexpr std::array<std::pair<int, int>, 9> kAround = {
    {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}, {-1, -1}, {1, -1}, {-1, 1}, {1, 1}}};

// A cell has room for about 20. Many more are in one only when they were spawned in a heap, and
// then each looks at some of them.
constexpr size_t kMostScanned = 48;

constexpr int kSamplesInCell = 4;
constexpr int kLongestSleepCells = 8;

}  // namespace

Crowd::CellKey Crowd::KeyAt(const glm::dvec2& position) const {
  const glm::dvec2 key = glm::floor(position / cell_size_);
  return {static_cast<int64_t>(key.x), static_cast<int64_t>(key.y)};
}

void Crowd::Put(uint32_t index, const CrowdMember& member) {
  if (index >= members_.size()) {
    members_.resize(index + 1);
    cells_of_.resize(index + 1);
  }
  members_[index] = member;
  const CellKey key = KeyAt(member.position);
  if (cells_of_[index].size() == 1 && cells_of_[index].front() == key) return;
  Remove(index);
  Enter(index, key);
}

void Crowd::Enter(uint32_t index, const CellKey& key) {
  cells_[key].push_back(index);
  cells_of_[index].push_back(key);
}

void Crowd::Remove(uint32_t index) {
  if (index >= members_.size()) return;
  for (const CellKey& key : cells_of_[index]) {
    const auto found = cells_.find(key);
    Cell& cell = found->second;
    *std::ranges::find(cell, index) = cell.back();
    cell.pop_back();
    if (cell.empty()) cells_.erase(found);
  }
  cells_of_[index].clear();
}

bool Crowd::HasOthersAround(const CellKey& key, uint32_t index) const {
  return std::ranges::any_of(kAround, [&](const std::pair<int, int>& step) {
    const auto found = cells_.find({key.first + step.first, key.second + step.second});
    return found != cells_.end() && (found->second.size() > 1 || found->second.front() != index);
  });
}

double Crowd::Sleep(uint32_t index, absl::FunctionRef<glm::dvec2(double)> position_after) {
  if (HasOthersAround(cells_of_[index].front(), index)) return 0;
  const double spacing = cell_size_ / kSamplesInCell;
  int samples = 0;
  for (; samples < kLongestSleepCells * kSamplesInCell; ++samples) {
    const CellKey key = KeyAt(position_after((samples + 1) * spacing));
    if (std::ranges::find(cells_of_[index], key) != cells_of_[index].end()) continue;
    if (HasOthersAround(key, index)) break;
    Enter(index, key);
  }
  members_[index].asleep = samples > 0;
  return samples * spacing;
}

// Collects the nearest members, one cell at a time.
class Crowd::Search {
 public:
  Search(const Crowd& crowd, uint32_t index, const glm::dvec3& position, double now, float range,
         Surroundings& found)
      : crowd_(crowd),
        index_(index),
        position_(position),
        now_(now),
        square_range_(range * range),
        found_(found) {
    nearest_.fill(kNobody);
  }

  // An empty result has to mean that all nine cells are empty.
  bool Needs(const glm::vec2& to_cell) const {
    return found_.empty || glm::dot(to_cell, to_cell) < square_range_;
  }

  // Who is in range, and in what order, is as good as random, so none of this branches on it.
  void Scan(const Cell& cell) {
    found_.empty &= cell.size() == 1 && cell.front() == index_;
    const size_t count = std::min(cell.size(), kMostScanned);
    const size_t first = count < cell.size() ? index_ % (cell.size() - count + 1) : 0;
    std::array<Rank, kMostScanned> in_range;
    size_t in_range_count = 0;
    for (const uint32_t index : std::span(cell.data() + first, count)) {
      const CrowdMember& other = crowd_.members_[index];
      if (other.asleep) {
        if (index != index_) found_.sleepers.push_back(index);
        continue;
      }
      const glm::vec2 offset = OffsetOf(other);
      const float square = glm::dot(offset, offset);
      in_range[in_range_count] = Rank{std::bit_cast<uint32_t>(square)} << 32 | index;
      in_range_count += int{square < square_range_} & int{index != index_} &
                        int{std::abs(other.height - position_.y) < crowd_.agent_height_};
    }
    for (const Rank rank : std::span(in_range).first(in_range_count)) Insert(rank);
    // Once there are enough, only nearer ones count.
    if (nearest_.back() != kNobody) square_range_ = SquareDistanceOf(nearest_.back());
  }

  void Finish() {
    found_.clearance =
        std::sqrt(nearest_[0] != kNobody ? SquareDistanceOf(nearest_[0]) : square_range_);
    for (const Rank rank : nearest_) {
      if (rank == kNobody) break;
      const auto index = static_cast<uint32_t>(rank);
      const CrowdMember& other = crowd_.members_[index];
      found_.neighbors.push_back(
          {index, std::sqrt(SquareDistanceOf(rank)), OffsetOf(other), &other});
    }
  }

 private:
  // The bits of a member's square distance, and below them its index. These sort nearest first.
  using Rank = uint64_t;
  static constexpr Rank kNobody = UINT64_MAX;

  static float SquareDistanceOf(Rank rank) {
    return std::bit_cast<float>(static_cast<uint32_t>(rank >> 32));
  }

  void Insert(Rank rank) {
    for (size_t place = nearest_.size() - 1; place > 0; --place) {
      nearest_[place] = std::max(nearest_[place - 1], std::min(nearest_[place], rank));
    }
    nearest_[0] = std::min(nearest_[0], rank);
  }

  glm::vec2 OffsetOf(const CrowdMember& other) const {
    return other.PositionAt(now_) - Planar(position_);
  }

  const Crowd& crowd_;
  const uint32_t index_;
  const glm::dvec3 position_;
  const double now_;
  float square_range_;
  std::array<Rank, Surroundings::kMaxNeighbors> nearest_;
  Surroundings& found_;
};

Surroundings Crowd::Around(uint32_t index, const glm::dvec3& position, double now,
                           float range) const {
  const CellKey own = KeyAt(Planar(position));
  const glm::vec2 in_cell = Planar(position) - glm::dvec2(own.first, own.second) * cell_size_;
  const auto size = static_cast<float>(cell_size_);
  const auto gap = [&](int step, float at) { return step == 0 ? 0 : step < 0 ? at : size - at; };
  Surroundings found;
  Search search(*this, index, position, now, std::min(range, size), found);
  for (const auto& [column, row] : kAround) {
    if (!search.Needs({gap(column, in_cell.x), gap(row, in_cell.y)})) continue;
    const auto cell = cells_.find({own.first + column, own.second + row});
    if (cell != cells_.end()) search.Scan(cell->second);
  }
  search.Finish();
  return found;
}

}  // namespace orrery::nav
