#include "server/store/sqlite/model_parts.h"

#include "sim/base/error.h"

namespace orrery::server::sqlite {

absl::Status PutFile(Connection& connection, std::string_view model, std::string_view kind,
                     std::span<const FilePart> parts) {
  ORRERY_RETURN_IF_ERROR(
      connection.Run("DELETE FROM model_parts WHERE model = ? AND kind = ?", {model, kind}));
  for (const FilePart& part : parts) {
    ORRERY_RETURN_IF_ERROR(
        connection.Run("INSERT INTO model_parts VALUES (?, ?, ?, ?, ?, ?)",
                       {model, kind, part.part, part.parts, part.crc32, Blob{part.bytes}}));
  }
  return absl::OkStatus();
}

}  // namespace orrery::server::sqlite
