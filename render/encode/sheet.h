#pragma once

#include "render/frame/frame.h"

namespace orrery::render {

// Frames of one size and kind, edge to edge in reading order. Cells left over stay empty.
class ContactSheet {
 public:
  ContactSheet(int frames, int columns)
      : columns_(columns), rows_((frames + columns - 1) / columns) {}

  void Add(const Frame& frame);

  const Frame& image() const { return image_; }

 private:
  int columns_;
  int rows_;
  int added_ = 0;
  Frame image_;
};

}  // namespace orrery::render
