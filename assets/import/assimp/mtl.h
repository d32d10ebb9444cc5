#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "assets/import/convert/surface.h"
#include "assets/import/source/bundle.h"

namespace orrery::assets::assimp {

// The material libraries of one OBJ model, as Assimp needs them. It ignores a texture's scale and
// offset, and loses its name if they have fewer than three numbers. So the textures are parsed
// here, and Assimp is given a placeholder for each.
class MtlLibraries {
 public:
  explicit MtlLibraries(const Bundle& bundle) : bundle_(bundle) {}

  // What follows "mtllib" is one name with spaces in it, or several names, or the name that the
  // library had before it was renamed along with the model.
  std::optional<std::string> Read(std::string_view names);

  void ReplacePlaceholders(Surface& surface) const;

 private:
  std::string Rewrite(const Bundle::File& library);
  std::string RewriteLine(std::string_view line, const Bundle::File& library);
  std::string NameFromModel(const std::string& name, const Bundle::File& library) const;

  const Bundle& bundle_;
  std::map<std::string, Surface::Map> maps_;  // By placeholder.
};

}  // namespace orrery::assets::assimp
