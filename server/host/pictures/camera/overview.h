// What to look at in a world, when the request does not say. Call these on the world's strand.

#pragma once

#include <span>
#include <vector>

#include "server/host/pictures/camera/viewpoint.h"
#include "sim/history/past_world.h"
#include "sim/world/observer.h"

namespace orrery::server {

// Returns all of a small world's entities, or a few thousand of a large one's: the same ones each
// time.
std::vector<Slot> SampleOf(const World& world);

// The same for a past world, which then holds them. Of a large world they are other ones.
void IncludeSample(PastWorld& past);

// Frames these entities, leaving out the ground beneath them. If they would shrink to dots, it
// frames the middle of the crowd from close by instead.
Subject OverviewOf(const Observer& observer, std::span<const Slot> slots);

// Frames an entity and its descendants, whichever way it turns. The points are relative to its
// position.
Subject CloseUpOf(const Observer& observer, Slot slot);

}  // namespace orrery::server
