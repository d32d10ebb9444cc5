#include "tests/assets/import/gltf/file/gltf_file.h"

#include <absl/strings/escaping.h>

#include <map>
#include <nlohmann/json.hpp>

namespace orrery {
namespace {

using Json = nlohmann::json;

std::string Word(size_t number) { return BytesOf<uint32_t>({static_cast<uint32_t>(number)}); }

}  // namespace

GltfFile::GltfFile()
    : json_(std::make_unique<Json>(Json::parse(R"({
  "asset": {"version": "2.0"},
  "buffers": [{}],
  "nodes": [{"name": "root", "mesh": 0}],
  "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]
})"))) {
  AddFloats({0, 0, 0, 1, 0, 0, 0, 1, 0}, "VEC3");
}

GltfFile::GltfFile(GltfFile&&) noexcept = default;
GltfFile::~GltfFile() = default;

GltfFile& GltfFile::Set(const std::string& place, std::string_view json) {
  (*json_)[Json::json_pointer(place)] = Json::parse(json);
  return *this;
}

GltfFile& GltfFile::Set(const std::string& place, int number) {
  return Set(place, std::to_string(number));
}

GltfFile& GltfFile::Erase(const std::string& place) {
  const Json::json_pointer pointer(place);
  json_->at(pointer.parent_pointer()).erase(pointer.back());
  return *this;
}

GltfFile& GltfFile::SetInPrimitive(const std::string& place, int number) {
  return Set("/meshes/0/primitives/0/" + place, number);
}

int GltfFile::AddView(std::string_view bytes) {
  Json& views = (*json_)["bufferViews"];
  views.push_back({{"buffer", 0}, {"byteOffset", buffer_.size()}, {"byteLength", bytes.size()}});
  buffer_.append(bytes).append(-bytes.size() % 4, '\0');
  (*json_)["buffers"][0]["byteLength"] = buffer_.size();
  return static_cast<int>(views.size()) - 1;
}

int GltfFile::AddAccessor(std::string_view bytes, int component, const std::string& type,
                          size_t count, bool normalized) {
  Json accessor = {
      {"componentType", component}, {"type", type}, {"count", count}, {"normalized", normalized}};
  if (!bytes.empty()) accessor["bufferView"] = AddView(bytes);
  (*json_)["accessors"].push_back(accessor);
  return static_cast<int>((*json_)["accessors"].size()) - 1;
}

int GltfFile::AddFloats(const std::vector<float>& values, const std::string& type) {
  const std::map<std::string, size_t> widths = {
      {"SCALAR", 1}, {"VEC2", 2}, {"VEC3", 3}, {"VEC4", 4}, {"MAT4", 16}};
  return AddAccessor(BytesOf(values), kFloat, type, values.size() / widths.at(type));
}

GltfFile& GltfFile::Animate(int clip, int node, const std::string& path,
                            const std::vector<float>& times, const std::vector<float>& values,
                            const std::string& interpolation) {
  const int input = AddFloats(times, "SCALAR");
  const char* const vector = path == "rotation" ? "VEC4" : "VEC3";
  const int output = AddFloats(values, path == "weights" ? "SCALAR" : vector);
  Json& animation = (*json_)["animations"][clip];
  const size_t sampler = animation["samplers"].size();
  animation["samplers"].push_back(
      {{"input", input}, {"output", output}, {"interpolation", interpolation}});
  animation["channels"].push_back(
      {{"sampler", sampler}, {"target", {{"node", node}, {"path", path}}}});
  return *this;
}

std::string GltfFile::Text(const std::string& uri) const {
  Json json = *json_;
  json["buffers"][0]["uri"] =
      uri.empty() ? "data:application/octet-stream;base64," + absl::Base64Escape(buffer_) : uri;
  return json.dump(2);
}

std::string GltfFile::Glb() const {
  std::string json = json_->dump();
  json.append(-json.size() % 4, ' ');
  const std::string chunks =
      Word(json.size()) + "JSON" + json + Word(buffer_.size()) + std::string("BIN\0", 4) + buffer_;
  return "glTF" + Word(2) + Word(12 + chunks.size()) + chunks;
}

}  // namespace orrery
