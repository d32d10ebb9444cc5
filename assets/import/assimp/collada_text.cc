#include "assets/import/assimp/collada_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "assets/import/assimp/collada_curves.h"
#include "sim/base/error.h"
#include "sim/model/naming.h"

namespace orrery::assets::assimp {
namespace {

using xml::AttributeOf;
using xml::ByUrl;
using xml::ContentOf;
using xml::Descendants;
using xml::XMLDocument;
using xml::XMLElement;

std::string NameOrId(const XMLElement& element) {
  return AttributeOf(element, AttributeOf(element, "name").empty() ? "id" : "name");
}

// A unit of 0 would shrink the model to a point, and one that is not a number crashes the import.
void RepairUnit(XMLDocument& document, std::vector<std::string>& warnings) {
  XMLElement* const root = document.RootElement();
  XMLElement* const asset = root != nullptr ? root->FirstChildElement("asset") : nullptr;
  XMLElement* const unit = asset != nullptr ? asset->FirstChildElement("unit") : nullptr;
  if (unit == nullptr || unit->Attribute("meter") == nullptr) return;
  const std::vector<double> numbers = xml::NumbersIn(AttributeOf(*unit, "meter"));
  if (!numbers.empty() && std::isnormal(numbers[0]) && numbers[0] > 0) return;
  unit->SetAttribute("meter", "1");
  warnings.emplace_back("its unit is not a positive length, so metres are assumed");
}

void NameNodes(XMLDocument& document) {
  const std::vector<XMLElement*> nodes = Descendants(document, "node");
  std::vector<std::string> names(nodes.size());
  std::ranges::transform(nodes, names.begin(), [](auto* node) { return NameOrId(*node); });
  MakeUnique(names, "node");
  for (size_t i = 0; i < nodes.size(); ++i) nodes[i]->SetAttribute("name", names[i].c_str());
}

// From old to new.
using NewIds = std::map<std::string, std::string>;

// Replaces the ids of nodes that Assimp would misread, and returns them. In a channel's target it
// takes the first dot or bracket to select a number. It splits a skin's list of joints at spaces,
// and looks for each joint among the nodes' names as well as their ids.
NewIds ReplaceMisreadIds(XMLDocument& document) {
  const std::vector<XMLElement*> nodes = Descendants(document, "node");
  std::set<std::string> names;
  for (const XMLElement* node : nodes) names.insert(AttributeOf(*node, "name"));
  NewIds ids;
  for (const XMLElement* node : nodes) {
    const std::string id = AttributeOf(*node, "id");
    const bool names_another = names.contains(id) && id != AttributeOf(*node, "name");
    if (names_another || id.find_first_of(".( ") != std::string::npos) {
      ids.emplace(id, absl::StrCat("rewritten-node-", ids.size()));
    }
  }

  const auto id_for = [&](const std::string& id) { return ids.contains(id) ? ids.at(id) : id; };
  const auto url_for = [&](const std::string& url) {
    return url.starts_with('#') ? "#" + id_for(url.substr(1)) : url;
  };
  for (XMLElement* node : nodes) {
    const auto found = ids.find(AttributeOf(*node, "id"));
    if (found != ids.end()) node->SetAttribute("id", found->second.c_str());
  }
  for (XMLElement* instance : Descendants(document, "instance_node")) {
    instance->SetAttribute("url", url_for(AttributeOf(*instance, "url")).c_str());
  }
  for (XMLElement* skeleton : Descendants(document, "skeleton")) {
    skeleton->SetText(url_for(ContentOf(*skeleton)).c_str());
  }
  for (XMLElement* channel : Descendants(document, "channel")) {
    const std::string target = AttributeOf(*channel, "target");
    const size_t slash = target.find('/');
    if (slash == std::string::npos) continue;
    channel->SetAttribute("target",
                          (id_for(target.substr(0, slash)) + target.substr(slash)).c_str());
  }
  return ids;
}

// In the lists of a skin, or of the controller that holds it.
void RenameJoints(const NewIds& ids, std::string_view tag, XMLElement& skin) {
  for (XMLElement* list : Descendants(skin, tag)) {
    std::vector<std::string> names = absl::StrSplit(ContentOf(*list), absl::ByAnyChar(" \t\n"));
    for (std::string& name : names) {
      if (!name.empty() && ids.contains(name)) name = ids.at(name);
    }
    list->SetText(absl::StrJoin(names, " ").c_str());
  }
}

// From sid to id, in the skeletons that an instance of a skin names.
std::map<std::string, std::string> JointsOf(const XMLElement& instance,
                                            const std::map<std::string, XMLElement*>& nodes) {
  std::map<std::string, std::string> joints;
  for (const XMLElement* skeleton : Descendants(instance, "skeleton")) {
    const auto root = nodes.find(ContentOf(*skeleton));
    if (root == nodes.end()) continue;
    std::vector<XMLElement*> members = Descendants(*root->second, "node");
    members.insert(members.begin(), root->second);
    for (const XMLElement* node : members) {
      if (node->Attribute("id")) joints.emplace(AttributeOf(*node, "sid"), node->Attribute("id"));
    }
  }
  return joints;
}

// Makes each skin name its joints by id, since two skeletons may have the same sids.
void BindSkins(XMLDocument& document, std::vector<std::string>& warnings) {
  const auto nodes = ByUrl(document, "node");
  const auto controllers = ByUrl(document, "controller");
  std::map<std::string, std::map<std::string, std::string>> bound;
  for (const XMLElement* instance : Descendants(document, "instance_controller")) {
    const auto skin = controllers.find(AttributeOf(*instance, "url"));
    if (skin == controllers.end()) continue;
    const auto warn = [&](std::string_view text) {
      warnings.push_back(absl::StrFormat("skin %s %s", Quoted(NameOrId(*skin->second)), text));
    };
    const auto joints = JointsOf(*instance, nodes);
    if (const auto [first, is_new] = bound.emplace(skin->first, joints); !is_new) {
      if (first->second != joints) warn("is on several skeletons, and follows only the first");
      continue;
    }
    RenameJoints(joints, "Name_array", *skin->second);
    for (const XMLElement* weights : Descendants(*skin->second, "v")) {
      if (absl::StrContains(ContentOf(*weights), "-1")) {
        warn("has weights for no joint (-1), so it may be deformed wrongly");
      }
    }
  }
}

// Assimp keeps only the last channel of a sampler, so each further one gets a copy.
void CopySharedSamplers(XMLDocument& document) {
  const auto samplers = ByUrl(document, "sampler");
  std::set<std::string> used;
  int copies = 0;
  for (XMLElement* channel : Descendants(document, "channel")) {
    const auto found = samplers.find(AttributeOf(*channel, "source"));
    if (found == samplers.end() || used.insert(found->first).second) continue;
    const std::string id = absl::StrCat("rewritten-sampler-", copies++);
    XMLElement* const copy = document.NewElement("sampler");
    copy->SetAttribute("id", id.c_str());
    for (const XMLElement* input : Descendants(*found->second, "input")) {
      copy->InsertEndChild(input->ShallowClone(&document));
    }
    found->second->Parent()->InsertAfterChild(found->second, copy);
    channel->SetAttribute("source", ("#" + id).c_str());
  }
}

// Assimp takes "hip/place(1)" for the first number, and "hip/place.Y" for the second.
void SpellOutTargets(XMLDocument& document) {
  for (XMLElement* channel : Descendants(document, "channel")) {
    const std::string target = AttributeOf(*channel, "target");
    if (!absl::StrContains(target, '/') || absl::StrContains(target, ")(")) continue;
    const std::string spelled = absl::StrReplaceAll(
        target, {{"(0)", ".X"}, {"(1)", ".Y"}, {"(2)", ".Z"}, {"(3)", ".ANGLE"}});
    channel->SetAttribute("target", spelled.c_str());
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
  parsed.document_ = std::make_shared<XMLDocument>();
  XMLDocument& document = *parsed.document_;
  ORRERY_RETURN_IF_ERROR(xml::Parse(text, document));
  RepairUnit(document, parsed.warnings_);
  NameNodes(document);
  const NewIds ids = ReplaceMisreadIds(document);
  BindSkins(document, parsed.warnings_);
  // A skin may also list its joints by id. Sids come first, since one may equal another node's id.
  for (XMLElement* skin : Descendants(document, "skin")) {
    for (const char* tag : {"Name_array", "IDREF_array"}) RenameJoints(ids, tag, *skin);
  }
  CopySharedSamplers(document);
  ColladaSources sources(document);
  SampleCurves(document, sources, parsed.warnings_);
  parsed.points_.emplace(document, sources, parsed.warnings_);
  SpellOutTargets(document);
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

}  // namespace orrery::assets::assimp
