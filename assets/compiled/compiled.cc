#include "assets/compiled/compiled.h"

#include <absl/strings/escaping.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "assets/compiled/model_layout.h"
#include "assets/compiled/sections.h"
#include "sim/base/check.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"

namespace orrery::assets {
namespace {

constexpr uint64_t kMagic = 0x4D'5952'4552'524F;  // "ORRERYM" and a zero.

class Sha256 {
 public:
  Sha256() { ORRERY_CHECK(EVP_DigestInit(context_.get(), EVP_sha256()) == 1); }

  // NOLINTNEXTLINE(readability-identifier-naming): it stands in for a string.
  void append(const char* data, size_t size) {
    ORRERY_CHECK(EVP_DigestUpdate(context_.get(), data, size) == 1);
    bytes_ += size;
  }

  CompiledDigest Finish() && {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    ORRERY_CHECK(EVP_DigestFinal(context_.get(), digest, nullptr) == 1);
    return {absl::BytesToHexString({reinterpret_cast<const char*>(digest), sizeof digest}), bytes_};
  }

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  size_t bytes_ = 0;
};

}  // namespace

absl::Status DamagedModel(std::string_view cause) {
  return DataLoss("BAD_COMPILED_MODEL", "the compiled model is damaged (%s); import it again",
                  cause);
}

absl::Status ReadMagicAndVersion(LayoutReader& read, uint64_t magic) {
  uint64_t found = 0;
  uint32_t version = 0;
  read(found, version);
  if (!read.ok() || found != magic) return DamagedModel("it has no header");
  if (version >= kFirstCompiledModelVersion && version <= kCompiledModelVersion) {
    return absl::OkStatus();
  }
  return FailedPrecondition(
      "COMPILED_MODEL_VERSION",
      "the compiled model has version %d, and this Orrery reads version %d; %s", version,
      kCompiledModelVersion,
      version > kCompiledModelVersion ? "upgrade Orrery" : "import its source again");
}

std::string SaveCompiledModel(const Model& model) {
  LayoutWriter write;
  write(kMagic, VersionOf(model), model);
  WriteSections(write, model);
  return std::move(write).Finish();
}

absl::StatusOr<std::shared_ptr<const Model>> LoadCompiledModel(std::string_view bytes) {
  LayoutReader read(bytes);
  ORRERY_RETURN_IF_ERROR(ReadMagicAndVersion(read, kMagic));
  auto model = std::make_shared<Model>();
  read(*model);
  ReadSections(read, *model);
  if (!read.finished()) return DamagedModel("its contents do not fit its size");
  if (const absl::Status status = RestoreModel(*model); !status.ok()) {
    return DamagedModel(std::string(status.message()));
  }
  return model;
}

std::string ContentHash(std::string_view bytes) {
  Sha256 sha;
  sha.append(bytes.data(), bytes.size());
  return std::move(sha).Finish().hash;
}

CompiledDigest DigestOf(const Model& model) {
  BasicLayoutWriter<Sha256> write;
  write(kMagic, VersionOf(model), model);
  WriteSections(write, model);
  return std::move(write).Finish().Finish();
}

}  // namespace orrery::assets
