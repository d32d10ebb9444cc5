// Scene files. An error must name the file, and a scene must be fit to send.

#include "proto/scene/scene.h"

#include "sim/base/text.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const absl::StatusOr<Scene> scene = ParseScene(input, "scene.yaml");
  if (!scene.ok()) {
    const std::string_view message = ToStd(scene.status().message());
    ORRERY_CHECK(message.starts_with("scene.yaml:") && ValidUtf8(message) == message);
    return;
  }
  ORRERY_CHECK(v1::CreateWorldRequest().ParseFromString(scene->world.SerializeAsString()));
  ORRERY_CHECK(v1::ApplyRequest().ParseFromString(scene->apply.SerializeAsString()));
}

}  // namespace orrery
