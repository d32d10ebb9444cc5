#include "server/import/assimp/collada_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <tinyxml2.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/model/naming.h"

namespace orrery::server::assimp {
namespace {

using tinyxml2::XMLElement;

std::string AttributeOf(const XMLElement& element, const char* name) {
  const char* const value = element.Attribute(name);
  return value ? value : "";
}

std::string NameOrId(const XMLElement& element) {
  return AttributeOf(element, AttributeOf(element, "name").empty() ? "id" : "name");
}

// The elements with `tag` at any depth, in the file's order.
void Collect(const tinyxml2::XMLNode& parent, std::string_view tag,
             std::vector<const XMLElement*>& found) {
  for (auto* child = parent.FirstChildElement(); child; child = child->NextSiblingElement()) {
    if (child->Name() == tag) found.push_back(child);
    Collect(*child, tag, found);
  }
}

std::vector<const XMLElement*> Descendants(const tinyxml2::XMLNode& parent, std::string_view tag) {
  std::vector<const XMLElement*> found;
  Collect(parent, tag, found);
  return found;
}

void NameNodes(tinyxml2::XMLDocument& document) {
  const std::vector<const XMLElement*> nodes = Descendants(document, "node");
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [](auto* node) { return NameOrId(*node); });
  MakeUnique(names, "node");
  for (size_t i = 0; i < nodes.size(); ++i) {
    const_cast<XMLElement*>(nodes[i])->SetAttribute("name", names[i].c_str());
  }
}

class TidyPrinter : public tinyxml2::XMLPrinter {
 public:
  explicit TidyPrinter(const ColladaText::Ids* animations)
      : XMLPrinter(nullptr, /*compact=*/true), animations_(animations) {}

  bool VisitEnter(const XMLElement& element, const tinyxml2::XMLAttribute* first) override {
    return Keeps(element) && XMLPrinter::VisitEnter(element, first);
  }
  bool VisitExit(const XMLElement& element) override {
    return !Keeps(element) || XMLPrinter::VisitExit(element);
  }
  bool Visit(const tinyxml2::XMLDeclaration& /*encoding*/) override { return true; }
  bool Visit(const tinyxml2::XMLComment& /*comment*/) override { return true; }
  bool Visit(const tinyxml2::XMLText& text) override {
    // Assimp takes every % for an escape. The bundle tries a name both ways.
    const absl::string_view trimmed = absl::StripAsciiWhitespace(text.Value());
    PushText(absl::StrReplaceAll(trimmed, {{"%", "%25"}}).c_str());
    return true;
  }

 private:
  bool Keeps(const XMLElement& element) const {
    const std::string_view tag = element.Name();
    if (tag == "library_animation_clips") return false;
    if (tag != "animation" || !animations_) return true;
    const auto is_wanted = [&](const XMLElement* animation) {
      return animations_->contains(AttributeOf(*animation, "id"));
    };
    for (const XMLElement* above = &element; above; above = above->Parent()->ToElement()) {
      if (is_wanted(above)) return true;
    }
    return std::ranges::any_of(Descendants(element, "animation"), is_wanted);
  }

  const ColladaText::Ids* animations_;
};

}  // namespace

absl::StatusOr<ColladaText> ColladaText::Parse(std::string_view text) {
  ColladaText parsed;
  parsed.document_ = std::make_shared<tinyxml2::XMLDocument>();
  tinyxml2::XMLDocument& document = *parsed.document_;
  if (document.Parse(text.data(), text.size()) != tinyxml2::XML_SUCCESS) {
    return InvalidArgument("INVALID_MODEL", "line %d: the XML is damaged or cut short (%s)",
                           document.ErrorLineNum(), document.ErrorName());
  }
  NameNodes(document);
  return parsed;
}

std::vector<ColladaText::Clip> ColladaText::Clips() const {
  std::vector<Clip> clips;
  for (const XMLElement* source : Descendants(*document_, "animation_clip")) {
    Clip clip{.name = NameOrId(*source), .start = source->FloatAttribute("start")};
    if (source->Attribute("end")) clip.end = source->FloatAttribute("end");
    for (const XMLElement* instance : Descendants(*source, "instance_animation")) {
      clip.animations.emplace(absl::StripPrefix(AttributeOf(*instance, "url"), "#"));
    }
    clips.push_back(std::move(clip));
  }
  return clips;
}

std::string ColladaText::Print(const Ids* animations) const {
  TidyPrinter printer(animations);
  document_->Accept(&printer);
  return printer.CStr();
}

}  // namespace orrery::server::assimp
