// Clips that cross from one generated humanoid to another.

#include "tests/conformance/reference/retargeting.h"

#include <absl/strings/str_cat.h>

#include <map>

#include "assets/export/glb.h"
#include "assets/retarget/humanoid/humanoid.h"
#include "sim/model/compile/compile.h"
#include "tests/assets/import/support/people.h"
#include "tests/assets/import/support/samples.h"
#include "tests/support/matchers.h"
#include "tests/support/seeds.h"

namespace orrery::assets {
namespace {

constexpr int kConventions = static_cast<int>(Convention::kCount);

std::shared_ptr<const Model> ModelOf(const GeneratedPerson& person) {
  return CompileModel(person.asset).value();
}

ImportResult WithDanceOf(const GeneratedPerson& source, const GeneratedPerson& target,
                         std::map<std::string, std::string> joint_map = {}) {
  return ImportModel(
      {.bytes = ExportGlb(*ModelOf(target)).value(),
       .clip_files = {{"", ExportGlb(*ModelOf(source)).value(), "added", std::move(joint_map)}}});
}

void ExpectToDance(const GeneratedPerson& source, const GeneratedPerson& target,
                   const ImportResult& result) {
  ASSERT_OK(result);
  EXPECT_THAT((*result)->warnings, testing::IsEmpty());
  const Likeness likeness = Compare({ModelOf(source), "dance", source.limbs, source.yaw_degrees},
                                    {*result, "added", target.limbs, target.yaw_degrees}, 8);
  EXPECT_LT(likeness.limb_degrees, 1);
  EXPECT_LT(likeness.trunk_degrees, 10);
  EXPECT_LT(likeness.travel, 0.01);
  EXPECT_GT(likeness.lowest, -0.02);
  EXPECT_LT(likeness.highest, 0.02);
}

TEST(Humanoids, AreFoundInEveryConvention) {
  using retarget::kBodySides;
  Random random(TestSeed(161));
  for (int i = 0; i < 10 * kConventions; ++i) {
    // Half of them go by shape alone.
    const int convention = i / 2 % kConventions;
    const GeneratedPerson person = GeneratePerson(
        i % 2 == 0 ? static_cast<Convention>(convention) : Convention::kNumbered, random);
    SCOPED_TRACE(absl::StrCat(i, " ", person.hips));
    const auto model = ModelOf(person);
    const retarget::RoleNodes roles =
        retarget::FindHumanoid(*model).value_or(retarget::Humanoid()).roles;
    const auto name = [&](int node) {
      return node == kNone ? "" : model->rig.skeleton.names[node];
    };
    EXPECT_EQ(name(roles[retarget::kHips]), person.hips);
    EXPECT_EQ(name(roles[retarget::kHead]), person.head);
    for (int j = 0; j < 12; ++j) {
      const int role = (j < 6 ? retarget::kUpperArm : retarget::kUpperLeg) + j % 3;
      ASSERT_EQ(name(roles.at(kBodySides[j / 3 % 2], role)), person.limbs[j / 3][j % 3]);
    }
  }
}

TEST(Humanoids, HaveTheNumberedFingersOfABiped) {
  Random random(TestSeed(168));
  GeneratedPerson person = GeneratePerson(Convention::kMixamo, random);
  const char* const names[] = {"Bip01 L Finger4", "Bip01 L Finger41", "Bip01 L Finger42"};
  for (Asset::Node& node : person.asset.nodes) {
    if (node.name.starts_with("mixamorig:LeftHandPinky")) node.name = names[node.name.back() - '1'];
  }
  const auto model = ModelOf(person);
  const retarget::RoleNodes roles =
      retarget::FindHumanoid(*model).value_or(retarget::Humanoid()).roles;
  for (int joint = 0; joint < 3; ++joint) {
    EXPECT_EQ(roles.at(retarget::kLeft, retarget::FingerRole(retarget::kLittle, joint)),
              model->rig.FindNode(names[joint]).value());
  }
}

TEST(Retargeting, CrossesConventionsPosesUnitsAndFacings) {
  Random random(TestSeed(162));
  for (int i = 0; i < 3 * kConventions; ++i) {
    const GeneratedPerson source =
        GeneratePerson(static_cast<Convention>(i % kConventions), random);
    const GeneratedPerson target =
        GeneratePerson(static_cast<Convention>((i + i / kConventions * 3) % kConventions), random);
    SCOPED_TRACE(absl::StrCat(i, ": ", source.hips, " to ", target.hips));
    ExpectToDance(source, target, WithDanceOf(source, target));
  }
}

TEST(Retargeting, CarriesFingersOver) {
  Random random(TestSeed(163));
  GeneratedPerson source = GeneratePerson(Convention::kMixamo, random);
  GeneratedPerson target = GeneratePerson(Convention::kVrm, random);
  const ImportResult result = WithDanceOf(source, target);
  // The measure takes any three joints for an arm.
  for (int i = 0; i < 3; ++i) {
    source.limbs[0][i] = absl::StrCat("mixamorig:LeftHandPinky", i + 1);
    target.limbs[0][i] = absl::StrCat("J_Bip_L_Little", i + 1);
  }
  ASSERT_OK(result);
  EXPECT_LT(Compare({ModelOf(source), "dance", source.limbs, source.yaw_degrees},
                    {*result, "added", target.limbs, target.yaw_degrees}, 8)
                .limb_degrees,
            1);
}

TEST(Retargeting, LeavesTheKeysOfASkeletonThatAgreesButLacksFingers) {
  Random random(TestSeed(164));
  const GeneratedPerson source = GeneratePerson(Convention::kMixamo, random);
  GeneratedPerson target = source;
  for (Asset::Node& node : target.asset.nodes) {
    if (node.name.find("Pinky") != std::string::npos) node.name += "Stub";
  }
  ASSERT_OK_AND_ASSIGN(const auto model, WithDanceOf(source, target));
  EXPECT_THAT(model->warnings, testing::IsEmpty());
  const std::vector<Track>& own = model->rig.clips.at(0).tracks;
  const std::vector<Track>& added = model->rig.clips.at(1).tracks;
  ASSERT_EQ(added.size(), own.size() - 12);
  for (const Track& track : added) {
    EXPECT_TRUE(std::ranges::any_of(own, [&](const Track& other) {
      return other.node == track.node && other.times == track.times && other.values == track.values;
    })) << model->rig.skeleton.names[track.node];
  }
}

TEST(Retargeting, GoesByTheBindPoseOfAModelThatRestsInMidDance) {
  Random random(TestSeed(165));
  const GeneratedPerson source = GeneratePerson(Convention::kUnreal, random);
  GeneratedPerson target = GeneratePerson(Convention::kKayKit, random);
  while (std::fmod(target.yaw_degrees, 90) != 0)
    target = GeneratePerson(Convention::kKayKit, random);
  ASSERT_OK_AND_ASSIGN(const auto plain, WithDanceOf(source, target));

  for (const Track& track : target.asset.clips[0].tracks) {
    const std::vector<float>& v = track.values;
    NodeTransform& rest = target.asset.nodes[track.node].rest;
    if (track.property == Track::Property::kRotation) rest.rotation = {v[3], v[0], v[1], v[2]};
    if (track.property == Track::Property::kPosition) rest.position = {v[0], v[1], v[2]};
  }
  ASSERT_OK_AND_ASSIGN(const auto posed, WithDanceOf(source, target));
  ExpectToDance(source, target, posed);
  for (const char* joint : {"head", "foot.l", "wrist.r"}) {
    EXPECT_THAT(Decompose(NodeAt(*posed, joint, 0.3, "added")).rotation,
                TurnsLike(Decompose(NodeAt(*plain, joint, 0.3, "added")).rotation, 0.5))
        << joint;
  }
}

TEST(Retargeting, FollowsAJointMapWhereNeitherNamesNorShapeTell) {
  Random random(TestSeed(166));
  const GeneratedPerson source = GeneratePerson(Convention::kMixamo, random);
  GeneratedPerson target = GeneratePerson(Convention::kKayKit, random);
  std::map<std::string, std::string> numbers;
  for (Asset::Node& node : target.asset.nodes) {
    // One arm is twice as long as the other, so they make no pair.
    if (node.name == "lowerarm.l") node.rest.position *= 2;
    const std::string number = absl::StrCat("n", numbers.size());
    numbers[node.name] = number;
    node.name = number;
  }
  std::map<std::string, std::string> by_joint;
  std::map<std::string, std::string> by_role;
  for (int i = 0; i < 12; ++i) {
    std::string& name = target.limbs[i / 3][i % 3];
    name = numbers.at(name);
    by_joint[source.limbs[i / 3][i % 3]] = name;
    const int role = (i < 6 ? retarget::kUpperArm : retarget::kUpperLeg) + i % 3;
    by_role[retarget::RoleName(OnSide(retarget::kBodySides[i / 3 % 2], role))] = name;
  }
  EXPECT_THAT(WithDanceOf(source, target), FailsWith("SKELETON_MISMATCH", "found in the model"));
  ExpectToDance(source, target, WithDanceOf(source, target, by_joint));
  ExpectToDance(source, target, WithDanceOf(source, target, by_role));
}

TEST(Retargeting, GivesAMappedJointOfTheFileTheRoleOfItsPartner) {
  Random random(TestSeed(163));
  GeneratedPerson source = GeneratePerson(Convention::kMixamo, random);
  GeneratedPerson target = GeneratePerson(Convention::kVrm, random);
  // The file is still a humanoid by its names, but one finger has no role.
  const auto finger = [](int joint) { return absl::StrCat("Bone.", joint); };
  std::map<std::string, std::string> joint_map;
  for (int i = 1; i <= 3; ++i) {
    for (Asset::Node& node : source.asset.nodes) {
      if (node.name == absl::StrCat("mixamorig:LeftHandPinky", i)) node.name = finger(i);
    }
    // The measure takes any three joints for an arm.
    source.limbs[0][i - 1] = finger(i);
    target.limbs[0][i - 1] = absl::StrCat("J_Bip_L_Little", i);
    joint_map[finger(i)] = target.limbs[0][i - 1];
  }
  ASSERT_OK_AND_ASSIGN(const auto model, WithDanceOf(source, target, joint_map));
  EXPECT_LT(Compare({ModelOf(source), "dance", source.limbs, source.yaw_degrees},
                    {model, "added", target.limbs, target.yaw_degrees}, 8)
                .limb_degrees,
            1);
}

TEST(Retargeting, LeavesAJointStillThatTheMapPairsWithNothing) {
  Random random(TestSeed(167));
  const GeneratedPerson source = GeneratePerson(Convention::kCmu, random);
  const GeneratedPerson target = GeneratePerson(Convention::kKayKit, random);
  ASSERT_OK_AND_ASSIGN(const auto model, WithDanceOf(source, target, {{"Head", ""}}));
  ExpectToDance(source, target, model);
  const auto on_chest = [&](double time) {
    return Decompose(glm::inverse(NodeAt(*model, "chest", time, "added")) *
                     NodeAt(*model, "head", time, "added"))
        .rotation;
  };
  EXPECT_THAT(on_chest(0), TurnsLike(on_chest(0.4), 0.1));
}

}  // namespace
}  // namespace orrery::assets
