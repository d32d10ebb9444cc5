#include <absl/strings/ascii.h>
#include <zlib.h>

#include <algorithm>

#include "assets/bundle/encodings.h"
#include "assets/import/fbx/record.h"
#include "sim/base/error.h"

namespace orrery::assets::fbx {
namespace {

constexpr size_t kByteOrderOffset = 22;
constexpr uint64_t kMaxDeflateRatio = 1032;

// After a fault it reads zeros, so only loops need to check.
class BinaryParser {
 public:
  explicit BinaryParser(std::string_view bytes) : bytes_(bytes) {}

  absl::StatusOr<Document> Parse() {
    Take(kByteOrderOffset);
    big_endian_ = Read<uint8_t>() != 0;
    Document document = {.version = Read<int32_t>(), .binary = true};
    wide_ = document.version >= 7500;
    while (ok_ && ReadChild(document.root, 0)) {
    }
    if (!ok_) {
      return InvalidArgument("INVALID_MODEL", "it is damaged or cut short near byte %d", offset_);
    }
    return document;
  }

 private:
  // False at the empty record that ends a list.
  bool ReadChild(Record& parent, int depth) {
    const uint64_t end = ReadSize();
    const uint64_t value_count = ReadSize();
    ReadSize();  // The bytes that the values take.
    Record record = {.name = std::string(Take(Read<uint8_t>()))};
    if (end == 0) return false;
    ok_ = ok_ && end <= bytes_.size() && depth < kMaxRecordDepth;

    while (ok_ && record.values.size() < value_count) record.values.push_back(ReadValue());
    while (ok_ && offset_ < end && ReadChild(record, depth + 1)) {
    }
    ok_ = ok_ && offset_ <= end;
    if (ok_) offset_ = end;
    parent.children.push_back(std::move(record));
    return ok_;
  }

  Record::Value ReadValue() {
    switch (Read<char>()) {
      case 'B':
      case 'C':
      case 'Z': {  // A flag, or a letter as in the keys of version 6.
        const char byte = Read<char>();
        if (absl::ascii_isalpha(byte)) return std::string(1, byte);
        return int64_t{byte};
      }
      case 'Y':
        return int64_t{Read<int16_t>()};
      case 'I':
        return int64_t{Read<int32_t>()};
      case 'L':
        return Read<int64_t>();
      case 'F':
        return double{Read<float>()};
      case 'D':
        return Read<double>();
      case 'R':
      case 'S':
        return std::string(Take(Read<uint32_t>()));
      case 'b':
      case 'c':
        return ReadArray<uint8_t>();
      case 'i':
        return ReadArray<int32_t>();
      case 'l':
        return ReadArray<int64_t>();
      case 'f':
        return ReadArray<float>();
      case 'd':
        return ReadArray<double>();
      default:
        ok_ = false;
        return {};
    }
  }

  template <typename T>
  std::vector<double> ReadArray() {
    const uint64_t size = uint64_t{Read<uint32_t>()} * sizeof(T);
    const bool deflated = Read<uint32_t>() != 0;
    std::string_view data = Take(Read<uint32_t>());
    std::string inflated;
    if (deflated && size > 0 && size <= data.size() * kMaxDeflateRatio) {
      inflated.resize(size);
      uLongf written = size;
      const int result = uncompress(reinterpret_cast<Bytef*>(inflated.data()), &written,
                                    reinterpret_cast<const Bytef*>(data.data()), data.size());
      data = std::string_view(inflated).substr(0, result == Z_OK ? written : 0);
    }
    ok_ = ok_ && data.size() >= size;
    if (!ok_) return {};

    std::vector<double> numbers(size / sizeof(T));
    for (size_t i = 0; i < numbers.size(); ++i) {
      numbers[i] = static_cast<double>(Decode<T>(data.substr(i * sizeof(T))));
    }
    return numbers;
  }

  template <typename T>
  T Decode(std::string_view data) const {
    if (!big_endian_) return NumberAt<T>(data, 0);
    char reversed[sizeof(T)];
    std::reverse_copy(data.begin(), data.begin() + sizeof(T), reversed);
    return NumberAt<T>({reversed, sizeof(T)}, 0);
  }

  template <typename T>
  T Read() {
    const std::string_view data = Take(sizeof(T));
    return ok_ ? Decode<T>(data) : T{};
  }

  uint64_t ReadSize() { return wide_ ? Read<uint64_t>() : Read<uint32_t>(); }

  std::string_view Take(size_t size) {
    ok_ = ok_ && size <= bytes_.size() - offset_;
    if (!ok_) return {};
    offset_ += size;
    return bytes_.substr(offset_ - size, size);
  }

  std::string_view bytes_;
  size_t offset_ = 0;
  bool big_endian_ = false;
  bool wide_ = false;
  bool ok_ = true;
};

}  // namespace

absl::StatusOr<Document> ParseBinary(std::string_view bytes) { return BinaryParser(bytes).Parse(); }

}  // namespace orrery::assets::fbx
