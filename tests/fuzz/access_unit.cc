// The access units that a render worker sends, as a server wraps them in MP4.

#include "render/encode/video/mp4.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  for (const std::string_view unit : render::NalUnitsOf(input)) ORRERY_CHECK(!unit.empty());
  render::Mp4Fragments fragments({.width = 16, .height = 16, .frame_seconds = 0.04});
  ORRERY_CHECK(fragments.Next(input, /*key_frame=*/true, 1).substr(4, 4) == "ftyp");
  ORRERY_CHECK(fragments.Next(input, /*key_frame=*/false, 2).substr(4, 4) == "moof");
}

}  // namespace orrery
