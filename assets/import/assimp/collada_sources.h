#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "assets/import/xml/xml.h"

namespace orrery::assets::assimp {

// The <source> elements of a Collada file, which are its arrays, as <input> elements name them.
// The document outlives it.
class ColladaSources {
 public:
  struct Numbers {
    size_t rows() const { return values.size() / stride; }
    double At(size_t row, size_t column) const { return values[row * stride + column]; }

    std::vector<double> values;
    size_t stride = 1;
  };

  explicit ColladaSources(xml::XMLDocument& document) : by_url_(xml::ByUrl(document, "source")) {}

  // The <input> of `holder` with that semantic, and its source. Either may be null.
  static xml::XMLElement* InputOf(xml::XMLElement& holder, std::string_view semantic);
  xml::XMLElement* Find(xml::XMLElement& holder, std::string_view semantic) const;

  // These are empty if there is no such source.
  Numbers NumbersOf(xml::XMLElement& holder, std::string_view semantic) const;
  std::vector<std::string> NamesOf(xml::XMLElement& holder, std::string_view semantic) const;

  // Makes that input name a copy of its source with other numbers. The source has to exist.
  void Replace(xml::XMLElement& holder, std::string_view semantic, const Numbers& numbers);

 private:
  xml::ElementsByUrl by_url_;
};

}  // namespace orrery::assets::assimp
