#include "tests/e2e/cluster/cluster_fixture.h"
#include "tests/fixtures/looks.h"
#include "tests/support/matchers.h"

namespace orrery {
namespace {

TEST_F(ClusterTest, EveryPodHasAnEnvironmentAsSoonAsItIsUploaded) {
  Start(0);
  Start(1);
  const auto upload = [&](char color) {
    return pods_[0]
        ->Send({.method = "PUT",
                .target = "/v1/environments/e",
                .body = TwoColorPanorama(color, color)})
        .status;
  };
  const auto picture = [&](int pod) {
    return pods_[pod]->Get(
        "/v1/models/box/thumbnail.png?width=8&quality=fast&lighting.environment=e");
  };
  ASSERT_EQ(upload('r'), 200);
  const HttpResponse red = picture(1);
  EXPECT_EQ(red.status, 200);
  ASSERT_EQ(upload('b'), 200);
  EXPECT_NE(picture(1).body, red.body);
  EXPECT_EQ(picture(1).body, picture(0).body);
  ASSERT_OK(pods_[1]->Do("DeleteEnvironment", R"({"name": "e"})"));
  EXPECT_EQ(picture(0).status, 404);
}

}  // namespace
}  // namespace orrery
