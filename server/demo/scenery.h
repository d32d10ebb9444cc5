// Things that stand still. Each has its foot at the origin.

#pragma once

#include "sim/model/compile/asset.h"

namespace orrery::server {

Asset MakeGround();  // A level meadow, 400 m square.
Asset MakeOak();
Asset MakePine();
Asset MakePoplar();
Asset MakeRock();
Asset MakeHouse();
Asset MakeBridge();

}  // namespace orrery::server
