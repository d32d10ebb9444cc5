#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "server/host/replication/description_writer.h"
#include "server/host/replication/move_writer.h"
#include "sim/interest/send_queue.h"

namespace orrery::server {

// For each entity that is in view but has not entered, how many updates have gone without it.
using WaitingEntrants = absl::flat_hash_map<Slot, uint32_t>;

// Decides which entities one update tells of, by the view's rings and the update's limits, and
// hands them to the writers. What does not fit waits, and gains priority for the next update.
class EntityScheduler {
 public:
  EntityScheduler(const UpdateContext& context, const UpdateLimits& limits,
                  WaitingEntrants& waiting);

  // `awake` are the indices of the members that may have news, in order. Returns how many entities
  // have to wait.
  size_t Run(std::span<const uint32_t> awake);

 private:
  // A thread's working memory, which all its updates reuse.
  struct Scratch {
    static Scratch& OfThisThread();

    SendQueue queue;
    std::vector<uint32_t> movers;  // Members whose new transform or pose is still to be written.
    wire::DeltaWriter deltas;
    wire::BitWriter patches;
  };

  void ExamineMembers(std::span<const uint32_t> awake);
  void ExamineMember(uint32_t index);
  bool CanSleep(const MemberState& state, const SharedUpdateCache::Entry& entry) const;
  void EnqueueChange(uint32_t index);
  void EnqueueEntrants();
  void EnqueueMoversIfTooMany();
  void Enqueue(SendItem::Kind kind, uint32_t index);
  // Returns whether there is room for more.
  bool Send(const SendItem& item);
  void SendChange(uint32_t index);
  size_t PostponeUnsent();

  size_t MoverBytes(uint32_t index) const;
  void WriteMover(uint32_t index);
  void NoteMoverSent(MemberState& state) {
    state.time = context_.now;
    state.waited = 0;
    ++early_moves_;
  }

  const UpdateContext& context_;
  const UpdateLimits limits_;
  WaitingEntrants& waiting_;
  Scratch& scratch_ = Scratch::OfThisThread();
  MoveWriter moves_{context_, scratch_.deltas};
  DescriptionWriter descriptions_{context_, scratch_.patches};

  const bool rings_;  // Whether any ring can hold a move back.
  // Moves that are sure to fit are written as they are found, while their members are in the CPU's
  // cache. The others are collected in `movers`.
  bool write_moves_early_;
  size_t early_moves_ = 0;
  size_t spent_bytes_ = 0;
  size_t spent_descriptions_ = 0;
};

}  // namespace orrery::server
