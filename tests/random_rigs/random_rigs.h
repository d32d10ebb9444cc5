// Seeded models and edits for property tests.

#pragma once

#include <memory>

#include "sim/anim/edit.h"
#include "sim/base/random.h"
#include "sim/model/compile/asset.h"
#include "sim/model/model.h"

namespace orrery {

// A tree of nodes in no order, with uneven and negative scales; four clips with every kind of
// track, on keys of their own; markers; and a skinned and a rigid mesh with morph targets.
Asset RandomAsset(Random& random, int node_count);

std::shared_ptr<const Model> RandomModel(Random& random, int node_count);

// Of a layer, a node or a morph weight, and valid for a random model's rig.
ControllerEdit RandomEdit(Random& random, const Rig& rig);

// A look-at or an IK at a point in model space, or its release. It is valid too.
ControllerEdit RandomConstraintEdit(Random& random, const Rig& rig);

}  // namespace orrery
