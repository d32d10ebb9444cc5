#include "server/store/postgres/model_parts.h"

#include "sim/base/error.h"

namespace orrery::server::postgres {

absl::Status PutFile(PacedWriter& writer, std::string_view model, std::string_view kind,
                     std::span<const FilePart> parts) {
  ORRERY_RETURN_IF_ERROR(
      writer.Delete("orrery.model_parts", "model = $1 AND kind = $2", {model, kind}));
  for (const FilePart& part : parts) {
    ORRERY_RETURN_IF_ERROR(writer.Write(
        part.bytes.size(), "INSERT INTO orrery.model_parts VALUES ($1, $2, $3, $4, $5, $6)",
        {model, kind, part.part, part.parts, part.crc32, Bytea{part.bytes}}));
  }
  return absl::OkStatus();
}

absl::Status DeleteFiles(PacedWriter& writer, std::string_view model) {
  return writer.Delete("orrery.model_parts", "model = $1", {model});
}

}  // namespace orrery::server::postgres
