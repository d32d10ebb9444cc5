#include "sim/nav/avoidance/crowd.h"

#include <algorithm>
#include <array>
#include <cmath>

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

Surroundings Crowd::Around(uint32_t index, const glm::dvec3& position, double now) const {
  Surroundings found;
  const glm::dvec2 center = Planar(position);
  const CellKey own = KeyAt(center);
  const glm::vec2 in_cell = center - glm::dvec2(own.first, own.second) * cell_size_;
  const auto size = static_cast<float>(cell_size_);
  const auto gap = [&](int step, float at) { return step == 0 ? 0 : step < 0 ? at : size - at; };
  float range = size;
  for (const auto& [column, row] : kAround) {
    const glm::vec2 to_cell(gap(column, in_cell.x), gap(row, in_cell.y));
    if (!found.empty && glm::dot(to_cell, to_cell) >= range * range) continue;
    const auto cell = cells_.find({own.first + column, own.second + row});
    if (cell != cells_.end()) Scan(cell->second, index, position, now, range, found);
  }
  return found;
}

// `range` shrinks once there are enough neighbours.
void Crowd::Scan(const Cell& cell, uint32_t index, const glm::dvec3& position, double now,
                 float& range, Surroundings& found) const {
  const size_t count = std::min(cell.size(), kMostScanned);
  const size_t first = count < cell.size() ? index % (cell.size() - count + 1) : 0;
  auto& neighbors = found.neighbors;
  for (size_t i = first; i < first + count; ++i) {
    if (cell[i] == index) continue;
    found.empty = false;
    const CrowdMember& other = members_[cell[i]];
    if (other.asleep) {
      found.sleepers.push_back(cell[i]);
      continue;
    }
    const glm::vec2 offset = other.PositionAt(now) - Planar(position);
    const float square = glm::dot(offset, offset);
    if (square >= range * range || std::abs(other.height - position.y) >= agent_height_) continue;

    const Neighbor neighbor{cell[i], std::sqrt(square), offset, &other};
    size_t place = neighbors.size();
    neighbors.push_back(neighbor);
    for (; place > 0 && neighbors[place - 1].distance > neighbor.distance; --place) {
      neighbors[place] = neighbors[place - 1];
    }
    neighbors[place] = neighbor;
    if (neighbors.size() > Surroundings::kMaxNeighbors) neighbors.pop_back();
    if (neighbors.size() == Surroundings::kMaxNeighbors) range = neighbors.back().distance;
  }
}

}  // namespace orrery::nav
