#include "proto/wire/world/label.h"

#include "proto/wire/geometry/geometry.h"

namespace orrery::wire {

void ToProto(const Label& label, v1::Label* out) {
  const Label usual;
  out->set_name(label.name);
  out->set_text(label.text);
  out->set_attribute(label.attribute);
  if (label.color != usual.color) ToProto(label.color, out->mutable_color());
  if (label.background != usual.background) ToProto(label.background, out->mutable_background());
  if (label.scale != usual.scale) out->set_scale(label.scale);
  if (label.offset != usual.offset) ToProto(label.offset, out->mutable_offset());
  out->set_max_distance(label.max_distance);
}

Label FromProto(const v1::Label& message) {
  Label label{.name = message.name(),
              .text = message.text(),
              .attribute = message.attribute(),
              .offset = FromProto(message.offset()),
              .max_distance = message.max_distance()};
  if (message.has_color()) label.color = FromProto(message.color());
  if (message.has_background()) label.background = FromProto(message.background());
  if (message.has_scale()) label.scale = message.scale();
  return label;
}

}  // namespace orrery::wire
