#pragma once

#include <span>
#include <vector>

#include "render/frame/draw_list.h"
#include "sim/world/observer.h"

namespace orrery::server {

// The labels of those `labelled` entities that are in the list's view, and near enough. Of very
// many, it takes the nearest. An entity that has a model must be among `instances`, which are in
// the order of their ids, or its label is left out.
std::vector<render::TextOverlay::Label> CopyLabels(const Observer& observer,
                                                   std::span<const Slot> labelled,
                                                   std::span<const render::Instance> instances,
                                                   const render::DrawList& list);

}  // namespace orrery::server
