// Reading XML, as Collada and 3MF both need it.

#pragma once

#include <absl/status/status.h>
#include <tinyxml2.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets::xml {

using tinyxml2::XMLDocument;
using tinyxml2::XMLElement;

absl::Status Parse(std::string_view text, XMLDocument& document);

// Without the prefix of its namespace: "m:color" gives "color".
std::string_view LocalName(std::string_view name);

// `name` is a local name. An attribute that is absent is empty.
std::string AttributeOf(const XMLElement& element, std::string_view name);

// The element's text, without the space around it.
std::string ContentOf(const XMLElement& element);

// The numbers that a text starts with.
std::vector<double> NumbersIn(std::string_view text);

// The elements with the local name `tag` at any depth, in the file's order. They are constant if
// `parent` is.
template <typename Node>
auto Descendants(Node& parent, std::string_view tag) -> std::vector<decltype(parent.ToElement())> {
  std::vector<decltype(parent.ToElement())> found;
  for (auto* child = parent.FirstChildElement(); child; child = child->NextSiblingElement()) {
    if (LocalName(child->Name()) == tag) found.push_back(child);
    std::ranges::copy(Descendants(*child, tag), std::back_inserter(found));
  }
  return found;
}

// The same by "#id".
using ElementsByUrl = std::map<std::string, XMLElement*>;
ElementsByUrl ByUrl(XMLDocument& document, std::string_view tag);

}  // namespace orrery::assets::xml
