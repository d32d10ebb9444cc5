#include "tests/e2e/pictures/decoded_video.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "tests/e2e/harness/process.h"
#include "tests/support/files.h"

namespace orrery {
namespace {

std::string QuietOutputOf(std::string_view program, const std::vector<std::string>& arguments) {
  Process process(program, arguments);
  EXPECT_EQ(process.Wait(), 0) << program;
  EXPECT_EQ(process.errors(), "") << program;
  return process.output();
}

}  // namespace

std::vector<DecodedPicture> DecodeVideo(std::string_view file, int width, int height,
                                        std::vector<std::string> options) {
  const TemporaryFolder folder;
  options.insert(options.end(),
                 {"-v", "warning", "-nostdin", "-err_detect", "explode", "-i",
                  folder.Write("video", file), "-fps_mode", "passthrough", "-sws_flags",
                  "accurate_rnd+full_chroma_int", "-pix_fmt", "rgba", "-f", "rawvideo", "-"});
  const std::string rgba = QuietOutputOf("/usr/bin/ffmpeg", options);
  const size_t frame_bytes = size_t{4} * width * height;
  EXPECT_EQ(rgba.size() % frame_bytes, 0U);
  std::vector<DecodedPicture> frames(rgba.size() / frame_bytes, {width, height});
  for (size_t i = 0; i < frames.size(); ++i) {
    frames[i].pixels.resize(width * height);
    std::memcpy(frames[i].pixels.data(), &rgba[i * frame_bytes], frame_bytes);
  }
  return frames;
}

std::string ProbeVideo(std::string_view file, const std::string& entries) {
  const TemporaryFolder folder;
  return QuietOutputOf("/usr/bin/ffprobe", {"-v", "warning", "-show_entries", entries, "-of",
                                            "csv=p=0", folder.Write("video", file)});
}

double LumaPsnr(const DecodedPicture& a, const DecodedPicture& b) {
  double squares = 0;
  for (size_t i = 0; i < a.pixels.size(); ++i) {
    const DecodedPicture::Pixel p = a.pixels[i];
    const DecodedPicture::Pixel q = b.pixels.at(i);
    squares +=
        std::pow(0.2126 * (p[0] - q[0]) + 0.7152 * (p[1] - q[1]) + 0.0722 * (p[2] - q[2]), 2);
  }
  return 10 * std::log10(255.0 * 255 * a.pixels.size() / squares);
}

}  // namespace orrery
