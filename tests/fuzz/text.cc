// Any bytes, as the text of a label.

#include <string>

#include "render/gl/renderer.h"
#include "render/text/typesetter.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  static auto* const typesetter =
      new render::Typesetter(render::Fonts::Open(render::Renderer::Options().fonts).value());
  const auto image = typesetter->Typeset(std::string(input), {12, {120, 60}});
  ORRERY_CHECK(image->size.x <= 120 && image->size.y <= 60);
}

}  // namespace orrery
