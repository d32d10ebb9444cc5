#pragma once

#include <span>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "render/plan/plan.h"

namespace orrery::render {

// Reads the list's picture from the framebuffer that is bound for reading. Outside `covered`, which
// do not overlap, the frame gets the background.
Frame ReadFrame(const DrawList& list, std::span<const Rectangle> covered);

}  // namespace orrery::render
