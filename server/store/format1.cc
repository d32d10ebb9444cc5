#include "server/store/format1.h"

#include "assets/compiled/compiled.h"
#include "assets/packed/packed_model.h"
#include "server/store/checks.h"
#include "sim/base/error.h"

namespace orrery::server {

absl::StatusOr<UpgradedFile> UpgradedFile::From(std::string_view kind, uint64_t crc32,
                                                std::string_view bytes) {
  UpgradedFile file;
  file.damaged_ = crc32 != Crc32(bytes);
  if (!file.damaged_ && kind == KindOf(ModelFile::kCompiled)) {
    if (const auto model = assets::LoadCompiledModel(bytes); model.ok()) {
      ORRERY_ASSIGN_OR_RETURN(file.bytes_, assets::PackModel(**model));
      return file;
    }
  }
  file.bytes_ = bytes;
  return file;
}

std::vector<FilePart> UpgradedFile::Parts() const {
  std::vector<FilePart> parts = SplitFile(bytes_);
  // Fresh checksums would pass damaged bytes off as sound.
  if (damaged_) parts.front().crc32 ^= 1;
  return parts;
}

}  // namespace orrery::server
