// File names as models give them: written on another machine, by any tool, in any encoding.
// Nothing here touches the disk.

#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets {

// The folders and name of a path with either kind of slash. ".." is left only at the front.
std::vector<std::string> SplitPath(std::string_view path);

// Of "Art\Fox.GLB": "Fox", and "glb".
std::string StemOf(std::string_view path);
std::string ExtensionOf(std::string_view path);

bool HasImageExtension(std::string_view path);
// That of an image, a buffer or a material library.
bool HasCompanionExtension(std::string_view path);
// That of a zip which may hold any model: .zip, or Collada's .zae.
bool HasZipExtension(std::string_view path);

// `name` in lower case and without accents, which file systems compose in different ways.
std::string Folded(std::string_view name);

// The paths that `reference` may stand for: itself, then with percent-escapes decoded.
std::vector<std::string> Spellings(std::string_view reference);

// Which of `paths` the file at `from` means by `reference`. The best match is the exact path; then
// that path Folded; then the nearest file of that name in any folder; and, for an image, the same
// with another image extension.
std::optional<size_t> ResolveReference(std::string_view reference, std::string_view from,
                                       std::span<const std::string> paths);

}  // namespace orrery::assets
