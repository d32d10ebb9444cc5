#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <tuple>
#include <utility>

#include "assets/retarget/humanoid/limbs.h"

namespace orrery::assets::retarget {
namespace {

class NameSearch {
 public:
  NameSearch(const JointTree& tree, RoleNodes& roles, std::optional<BodySide> side)
      : tree_(tree), roles_(roles), side_(side) {}

  // Unless the role is filled, gives it to the best free joint with the first term that has one.
  void Fill(int role, std::initializer_list<std::string_view> terms) {
    int& node = roles_.at(side_.value_or(kLeft), role);
    for (const std::string_view term : terms) {
      if (node == kNone) node = BestWith(term);
    }
  }

 private:
  int BestWith(std::string_view term) const {
    const auto rank = [&](int node) {
      return std::tuple(tree_.NameOf(node).other_words, !tree_.MovesGeometry(node));
    };
    int best = kNone;
    for (int node = 0; node < tree_.size(); ++node) {
      const JointName& name = tree_.NameOf(node);
      if (name.term != term || name.side != side_ || name.auxiliary || name.finger ||
          tree_.IsProp(node) || roles_.RoleOf(node)) {
        continue;
      }
      // A bone that is cut into segments begins with the first of them, whichever has the skin.
      if (best == kNone || (rank(node) < rank(best) && !IsSegmentOf(node, best))) best = node;
    }
    return best;
  }

  bool IsSegmentOf(int node, int bone) const {
    return tree_.IsBeneath(node, bone) &&
           tree_.NameOf(node).other_words == tree_.NameOf(bone).other_words;
  }

  const JointTree& tree_;
  RoleNodes& roles_;
  std::optional<BodySide> side_;
};

}  // namespace

// Conventions disagree about "leg", "hip" and "shoulder". The joints with plainer names are taken
// first, and those words go to whichever role is left.
RoleNodes FindLimbsByName(const JointTree& tree, const RoleNodes& given) {
  RoleNodes roles = given;
  NameSearch(tree, roles, std::nullopt).Fill(kHead, {"head"});
  for (const BodySide side : kBodySides) {
    NameSearch search(tree, roles, side);
    search.Fill(kHand, {"wrist", "hand"});
    search.Fill(kLowerArm,
                {"forearm", "lowerarm", "lowarm", "loarm", "armlower", "radius", "elbow"});
    search.Fill(kUpperArm,
                {"upperarm", "uparm", "armupper", "humerus", "shldr", "arm", "shoulder"});
    search.Fill(kShoulder, {"clavicle", "collar", "shoulder"});

    search.Fill(kFoot, {"ankle", "foot"});
    search.Fill(kUpperLeg, {"upleg", "upperleg", "legupper", "thigh", "femur"});
    search.Fill(kLowerLeg, {"lowerleg", "lowleg", "loleg", "leglower", "shin", "calf", "tibia"});
    if (roles.at(side, kUpperLeg) != kNone) search.Fill(kLowerLeg, {"leg"});
    search.Fill(kLowerLeg, {"knee"});
    search.Fill(kUpperLeg, {"leg", "hip"});
    search.Fill(kToes, {"toebase", "ball", "toes", "toe"});
  }
  return roles;
}

}  // namespace orrery::assets::retarget
