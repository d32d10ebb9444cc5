#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "sim/math/vectors.h"

namespace orrery::assets::assimp {

// Takes the place of a space in the name of an object, where Assimp would end the name.
inline constexpr char kSpaceInObjName = '\x1F';

// An OBJ or MTL file as Assimp needs it. It passes over an indented line and a number such as ".5",
// stumbles on a comment after numbers or a no-break space, and refuses a file of only a few bytes.
// A line of geometry that is continued with a backslash becomes one line.
std::string TidyObjText(std::string_view bytes);

// A tidy OBJ file whose vertices are all written alike. Assimp rounds survey coordinates to floats,
// knows nothing of ZBrush's colours, and loses a vertex whose colour has an alpha.
struct ObjText {
  // Fails at a vertex that Assimp would skip, which would renumber all those after it.
  static absl::StatusOr<ObjText> From(std::string_view bytes);

  std::string text;
  glm::dvec3 origin{0};  // What has been subtracted from the vertices.
  bool has_colors = false;
  bool has_polypaint = false;  // The colours were in ZBrush's "#MRGB" comments.
};

}  // namespace orrery::assets::assimp
