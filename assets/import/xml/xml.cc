#include "assets/import/xml/xml.h"

#include <absl/strings/ascii.h>

#include <optional>

#include "assets/import/convert/words.h"
#include "sim/base/error.h"

namespace orrery::assets::xml {

absl::Status Parse(std::string_view text, XMLDocument& document) {
  if (document.Parse(text.data(), text.size()) == tinyxml2::XML_SUCCESS) return absl::OkStatus();
  return InvalidArgument("INVALID_MODEL", "line %d: the XML is damaged or cut short (%s)",
                         document.ErrorLineNum(), document.ErrorName());
}

std::string_view LocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

std::string AttributeOf(const XMLElement& element, std::string_view name) {
  for (const auto* attribute = element.FirstAttribute(); attribute; attribute = attribute->Next()) {
    if (LocalName(attribute->Name()) == name) return attribute->Value();
  }
  return "";
}

std::string ContentOf(const XMLElement& element) {
  return std::string(absl::StripAsciiWhitespace(element.GetText() ? element.GetText() : ""));
}

std::vector<double> NumbersIn(std::string_view text) {
  Words words(text);
  std::vector<double> numbers;
  while (const std::optional<double> number = words.TakeNumber()) numbers.push_back(*number);
  return numbers;
}

ElementsByUrl ByUrl(XMLDocument& document, std::string_view tag) {
  ElementsByUrl elements;
  for (XMLElement* element : Descendants(document, tag)) {
    elements.emplace("#" + AttributeOf(*element, "id"), element);
  }
  return elements;
}

}  // namespace orrery::assets::xml
