#include "proto/wire/world/bulk.h"

#include "proto/wire/geometry/geometry.h"
#include "sim/base/error.h"

namespace orrery::wire {
namespace {

using google::protobuf::RepeatedField;

template <typename Message>
absl::StatusOr<size_t> EntityCount(const Message& message) {
  if (!message.ids().empty() && !message.entities().empty()) {
    return InvalidArgument("INVALID_BULK", "give ids or entities, not both");
  }
  return message.ids().size() + message.entities().size();
}

template <typename Message>
EntityKey KeyAt(const Message& message, size_t index) {
  return message.ids().empty() ? EntityKey(message.entities(index)) : EntityKey(message.ids(index));
}

absl::Status CheckLength(std::string_view field, size_t length, size_t items, size_t width) {
  if (length == 0 || length == items * width) return absl::OkStatus();
  return InvalidArgument("INVALID_BULK",
                         "%s has %d values; it needs %d for each of %d items, or none", field,
                         length, width, items);
}

template <typename Number>
std::optional<glm::dvec3> VectorAt(const RepeatedField<Number>& numbers, size_t index) {
  if (numbers.empty()) return std::nullopt;
  const Number* const xyz = numbers.data() + 3 * index;
  return glm::dvec3(xyz[0], xyz[1], xyz[2]);
}

std::optional<glm::dquat> RotationAt(const RepeatedField<float>& numbers, size_t index) {
  if (numbers.empty()) return std::nullopt;
  const float* const xyzw = numbers.data() + 4 * index;
  return glm::dquat(xyzw[3], xyzw[0], xyzw[1], xyzw[2]);
}

}  // namespace

absl::StatusOr<Bulk<SetTransform>> FromProto(const v1::SetTransforms& message) {
  ORRERY_ASSIGN_OR_RETURN(const size_t count, EntityCount(message));
  ORRERY_RETURN_IF_ERROR(CheckLength("positions", message.positions().size(), count, 3));
  ORRERY_RETURN_IF_ERROR(CheckLength("rotations", message.rotations().size(), count, 4));
  ORRERY_RETURN_IF_ERROR(CheckLength("scales", message.scales().size(), count, 3));
  if (count > 0 && message.positions().empty() && message.rotations().empty() &&
      message.scales().empty()) {
    return InvalidArgument("INVALID_BULK", "give positions, rotations or scales");
  }

  Bulk<SetTransform> bulk;
  bulk.items.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    bulk.items.push_back({KeyAt(message, i),
                          {VectorAt(message.positions(), i), RotationAt(message.rotations(), i),
                           VectorAt(message.scales(), i)},
                          message.over_seconds()});
  }
  return bulk;
}

absl::StatusOr<Bulk<SetNode>> FromProto(const v1::SetNodes& message) {
  ORRERY_ASSIGN_OR_RETURN(const size_t entities, EntityCount(message));
  const size_t nodes = message.nodes().size();
  const size_t count = entities * nodes;
  ORRERY_RETURN_IF_ERROR(CheckLength("positions", message.positions().size(), count, 3));
  ORRERY_RETURN_IF_ERROR(CheckLength("rotations", message.rotations().size(), count, 4));
  ORRERY_RETURN_IF_ERROR(CheckLength("degrees", message.degrees().size(), count, 1));
  ORRERY_RETURN_IF_ERROR(CheckLength("axes", message.axes().size(), nodes, 1));
  if (entities > 0 && message.positions().empty() && message.rotations().empty() &&
      message.degrees().empty()) {
    return InvalidArgument("INVALID_BULK", "give nodes, and positions, rotations or degrees");
  }

  Bulk<SetNode> bulk;
  bulk.items.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    NodePatch patch{.node = message.nodes(i % nodes),
                    .position = VectorAt(message.positions(), i),
                    .rotation = RotationAt(message.rotations(), i),
                    .over_seconds = message.over_seconds()};
    if (!message.axes().empty()) patch.axis = FromProto(message.axes(i % nodes));
    if (!message.degrees().empty()) patch.degrees = message.degrees(i);
    bulk.items.push_back({KeyAt(message, i / nodes), std::move(patch)});
  }
  return bulk;
}

}  // namespace orrery::wire
