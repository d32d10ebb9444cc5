#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace orrery::server {

// A set of small numbers, a bit each, which lists them in order.
class IndexSet {
 public:
  // Makes room for the numbers below `end`. The other methods take no others.
  void Reserve(size_t end) { words_.resize(std::max(words_.size(), end / 64 + 1)); }

  bool empty() const {
    return std::ranges::all_of(words_, [](uint64_t word) { return word == 0; });
  }
  bool Contains(uint32_t index) const { return (words_[index / 64] & BitOf(index)) != 0; }
  void Insert(uint32_t index) { words_[index / 64] |= BitOf(index); }
  void Erase(uint32_t index) { words_[index / 64] &= ~BitOf(index); }
  void Clear() { std::ranges::fill(words_, 0); }

  void InsertAllBelow(size_t end) {
    if (end == 0) return;
    std::fill_n(words_.begin(), end / 64, UINT64_MAX);
    words_[end / 64] |= BitOf(end) - 1;
  }

  // `other` has room for no more numbers than this.
  void InsertAll(const IndexSet& other) {
    for (size_t word = 0; word < other.words_.size(); ++word) words_[word] |= other.words_[word];
  }

  // Replaces what `out` holds.
  void List(std::vector<uint32_t>& out) const {
    out.clear();
    for (size_t word = 0; word < words_.size(); ++word) {
      if (words_[word] == 0) continue;
      std::array<uint32_t, 64> indices;
      size_t count = 0;
      for (uint64_t bits = words_[word]; bits != 0; bits &= bits - 1) {
        indices[count++] = 64 * word + std::countr_zero(bits);
      }
      out.insert(out.end(), indices.begin(), indices.begin() + count);
    }
  }

 private:
  static uint64_t BitOf(size_t index) { return uint64_t{1} << (index % 64); }

  std::vector<uint64_t> words_;
};

}  // namespace orrery::server
