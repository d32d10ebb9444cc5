#include "assets/import/gltf/document.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <nlohmann/json.hpp>
#include <optional>
#include <utility>

#include "assets/import/gltf/container.h"
#include "assets/import/gltf/invalid.h"
#include "assets/import/gltf/meshopt.h"
#include "assets/import/gltf/schema.h"

namespace orrery::assets::gltf {
namespace {

using Json = nlohmann::json;
using Bytes = absl::StatusOr<std::string_view>;

// Finds the bytes of buffers, views and images.
class DataReader {
 public:
  DataReader(const Bundle& bundle, Document& document) : bundle_(bundle), document_(document) {}

  void AddBuffer(const Json& buffer, std::optional<std::string_view> binary_chunk) {
    const std::string name = absl::StrCat("buffers[", buffers_.size(), "]");
    if (const std::string& uri = Text(buffer, "uri"); !uri.empty()) {
      const Bytes bytes = Fetch(uri);
      buffers_.push_back(bytes.ok() ? bytes : Within(name, bytes.status()));
    } else if (binary_chunk && buffers_.empty()) {
      buffers_.emplace_back(*binary_chunk);
    } else {
      buffers_.emplace_back(Invalid("%s has neither a uri nor a GLB chunk", name));
    }
  }

  void AddView(const Json& view) {
    const Json* compressed = Meshopt(view);
    const Bytes bytes = compressed != nullptr ? Decompress(*compressed) : Slice(view);
    const std::string name = absl::StrCat("bufferViews[", document_.views.size(), "]");
    document_.views.push_back(
        {bytes.ok() ? bytes : Within(name, bytes.status()), Size(view, "byteStride")});
  }

  void AddImage(const Json& image) {
    const std::string& uri = Text(image, "uri");
    const std::string& name = uri.empty() || IsDataUri(uri) ? Text(image, "name") : uri;
    document_.images.push_back({name.empty() ? absl::StrCat(document_.images.size()) : Quoted(name),
                                image.contains("bufferView")
                                    ? document_.views[Size(image, "bufferView")].bytes
                                    : Fetch(uri)});
  }

 private:
  static size_t Size(const Json& object, const char* name) { return object.value(name, size_t{0}); }

  static const std::string& Text(const Json& object, const char* name) {
    static const std::string kNoText;
    const auto member = object.find(name);
    const bool found = member != object.end() && member->is_string();
    return found ? member->get_ref<const std::string&>() : kNoText;
  }

  static const Json* Meshopt(const Json& object) {
    const auto extensions = object.find("extensions");
    if (extensions == object.end()) return nullptr;
    for (const char* name : {"EXT_meshopt_compression", "KHR_meshopt_compression"}) {
      if (extensions->contains(name)) return &extensions->at(name);
    }
    return nullptr;
  }

  Bytes Keep(absl::StatusOr<std::string> bytes) {
    ORRERY_RETURN_IF_ERROR(bytes.status());
    return std::string_view(document_.decoded.emplace_back(*std::move(bytes)));
  }

  Bytes Fetch(const std::string& uri) {
    if (IsDataUri(uri)) return Keep(DecodeDataUri(uri));
    if (const Bundle::File* file = bundle_.Find(uri)) return std::string_view(file->bytes);
    return InvalidArgument("MISSING_FILE",
                           "the file %s is missing; upload a zip that holds it beside the model",
                           Quoted(uri));
  }

  Bytes Slice(const Json& range) const {
    const size_t index = Size(range, "buffer");
    ORRERY_ASSIGN_OR_RETURN(const std::string_view buffer, Bytes(buffers_[index]));
    const size_t offset = Size(range, "byteOffset");
    const size_t length = Size(range, "byteLength");
    if (offset + length > buffer.size()) {
      return Invalid("it ends at byte %d, but buffers[%d] has only %d; is a file cut short?",
                     offset + length, index, buffer.size());
    }
    return buffer.substr(offset, length);
  }

  Bytes Decompress(const Json& extension) {
    ORRERY_ASSIGN_OR_RETURN(const std::string_view bytes, Slice(extension));
    return Keep(DecodeMeshopt({.bytes = bytes,
                               .count = Size(extension, "count"),
                               .stride = Size(extension, "byteStride"),
                               .mode = Text(extension, "mode"),
                               .filter = Text(extension, "filter")}));
  }

  const Bundle& bundle_;
  Document& document_;
  std::vector<Bytes> buffers_;
};

// Takes an array out of `object`.
Json Take(Json& object, const char* name) {
  Json array = std::move(object[name]);
  object.erase(name);
  return array;
}

// Makes a KHR_animation_pointer to a node's property the ordinary target that it equals. Any other
// target without a node gets the node -1, without which tinygltf would drop its channel unsaid.
void ResolveTarget(Json& target, size_t node_count) {
  if (target.contains("node")) return;
  target["node"] = -1;
  const Json::json_pointer place("/extensions/KHR_animation_pointer/pointer");
  if (!target.contains(place)) return;
  const std::string pointer = target.at(place);
  const std::vector<std::string> steps = absl::StrSplit(pointer, '/');
  size_t node = 0;
  if (steps.size() == 4 && steps[1] == "nodes" && absl::SimpleAtoi(steps[2], &node) &&
      node < node_count) {
    target = {{"node", node}, {"path", steps[3]}};
  } else {
    target["path"] = pointer;
  }
}

// Takes out or rewrites what tinygltf would wrongly refuse. It wants a view for every accessor of
// indices, so accessors without one are lent `spare_view`.
void Adapt(Json& root, int spare_view) {
  root.erase("cameras");
  root.erase("extensions");
  root["asset"] = {{"version", "2.0"}};
  for (Json& view : root["bufferViews"]) view.erase("byteStride");
  root["bufferViews"].push_back({{"buffer", 0}, {"byteLength", 0}});
  for (Json& accessor : root["accessors"]) accessor.emplace("bufferView", spare_view);
  const size_t node_count = root["nodes"].size();
  for (Json& animation : root["animations"]) {
    for (Json& channel : animation["channels"]) ResolveTarget(channel["target"], node_count);
  }
}

absl::Status ReadStructure(Json root, tinygltf::Model& gltf) {
  const int spare_view = static_cast<int>(root["bufferViews"].size());
  Adapt(root, spare_view);
  const std::string text = root.dump();
  root.clear();

  std::string error;
  std::string warning;
  if (!tinygltf::TinyGLTF().LoadASCIIFromString(&gltf, &error, &warning, text.data(), text.size(),
                                                "")) {
    return Invalid("the glTF is not valid: %s", Quoted(error.substr(0, error.find('\n'))));
  }
  for (tinygltf::Accessor& accessor : gltf.accessors) {
    if (accessor.bufferView == spare_view) accessor.bufferView = -1;
  }
  return absl::OkStatus();
}

std::vector<std::string> VariantNames(const Json& root) {
  const Json::json_pointer place("/extensions/KHR_materials_variants/variants");
  std::vector<std::string> names;
  if (!root.contains(place)) return names;
  for (const Json& variant : root.at(place)) names.push_back(variant.value("name", ""));
  return names;
}

const tinygltf::Value kNoValue;

}  // namespace

absl::Status OpenDocument(const Bundle& bundle, Document& document) {
  ORRERY_ASSIGN_OR_RETURN(const Container container, OpenContainer(bundle.main().bytes));
  ORRERY_ASSIGN_OR_RETURN(Json root, ParseChecked(container.json));

  DataReader reader(bundle, document);
  for (const Json& buffer : Take(root, "buffers")) reader.AddBuffer(buffer, container.binary);
  for (const Json& view : root["bufferViews"]) reader.AddView(view);
  for (const Json& image : Take(root, "images")) reader.AddImage(image);
  document.variants = VariantNames(root);
  return ReadStructure(std::move(root), document.gltf);
}

const tinygltf::Value& Member(const tinygltf::Value& object, const std::string& name) {
  return object.Has(name) ? object.Get(name) : kNoValue;
}

const tinygltf::Value& Member(const tinygltf::ExtensionMap& extensions, const std::string& name) {
  const auto found = extensions.find(name);
  return found != extensions.end() ? found->second : kNoValue;
}

}  // namespace orrery::assets::gltf
