#pragma once

#include <algorithm>
#include <optional>

#include "sim/math/region.h"

namespace orrery {

// The space from which a view picks its entities, in the world and at one moment.
struct Zone {
  // An entity enters when it touches the region, and stays while it touches the margin around that.
  const Region& BorderFor(bool member) const { return member ? with_margin : region; }

  bool Contains(const Sphere& bounds, bool member) const {
    return Touches(BorderFor(member), bounds) && (!reach || Touches(*reach, bounds));
  }

  // The least that `bounds` or the zone must move for Contains to change.
  double DistanceToBorder(const Sphere& bounds, bool member) const {
    const double gap = Gap(BorderFor(member), bounds);
    return std::abs(reach ? std::max(gap, Gap(*reach, bounds)) : gap);
  }

  // The most that any of its borders has moved since it was `earlier`.
  double DisplacementFrom(const Zone& earlier) const {
    if (reach.has_value() != earlier.reach.has_value()) return INFINITY;
    return std::max({Displacement(earlier.region, region),
                     Displacement(earlier.with_margin, with_margin),
                     reach ? Displacement(*earlier.reach, *reach) : 0.0});
  }

  // What to search for the entities that it contains. However large a player's region is, that
  // costs no more than its reach.
  Region SearchRegion(bool member) const {
    return reach && SizeOf(region) > reach->radius ? *reach : BorderFor(member);
  }

  Region region;
  Region with_margin;
  std::optional<Sphere> reach;  // A player sees nothing beyond it.
};

}  // namespace orrery
