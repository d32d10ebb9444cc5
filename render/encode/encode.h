// From drawn frames to image files. Any number of threads may call these at once.

#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "render/frame/frame.h"

namespace orrery::render {

// kH264 is live video, as access units.
enum class Format : uint8_t { kPng, kJpeg, kWebp, kNpy, kH264, kMp4, kLast = kMp4 };

constexpr bool IsVideo(Format format) { return format == Format::kH264 || format == Format::kMp4; }

inline constexpr int kDefaultImageQuality = 85;
// At this quality, WebP loses nothing.
inline constexpr int kBestImageQuality = 100;
// The most pixels across or down that every format can hold. WebP sets it.
inline constexpr int kMaxImageSide = 16383;

std::string_view ContentTypeOf(Format format);

// `format` is no video. Depth, ids and normals go only into NPY and PNG. `quality`, from 1 to 100,
// is for JPEG and WebP.
absl::StatusOr<std::string> Encode(const Frame& frame, Format format,
                                   int quality = kDefaultImageQuality);

// Depth in millimetres, or an id, becomes 65536 R + 256 G + B, and 0 is transparent. Depth stops at
// the largest such number, and a larger id is an error. A normal's axes become R, G and B.
absl::StatusOr<std::string> EncodePng(const Frame& frame);

// What is transparent comes out white.
absl::StatusOr<std::string> EncodeJpeg(const Frame& frame, int quality = kDefaultImageQuality);

absl::StatusOr<std::string> EncodeWebp(const Frame& frame, int quality = kDefaultImageQuality);

// A NumPy array, top row first: uint8 RGBA, float32 depth or normals, or uint64 ids.
std::string EncodeNpy(const Frame& frame);

}  // namespace orrery::render
