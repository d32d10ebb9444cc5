#include <absl/strings/str_format.h>

#include "tests/assets/import/gltf/import.h"
#include "tests/support/matchers.h"

namespace orrery::assets {
namespace {

TEST(Vrm, FacesForwardsWhateverItsVersion) {
  const std::pair<const char*, float> noses[] = {{R"(["VRM"])", -1}, {R"(["VRMC_vrm"])", 1}};
  for (const auto& [extensions, z] : noses) {
    GltfFile file;
    file.Set("/extensionsUsed", extensions).Set("/extensionsRequired", extensions);
    file.Set("/nodes/0/translation", absl::StrFormat("[0, 0, %g]", z));
    file.Animate(0, 0, "translation", {0, 1}, {0, 0, z, 0, 0, 3 * z});
    ASSERT_OK_AND_ASSIGN(const auto model, Import(file));
    EXPECT_NEAR(model->rig.box.min.z, 1, 0.01) << extensions;
    EXPECT_NEAR(model->rig.box.max.z, 3, 0.01) << extensions;
    EXPECT_NEAR(model->rig.box.center().x, z / 2, 0.01) << "it is turned, and not mirrored";
  }
}

}  // namespace
}  // namespace orrery::assets
