#include "assets/import/gltf/elements.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "assets/import/gltf/document.h"
#include "sim/base/number_text.h"

namespace orrery::assets::gltf {
namespace {

// An accessor without a view is all zeros, so nothing in the file bounds its length.
constexpr size_t kMaxZeroBytes = size_t{256} << 20;

// Calls `function` with a zero of the component's type.
template <typename Function>
auto WithType(Component component, Function function) {
  switch (component) {
    case Component::kByte:
      return function(int8_t{});
    case Component::kUnsignedByte:
      return function(uint8_t{});
    case Component::kShort:
      return function(int16_t{});
    case Component::kUnsignedShort:
      return function(uint16_t{});
    case Component::kInt:
      return function(int32_t{});
    case Component::kUnsignedInt:
      return function(uint32_t{});
    case Component::kFloat:
      break;
  }
  return function(float{});
}

template <typename T>
T ComponentAt(const std::string& bytes, size_t index) {
  T value;
  std::memcpy(&value, &bytes[index * sizeof(T)], sizeof(T));
  return value;
}

absl::StatusOr<Component> ToComponent(int type) {
  if (type < static_cast<int>(Component::kByte) || type > static_cast<int>(Component::kFloat)) {
    return Invalid("%d is not a componentType", type);
  }
  return static_cast<Component>(type);
}

// Fills `elements`, whose layout is set, with `count` of them from a view.
absl::Status Copy(const Document& document, int view_index, size_t offset, size_t count,
                  Elements& elements) {
  const Document::View& view = document.views[view_index];
  ORRERY_RETURN_IF_ERROR(view.bytes.status());
  const size_t size = elements.element_bytes();
  const size_t stride = view.stride == 0 ? size : view.stride;
  if (count == 0) return absl::OkStatus();
  if (stride < size) {
    return Invalid("its elements of %d bytes overlap at a byteStride of %d", size, stride);
  }
  if (const size_t end = offset + (count - 1) * stride + size; end > view.bytes->size()) {
    return Invalid("its %d elements end at byte %d, but bufferViews[%d] has only %d", count, end,
                   view_index, view.bytes->size());
  }

  if (stride == size) {
    elements.bytes = view.bytes->substr(offset, count * size);
    return absl::OkStatus();
  }
  elements.bytes.resize(count * size);
  for (size_t i = 0; i < count; ++i) {
    view.bytes->copy(&elements.bytes[i * size], size, offset + i * stride);
  }
  return absl::OkStatus();
}

absl::Status ApplySparse(const Document& document, const tinygltf::Accessor& accessor,
                         Elements& elements) {
  const auto& sparse = accessor.sparse;
  Elements indices{.label = "sparse.indices"};
  ORRERY_ASSIGN_OR_RETURN(indices.component, ToComponent(sparse.indices.componentType));
  ORRERY_RETURN_IF_ERROR(
      Copy(document, sparse.indices.bufferView, sparse.indices.byteOffset, sparse.count, indices));
  ORRERY_ASSIGN_OR_RETURN(const std::vector<uint32_t> places, indices.WholeNumbers());

  Elements values{.component = elements.component, .width = elements.width};
  ORRERY_RETURN_IF_ERROR(
      Copy(document, sparse.values.bufferView, sparse.values.byteOffset, sparse.count, values));

  const size_t size = elements.element_bytes();
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] >= accessor.count) {
      return Invalid("the sparse index %d is beyond its %d elements", places[i], accessor.count);
    }
    values.bytes.copy(&elements.bytes[places[i] * size], size, i * size);
  }
  return absl::OkStatus();
}

absl::Status Fill(const Document& document, const tinygltf::Accessor& accessor,
                  Elements& elements) {
  ORRERY_ASSIGN_OR_RETURN(elements.component, ToComponent(accessor.componentType));
  elements.width = tinygltf::GetNumComponentsInType(accessor.type);
  elements.normalized = accessor.normalized;
  if (accessor.bufferView >= 0) {
    ORRERY_RETURN_IF_ERROR(
        Copy(document, accessor.bufferView, accessor.byteOffset, accessor.count, elements));
  } else if (accessor.count * elements.element_bytes() <= kMaxZeroBytes) {
    elements.bytes.resize(accessor.count * elements.element_bytes());
  } else {
    return Invalid("a count of %d is too large without a bufferView", accessor.count);
  }
  return accessor.sparse.isSparse ? ApplySparse(document, accessor, elements) : absl::OkStatus();
}

}  // namespace

size_t Elements::element_bytes() const {
  return width * WithType(component, [](auto zero) { return sizeof zero; });
}

Elements Elements::Pick(std::span<const uint32_t> positions) const {
  Elements picked{label, component, width, normalized};
  const size_t size = element_bytes();
  picked.bytes.reserve(positions.size() * size);
  for (const uint32_t position : positions) picked.bytes.append(bytes, position * size, size);
  return picked;
}

std::vector<float> Elements::Floats() const {
  return WithType(component, [&]<typename T>(T) {
    std::vector<float> floats(bytes.size() / sizeof(T));
    for (size_t i = 0; i < floats.size(); ++i) floats[i] = ComponentAt<T>(bytes, i);
    if (std::is_integral_v<T> && normalized) {
      const auto one = static_cast<float>(std::numeric_limits<T>::max());
      for (float& value : floats) value = std::max(value / one, -1.0F);
    }
    return floats;
  });
}

absl::StatusOr<std::vector<uint32_t>> Elements::WholeNumbers() const {
  return WithType(component, [&]<typename T>(T) -> absl::StatusOr<std::vector<uint32_t>> {
    std::vector<uint32_t> numbers(bytes.size() / sizeof(T));
    for (size_t i = 0; i < numbers.size(); ++i) {
      const double value = ComponentAt<T>(bytes, i);
      if (!(value >= 0 && value <= std::numeric_limits<uint32_t>::max()) ||
          (std::is_floating_point_v<T> && value != std::floor(value))) {
        return Invalid("%s holds %s, which is not an index", label, NumberText(value));
      }
      numbers[i] = static_cast<uint32_t>(value);
    }
    return numbers;
  });
}

absl::Status Elements::CheckWidth(int expected) const {
  if (width == expected) return absl::OkStatus();
  return Invalid("%s has %d components an element, and needs %d", label, width, expected);
}

absl::StatusOr<Elements> ReadAccessor(const Document& document, int index) {
  Elements elements{.label = absl::StrCat("accessors[", index, "]")};
  const absl::Status status = Fill(document, document.gltf.accessors[index], elements);
  if (!status.ok()) return Within(elements.label, status);
  return elements;
}

}  // namespace orrery::assets::gltf
