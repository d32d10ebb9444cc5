#pragma once

#include <absl/strings/string_view.h>

#include <string>
#include <string_view>

namespace orrery {

// Debian's Abseil has a string_view of its own.
inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view ToStd(absl::string_view text) { return {text.data(), text.size()}; }

// `text` as valid UTF-8, which protobuf and JSON insist on. A byte outside any valid sequence is
// read as Latin-1, as older tools write accents.
std::string ValidUtf8(std::string_view text);

}  // namespace orrery
