#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/model/compile/asset.h"
#include "sim/model/model.h"

namespace orrery::assets {

// Brings the clips of other files to one model. They keep their keys where the skeletons agree, and
// are retargeted otherwise. The model outlives it.
class ClipTransfer {
 public:
  struct Result {
    std::vector<Asset::Clip> clips;  // For the model's nodes.
    std::vector<std::string> warnings;
  };

  explicit ClipTransfer(Asset& model) : model_(model), own_clip_count_(model.clips.size()) {}

  // The model may gain nodes that have no effect at rest.
  absl::StatusOr<Result> From(const Asset& source,
                              const std::map<std::string, std::string>& joint_map);

 private:
  absl::StatusOr<const Model*> CompiledModel();

  Asset& model_;
  size_t own_clip_count_;
  // Made when the first clip file needs it, since one that agrees does not.
  std::shared_ptr<const Model> compiled_;
};

}  // namespace orrery::assets
