// Finds the names of other files in a model without importing it, so that a client needs no
// importer. A name too many costs nothing: it is only looked for.

#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets {

// The buffers, material libraries and images that a model names.
std::vector<std::string> ReferencesInModel(std::string_view filename, std::string_view bytes);

// The images that an OBJ's material library names.
std::vector<std::string> ReferencesInMtl(std::string_view bytes);

}  // namespace orrery::assets
