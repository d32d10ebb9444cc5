#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <utility>

namespace orrery::server {

// Owns a file descriptor, or the -1 of a call that failed.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() { Close(); }

  int get() const { return number_; }
  bool valid() const { return number_ >= 0; }

  void Close() {
    if (valid()) close(std::exchange(number_, -1));
  }

  // Writes all of `bytes`, or else leaves the cause in errno.
  bool Write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t size = write(number_, bytes.data(), bytes.size());
      if (size < 0 && errno != EINTR) return false;
      if (size > 0) bytes.remove_prefix(size);
    }
    return true;
  }

 private:
  int number_;
};

}  // namespace orrery::server
