// An FBX file's syntax, which is the same tree whether it is binary or text.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace orrery::assets::fbx {

// Whatever is absent reads as empty or as its fallback, so that lookups can be chained.
struct Record {
  using Value = std::variant<int64_t, double, std::string, std::vector<double>>;

  // The first child of that name.
  const Record& operator[](std::string_view child) const;
  explicit operator bool() const { return !name.empty(); }

  double Number(size_t index = 0, double fallback = 0) const;
  std::string_view Text(size_t index = 0) const;
  // An array; or all the numbers among the values, which is how version 6 writes one.
  std::vector<double> Numbers() const;

  std::string name;
  std::vector<Value> values;
  std::vector<Record> children;
};

struct Document {
  Record root;
  int version = 0;  // Such as 7400.
  bool binary = false;
};

// Real files nest about eight deep.
inline constexpr int kMaxRecordDepth = 64;

absl::StatusOr<Document> ParseBinary(std::string_view bytes);
absl::StatusOr<Document> ParseText(std::string_view text);

}  // namespace orrery::assets::fbx
