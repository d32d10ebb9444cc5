// The rewriting of an OBJ file and of its material library.

#include "assets/import/assimp/obj_text.h"

#include "assets/import/assimp/mtl.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const absl::StatusOr<assets::assimp::ObjText> obj = assets::assimp::ObjText::From(input);
  ORRERY_CHECK(!obj.ok() || obj->text.ends_with('\n'));

  const assets::Bundle bundle(
      {{"art/arm.obj", ""}, {"art/oak/arm.mtl", std::string(input)}, {"art/oak/paint.png", ""}});
  ORRERY_CHECK(assets::assimp::MtlLibraries(bundle).Read("oak/arm.mtl").has_value());
}

}  // namespace orrery
