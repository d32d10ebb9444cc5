#include "server/host/replication/member_table.h"

#include <utility>

namespace orrery::server {

std::optional<uint32_t> MemberTable::IndexOf(EntityId id) const {
  const auto found = indices_.find(id);
  if (found == indices_.end()) return std::nullopt;
  return found->second;
}

uint32_t MemberTable::Add(EntityId id, Row row) {
  const auto index = static_cast<uint32_t>(size());
  states_.emplace_back();
  ids_.push_back(id);
  rows_.push_back(row);
  baselines_.emplace_back();
  indices_[id] = index;
  awake_.Reserve(size());
  awake_.Insert(index);
  return index;
}

void MemberTable::Remove(uint32_t index) {
  const auto last = static_cast<uint32_t>(size() - 1);
  indices_[ids_[last]] = index;
  indices_.erase(ids_[index]);
  private_transforms_.erase(ids_[index]);
  awake_.Contains(last) ? awake_.Insert(index) : awake_.Erase(index);
  awake_.Erase(last);

  const auto fill_gap = [index](auto& column) {
    std::swap(column[index], column.back());
    column.pop_back();
  };
  fill_gap(states_);
  fill_gap(ids_);
  fill_gap(rows_);
  fill_gap(baselines_);
}

void MemberTable::Wake(EntityId id) {
  if (const std::optional<uint32_t> index = IndexOf(id)) awake_.Insert(*index);
}

}  // namespace orrery::server
