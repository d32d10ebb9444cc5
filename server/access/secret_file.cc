#include "server/access/secret_file.h"

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "assets/bundle/encodings.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr size_t kMaxSecretFileBytes = 4 << 20;

}  // namespace

// It may be a pipe, as in `--token-file <(...)`, so its size is not known beforehand.
absl::StatusOr<std::string> ReadSecretBytes(std::string_view flag, const std::string& path) {
  std::string bytes(kMaxSecretFileBytes + 1, '\0');
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (file) bytes.resize(std::fread(bytes.data(), 1, bytes.size(), file.get()));
  if (!file || std::ferror(file.get()) != 0) {
    const std::string cause = std::generic_category().message(errno);
    return InvalidArgument("UNREADABLE_FILE", "%s: cannot read %s: %s", flag, Quoted(path), cause);
  }
  if (bytes.size() > kMaxSecretFileBytes) {
    return InvalidArgument("UNREADABLE_FILE", "%s: %s is over %d MiB; is it the right file?", flag,
                           Quoted(path), kMaxSecretFileBytes >> 20);
  }
  bytes.shrink_to_fit();
  return bytes;
}

absl::StatusOr<std::string> ReadSecretFile(std::string_view flag, const std::string& path) {
  ORRERY_ASSIGN_OR_RETURN(const std::string bytes, ReadSecretBytes(flag, path));
  return assets::PlainText(bytes);
}

}  // namespace orrery::server
