// The layout of a compiled model and of the messages to and from an importing child: numbers as
// they lie in memory, lists after their length, and structs field by field. One Fields function for
// each struct serves both directions, so that they cannot disagree.

#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "sim/math/vectors.h"
#include "sim/model/mesh.h"

namespace orrery::assets {

static_assert(std::endian::native == std::endian::little);

// Specialisations have `static void Fields(auto& visit, auto& value)`, which calls `visit` with the
// fields in order. For an enum they have `kLast`.
template <typename T>
struct Layout;

// Types without padding, of which any bytes are a value.
template <typename T>
inline constexpr bool kIsPlain = std::is_arithmetic_v<T> && !std::is_same_v<T, bool>;
template <glm::length_t N, typename T>
inline constexpr bool kIsPlain<glm::vec<N, T>> = true;
template <>
inline constexpr bool kIsPlain<glm::mat4> = true;

template <typename T>
concept List = requires(T list) { list.resize(0); };

template <typename T>
concept KeyedMap = requires { typename T::mapped_type; };

template <typename T>
concept Optional = requires(T optional) { optional.has_value(); };

// `Sink` has the `append(data, size)` of a string.
template <typename Sink>
class BasicLayoutWriter {
 public:
  template <typename... T>
  void operator()(const T&... values) {
    (Write(values), ...);
  }

  Sink Finish() && { return std::move(sink_); }

 private:
  template <typename T>
  void Write(const T& value) {
    if constexpr (kIsPlain<T>) {
      sink_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
      Write(static_cast<uint8_t>(value));
    } else if constexpr (Optional<T>) {
      Write(value.has_value());
      if (value) Write(*value);
    } else if constexpr (KeyedMap<T>) {
      Write(uint64_t{value.size()});
      for (const auto& [key, item] : value) (*this)(key, item);
    } else if constexpr (List<T>) {
      Write(uint64_t{value.size()});
      if constexpr (kIsPlain<typename T::value_type>) {
        sink_.append(reinterpret_cast<const char*>(value.data()), value.size() * sizeof value[0]);
      } else {
        for (const auto& item : value) Write(item);
      }
    } else {
      Layout<T>::Fields(*this, value);
    }
  }

  Sink sink_;
};

using LayoutWriter = BasicLayoutWriter<std::string>;

// Takes any bytes. After a fault it reads nothing more, and it never allocates for data that is not
// there.
class LayoutReader {
 public:
  explicit LayoutReader(std::string_view bytes) : rest_(bytes) {}

  template <typename... T>
  void operator()(T&... values) {
    (Read(values), ...);
  }

  bool ok() const { return ok_; }
  std::string_view rest() const { return rest_; }
  // Whether the bytes were just what was asked for.
  bool finished() const { return ok_ && rest_.empty(); }

 private:
  template <typename T>
  void Read(T& value) {
    if constexpr (kIsPlain<T>) {
      Take(&value, sizeof value);
    } else if constexpr (std::is_same_v<T, bool>) {
      value = ReadByte(1) != 0;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(ReadByte(static_cast<uint8_t>(Layout<T>::kLast)));
    } else if constexpr (Optional<T>) {
      if (ReadByte(1) != 0) Read(value.emplace());
    } else if constexpr (List<T>) {
      ReadList(value);
    } else if constexpr (KeyedMap<T>) {
      ReadMap(value);
    } else {
      Layout<T>::Fields(*this, value);
    }
  }

  template <typename T>
  void ReadList(T& list) {
    using Item = typename T::value_type;
    uint64_t size = 0;
    Read(size);
    if constexpr (kIsPlain<Item>) {
      ok_ = ok_ && size <= rest_.size() / sizeof(Item);
      if (!ok_ || size == 0) return;
      list.resize(size);
      Take(list.data(), size * sizeof(Item));
    } else {
      while (ok_ && list.size() < size) Read(list.emplace_back());
    }
  }

  template <typename T>
  void ReadMap(T& map) {
    uint64_t size = 0;
    for (Read(size); ok_ && size > 0; --size) {
      typename T::key_type key;
      Read(key);
      Read(map[key]);
    }
  }

  uint8_t ReadByte(uint8_t max) {
    uint8_t byte = 0;
    Read(byte);
    ok_ = ok_ && byte <= max;
    return ok_ ? byte : 0;
  }

  void Take(void* out, size_t size) {
    ok_ = ok_ && size <= rest_.size();
    if (!ok_) return;
    std::memcpy(out, rest_.data(), size);
    rest_.remove_prefix(size);
  }

  std::string_view rest_;
  bool ok_ = true;
};

// ORRERY_LAYOUT(Marker, v.name, v.time);
#define ORRERY_LAYOUT(Type, ...)                                     \
  template <>                                                        \
  struct Layout<Type> {                                              \
    static void Fields(auto& visit, auto& v) { visit(__VA_ARGS__); } \
  }

// ORRERY_ENUM_LAYOUT(Wrap::kMirror); with the last enumerator.
#define ORRERY_ENUM_LAYOUT(last)        \
  template <>                           \
  struct Layout<decltype(last)> {       \
    static constexpr auto kLast = last; \
  }

// Both a model and a request have it.
ORRERY_ENUM_LAYOUT(Skinning::kDualQuaternion);

}  // namespace orrery::assets
