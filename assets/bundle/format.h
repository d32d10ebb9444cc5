#pragma once

#include <optional>
#include <string_view>

namespace orrery::assets {

enum class ModelFormat { kGltf, kFbx, kDirectX, kCollada, kObj, kBvh, kStl, kPly, k3mf };

// The formats, for messages.
inline constexpr std::string_view kModelFormatNames =
    "glTF, GLB, FBX, .x, Collada, OBJ, STL, PLY, 3MF or BVH";

std::optional<ModelFormat> FormatByContent(std::string_view bytes);
std::optional<ModelFormat> FormatByName(std::string_view filename);

// By content, then by name.
std::optional<ModelFormat> DetectFormat(std::string_view filename, std::string_view bytes);

}  // namespace orrery::assets
