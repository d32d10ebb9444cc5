#pragma once

#include <absl/status/status.h>

#include <functional>
#include <optional>
#include <string>

#include "sim/model/model.h"

namespace orrery::server {

// Whatever holds models on behalf of entities: the worlds. Each call may come from any thread, and
// calls `done` exactly once, from any thread, after every command that was running when it came.
class ModelUsers {
 public:
  virtual ~ModelUsers() = default;

  // Describes one entity that uses the model `name`, as in `entity "fox" of world "meadow"`.
  virtual void FindUser(const std::string& name,
                        std::function<void(std::optional<std::string>)> done) = 0;

  // Has each history that uses the model `name` store a copy of its present revision.
  virtual void Preserve(const std::string& name, std::function<void()> done) = 0;

  // Gives `model` to every entity that has an earlier revision of it.
  virtual void Rebind(ModelRef model, std::function<void()> done) = 0;
};

// Tells apart the deletions that hide a model while they check that it is unused. 0 is none.
using DeletionId = uint64_t;

// All the servers that share a store, this one among them. All calls block.
class ModelSharers {
 public:
  virtual ~ModelSharers() = default;

  // Has each of them do its library's CheckUnused.
  virtual absl::Status CheckUnused(const std::string& name, DeletionId deletion) = 0;
  // Has each of them that can be reached do its library's Preserve.
  virtual void Preserve(const std::string& name) = 0;
  // Has each of them do its library's Reveal. One that cannot be reached catches up by itself.
  virtual void Announce(const std::string& name, DeletionId deletion) = 0;
};

}  // namespace orrery::server
