// What a client does with a model from anywhere: unpack it, find the names in it and resolve them.

#include "proto/gather/paths.h"
#include "proto/gather/references.h"
#include "proto/gather/zip.h"
#include "tests/fuzz/fuzz.h"

namespace orrery {

void Fuzz(std::string_view input) {
  const std::string paths[] = {"art/paint.png", "art/Maps/chêne.JPG", "arm.mtl"};
  for (const auto& names : {ReferencesInModel("arm.obj", input), ReferencesInMtl(input)}) {
    for (const std::string& name : names) {
      ORRERY_CHECK(ResolveReference(name, "art/arm.obj", paths).value_or(0) < std::size(paths));
    }
  }
  for (const ZipEntry& entry : ReadZip(input, 1 << 20, 16).value_or(std::vector<ZipEntry>())) {
    ORRERY_CHECK(!entry.path.starts_with('/'));
    ORRERY_CHECK(("/" + entry.path + "/").find("/../") == std::string::npos);
  }
}

}  // namespace orrery
