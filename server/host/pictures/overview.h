// What to look at in a world, when the request does not say. Call these on the world's strand.

#pragma once

#include <span>
#include <vector>

#include "server/host/pictures/viewpoint.h"
#include "sim/world/observer.h"

namespace orrery::server {

// All of a small world's entities, or a few thousand of a large one's: the same ones each time.
std::vector<Slot> SampleOf(const World& world);

// All these entities, less the ground beneath them. If they would shrink to dots, then the middle
// of the crowd instead, from close by.
Subject OverviewOf(const Observer& observer, std::span<const Slot> slots);

// An entity with its descendants, whichever way it turns, measured from its position.
Subject PortraitOf(const Observer& observer, Slot slot);

}  // namespace orrery::server
