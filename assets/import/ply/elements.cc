#include "assets/import/ply/elements.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

#include "assets/bundle/encodings.h"
#include "assets/import/convert/words.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets::ply {
namespace {

using Kind = NumberType::Kind;

enum class Encoding { kText, kLittleEndian, kBigEndian };

constexpr std::string_view kEndOfHeader = "end_header";

bool IsCount(const std::optional<double>& number) {
  return number && *number >= 0 && *number < 0x1p32 && *number == std::floor(*number);
}

absl::StatusOr<NumberType> ReadType(Words& words) {
  constexpr struct {
    std::string_view name;
    std::string_view sized_name;
    NumberType type;
  } kTypes[] = {{"char", "int8", {Kind::kSigned, 1}},    {"uchar", "uint8", {Kind::kUnsigned, 1}},
                {"short", "int16", {Kind::kSigned, 2}},  {"ushort", "uint16", {Kind::kUnsigned, 2}},
                {"int", "int32", {Kind::kSigned, 4}},    {"uint", "uint32", {Kind::kUnsigned, 4}},
                {"long", "int64", {Kind::kSigned, 8}},   {"ulong", "uint64", {Kind::kUnsigned, 8}},
                {"float", "float32", {Kind::kFloat, 4}}, {"double", "float64", {Kind::kFloat, 8}}};
  for (const auto& [name, sized_name, type] : kTypes) {
    if (words.Skip(name) || words.Skip(sized_name)) return type;
  }
  return words.Expected("a type such as float or uchar");
}

std::string LowerCase(std::string_view word) { return absl::AsciiStrToLower(ToAbsl(word)); }

// After the word "property".
absl::StatusOr<Property> ReadProperty(Words& words) {
  Property property;
  if (words.Skip("list")) {
    ORRERY_ASSIGN_OR_RETURN(property.length_type, ReadType(words));
  }
  ORRERY_ASSIGN_OR_RETURN(property.type, ReadType(words));
  property.name = LowerCase(words.TakeLine());
  return property;
}

absl::StatusOr<Encoding> ReadHeader(Words& words, Document& document) {
  if (!words.Skip("ply")) return words.Expected("ply");
  Encoding encoding = Encoding::kText;
  while (!words.Skip(kEndOfHeader)) {
    if (words.Skip("format")) {
      if (words.Skip("binary_little_endian")) {
        encoding = Encoding::kLittleEndian;
      } else if (words.Skip("binary_big_endian")) {
        encoding = Encoding::kBigEndian;
      } else if (!words.Skip("ascii")) {
        return words.Expected("ascii, binary_little_endian or binary_big_endian");
      }
    } else if (words.Skip("element")) {
      std::string name = LowerCase(words.Take());
      if (!IsCount(ParseNumber(words.Peek()))) return words.Expected("a count");
      document.elements.push_back({std::move(name), static_cast<size_t>(*words.TakeNumber())});
    } else if (!document.elements.empty() && words.Skip("property")) {
      ORRERY_ASSIGN_OR_RETURN(document.elements.back().properties.emplace_back(),
                              ReadProperty(words));
    } else if (words.AtEnd()) {
      return words.Expected(kEndOfHeader);
    }
    // Any other line is a comment, whatever it starts with.
    Words rest(words.TakeLine());
    if (rest.Skip("comment") && rest.Skip("TextureFile")) {
      document.textures.emplace_back(rest.TakeLine());
    }
  }
  return encoding;
}

// Each row is a line, which may have more numbers than the header states, or lack its lists.
class TextNumbers {
 public:
  explicit TextNumbers(const Words& words) : text_(words) {}

  void StartRow() { row_ = Words(text_.AtEnd() ? "" : text_.TakeLine()); }
  std::optional<double> Take(NumberType /*type*/) { return row_.TakeNumber(); }
  std::optional<double> TakeLength(NumberType type, bool starts_row) {
    return row_.AtEnd() && !starts_row ? 0 : Take(type);
  }

  // Why the last number could not be taken, unless the file has ended.
  absl::Status Fault() {
    const ptrdiff_t line = text_.line();
    if (row_.AtEnd() && text_.AtEnd()) return absl::OkStatus();
    return InvalidArgument("INVALID_MODEL", "line %d: a number was expected, and not %s", line,
                           row_.AtEnd() ? "the end of the line" : Quoted(row_.Peek()));
  }

 private:
  Words text_;
  Words row_{""};
};

class BinaryNumbers {
 public:
  BinaryNumbers(std::string_view bytes, Encoding encoding) : rest_(bytes), encoding_(encoding) {}

  static void StartRow() {}
  std::optional<double> TakeLength(NumberType type, bool /*starts_row*/) { return Take(type); }
  static absl::Status Fault() { return absl::OkStatus(); }

  std::optional<double> Take(NumberType type) {
    if (std::ssize(rest_) < type.bytes) return std::nullopt;
    uint64_t bits = 0;
    for (int i = 0; i < type.bytes; ++i) {
      const int place = encoding_ == Encoding::kBigEndian ? i : type.bytes - 1 - i;
      bits = bits << 8 | static_cast<uint8_t>(rest_[place]);
    }
    rest_.remove_prefix(type.bytes);
    if (type.kind == Kind::kUnsigned) return static_cast<double>(bits);
    if (type.kind == Kind::kSigned) {
      const int spare = 64 - 8 * type.bytes;
      return static_cast<double>(static_cast<int64_t>(bits << spare) >> spare);
    }
    return type.bytes == 8 ? std::bit_cast<double>(bits)
                           : std::bit_cast<float>(static_cast<uint32_t>(bits));
  }

 private:
  std::string_view rest_;
  Encoding encoding_;
};

// Returns how many rows it could read. No room is set aside for what the header states, so memory
// follows the size of the file.
size_t ReadRows(Element& element, absl::FunctionRef<bool(std::string_view)> is_wanted,
                auto& numbers) {
  if (element.properties.empty()) return element.rows;
  std::vector<bool> wanted;
  wanted.reserve(element.properties.size());
  for (const Property& property : element.properties) wanted.push_back(is_wanted(property.name));
  for (size_t row = 0; row < element.rows; ++row) {
    numbers.StartRow();
    for (size_t column = 0; column < wanted.size(); ++column) {
      Property& property = element.properties[column];
      const bool is_list = property.length_type.bytes > 0;
      const std::optional<double> length =
          is_list ? numbers.TakeLength(property.length_type, column == 0) : 1;
      if (!IsCount(length)) return row;
      for (auto left = static_cast<size_t>(*length); left > 0; --left) {
        const std::optional<double> value = numbers.Take(property.type);
        if (!value) return row;
        if (wanted[column]) property.values.push_back(*value);
      }
      if (is_list && wanted[column]) property.row_ends.push_back(property.values.size());
    }
  }
  std::erase_if(element.properties, [&](const Property& p) { return !is_wanted(p.name); });
  return element.rows;
}

absl::Status ReadElements(Document& document, absl::FunctionRef<bool(std::string_view)> is_wanted,
                          auto numbers) {
  for (Element& element : document.elements) {
    const size_t rows = ReadRows(element, is_wanted, numbers);
    if (rows == element.rows) continue;
    ORRERY_RETURN_IF_ERROR(numbers.Fault());
    return InvalidArgument("INVALID_MODEL", "it is cut short: it states %d of %s, and holds %d",
                           element.rows, Quoted(element.name), rows);
  }
  return absl::OkStatus();
}

// Exactly one line ending is skipped, because the data may start with the same bytes.
std::string_view AfterHeader(std::string_view bytes) {
  bytes.remove_prefix(std::min(bytes.find(kEndOfHeader), bytes.size()));
  bytes.remove_prefix(std::min(bytes.find_first_of("\r\n"), bytes.size()));
  return bytes.substr(bytes.starts_with("\r\n") ? 2 : std::min<size_t>(1, bytes.size()));
}

}  // namespace

std::span<const double> Property::Row(size_t row) const {
  if (length_type.bytes == 0) return {&values[row], 1};
  const size_t start = row == 0 ? 0 : row_ends[row - 1];
  return std::span(values).subspan(start, row_ends[row] - start);
}

const Property* Element::Find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view wanted : names) {
    const auto found = std::ranges::find(properties, wanted, &Property::name);
    if (found != properties.end()) return &*found;
  }
  return nullptr;
}

const Property* Element::FindScalar(std::initializer_list<std::string_view> names) const {
  const Property* const found = Find(names);
  return found != nullptr && found->length_type.bytes == 0 ? found : nullptr;
}

const Element& Document::operator[](std::string_view name) const {
  static const Element kAbsent;
  const auto found = std::ranges::find(elements, name, &Element::name);
  return found == elements.end() ? kAbsent : *found;
}

absl::StatusOr<Document> Parse(std::string_view bytes,
                               absl::FunctionRef<bool(std::string_view)> is_wanted) {
  const std::string_view data = AfterHeader(bytes);
  const std::string_view header = bytes.substr(0, bytes.size() - data.size());
  const bool is_binary = header.find(" binary_") != std::string_view::npos &&
                         header.find("format ascii") == std::string_view::npos;
  const std::string text = PlainText(is_binary ? header : bytes);
  Words words(text);
  Document document;
  ORRERY_ASSIGN_OR_RETURN(const Encoding encoding, ReadHeader(words, document));
  ORRERY_RETURN_IF_ERROR(encoding == Encoding::kText
                             ? ReadElements(document, is_wanted, TextNumbers(words))
                             : ReadElements(document, is_wanted, BinaryNumbers(data, encoding)));
  return document;
}

}  // namespace orrery::assets::ply
