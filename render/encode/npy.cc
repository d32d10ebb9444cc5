#include <absl/strings/str_format.h>

#include <bit>
#include <vector>

#include "render/encode/encode.h"

namespace orrery::render {
namespace {

static_assert(std::endian::native == std::endian::little);

// Format 1.0: a signature, the header's length, and a header padded so that the data is aligned.
template <typename Element>
std::string WriteNpy(const char* type, const std::string& shape, const std::vector<Element>& data) {
  constexpr std::string_view kSignature("\x93NUMPY\x01\x00", 8);
  constexpr size_t kDataOffset = 128;
  constexpr size_t kHeaderBytes = kDataOffset - kSignature.size() - 2;

  std::string file(kSignature);
  file += {static_cast<char>(kHeaderBytes), '\0'};
  absl::StrAppendFormat(&file, "{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", type,
                        shape);
  file.resize(kDataOffset - 1, ' ');
  file += '\n';
  file.append(reinterpret_cast<const char*>(data.data()), data.size() * sizeof(Element));
  return file;
}

}  // namespace

std::string EncodeNpy(const Frame& frame) {
  const std::string shape = absl::StrFormat("%d, %d", frame.height, frame.width);
  if (!frame.depth.empty()) return WriteNpy("<f4", shape, frame.depth);
  if (!frame.ids.empty()) return WriteNpy("<u8", shape, frame.ids);
  if (!frame.normals.empty()) return WriteNpy("<f4", shape + ", 3", frame.normals);
  return WriteNpy("|u1", shape + ", 4", frame.rgba);
}

}  // namespace orrery::render
