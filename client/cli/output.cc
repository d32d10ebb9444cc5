#include "client/cli/output.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::client::cli {
namespace {

namespace fs = std::filesystem;

// Escapes the control characters of ASCII and of Latin-1 as JSON does, which leaves JSON valid.
std::string Printable(std::string_view unsafe) {
  const std::string text = ValidUtf8(unsafe);
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte < 0x20 || byte == 0x7f) {
      absl::StrAppendFormat(&shown, "\\u%04x", byte);
    } else if (byte == 0xc2 && static_cast<uint8_t>(text[i + 1]) < 0xa0) {
      absl::StrAppendFormat(&shown, "\\u%04x", static_cast<uint8_t>(text[++i]));
    } else {
      shown += text[i];
    }
  }
  return shown;
}

size_t WidthOf(std::string_view text) {
  return std::ranges::count_if(Printable(text), [](char byte) { return (byte & 0xc0) != 0x80; });
}

absl::Status Write(const fs::path& path, std::string_view bytes, const fs::path& shown) {
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (file.good()) return absl::OkStatus();
  return FailedPrecondition("CANNOT_WRITE", "cannot write %s: %s", Quoted(shown.string()),
                            std::strerror(errno));
}

}  // namespace

void PrintLine(std::string_view line) {
  absl::PrintF("%s\n", Printable(line));
  std::fflush(stdout);
}

void PrintTable(const Table& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], WidthOf(row[i]));
  }
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line.append(row[i]).append(widths[i] - WidthOf(row[i]) + 2, ' ');
    }
    PrintLine(line.erase(line.find_last_not_of(' ') + 1));
  }
}

void PrintNotice(std::string_view line) { absl::FPrintF(stderr, "orrery: %s\n", Printable(line)); }

void PrintWarnings(std::string_view subject, const v1::ModelInfo& model) {
  for (const std::string& warning : model.warnings()) {
    PrintNotice(absl::StrFormat("warning: %s: %s", subject, warning));
  }
}

void PrintProgress(std::string_view line) {
  // With wrapping off, since only one line of the screen is ever erased.
  if (isatty(STDERR_FILENO) != 0) {
    absl::FPrintF(stderr, "\r\x1b[K\x1b[?7l%s\x1b[?7h\r", Printable(line));
  }
}

absl::Status SaveFile(const fs::path& path, std::string_view bytes) {
  if (path == "-") {
    if (isatty(STDOUT_FILENO) != 0 && ValidUtf8(bytes) != bytes) {
      return FailedPrecondition("CANNOT_WRITE", "standard output is a terminal; redirect it");
    }
    if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() &&
        std::fflush(stdout) == 0) {
      return absl::OkStatus();
    }
    return FailedPrecondition("CANNOT_WRITE", "cannot write: %s", std::strerror(errno));
  }

  // Renaming over a device, a pipe or a link would replace it.
  std::error_code error;
  const fs::file_status present = fs::symlink_status(path, error);
  if (fs::exists(present) && !fs::is_regular_file(present)) return Write(path, bytes, path);

  const fs::path draft = absl::StrFormat("%s.%d.part", path.string(), getpid());
  absl::Status status = Write(draft, bytes, path);
  if (status.ok() && std::rename(draft.c_str(), path.c_str()) != 0) {
    status = FailedPrecondition("CANNOT_WRITE", "cannot replace %s: %s", Quoted(path.string()),
                                std::strerror(errno));
  }
  if (!status.ok()) fs::remove(draft, error);
  return status;
}

const char* ExtensionOf(const v1::Picture& picture) {
  if (picture.content_type() == "image/png") return ".png";
  if (picture.content_type() == "image/jpeg") return ".jpg";
  if (picture.content_type() == "video/mp4") return ".mp4";
  return picture.content_type() == "image/webp" ? ".webp" : ".npy";
}

std::string NumberText(double number) {
  std::string text = absl::StrFormat("%.3f", number);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text == "-0" ? "0" : text;
}

std::string VectorText(const v1::Vec3& vector) {
  return absl::StrFormat("%s,%s,%s", NumberText(vector.x()), NumberText(vector.y()),
                         NumberText(vector.z()));
}

std::string EnumText(std::string_view name) {
  const std::string words = absl::AsciiStrToLower(ToAbsl(name.substr(name.find('_') + 1)));
  return absl::StrReplaceAll(words, {{"_", "-"}});
}

std::string CountText(uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return absl::StrFormat("1 %s", one);
  return many.empty() ? absl::StrFormat("%d %ss", count, one)
                      : absl::StrFormat("%d %s", count, many);
}

}  // namespace orrery::client::cli
