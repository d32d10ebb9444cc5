// Draws models for tests.

#pragma once

#include <memory>

#include "render/frame/draw_list.h"
#include "render/frame/frame.h"
#include "sim/model/pose.h"

namespace orrery::render {

// An empty `pose` is the rest pose.
Instance& AddInstance(DrawList& list, std::shared_ptr<const Model> model,
                      const Transform& transform = {}, const Pose& pose = {});

// With one renderer for the whole program, so always from the same thread. A failure aborts.
Frame Draw(const DrawList& list);

}  // namespace orrery::render
