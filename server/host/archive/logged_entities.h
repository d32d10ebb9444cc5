#pragma once

#include <absl/status/status.h>

#include <cstddef>
#include <future>
#include <memory>
#include <string_view>
#include <vector>

#include "orrery/stored/stored.pb.h"
#include "sim/base/large_vector.h"
#include "sim/world/entities/entity.h"

namespace orrery::server {

// The entities that a world's log adds up to. It keeps the log's bytes and an index into them, and
// parses an entity only when it is asked for, so that many threads can share that work.
class LoggedEntities {
 public:
  // Takes the log's next stored.WorldPart, and parses all of it but the entities into `rest`.
  // Returns false if it is no such message.
  bool AddPart(std::string_view bytes, stored::WorldPart& rest);
  // Call it once, after the last part and before the methods below.
  void Finish();

  // The entities are in the order of their ids.
  size_t size() const { return firsts_.size(); }
  EntityId id(size_t index) const { return changes_[firsts_[index]].id; }
  // Gives the latest of each of its parts. Any number of threads may call it at once.
  absl::Status Read(size_t index, stored::EntityState& state) const;

 private:
  // Uninitialised memory for the log's bytes.
  class Block {
   public:
    explicit Block(size_t size) : data_(HugePageAllocator<char>::allocate(size)), size_(size) {}
    Block(const Block&) = delete;
    ~Block() { HugePageAllocator<char>::deallocate(data_, size_); }

    char* data() const { return data_; }
    size_t size() const { return size_; }

   private:
    char* data_;
    size_t size_;
  };

  struct Change {
    EntityId id = 0;
    std::string_view state;  // A stored.EntityState. It is empty for a despawn.
  };

  // Returns a copy that lasts as long as this object.
  std::string_view Keep(std::string_view bytes);
  void AddBlock(size_t min_size);

  std::vector<std::unique_ptr<Block>> blocks_;
  size_t used_ = 0;                                 // Of the last block.
  std::future<std::unique_ptr<Block>> next_block_;  // Only a large log has one.
  // In the order of the log. Finish sorts them by id, and keeps that order for each id.
  LargeVector<Change> changes_;
  std::vector<size_t> firsts_;  // For each entity, its first change after any despawn.
};

}  // namespace orrery::server
