// A log entry's parts, as stored.proto describes them.

#pragma once

#include <string>
#include <vector>

#include "orrery/stored/stored.pb.h"
#include "server/host/archive/changes.h"

namespace orrery::server {

// Writes a log entry, split into parts of about a megabyte.
class EntryWriter {
 public:
  explicit EntryWriter(const stored::WorldHeader& header) { *part_.mutable_header() = header; }

  void AddDespawned(EntityId id);
  void AddEntity(stored::EntityState state);
  void AddReceipts(const Receipts& receipts);
  void AddClockSegment(const ClockSegment& segment);

  std::vector<std::string> Finish() &&;

 private:
  void MakeRoomFor(size_t bytes);

  stored::WorldPart part_;
  size_t bytes_ = 0;
  std::vector<std::string> parts_;
};

std::vector<std::string> Encode(const Changes& changes);

}  // namespace orrery::server
