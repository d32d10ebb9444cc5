// Streams of bits. Each byte fills from its lowest bit, and a number goes lowest bit first.

#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace orrery::wire {

static_assert(std::endian::native == std::endian::little, "words are copied to bytes as they are");

// The most bits that move at once: a word, less the byte that may be partly used.
inline constexpr int kMaxBitsAtOnce = 56;

constexpr uint64_t LowBits(uint64_t value, int count) {
  return value & ((uint64_t{1} << count) - 1);
}

class BitWriter {
 public:
  // `bits` has none set beyond `count`, which is at most kMaxBitsAtOnce.
  [[gnu::always_inline]] void Put(uint64_t bits, int count) {
    if (size_ + sizeof(word_) > bytes_.size()) [[unlikely]]
      bytes_.resize(2 * size_ + 64);
    const uint64_t word = word_ | (bits << used_);
    const size_t size = size_;
    const int used = used_ + count;
    std::memcpy(&bytes_[size], &word, sizeof(word));
    size_ = size + used / 8;
    word_ = word >> (used & ~7);
    used_ = used % 8;
  }

  void Append(const BitWriter& other) {
    for (size_t i = 0; i < other.size_; ++i) Put(static_cast<uint8_t>(other.bytes_[i]), 8);
    Put(other.word_, other.used_);
  }

  // In bits.
  size_t size() const { return 8 * size_ + used_; }

  // Padded with zeros, and valid until the next call.
  std::string_view bytes() const { return {bytes_.data(), size_ + (used_ > 0 ? 1 : 0)}; }

  // Keeps the memory.
  void Clear() {
    size_ = 0;
    word_ = 0;
    used_ = 0;
  }

 private:
  std::string bytes_;
  size_t size_ = 0;    // Whole bytes.
  uint64_t word_ = 0;  // The byte after those, as far as it is filled.
  int used_ = 0;
};

class BitReader {
 public:
  explicit BitReader(std::string_view bytes) : bytes_(bytes) {}

  size_t remaining() const { return 8 * bytes_.size() - position_; }

  // The next kMaxBitsAtOnce bits, with zeros beyond the end.
  uint64_t Peek() const {
    const std::string_view rest = bytes_.substr(position_ / 8, sizeof(uint64_t));
    uint64_t word = 0;
    if (!rest.empty()) std::memcpy(&word, rest.data(), rest.size());
    return LowBits(word >> (position_ % 8), kMaxBitsAtOnce);
  }

  // Nothing, if there are too few. `count` is at most kMaxBitsAtOnce.
  std::optional<uint64_t> Take(int count) {
    if (static_cast<size_t>(count) > remaining()) return std::nullopt;
    const uint64_t bits = LowBits(Peek(), count);
    position_ += count;
    return bits;
  }

 private:
  std::string_view bytes_;
  size_t position_ = 0;
};

}  // namespace orrery::wire
