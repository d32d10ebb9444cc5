#pragma once

#include <string>
#include <string_view>

namespace orrery::assets::assimp {

// A text .x file, rewritten as Assimp needs it. It reads "1,0" as the number 1.0, so a file without
// spaces is misread; and it ignores a frame's reference to a mesh that is defined outside it.
std::string TidyDirectXText(std::string_view text);

}  // namespace orrery::assets::assimp
