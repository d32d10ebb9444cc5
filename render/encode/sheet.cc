#include "render/encode/sheet.h"

#include <algorithm>

#include "sim/base/check.h"

namespace orrery::render {

void ContactSheet::Add(const Frame& frame) {
  ORRERY_CHECK(added_ < columns_ * rows_);
  const size_t column = added_ % columns_;
  const size_t top = added_ / columns_ * frame.height;
  ++added_;
  image_.width = columns_ * frame.width;
  image_.height = rows_ * frame.height;

  const auto paste = [&](const auto& cell, auto& sheet) {
    sheet.resize(cell.size() * columns_ * rows_);
    const size_t line = cell.size() / frame.height;
    for (int y = 0; y < frame.height; ++y) {
      std::copy_n(cell.begin() + y * line, line,
                  sheet.begin() + ((top + y) * columns_ + column) * line);
    }
  };
  paste(frame.rgba, image_.rgba);
  paste(frame.depth, image_.depth);
  paste(frame.ids, image_.ids);
  paste(frame.normals, image_.normals);
}

}  // namespace orrery::render
