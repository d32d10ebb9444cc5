#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "assets/retarget/humanoid/geometry.h"
#include "assets/retarget/humanoid/limbs.h"

namespace orrery::assets::retarget {
namespace {

// These bound the search in models that are nothing like a person.
constexpr size_t kMaxBranches = 24;
constexpr size_t kMaxChainJoints = 16;
constexpr size_t kMaxChainPairs = 256;

// The longest way from a node out to a leaf.
struct Chain {
  std::vector<int> joints;  // Where several share a place, only the last.
  glm::dvec3 tip{0};
  double length = 0;
};

// Two chains of about one length that leave one node.
struct ChainPair {
  glm::dvec3 Middle(const JointTree& tree) const {
    return (tree.At(chains[0].joints[0]) + tree.At(chains[1].joints[0])) / 2.0;
  }
  glm::dvec3 MiddleOfTips() const { return (chains[0].tip + chains[1].tip) / 2.0; }
  glm::dvec3 Spread() const { return chains[0].tip - chains[1].tip; }

  int fork = kNone;
  std::array<Chain, 2> chains;
};

class ChainFinder {
 public:
  explicit ChainFinder(const JointTree& tree)
      : tree_(tree), next_(tree.size(), kNone), lengths_(tree.size()) {
    for (int node = tree.size() - 1; node >= 0; --node) {
      for (const int branch : tree.BranchesOf(node)) {
        const double length = glm::distance(tree.At(node), tree.At(branch)) + lengths_[branch];
        if (length <= lengths_[node]) continue;
        lengths_[node] = length;
        next_[node] = branch;
      }
    }
  }

  std::vector<ChainPair> Pairs() const {
    std::vector<ChainPair> pairs;
    for (int fork = 0; fork < tree_.size() && pairs.size() < kMaxChainPairs; ++fork) {
      if (tree_.BranchesOf(fork).size() < 2) continue;
      std::vector<Chain> chains;
      for (const int branch : tree_.BranchesOf(fork)) {
        if (chains.size() == kMaxBranches) break;
        if (Chain chain = From(branch); chain.joints.size() >= 3)
          chains.push_back(std::move(chain));
      }
      for (size_t a = 0; a < chains.size(); ++a) {
        for (size_t b = a + 1; b < chains.size(); ++b) {
          if (AreAlike(chains[a], chains[b])) pairs.push_back({fork, {chains[a], chains[b]}});
        }
      }
    }
    return pairs;
  }

 private:
  Chain From(int first) const {
    Chain chain{.length = lengths_[first]};
    int last = first;
    for (int node = first, steps = 0; node != kNone && steps < int{kMaxChainJoints};
         node = next_[node], ++steps) {
      if (node != first && glm::distance(tree_.At(node), tree_.At(last)) < 0.01 * chain.length) {
        chain.joints.pop_back();
      }
      chain.joints.push_back(last = node);
    }
    chain.tip = tree_.TipOf(last);
    return chain;
  }

  // Only their first bones have to match, since one hand may hold a socket that the other lacks.
  bool AreAlike(const Chain& a, const Chain& b) const {
    for (size_t i = 1; i < 3; ++i) {
      const double ours = glm::distance(tree_.At(a.joints[i - 1]), tree_.At(a.joints[i]));
      const double theirs = glm::distance(tree_.At(b.joints[i - 1]), tree_.At(b.joints[i]));
      if (std::abs(ours - theirs) > 0.15 * std::max(ours, theirs)) return false;
    }
    return std::abs(a.length - b.length) < 0.3 * std::max(a.length, b.length);
  }

  const JointTree& tree_;
  std::vector<int> next_;
  std::vector<double> lengths_;
};

// Picks the three joints of a limb from a chain. A limb's two bones are about equally long and take
// up most of the chain, with a collar bone before them at most, and any joint within them lies on
// the way. `distances` says how far along the limb each joint is, and last of all its tip.
std::array<int, 3> PickLimb(const JointTree& tree, const std::vector<int>& joints,
                            const std::vector<double>& distances, double share_before,
                            bool ends_with_last) {
  const auto cost_of_bone = [&](size_t from, size_t to) {
    double cost = 0;
    const glm::dvec3 bone = tree.At(joints[to]) - tree.At(joints[from]);
    for (size_t i = from + 1; i < to; ++i) {
      const glm::dvec3 offset = tree.At(joints[i]) - tree.At(joints[from]);
      const bool on_the_way =
          glm::length(Across(offset, DirectionOf(bone))) < 0.02 * glm::length(bone);
      const double share = glm::length(offset) / glm::length(bone);
      cost += on_the_way && share > 0.3 && share < 0.7 ? 0.05 : 1;
    }
    return cost;
  };
  const double whole = distances.back();
  std::array<int, 3> best = {joints[0], joints[1], joints[2]};
  double least = std::numeric_limits<double>::infinity();
  for (size_t upper = 0; upper < joints.size(); ++upper) {
    for (size_t lower = upper + 1; lower < joints.size(); ++lower) {
      for (size_t end = lower + 1; end < joints.size(); ++end) {
        if (ends_with_last && end + 1 < joints.size()) continue;
        const double first = distances[lower] - distances[upper];
        const double second = distances[end] - distances[lower];
        if (!(first > 0 && second > 0)) continue;
        const double cost = std::abs(std::log(first / second)) +
                            1.5 * (1 - (first + second) / whole) +
                            4 * std::max(0.0, distances[upper] / whole - share_before) +
                            cost_of_bone(upper, lower) + cost_of_bone(lower, end);
        if (cost >= least) continue;
        least = cost;
        best = {joints[upper], joints[lower], joints[end]};
      }
    }
  }
  return best;
}

std::array<int, 3> PickLeg(const JointTree& tree, const Chain& chain, const glm::dvec3& up) {
  std::vector<double> drops;
  drops.reserve(chain.joints.size());
  for (const int joint : chain.joints) {
    drops.push_back(glm::dot(tree.At(chain.joints[0]) - tree.At(joint), up));
  }
  // A bone that leads sideways from the pelvis to the thigh is no part of the leg.
  const glm::dvec3 first = DirectionOf(tree.At(chain.joints[1]) - tree.At(chain.joints[0]));
  const size_t start = chain.joints.size() > 3 && glm::dot(first, up) > -0.75 ? 1 : 0;
  const double top = drops[start];
  drops.erase(drops.begin(), drops.begin() + start);
  for (double& drop : drops) drop -= top;
  drops.push_back(std::ranges::max(drops));
  return PickLimb(tree, {chain.joints.begin() + start, chain.joints.end()}, drops, 0.05,
                  /*ends_with_last=*/false);
}

std::array<int, 3> PickArm(const JointTree& tree, const Chain& chain) {
  std::vector<int> joints;
  std::vector<double> distances;
  bool has_fingers = false;
  for (const int joint : chain.joints) {
    distances.push_back(joints.empty() ? 0
                                       : distances.back() +
                                             glm::distance(tree.At(joints.back()), tree.At(joint)));
    joints.push_back(joint);
    has_fingers = joints.size() >= 3 && tree.BranchesOf(joint).size() >= 3;
    if (has_fingers) break;
  }
  distances.push_back(distances.back() + glm::distance(tree.At(joints.back()), chain.tip));
  return PickLimb(tree, joints, distances, 0.22, has_fingers);
}

// How far a pair reaches down, if it could be legs; otherwise 0.
double DropOf(const JointTree& tree, const ChainPair& pair, const glm::dvec3& up) {
  const double drop = glm::dot(pair.Middle(tree) - pair.MiddleOfTips(), up);
  const bool level = std::abs(glm::dot(pair.Spread(), up)) < 0.25 * drop;
  return level && drop > 0.5 * pair.chains[0].length ? drop : 0;
}

// Arms leave the trunk well above the hips, on the two sides of its middle.
bool CouldBeArms(const JointTree& tree, const ChainPair& arms, const ChainPair& legs,
                 const glm::dvec3& up) {
  for (const Chain& leg : legs.chains) {
    if (arms.fork == leg.joints[0] || tree.IsBeneath(arms.fork, leg.joints[0])) return false;
  }
  const glm::dvec3 trunk = arms.Middle(tree) - legs.Middle(tree);
  const glm::dvec3 across = tree.At(arms.chains[0].joints[0]) - tree.At(arms.chains[1].joints[0]);
  if (std::abs(glm::dot(across, up)) > 0.2 * glm::length(trunk)) return false;
  const glm::dvec3 sideways = DirectionOf(Across(legs.Spread(), up));
  return glm::dot(DirectionOf(trunk), up) > 0.75 &&
         glm::length(trunk) > 0.2 * legs.chains[0].length &&
         arms.chains[0].length > 0.25 * legs.chains[0].length &&
         std::abs(glm::dot(DirectionOf(arms.Spread()), sideways)) > 0.6;
}

// The legs reach lowest. Of several pairs that reach the floor, such as a robe's, they are the
// longest. Ears and fingers are too short to be legs.
const ChainPair* FindLegs(const JointTree& tree, const std::vector<ChainPair>& pairs,
                          const glm::dvec3& up) {
  double longest = 0;
  for (const ChainPair& pair : pairs) longest = std::max(longest, pair.chains[0].length);
  const auto depth = [&](const ChainPair& pair) {
    return 0.25 * DropOf(tree, pair, up) - glm::dot(pair.MiddleOfTips(), up);
  };
  const ChainPair* legs = nullptr;
  for (const ChainPair& pair : pairs) {
    if (DropOf(tree, pair, up) > 0.25 * longest &&
        (legs == nullptr || depth(pair) > depth(*legs))) {
      legs = &pair;
    }
  }
  return legs;
}

std::optional<RoleNodes> FindAbove(const ChainPair& legs, const JointTree& tree,
                                   const std::vector<ChainPair>& pairs, const glm::dvec3& up) {
  // The head branches off where arms do, unlike where long hair does.
  const ChainPair* arms = nullptr;
  const auto merit = [&](const ChainPair& pair) {
    return pair.chains[0].length * (tree.BranchesOf(pair.fork).size() > 2 ? 2 : 1);
  };
  for (const ChainPair& pair : pairs) {
    if (CouldBeArms(tree, pair, legs, up) && (arms == nullptr || merit(pair) > merit(*arms))) {
      arms = &pair;
    }
  }
  if (arms == nullptr) return std::nullopt;

  RoleNodes roles;
  const bool crossed = glm::dot(arms->Spread(), legs.Spread()) < 0;
  for (const BodySide side : kBodySides) {
    const std::array leg = PickLeg(tree, legs.chains[side], up);
    const std::array arm = PickArm(tree, arms->chains[crossed ? 1 - side : side]);
    for (int i = 0; i < 3; ++i) {
      roles.at(side, kUpperLeg + i) = leg[i];
      roles.at(side, kUpperArm + i) = arm[i];
    }
  }
  return roles;
}

}  // namespace

std::optional<RoleNodes> FindLimbsByShape(const JointTree& tree) {
  const std::vector<ChainPair> pairs = ChainFinder(tree).Pairs();
  for (const glm::dvec3& up : {glm::dvec3(0, 1, 0), {0, 0, 1}, {0, 0, -1}, {1, 0, 0}, {-1, 0, 0}}) {
    const ChainPair* const legs = FindLegs(tree, pairs, up);
    if (legs == nullptr) continue;
    const std::optional<RoleNodes> roles = FindAbove(*legs, tree, pairs, up);
    // What stands on legs along +Y is not tried on its side.
    if (roles || up.y > 0) return roles;
  }
  return std::nullopt;
}

}  // namespace orrery::assets::retarget
