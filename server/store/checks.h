// What every Store checks, and how it says what is wrong.

#pragma once

#include "server/store/store.h"

namespace orrery::server {

// A database notices damage to its own structures, but not always to the bytes that they hold.
uint64_t Crc32(std::string_view bytes);

absl::Status CheckStoreFormat(uint64_t format);

// The two kinds of ABORTED.
absl::Status StaleWrite(const WorldKey& world);
absl::Status StaleModel(std::string_view name);

// As the column `kind` has it.
std::string_view KindOf(ModelFile file);
absl::Status NoSuchRevision(std::string_view name, uint64_t revision);

absl::Status NoSuchEnvironment(std::string_view name);
// `environment`, unless its file fails the checksum.
absl::StatusOr<StoredEnvironment> Checked(StoredEnvironment environment, uint64_t crc32);

// The sequences of a world's entries. Both are 0 if there is no such world.
struct LogExtent {
  uint64_t first = 0;
  uint64_t last = 0;
};

// Passes the rows of a world's log on to a visitor, and sees that none is missing or damaged.
class LogReader {
 public:
  struct Row {
    uint64_t sequence = 0;
    uint64_t part = 0;
    uint64_t parts = 0;
    uint64_t crc32 = 0;
    std::string_view bytes;
  };

  LogReader(const WorldKey& world, LogExtent extent, Store::PartVisitor visit)
      : world_(world), extent_(extent), visit_(visit), sequence_(extent.first) {}

  // In the order of sequence and part.
  absl::Status Take(const Row& row);
  absl::Status Finish() const;

 private:
  absl::Status Damage(std::string_view fault) const;

  const WorldKey& world_;
  const LogExtent extent_;
  const Store::PartVisitor visit_;
  uint64_t sequence_;
  uint64_t part_ = 0;
};

}  // namespace orrery::server
