#include "assets/import/gltf/schema.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <vector>

#include "assets/import/gltf/invalid.h"
#include "sim/base/text.h"

namespace orrery::assets::gltf {
namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 200;  // Writing JSON out and tinygltf's reading of it both recurse.

enum class Kind { kIndex, kSize, kNumber, kNumbers, kText, kFlag, kObject };

struct Type {
  Kind kind;
  const char* indexed = "";  // For kIndex: the top-level array.
  size_t length = 0;         // For kNumbers: how many, or 0 for any.
};

constexpr Type kSize{Kind::kSize};
constexpr Type kNumber{Kind::kNumber};
constexpr Type kText{Kind::kText};
constexpr Type kFlag{Kind::kFlag};
constexpr Type kObject{Kind::kObject};
constexpr Type IndexOf(const char* array) { return {Kind::kIndex, array}; }
constexpr Type Numbers(size_t length = 0) { return {Kind::kNumbers, "", length}; }

// The steps of a path are separated by slashes. "#" is each element of an array, "*" each member of
// an object, "a|b" either member, and a member with "!" after it must be there.
struct Rule {
  const char* path;
  Type type;
};

#define MESHOPT "bufferViews/#/extensions/EXT_meshopt_compression|KHR_meshopt_compression/"
#define PRIMITIVE "meshes/#/primitives/#/"
#define MATERIAL "materials/#/"

constexpr Rule kRules[] = {
    {"extensionsUsed|extensionsRequired/#", kText},

    {"buffers/#/uri", kText},
    {"bufferViews/#/buffer!", IndexOf("buffers")},
    {"bufferViews/#/byteLength!|byteOffset|byteStride", kSize},
    {MESHOPT "buffer!", IndexOf("buffers")},
    {MESHOPT "byteLength!|byteOffset|byteStride!|count!", kSize},
    {MESHOPT "mode!|filter", kText},
    {"accessors/#/bufferView", IndexOf("bufferViews")},
    {"accessors/#/byteOffset|componentType!|count!", kSize},
    {"accessors/#/type!", kText},
    {"accessors/#/normalized", kFlag},
    {"accessors/#/sparse/count!", kSize},
    {"accessors/#/sparse/indices!|values!/bufferView!", IndexOf("bufferViews")},
    {"accessors/#/sparse/indices|values/byteOffset", kSize},
    {"accessors/#/sparse/indices/componentType!", kSize},

    {"scene", IndexOf("scenes")},
    {"scenes/#/nodes/#", IndexOf("nodes")},
    {"nodes/#/children/#", IndexOf("nodes")},
    {"nodes/#/mesh", IndexOf("meshes")},
    {"nodes/#/skin", IndexOf("skins")},
    {"nodes/#/matrix", Numbers(16)},
    {"nodes/#/translation|scale", Numbers(3)},
    {"nodes/#/rotation", Numbers(4)},
    {"nodes|meshes/#/weights", Numbers()},
    {"nodes/#/extensions/EXT_mesh_gpu_instancing/attributes!/*", IndexOf("accessors")},
    {"skins/#/joints!/#", IndexOf("nodes")},
    {"skins/#/inverseBindMatrices", IndexOf("accessors")},

    {PRIMITIVE "attributes!/*", IndexOf("accessors")},
    {PRIMITIVE "targets/#/*", IndexOf("accessors")},
    {PRIMITIVE "indices", IndexOf("accessors")},
    {PRIMITIVE "material", IndexOf("materials")},
    {PRIMITIVE "mode", kSize},
    {PRIMITIVE "extensions/KHR_draco_mesh_compression/bufferView!", IndexOf("bufferViews")},
    {PRIMITIVE "extensions/KHR_draco_mesh_compression/attributes!/*", kSize},

    {"animations/#/samplers/#/input!|output!", IndexOf("accessors")},
    {"animations/#/samplers/#/interpolation", kText},
    {"animations/#/channels/#/sampler!", kSize},
    {"animations/#/channels/#/target!/node", IndexOf("nodes")},
    {"animations/#/channels/#/target/path!", kText},
    {"animations/#/channels/#/target/extensions/KHR_animation_pointer/pointer!", kText},

    {MATERIAL "alphaMode", kText},
    {MATERIAL "alphaCutoff", kNumber},
    {MATERIAL "doubleSided", kFlag},
    {MATERIAL "emissiveFactor", Numbers(3)},
    {MATERIAL "normalTexture|occlusionTexture|emissiveTexture", kObject},
    {MATERIAL "pbrMetallicRoughness/baseColorFactor", Numbers(4)},
    {MATERIAL "pbrMetallicRoughness/metallicFactor|roughnessFactor", kNumber},
    {MATERIAL "pbrMetallicRoughness/baseColorTexture|metallicRoughnessTexture", kObject},
    {"extensions/KHR_materials_variants/variants/#/name", kText},
    {"textures/#/sampler", IndexOf("samplers")},
    {"images/#/uri", kText},
    {"images/#/bufferView", IndexOf("bufferViews")},
};

#undef MESHOPT
#undef PRIMITIVE
#undef MATERIAL

// Writes 1.0 and 1e0 as 1, and takes out members that are null.
absl::Status Normalize(Json& value, int depth) {
  if (depth > kMaxDepth) return Invalid("the JSON is nested more than %d deep", kMaxDepth);
  if (value.is_number_float()) {
    const double number = value.get<double>();
    if (number == std::floor(number) && std::abs(number) <= std::numeric_limits<int>::max()) {
      value = static_cast<int>(number);
    }
  }
  if (!value.is_structured()) return absl::OkStatus();
  if (value.is_object()) {
    std::erase_if(value.get_ref<Json::object_t&>(),
                  [](const auto& member) { return member.second.is_null(); });
  }
  for (Json& inner : value) ORRERY_RETURN_IF_ERROR(Normalize(inner, depth + 1));
  return absl::OkStatus();
}

bool IsSize(const Json& value) {
  return value.is_number_integer() && value.get<double>() >= 0 &&
         value.get<double>() <= std::numeric_limits<int>::max();
}

bool AreNumbers(const Json& value, size_t length) {
  return value.is_array() && (length == 0 || value.size() == length) &&
         std::all_of(value.begin(), value.end(), [](const Json& one) { return one.is_number(); });
}

absl::Status Mismatch(const std::string& where, const Json& value, const std::string& expected) {
  return Invalid("%s is %s, and must be %s", where,
                 value.is_number() ? value.dump() : Quoted(value.dump()), expected);
}

// Applies one rule wherever its path leads.
class RuleCheck {
 public:
  RuleCheck(const Json& root, Type type) : root_(root), type_(type) {}

  absl::Status Follow(Json& value, std::span<const std::string> steps,
                      const std::string& where) const {
    if (steps.empty()) return CheckType(value, where);
    if (steps.front() == "#") return FollowElements(value, steps.subspan(1), where);
    if (!value.is_object()) return Mismatch(where, value, "an object");
    if (steps.front() == "*") {
      for (auto& [name, member] : value.get_ref<Json::object_t&>()) {
        ORRERY_RETURN_IF_ERROR(Follow(member, steps.subspan(1), where + "[" + Quoted(name) + "]"));
      }
      return absl::OkStatus();
    }
    for (const absl::string_view name : absl::StrSplit(steps.front(), '|')) {
      ORRERY_RETURN_IF_ERROR(FollowMember(value, std::string(name), steps.subspan(1), where));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status FollowElements(Json& array, std::span<const std::string> steps,
                              const std::string& where) const {
    if (!array.is_array()) return Mismatch(where, array, "an array");
    for (size_t i = 0; i < array.size(); ++i) {
      ORRERY_RETURN_IF_ERROR(Follow(array[i], steps, absl::StrCat(where, "[", i, "]")));
    }
    return absl::OkStatus();
  }

  absl::Status FollowMember(Json& object, std::string name, std::span<const std::string> steps,
                            const std::string& where) const {
    const bool required = name.ends_with('!');
    if (required) name.pop_back();
    const auto member = object.find(name);
    if (member == object.end()) {
      return required ? Invalid("%s has no %s", where, name) : absl::OkStatus();
    }
    // Exporters write their own "none" into the file.
    if (!required && steps.empty() && type_.kind == Kind::kIndex && *member == -1) {
      object.erase(member);
      return absl::OkStatus();
    }
    return Follow(*member, steps, where.empty() ? name : where + "." + name);
  }

  absl::Status CheckType(const Json& value, const std::string& where) const {
    const auto expect = [&](bool holds, const std::string& expected) {
      return holds ? absl::OkStatus() : Mismatch(where, value, expected);
    };
    switch (type_.kind) {
      case Kind::kIndex: {
        const auto array = root_.find(type_.indexed);
        const size_t count = array != root_.end() && array->is_array() ? array->size() : 0;
        return expect(IsSize(value) && value.get<size_t>() < count,
                      absl::StrCat("the index of one of the ", count, " ", type_.indexed));
      }
      case Kind::kSize:
        return expect(IsSize(value), "a whole number from 0 to 2147483647");
      case Kind::kNumber:
        return expect(value.is_number(), "a number");
      case Kind::kNumbers:
        return expect(AreNumbers(value, type_.length),
                      type_.length == 0 ? "numbers" : absl::StrCat(type_.length, " numbers"));
      case Kind::kText:
        return expect(value.is_string(), "a string");
      case Kind::kFlag:
        return expect(value.is_boolean(), "true or false");
      case Kind::kObject:
        return expect(value.is_object(), "an object");
    }
    return absl::OkStatus();
  }

  const Json& root_;
  Type type_;
};

absl::StatusOr<Json> Parse(std::string_view text) {
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    // As in "[json.exception.parse_error.101] parse error at line 2, column 1: CAUSE; last read:
    // TEXT", where the text may be megabytes long.
    std::string_view cause = error.what();
    cause.remove_prefix(cause.find(' ') + 1);
    cause = cause.substr(0, std::min<size_t>(cause.find("; last read"), 200));
    return Invalid("the JSON is broken: %s", ValidUtf8(cause));
  }
}

absl::Status CheckVersion(const Json& root) {
  const Json::json_pointer place("/asset/version");
  if (!root.is_object() || !root.contains(place)) {
    return Invalid("this JSON is not glTF: it has no asset.version");
  }
  const Json& version = root.at(place);
  const std::string text = version.is_string() ? version.get<std::string>() : version.dump();
  if (text != "2" && !text.starts_with("2.")) {
    return Invalid("this is version %s of glTF; export the model as glTF 2.0", Quoted(text));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Json> ParseChecked(std::string_view text) {
  ORRERY_ASSIGN_OR_RETURN(Json root, Parse(text));
  ORRERY_RETURN_IF_ERROR(Normalize(root, 0));
  ORRERY_RETURN_IF_ERROR(CheckVersion(root));
  for (const Rule& rule : kRules) {
    const std::vector<std::string> steps = absl::StrSplit(rule.path, '/');
    ORRERY_RETURN_IF_ERROR(RuleCheck(root, rule.type).Follow(root, steps, ""));
  }
  return absl::StatusOr<Json>(absl::in_place, std::move(root));
}

}  // namespace orrery::assets::gltf
