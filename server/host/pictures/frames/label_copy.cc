#include "server/host/pictures/frames/label_copy.h"

#include <algorithm>
#include <cstddef>
#include <tuple>

#include "render/text/layout.h"

namespace orrery::server {
namespace {

struct LabelInView {
  double distance = 0;
  EntityId id = 0;
  Slot slot = 0;
  int instance = kNone;
  glm::dvec3 position{0};
};

glm::vec4 Channels(const Color& color) { return {color.r, color.g, color.b, color.a}; }

}  // namespace

std::vector<render::TextOverlay::Label> CopyLabels(const Observer& observer,
                                                   std::span<const Slot> labelled,
                                                   std::span<const render::Instance> instances,
                                                   const render::DrawList& list) {
  const Frustum frustum = list.camera.ToFrustum(list.aspect());
  std::vector<LabelInView> in_view;
  for (const Slot slot : labelled) {
    const Entity& entity = observer.world().entity(slot);
    const Label& label = *entity.traits->label;
    const auto found = std::ranges::lower_bound(instances, entity.id, {}, &render::Instance::id);
    const bool drawn = found != instances.end() && found->id == entity.id;
    if ((entity.model && !drawn) || entity.traits->tint.a == 0) continue;

    const Transform transform = drawn ? found->transform : observer.TransformOf(slot);
    const double distance = glm::distance(transform.position, list.camera.eye);
    if (label.max_distance > 0 && distance > label.max_distance) continue;
    if (!Touches(frustum, transform * observer.ModelBoundsOf(slot))) continue;
    in_view.push_back({distance, entity.id, slot,
                       drawn ? static_cast<int>(found - instances.begin()) : kNone,
                       drawn ? label.offset : transform.position + label.offset});
  }
  // Ids break ties, because the order of slots differs between the present and the past.
  const size_t count = std::min(in_view.size(), render::kMaxLabels);
  std::ranges::partial_sort(in_view, in_view.begin() + count, {}, [](const LabelInView& each) {
    return std::tie(each.distance, each.id);
  });

  std::vector<render::TextOverlay::Label> labels;
  for (const LabelInView& each : std::span(in_view).first(count)) {
    const Entity& entity = observer.world().entity(each.slot);
    const Label& label = *entity.traits->label;
    labels.push_back({LabelTextOf(entity), each.instance, each.position, Channels(label.color),
                      Channels(label.background), label.scale});
  }
  return labels;
}

}  // namespace orrery::server
