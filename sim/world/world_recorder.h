#pragma once

#include <span>

#include "sim/world/entities/transaction.h"
#include "sim/world/event.h"

namespace orrery {

// Is told of each change to a world while what the change supersedes can still be read. In each
// call the world has the revision that makes the change, but its stamps and its index of envelopes
// do not show the change yet.
class WorldRecorder {
 public:
  virtual ~WorldRecorder() = default;

  // A transaction commits. The entities are already as it left them.
  virtual void OnTransaction(const Transaction& transaction) = 0;
  // The clock has moved. These are all of the stride's arrivals, even if the log has dropped some.
  virtual void OnAdvance(std::span<const Arrival> arrivals) = 0;
  // The entity is about to lose what is over of its glide.
  virtual void OnGlideFinished(Slot slot) = 0;
  // For each event that does not follow from the entities' parameters, such as a contact.
  virtual void OnEvent(const Event& event) = 0;
};

}  // namespace orrery
