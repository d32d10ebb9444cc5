#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <vector>

#include "assets/import/gltf/invalid.h"

namespace orrery::assets::gltf {

// With glTF's own numbers. It has no kInt, but Draco does and some exporters write it.
enum class Component {
  kByte = 5120,
  kUnsignedByte = 5121,
  kShort = 5122,
  kUnsignedShort = 5123,
  kInt = 5124,
  kUnsignedInt = 5125,
  kFloat = 5126,
};

// The contents of an accessor or a Draco attribute, tightly packed.
struct Elements {
  size_t element_bytes() const;
  size_t count() const { return bytes.size() / element_bytes(); }

  // Those at `positions`, which are in range.
  Elements Pick(std::span<const uint32_t> positions) const;

  // Every component in turn.
  std::vector<float> Floats() const;
  absl::StatusOr<std::vector<uint32_t>> WholeNumbers() const;

  // As GLM vectors or matrices of floats.
  template <typename T>
  absl::StatusOr<std::vector<T>> As() const {
    ORRERY_RETURN_IF_ERROR(CheckWidth(sizeof(T) / sizeof(float)));
    const std::vector<float> floats = Floats();
    std::vector<T> values(count());
    if (!values.empty())
      std::memcpy(static_cast<void*>(values.data()), floats.data(), values.size() * sizeof(T));
    return values;
  }

  absl::Status CheckWidth(int expected) const;

  std::string label;  // What an error calls them.
  Component component = Component::kFloat;
  int width = 1;            // Components in an element.
  bool normalized = false;  // Integers stand for 0 to 1, or -1 to 1.
  std::string bytes;
};

struct Document;

// Follows strides and applies sparse values.
absl::StatusOr<Elements> ReadAccessor(const Document& document, int index);

}  // namespace orrery::assets::gltf
