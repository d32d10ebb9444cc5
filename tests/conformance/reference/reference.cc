#include "tests/conformance/reference/reference.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <glm/gtc/type_ptr.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/files.h"

namespace orrery {
namespace {

using Json = nlohmann::json;

// "Fox" for Fox.reference.json.
std::string BaseName(const std::filesystem::path& file) { return file.stem().stem(); }

glm::dvec3 ToVector(const Json& json) {
  return glm::make_vec3(json.get<std::array<double, 3>>().data());
}

std::optional<std::string> ToClip(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return json.is_string() ? json.get<std::string>() : std::to_string(json.get<int>());
}

Reference::Pose ToPose(const Json& json) {
  Reference::Pose pose{.clip = ToClip(json.at("clip")),
                       .time = json.at("time"),
                       .bounds = {ToVector(json.at("min")), ToVector(json.at("max"))}};
  for (const auto& [node, matrix] : json.at("matrices").items()) {
    pose.matrices[std::stoi(node)] = glm::make_mat4(matrix.get<std::array<double, 16>>().data());
  }
  return pose;
}

Reference::View ToView(const Json& json, const std::filesystem::path& file) {
  return {.clip = ToClip(json.at("clip")),
          .time = json.at("time"),
          .eye = ToVector(json.at("eye")),
          .target = ToVector(json.at("target")),
          .fov_degrees = json.at("fov_degrees"),
          .size = json.at("size"),
          .unlit_picture = file.parent_path() / (BaseName(file) + ".unlit.png")};
}

}  // namespace

std::vector<std::filesystem::path> ReferenceFiles() {
  std::vector<std::filesystem::path> files;
  if (!std::filesystem::exists(CorpusFolder())) return files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(CorpusFolder())) {
    if (entry.path().string().ends_with(".reference.json")) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

Reference ReadReference(const std::filesystem::path& file) {
  const Json json = Json::parse(FileContents(file));
  Reference reference{.model = file.parent_path() / json.at("model").get<std::string>(),
                      .up_to_scale = json.value("up_to_scale", false),
                      .durations = json.value("durations", std::vector<double>())};
  for (const Json& pose : json.at("poses")) reference.poses.push_back(ToPose(pose));
  if (json.contains("view")) reference.view = ToView(json.at("view"), file);
  return reference;
}

std::string TestNameOf(const std::filesystem::path& file) {
  const std::string folder = file.parent_path().filename();
  std::string name = BaseName(file);
  if (!name.starts_with(folder)) name = folder + "_" + name;
  std::replace_if(
      name.begin(), name.end(), [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

}  // namespace orrery
