// Finds the names of other files in a model without importing it, so that a client needs no
// importer. A false match does no harm, because a file that is not found is skipped.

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
