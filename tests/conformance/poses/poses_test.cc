// Holds every reference of the corpus against the whole pipeline and the posing that a server uses,
// by the measures of the corpus's README.

#include <algorithm>

#include "assets/export/glb.h"
#include "assets/import/pipeline/pipeline.h"
#include "sim/model/deform.h"
#include "tests/conformance/reference/clip_pose.h"
#include "tests/conformance/reference/reference.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery::server {
namespace {

constexpr double kGltfTolerance = 0.001;  // Of the bounds' diagonal.
constexpr double kFbxTolerance = 0.01;
constexpr double kAxisTolerance = 0.005;  // Of the axis's length.

Box BoundsAt(const Model& model, const Reference::Pose& pose) {
  return TriangleBounds(model, PoseInClip(model, pose.clip, pose.time));
}

// The one factor from our metres to the reference's units.
double UnitsOf(const Reference& reference, const Model& model) {
  if (!reference.up_to_scale) return 1;
  double theirs = 0;
  double ours = 0;
  for (const Reference::Pose& pose : reference.poses) {
    theirs += glm::length(pose.bounds.size());
    ours += glm::length(BoundsAt(model, pose).size());
  }
  return theirs / ours;
}

void ExpectMatrix(const glm::dmat4& matrix, const glm::dmat4& expected, double tolerance) {
  EXPECT_THAT(glm::dvec3(matrix[3]), IsNear(glm::dvec3(expected[3]), tolerance));
  for (int axis = 0; axis < 3; ++axis) {
    const glm::dvec3 basis = expected[axis];
    EXPECT_THAT(glm::dvec3(matrix[axis]), IsNear(basis, kAxisTolerance * glm::length(basis)));
  }
}

// `original` says which node a glTF index means; `model` has the same names.
void ExpectPoses(const Reference& reference, const Model& original, const Model& model) {
  const double units = UnitsOf(reference, model);
  const Skeleton& skeleton = original.rig.skeleton;
  ASSERT_FALSE(reference.poses.empty());
  for (const Reference::Pose& expected : reference.poses) {
    SCOPED_TRACE(testing::Message() << expected.clip.value_or("rest") << " at " << expected.time);
    const double tolerance = glm::length(expected.bounds.size()) *
                             (reference.up_to_scale ? kFbxTolerance : kGltfTolerance);
    const Pose pose = PoseInClip(model, expected.clip, expected.time);
    const Box bounds = TriangleBounds(model, pose);
    EXPECT_THAT(bounds.min * units, IsNear(expected.bounds.min, tolerance));
    EXPECT_THAT(bounds.max * units, IsNear(expected.bounds.max, tolerance));

    for (const auto& [source_index, matrix] : expected.matrices) {
      SCOPED_TRACE(testing::Message() << "glTF node " << source_index);
      const auto found = std::ranges::find(skeleton.source_indices, source_index);
      ASSERT_NE(found, skeleton.source_indices.end());
      const std::string& name = skeleton.names[found - skeleton.source_indices.begin()];
      ASSERT_OK_AND_ASSIGN(const int node, model.rig.FindNode(name));
      ExpectMatrix(pose.matrices[node], matrix, tolerance);
    }
  }
}

void ExpectDurations(const Reference& reference, const Model& model) {
  if (reference.up_to_scale) return;
  ASSERT_EQ(model.rig.clips.size(), reference.durations.size());
  for (size_t i = 0; i < reference.durations.size(); ++i) {
    EXPECT_NEAR(model.rig.clips[i].duration, reference.durations[i], 1e-4);
  }
}

// The bounds that views go by must hold each pose.
void ExpectCoveringBounds(const Reference& reference, const Model& model) {
  for (const Reference::Pose& pose : reference.poses) {
    Box both = model.rig.box;
    both.Include(BoundsAt(model, pose));
    EXPECT_THAT(both.size(), IsNear(model.rig.box.size(), 1e-6 * glm::length(both.size())));
  }
}

class PoseConformance : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(PoseConformance, MatchesAsImportedAndAsExported) {
  const Reference reference = ReadReference(GetParam());
  ASSERT_OK_AND_ASSIGN(const auto model, assets::ImportModelFile(reference.model));
  ExpectDurations(reference, *model);
  ExpectPoses(reference, *model, *model);
  ExpectCoveringBounds(reference, *model);

  SCOPED_TRACE("exported as a GLB, and imported again");
  ASSERT_OK_AND_ASSIGN(const std::string glb, assets::ExportGlb(*model));
  ASSERT_OK_AND_ASSIGN(const auto again, assets::ImportModel({.bytes = glb}));
  ExpectDurations(reference, *again);
  ExpectPoses(reference, *model, *again);
}

INSTANTIATE_TEST_SUITE_P(Corpus, PoseConformance, testing::ValuesIn(ReferenceFiles()),
                         [](const auto& test) { return TestNameOf(test.param); });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(PoseConformance);

// Without a corpus the suite above is empty, and this says so.
TEST(Corpus, HasReferences) {
  SKIP_WITHOUT_CORPUS();
  EXPECT_FALSE(ReferenceFiles().empty());
}

}  // namespace
}  // namespace orrery::server
