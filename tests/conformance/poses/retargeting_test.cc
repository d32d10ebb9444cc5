// The corpus's people and the walker, doing one another's clips.

#include "tests/conformance/reference/retargeting.h"

#include <vector>

#include "assets/export/glb.h"
#include "assets/import/pipeline/pipeline.h"
#include "assets/retarget/humanoid/humanoid.h"
#include "server/demo/walker.h"
#include "sim/model/compile/compile.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

struct Person {
  std::string name;
  Performer performer;
  std::string file;  // The model with only that clip.
};

std::array<std::array<std::string, 3>, 4> LimbsNamed(const std::array<const char*, 6>& patterns,
                                                     const char* left, const char* right) {
  std::array<std::array<std::string, 3>, 4> limbs;
  for (size_t i = 0; i < 12; ++i) {
    std::string name = patterns[i / 6 * 3 + i % 3];
    limbs[i / 3][i % 3] = name.replace(name.find('%'), 1, i / 3 % 2 == 0 ? left : right);
  }
  return limbs;
}

std::vector<Person> People() {
  const auto load = [](const char* path) {
    return assets::ImportModelFile(CorpusFolder() / path).value();
  };
  std::vector<Person> people = {
      {"Knight",
       {load("KayKitKnight/Knight.glb"), "Walking_A",
        LimbsNamed({"upperarm.%", "lowerarm.%", "wrist.%", "upperleg.%", "lowerleg.%", "foot.%"},
                   "l", "r")}},
      {"CesiumMan",
       {load("CesiumMan/CesiumMan.glb"),
        "0",
        {{{"Skeleton_arm_joint_L__4_", "Skeleton_arm_joint_L__3_", "Skeleton_arm_joint_L__2_"},
          {"Skeleton_arm_joint_R", "Skeleton_arm_joint_R__2_", "Skeleton_arm_joint_R__3_"},
          {"leg_joint_L_1", "leg_joint_L_2", "leg_joint_L_3"},
          {"leg_joint_R_1", "leg_joint_R_2", "leg_joint_R_3"}}}}},
      {"Cowboy",
       {load("DAE_Cowboy/model.dae"), "0",
        LimbsNamed({"Upper_Arm.%", "Lower_Arm.%", "Hand.%", "Upper_Leg.%", "Lower_Leg.%", "Foot.%"},
                   "L", "R")}},
      {"walker",
       {CompileModel(server::MakeWalker()).value(), "walk",
        LimbsNamed({"%_upper_arm", "%_forearm", "%_hand", "%_thigh", "%_shin", "%_foot"}, "left",
                   "right")}},
      {"pirouette",
       {load("BVH_Pirouette/pirouette.bvh"), "0",
        LimbsNamed({"%Shldr", "%ForeArm", "%Hand", "%Thigh", "%Shin", "%Foot"}, "l", "r")}}};
  for (Person& person : people) {
    Model model = *person.performer.model;
    model.rig.clips = {model.rig.clips[model.rig.FindClip(person.performer.clip).value()]};
    model.images.clear();
    model.materials.assign(model.materials.size(), {});
    person.file = assets::ExportGlb(model).value();
  }
  people.back().file = FileContents(CorpusFolder() / "BVH_Pirouette/pirouette.bvh");
  return people;
}

TEST(RetargetingConformance, EveryoneDoesEveryoneElsesWalkAndThePirouette) {
  SKIP_WITHOUT_CORPUS();
  const std::vector<Person> people = People();
  for (const Person& target : std::span(people).first(4)) {
    assets::ImportRequest request{.bytes = target.file};
    for (const Person& source : people) {
      if (&source != &target)
        request.clip_files.push_back({.bytes = source.file, .name = source.name});
    }
    ASSERT_OK_AND_ASSIGN(const auto model, assets::ImportModel(request));
    EXPECT_THAT(model->warnings, testing::IsEmpty()) << target.name;

    for (const Person& source : people) {
      if (&source == &target) continue;
      SCOPED_TRACE(target.name + " as " + source.name);
      const Likeness likeness =
          Compare(source.performer, {model, source.name, target.performer.limbs}, 37);
      EXPECT_LT(likeness.limb_degrees, 2);
      EXPECT_LT(likeness.trunk_degrees, 10);
      EXPECT_LT(likeness.travel, 0.03);
      EXPECT_NEAR(likeness.lowest, 0, 0.03);
      const ClipMotion& motion = model->rig.clips[model->rig.FindClip(source.name).value()].motion;
      EXPECT_EQ(motion.velocity.z > 0, source.name != "pirouette");
      // Only the Cowboy, who runs, and the dancer leave the floor.
      if (source.name != "Cowboy" && source.name != "pirouette") {
        EXPECT_LT(likeness.highest, 0.1);
      }
    }
  }
}

TEST(RetargetingConformance, FindsThePeopleAndNoAnimals) {
  SKIP_WITHOUT_CORPUS();
  namespace retarget = assets::retarget;
  for (const Person& person : People()) {
    const Model& model = *person.performer.model;
    const std::optional<retarget::Humanoid> humanoid = retarget::FindHumanoid(model);
    ASSERT_TRUE(humanoid) << person.name;
    for (int i = 0; humanoid && i < 12; ++i) {
      const int role = (i < 6 ? retarget::kUpperArm : retarget::kUpperLeg) + i % 3;
      EXPECT_EQ(model.rig.skeleton.names[humanoid->roles.at(retarget::kBodySides[i / 3 % 2], role)],
                person.performer.limbs[i / 3][i % 3]);
    }
  }
  for (const char* path : {"Fox/Fox.glb", "X_Wuson/Testwuson.X", "RiggedSimple/RiggedSimple.glb",
                           "RecursiveSkeletons/RecursiveSkeletons.glb"}) {
    EXPECT_FALSE(retarget::FindHumanoid(*assets::ImportModelFile(CorpusFolder() / path).value()))
        << path;
  }
}

}  // namespace
}  // namespace orrery
