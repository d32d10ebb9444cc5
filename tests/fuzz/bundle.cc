// What a client does with a model from anywhere: unpack it, find the names in it and resolve them.

#include "assets/bundle/paths.h"
#include "assets/bundle/references.h"
#include "assets/bundle/zip.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const std::string paths[] = {"art/paint.png", "art/Maps/chêne.JPG", "arm.mtl"};
  for (const auto& names :
       {assets::ReferencesInModel("arm.obj", input), assets::ReferencesInMtl(input)}) {
    for (const std::string& name : names) {
      ORRERY_CHECK(assets::ResolveReference(name, "art/arm.obj", paths).value_or(0) <
                   std::size(paths));
    }
  }
  for (const assets::ZipEntry& entry :
       assets::ReadZip(input, 1 << 20, 16).value_or(std::vector<assets::ZipEntry>())) {
    ORRERY_CHECK(!entry.path.starts_with('/'));
    ORRERY_CHECK(("/" + entry.path + "/").find("/../") == std::string::npos);
  }
}

}  // namespace orrery
