#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "assets/retarget/humanoid/roles.h"

namespace orrery::assets::retarget {

// What the name of a joint says, in any of the usual conventions: "mixamorig:LeftForeArm",
// "J_Bip_L_LowerArm", "lowerarm_l", "DEF-forearm.L", "lradius".
struct JointName {
  static JointName Parse(std::string_view name);

  std::optional<BodySide> side;
  // The anatomical term that it ends with, in lower case and without separators; or empty.
  std::string term;
  std::optional<Finger> finger;
  // Whether it names a control, a twist joint, the end of a chain or the like, which has no role.
  bool auxiliary = false;
  int other_words = 0;  // How many words say something else. The plainest name is the best.
};

}  // namespace orrery::assets::retarget
