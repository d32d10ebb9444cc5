#include "server/store/checks.h"

#include <zlib.h>

#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr ErrorMaker Aborted{absl::StatusCode::kAborted};

}  // namespace

uint64_t Crc32(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

absl::Status CheckStoreFormat(uint64_t format) {
  if (format <= kStoreFormat) return absl::OkStatus();
  return FailedPrecondition("NEWER_FORMAT",
                            "it has format %d, and this Orrery reads up to %d; upgrade Orrery",
                            format, kStoreFormat);
}

absl::Status StaleWrite(const WorldKey& world) {
  return Aborted("STALE_WRITE", "the stored world %s was deleted, or has gone on elsewhere",
                 Quoted(world.name));
}

absl::Status StaleModel(std::string_view name) {
  return Aborted("MODEL_CHANGED", "model %s has just changed; retry", Quoted(name));
}

std::string_view KindOf(ModelFile file) {
  return file == ModelFile::kCompiled ? "compiled" : "source";
}

absl::Status NoSuchRevision(std::string_view name, uint64_t revision) {
  return NotFound("MODEL_NOT_FOUND", "the store has no revision %d of model %s", revision,
                  Quoted(name));
}

absl::Status NoSuchEnvironment(std::string_view name) {
  return NotFound("ENVIRONMENT_NOT_FOUND", "there is no environment %s; upload it first",
                  Quoted(name));
}

absl::StatusOr<StoredEnvironment> Checked(StoredEnvironment environment, uint64_t crc32) {
  if (Crc32(environment.file) == crc32) return environment;
  return DataLoss("STORE_DAMAGED", "environment %s fails its checksum; upload it again",
                  Quoted(environment.header.name));
}

absl::Status LogReader::Take(const Row& row) {
  if (row.sequence != sequence_ || row.part != part_) return Damage("is missing");
  if (row.crc32 != Crc32(row.bytes)) return Damage("fails its checksum");
  ORRERY_RETURN_IF_ERROR(visit_(sequence_, row.bytes));
  if (++part_ == row.parts) {
    ++sequence_;
    part_ = 0;
  }
  return absl::OkStatus();
}

absl::Status LogReader::Finish() const {
  if (extent_.last == 0) {
    return NotFound("WORLD_NOT_FOUND", "the store has no world %s", Quoted(world_.name));
  }
  return sequence_ > extent_.last ? absl::OkStatus() : Damage("is missing");
}

absl::Status LogReader::Damage(std::string_view fault) const {
  return DataLoss("STORE_DAMAGED", "entry %d of its log %s", sequence_, fault);
}

}  // namespace orrery::server
