#include "sim/model/rig.h"

#include <algorithm>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/model/baked.h"
#include "sim/model/naming.h"

namespace orrery {

absl::StatusOr<int> Rig::FindClip(std::string_view name) const {
  const auto found = std::ranges::find(clips, name, &Clip::name);
  if (found != clips.end()) return static_cast<int>(found - clips.begin());
  if (const std::optional<int> index = ParseIndex(name, clips.size())) return *index;
  return NotFound("CLIP_NOT_FOUND", "the model has no clip %s; %s", Quoted(name),
                  ListNames(clips.size(), [&](int i) { return Quoted(clips[i].name); }));
}

absl::StatusOr<int> Rig::FindNode(std::string_view name) const {
  if (baked) {
    const auto found = baked->nodes_by_name.find(ToAbsl(name));
    if (found != baked->nodes_by_name.end()) return found->second;
  }
  if (const std::optional<int> index = ParseIndex(name, skeleton.size())) return *index;
  return NotFound("NODE_NOT_FOUND", "the model has no node %s; %s", Quoted(name),
                  ListNames(skeleton.size(), [&](int i) { return Quoted(skeleton.names[i]); }));
}

}  // namespace orrery
