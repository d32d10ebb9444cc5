#include "server/host/archive/logged_entities.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "server/host/archive/prefault.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

constexpr size_t kLargeBlockBytes = 16 << 20;
constexpr uint32_t kEntityTag = WireFormatLite::MakeTag(stored::WorldPart::kEntitiesFieldNumber,
                                                        WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
constexpr uint32_t kIdTag =
    WireFormatLite::MakeTag(stored::EntityState::kIdFieldNumber, WireFormatLite::WIRETYPE_VARINT);

CodedInputStream InputOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Splits a stored.WorldPart into its entities and its other fields, and parses neither.
bool SplitPart(std::string_view part, std::vector<std::string_view>& entities,
               std::string& other_fields) {
  CodedInputStream input = InputOf(part);
  const auto position = [&] { return static_cast<size_t>(input.CurrentPosition()); };
  while (position() < part.size()) {
    const size_t start = position();
    if (const uint32_t tag = input.ReadTag(); tag != kEntityTag) {
      if (!WireFormatLite::SkipField(&input, tag)) return false;
      other_fields += part.substr(start, position() - start);
      continue;
    }
    int size = 0;
    if (!input.ReadVarintSizeAsInt(&size) || !input.Skip(size)) return false;
    entities.push_back(part.substr(position() - size, size));
  }
  return true;
}

// The id is the first field of a stored.EntityState.
std::optional<EntityId> IdOf(std::string_view state) {
  CodedInputStream input = InputOf(state);
  uint64_t id = 0;
  if (input.ReadTag() != kIdTag || !input.ReadVarint64(&id)) return std::nullopt;
  return id;
}

}  // namespace

bool LoggedEntities::AddPart(std::string_view bytes, stored::WorldPart& rest) {
  std::vector<std::string_view> states;
  std::string other_fields;
  if (!SplitPart(Keep(bytes), states, other_fields) || !rest.ParseFromString(other_fields)) {
    return false;
  }
  for (const EntityId id : rest.despawned()) changes_.push_back({id});
  for (const std::string_view state : states) {
    const std::optional<EntityId> id = IdOf(state);
    if (!id) return false;
    changes_.push_back({*id, state});
  }
  return true;
}

void LoggedEntities::Finish() {
  // A checkpoint that compaction wrote is sorted already.
  const auto by_id = [](const Change& a, const Change& b) { return a.id < b.id; };
  const auto unsorted = std::is_sorted_until(changes_.begin(), changes_.end(), by_id);
  std::stable_sort(unsorted, changes_.end(), by_id);
  std::inplace_merge(changes_.begin(), unsorted, changes_.end(), by_id);

  firsts_.reserve(changes_.size());
  for (size_t first = 0, i = 0; i < changes_.size(); ++i) {
    if (changes_[i].state.empty()) {
      first = i + 1;
    } else if (i + 1 == changes_.size() || changes_[i + 1].id != changes_[i].id) {
      firsts_.push_back(std::exchange(first, i + 1));
    }
  }
}

absl::Status LoggedEntities::Read(size_t index, stored::EntityState& state) const {
  const auto [id, first] = changes_[firsts_[index]];
  bool parsed = state.ParseFromArray(first.data(), static_cast<int>(first.size()));
  for (size_t i = firsts_[index] + 1; parsed && i < changes_.size() && changes_[i].id == id; ++i) {
    CodedInputStream input = InputOf(changes_[i].state);
    parsed = state.MergeFromCodedStream(&input);
  }
  return parsed ? absl::OkStatus() : DataLoss("STORE_DAMAGED", "it is not whole");
}

std::string_view LoggedEntities::Keep(std::string_view bytes) {
  if (blocks_.empty() || blocks_.back()->size() - used_ < bytes.size()) AddBlock(bytes.size());
  char* const copy = blocks_.back()->data() + std::exchange(used_, used_ + bytes.size());
  bytes.copy(copy, bytes.size());
  return {copy, bytes.size()};
}

// The blocks double in size. Once they are large, another thread prepares each in advance.
void LoggedEntities::AddBlock(size_t min_size) {
  const size_t doubled = blocks_.empty() ? 0 : 2 * blocks_.back()->size();
  const size_t size = std::max(min_size, std::min(doubled, kLargeBlockBytes));
  const bool prepared = size == kLargeBlockBytes && next_block_.valid();
  blocks_.push_back(prepared ? next_block_.get() : std::make_unique<Block>(size));
  used_ = 0;
  if (size != kLargeBlockBytes) return;
  next_block_ = std::async(std::launch::async, [] {
    auto block = std::make_unique<Block>(kLargeBlockBytes);
    Prefault(block->data(), block->size());
    return block;
  });
}

}  // namespace orrery::server
