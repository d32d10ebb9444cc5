#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/e2e/harness/decoded_picture.h"

namespace orrery {

// Each frame of an MP4 or of H.264's access units, as ffmpeg shows it. Any warning fails the test.
// `options` go before the input, such as {"-ss", "2"}.
std::vector<DecodedPicture> DecodeVideo(std::string_view file, int width, int height,
                                        std::vector<std::string> options = {});

// What ffprobe says of `entries`, such as "stream=width,height": a line for each stream or packet.
std::string ProbeVideo(std::string_view file, const std::string& entries);

// Of the pictures' luma, in decibels.
double LumaPsnr(const DecodedPicture& a, const DecodedPicture& b);

}  // namespace orrery
