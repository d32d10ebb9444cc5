// All that the program prints goes through here, so no name from a server or a file can send
// control codes to a terminal.

#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "orrery/v1/geometry.pb.h"
#include "orrery/v1/model.pb.h"
#include "orrery/v1/render.pb.h"

namespace orrery::client::cli {

using Table = std::vector<std::vector<std::string>>;

// To standard output, at once.
void PrintLine(std::string_view line);
// In aligned columns.
void PrintTable(const Table& rows);
// To standard error, after "orrery: ".
void PrintNotice(std::string_view line);
void PrintWarnings(std::string_view subject, const v1::ModelInfo& model);
// Redraws a line of standard error, if that is a terminal. An empty one clears it.
void PrintProgress(std::string_view line);

// "-" is standard output; a terminal gets only text. A failure leaves a file that was there as it
// was.
absl::Status SaveFile(const std::filesystem::path& path, std::string_view bytes);

// Such as ".png".
const char* ExtensionOf(const v1::Picture& picture);

// To the millimetre, without trailing zeros.
std::string NumberText(double number);
std::string VectorText(const v1::Vec3& vector);
// KIND_CLIP_END gives "clip-end".
std::string EnumText(std::string_view name);
// "1 clip", "2 clips".
std::string CountText(uint64_t count, std::string_view one, std::string_view many = "");

}  // namespace orrery::client::cli
