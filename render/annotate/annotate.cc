#include "render/annotate/annotate.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "render/annotate/boxes.h"
#include "render/annotate/keypoints.h"
#include "render/annotate/silhouettes.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

// With their pixels and boxes.
std::vector<Annotation> FindVisible(const DrawList& list, std::span<const int> instances,
                                    const Frame& ids) {
  absl::flat_hash_map<uint64_t, Annotation> by_id;
  for (int y = 0; y < ids.height; ++y) {
    const uint64_t* const row = &ids.ids[static_cast<size_t>(y) * ids.width];
    for (int x = 0, end = 0; x < ids.width; x = end) {
      while (end < ids.width && row[end] == row[x]) ++end;
      Annotation& found = by_id[row[x]];
      if (found.pixels == 0) found.box = {{x, y}, {end, y + 1}};
      found.box = {glm::min(found.box.min, {x, y}), glm::max(found.box.max, {end, y + 1})};
      found.pixels += end - x;
    }
  }
  std::vector<Annotation> visible;
  for (const int instance : instances) {
    const auto found = by_id.find(list.instances[instance].id);
    if (found != by_id.end()) visible.emplace_back(found->second).instance = instance;
  }
  return visible;
}

// Returns how many it leaves out.
int KeepLargest(std::vector<Annotation>& visible) {
  if (visible.size() <= kMaxAnnotations) return 0;
  const int left_out = static_cast<int>(visible.size() - kMaxAnnotations);
  std::ranges::stable_sort(visible, std::greater(), &Annotation::pixels);
  visible.resize(kMaxAnnotations);
  std::ranges::sort(visible, {}, &Annotation::instance);
  return left_out;
}

absl::Status AddKeypoints(DrawList& list, const Frame& ids, std::span<Annotation> visible,
                          DrawFunction draw) {
  KeypointFinder finder(list);
  size_t count = 0;
  for (const Annotation& each : visible) count += finder.CountOf(list.instances[each.instance]);
  if (count == 0) return absl::OkStatus();
  if (count > kMaxKeypoints) {
    return InvalidArgument("PICTURE_TOO_LARGE",
                           "the visible entities have %d joints, over the limit of %d; choose "
                           "fewer with tags, or set joints to false",
                           count, kMaxKeypoints);
  }
  list.output = Output::kDepth;
  ORRERY_ASSIGN_OR_RETURN(const Frame depth, draw(list));
  for (Annotation& each : visible) {
    each.joints = finder.Find(list.instances[each.instance], ids, depth);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Annotations> Annotate(DrawList list, std::span<const int> instances, bool joints,
                                     DrawFunction draw) {
  list.output = Output::kIds;
  ORRERY_ASSIGN_OR_RETURN(const Frame ids, draw(list));
  Annotations annotations{.instances = FindVisible(list, instances, ids)};
  annotations.left_out = KeepLargest(annotations.instances) + ids.instances_over_budget;
  if (joints) ORRERY_RETURN_IF_ERROR(AddKeypoints(list, ids, annotations.instances, draw));
  MeasureBoxes(list, annotations.instances);
  ORRERY_RETURN_IF_ERROR(MeasureSilhouettes(std::move(list), ids, annotations.instances, draw));
  return annotations;
}

}  // namespace orrery::render
