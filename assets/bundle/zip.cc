#include "assets/bundle/zip.h"

#include <absl/strings/str_join.h>
#include <archive.h>
#include <archive_entry.h>

#include <clocale>
#include <memory>

#include "assets/bundle/paths.h"
#include "sim/base/error.h"
#include "sim/base/sizes.h"
#include "sim/base/text.h"

namespace orrery::assets {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

// libarchive converts names to the thread's locale, and drops those that it cannot express.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(uselocale(locale_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (locale_ != nullptr) freelocale(locale_);
  }

 private:
  locale_t locale_ = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous_;
};

// Windows writes names in code page 437, whose accented letters start at 0x80.
std::string Utf8Name(std::string name) {
  constexpr std::u16string_view kLetters = u"ÇüéâäàåçêëèïîìÄÅÉæÆôöòûùÿÖÜ¢£¥??áíóúñÑ";
  if (ValidUtf8(name) == name) return name;
  for (char& letter : name) {
    const size_t index = static_cast<unsigned char>(letter) - size_t{0x80};
    if (index < kLetters.size()) letter = static_cast<char>(kLetters[index]);
  }
  return ValidUtf8(name);
}

// The entry's path from the root; or nothing, if it is of no use to a model.
std::string UsefulPath(archive_entry* header) {
  const char* name = archive_entry_pathname(header);
  if (name == nullptr || archive_entry_filetype(header) != AE_IFREG) return "";
  std::vector<std::string> parts = SplitPath(Utf8Name(name));
  std::erase(parts, "..");
  if (parts.empty() || parts.front() == "__MACOSX" || parts.back().starts_with("._")) return "";
  return absl::StrJoin(parts, "/");
}

std::string CauseIn(archive* zip) {
  const char* cause = archive_error_string(zip);
  return Quoted(cause != nullptr ? cause : "it ends early");
}

absl::Status Unreadable(archive* zip) {
  return InvalidArgument("BAD_ZIP", "the zip cannot be read (%s); pack it again", CauseIn(zip));
}

la_ssize_t AppendToString(archive* /*zip*/, void* out, const void* data, size_t size) {
  static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
  return static_cast<la_ssize_t>(size);
}

}  // namespace

bool IsZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

absl::StatusOr<std::vector<ZipEntry>> ReadZip(std::string_view zip, uint64_t max_unpacked_bytes,
                                              uint32_t max_files, UnpackedSize before) {
  const Utf8Locale locale;
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip(reader.get());
  if (archive_read_open_memory(reader.get(), zip.data(), zip.size()) != ARCHIVE_OK) {
    return Unreadable(reader.get());
  }

  std::vector<ZipEntry> entries;
  std::vector<char> block(1 << 16);
  uint64_t unpacked_bytes = before.bytes;
  while (true) {
    archive_entry* header = nullptr;
    const int result = archive_read_next_header(reader.get(), &header);
    if (result == ARCHIVE_EOF) return entries;
    if (result < ARCHIVE_WARN) return Unreadable(reader.get());

    ZipEntry entry = {.path = UsefulPath(header)};
    if (entry.path.empty()) continue;
    if (archive_entry_is_encrypted(header) != 0) {
      return InvalidArgument("BAD_ZIP", "the zip needs a password; pack it without one");
    }
    if (before.files + entries.size() >= max_files) {
      return ResourceExhausted("BUNDLE_TOO_LARGE",
                               "the zip holds more than %d files; raise --max-bundle-files",
                               max_files);
    }
    while (const la_ssize_t size = archive_read_data(reader.get(), block.data(), block.size())) {
      if (size < 0) return Unreadable(reader.get());
      unpacked_bytes += size;
      if (unpacked_bytes > max_unpacked_bytes) {
        return ResourceExhausted("BUNDLE_TOO_LARGE",
                                 "the zip unpacks to more than %s; raise --max-unpacked-bytes",
                                 SizeText(max_unpacked_bytes));
      }
      entry.bytes.append(block.data(), size);
    }
    entries.push_back(std::move(entry));
  }
}

absl::StatusOr<std::string> WriteZip(std::span<const ZipEntry> entries) {
  const Utf8Locale locale;
  std::string zip;
  const Archive writer(archive_write_new(), archive_write_free);
  archive_write_set_format_zip(writer.get());
  archive_write_set_options(writer.get(), "zip:compression-level=1");
  archive_write_set_bytes_per_block(writer.get(), 0);
  bool ok = archive_write_open(writer.get(), &zip, nullptr, AppendToString, nullptr) == ARCHIVE_OK;

  for (const ZipEntry& entry : entries) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                          archive_entry_free);
    archive_entry_set_pathname(header.get(), entry.path.c_str());
    archive_entry_set_mode(header.get(), AE_IFREG | 0644);
    archive_entry_set_size(header.get(), std::ssize(entry.bytes));
    ok = ok && archive_write_header(writer.get(), header.get()) >= ARCHIVE_WARN &&
         archive_write_data(writer.get(), entry.bytes.data(), entry.bytes.size()) >= 0;
  }
  if (!ok || archive_write_close(writer.get()) != ARCHIVE_OK) {
    return Internal("ZIP_FAILED", "the files could not be zipped: %s", CauseIn(writer.get()));
  }
  return zip;
}

}  // namespace orrery::assets
