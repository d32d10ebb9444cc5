#include "assets/import/assimp/collada_sources.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace orrery::assets::assimp {

using xml::XMLElement;

XMLElement* ColladaSources::InputOf(XMLElement& holder, std::string_view semantic) {
  for (XMLElement* input : xml::Descendants(holder, "input")) {
    if (xml::AttributeOf(*input, "semantic") == semantic) return input;
  }
  return nullptr;
}

XMLElement* ColladaSources::Find(XMLElement& holder, std::string_view semantic) const {
  const XMLElement* const input = InputOf(holder, semantic);
  const auto found = input ? by_url_.find(xml::AttributeOf(*input, "source")) : by_url_.end();
  return found == by_url_.end() ? nullptr : found->second;
}

ColladaSources::Numbers ColladaSources::NumbersOf(XMLElement& holder,
                                                  std::string_view semantic) const {
  const XMLElement* const source = Find(holder, semantic);
  const XMLElement* const array = source ? source->FirstChildElement("float_array") : nullptr;
  if (array == nullptr) return {};
  Numbers numbers = {.values = xml::NumbersIn(xml::ContentOf(*array))};
  for (const XMLElement* accessor : xml::Descendants(*source, "accessor")) {
    numbers.stride = std::max(accessor->UnsignedAttribute("stride"), 1U);
    const size_t offset =
        std::min<size_t>(accessor->UnsignedAttribute("offset"), numbers.values.size());
    numbers.values.erase(numbers.values.begin(), numbers.values.begin() + offset);
  }
  return numbers;
}

std::vector<std::string> ColladaSources::NamesOf(XMLElement& holder,
                                                 std::string_view semantic) const {
  const XMLElement* const source = Find(holder, semantic);
  for (const char* tag : {"Name_array", "IDREF_array"}) {
    if (const XMLElement* array = source ? source->FirstChildElement(tag) : nullptr) {
      return absl::StrSplit(xml::ContentOf(*array), absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
    }
  }
  return {};
}

void ColladaSources::Replace(XMLElement& holder, std::string_view semantic,
                             const Numbers& numbers) {
  const std::string id = absl::StrCat("rewritten-", by_url_.size());
  XMLElement* const source = Find(holder, semantic)->DeepClone(holder.GetDocument())->ToElement();
  holder.Parent()->InsertFirstChild(source);
  source->SetAttribute("id", id.c_str());
  by_url_["#" + id] = source;
  InputOf(holder, semantic)->SetAttribute("source", ("#" + id).c_str());

  std::string text;
  for (const double value : numbers.values) absl::StrAppendFormat(&text, "%.9g ", value);
  XMLElement* const array = source->FirstChildElement("float_array");
  array->SetAttribute("id", (id + "-array").c_str());
  array->SetAttribute("count", numbers.values.size());
  array->SetText(text.c_str());
  for (XMLElement* accessor : xml::Descendants(*source, "accessor")) {
    accessor->SetAttribute("source", ("#" + id + "-array").c_str());
    accessor->SetAttribute("count", numbers.rows());
    accessor->DeleteAttribute("offset");
  }
}

}  // namespace orrery::assets::assimp
