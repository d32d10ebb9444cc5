// Radiance .hdr panoramas.

#include "render/panorama/radiance_file.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const absl::StatusOr<render::SphereImage> image = render::DecodeRadiance(input);
  if (!image.ok()) return;
  ORRERY_CHECK(IsFinite(image->Towards({0, 1, 0}) + image->Towards({-1, 0, 0})));
  // What is stored can be read again.
  const auto stored = render::DecodeRadiance(render::EncodeRadiance(*image));
  ORRERY_CHECK(stored.ok() && stored->size == image->size);
}

}  // namespace orrery
