#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace orrery::server::http {

// Keeps a live MP4 above a least bitrate. Chromium gives a <video> its bytes in blocks of 32 KiB,
// so the small frames of a quiet scene would wait for many seconds until a block is full.
class Mp4Padding {
 public:
  // It never pads beyond the `bitrate` that the viewer asked for.
  explicit Mp4Padding(std::optional<int> bitrate);

  // What to send after a fragment of so many bytes and seconds. It is often empty.
  std::string After(size_t bytes, double seconds);

 private:
  double bytes_per_second_;
  double bytes_owed_ = 0;  // Negative after large frames.
};

// A box that players skip, of at least 8 bytes.
std::string FreeBox(size_t bytes);

}  // namespace orrery::server::http
