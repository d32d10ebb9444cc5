#include "proto/scene/scene.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <span>
#include <utility>

#include "assets/bundle/encodings.h"
#include "proto/fields/json.h"
#include "proto/fields/read.h"
#include "proto/fields/scalars.h"
#include "proto/scene/yaml.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery {
namespace {

using fields::Node;
using fields::SameName;

// A scene is its reader's own file, and an exported world can be far larger than a request.
constexpr size_t kMaxSceneBytes = 256 << 20;
constexpr size_t kMaxJsonValues = 10 * fields::kMaxNodes;

// JSON has its own parser, which knows all of its escapes. What that refuses may still be YAML's
// looser form of it, with a trailing comma, say, or a number such as .5.
absl::StatusOr<Node> ParseDocument(const std::string& text, const std::string& file) {
  const size_t start = text.find_first_not_of(" \t\n");
  if (start == std::string::npos || (text[start] != '{' && text[start] != '/')) {
    return ParseYaml(text, file);
  }
  absl::StatusOr<Node> json = fields::ParseJson(text, file, kMaxJsonValues);
  if (json.ok() || text[start] == '/') return json;
  absl::StatusOr<Node> yaml = ParseYaml(absl::StrReplaceAll(text, {{"\t", " "}}), file);
  return yaml.ok() ? yaml : json;
}

absl::Status At(const Scene& scene, const Node& node, const absl::Status& error) {
  return Within(absl::StrFormat("%s:%d", scene.file, std::max(node.line, 1)), error);
}

// Where an object is expected, a text alone stands for its field `key`.
Node AsMap(const Node& node, const char* key) {
  if (!node.is_scalar()) return node;
  Node entry = node;
  entry.key = key;
  return {.line = node.line, .children = {std::move(entry)}};
}

absl::StatusOr<Scene::Model> ReadModel(const Scene& scene, const Node& entry, size_t index) {
  const std::string path = absl::StrFormat("models[%d]", index);
  Scene::Model model = {.place = absl::StrFormat("%s:%d: %s", scene.file, entry.line, path)};
  model.header.set_name(entry.key);

  Node header = AsMap(entry, "path");
  const Node* const file = header.Find("path");
  if (file == nullptr || file->text.empty()) {
    return InvalidArgument("BAD_VALUE", "%s: give the `path` of its file", model.place);
  }
  const std::string relative = absl::StrReplaceAll(file->text, {{"\\", "/"}});
  model.path = std::filesystem::path(scene.file).parent_path() / relative;
  header.children.erase(header.children.begin() + (file - header.children.data()));

  ORRERY_RETURN_IF_ERROR(fields::Read(header, model.header, {scene.file, path}));
  if (model.header.name().empty()) model.header.set_name(NameAfterFile(model.path));
  return model;
}

absl::Status ReadModels(const Node& models, Scene& scene) {
  const std::vector<Node> entries = models.is_scalar() ? std::vector{models} : models.children;
  std::set<std::string> names;
  for (Node entry : entries) {
    if (!models.is_map()) entry.key.clear();
    ORRERY_ASSIGN_OR_RETURN(Scene::Model model, ReadModel(scene, entry, scene.models.size()));
    if (!model.header.add_clips() && !names.insert(model.header.name()).second) {
      return InvalidArgument("DUPLICATE_FIELD", "%s: an earlier model is named %s too; rename one",
                             model.place, Quoted(model.header.name()));
    }
    scene.models.push_back(std::move(model));
  }
  return absl::OkStatus();
}

absl::Status ReadCommands(const Node& commands, Scene& scene) {
  for (const Node& command :
       commands.is_list() ? std::span(commands.children) : std::span(&commands, 1)) {
    const std::string path = absl::StrFormat("commands[%d]", scene.apply.commands_size());
    ORRERY_RETURN_IF_ERROR(fields::Read(command, *scene.apply.add_commands(), {scene.file, path}));
  }
  return absl::OkStatus();
}

absl::Status ReadSection(const Node& section, Scene& scene) {
  if (scene.document.Find(section.key) != &section) {
    return At(
        scene, section,
        InvalidArgument("DUPLICATE_FIELD", "%s is given twice; keep one", Quoted(section.key)));
  }
  if (section.key == "$schema") return absl::OkStatus();  // It is for editors.
  const bool empty = section.is_blank() || section.kind == Node::Kind::kNull;
  if (SameName(section.key, "world")) {
    if (empty) return absl::OkStatus();
    return fields::Read(AsMap(section, "name"), scene.world, {scene.file, "world"});
  }
  if (SameName(section.key, "models")) return empty ? absl::OkStatus() : ReadModels(section, scene);
  if (SameName(section.key, "commands"))
    return empty ? absl::OkStatus() : ReadCommands(section, scene);
  return At(
      scene, section,
      InvalidArgument("UNKNOWN_FIELD", "there is no field %s; a scene has world, models, commands",
                      Quoted(section.key)));
}

}  // namespace

absl::Status Scene::Located(const absl::Status& error) const {
  if (error.ok()) return error;
  const Node* node = &document;
  for (const absl::string_view step :
       absl::StrSplit(error.message(), absl::ByAnyChar(".[]: "), absl::SkipEmpty())) {
    const Node* next = node->Find(ToStd(step));
    if (size_t index = 0; absl::SimpleAtoi(step, &index) && !node->is_scalar()) {
      // A list of one may be written without its brackets.
      if (node->is_map() && index == 0) next = node;
      if (node->is_list() && index < node->children.size()) next = &node->children[index];
    }
    if (next == nullptr) break;
    node = next;
  }
  return At(*this, *node, error);
}

absl::StatusOr<Scene> ParseScene(std::string_view bytes, const std::filesystem::path& file) {
  Scene scene = {.file = file.string()};
  ORRERY_ASSIGN_OR_RETURN(scene.document, ParseDocument(assets::PlainText(bytes), scene.file));
  if (!scene.document.is_map()) {
    return At(scene, scene.document,
              fields::Expected("a scene, with world, models and commands", scene.document));
  }
  scene.world.set_name(NameAfterFile(file));
  for (const Node& section : scene.document.children) {
    ORRERY_RETURN_IF_ERROR(ReadSection(section, scene));
  }
  return scene;
}

absl::StatusOr<Scene> ReadScene(const std::filesystem::path& file) {
  // In blocks, since a pipe has no size to ask for.
  std::ifstream input(file, std::ios::binary);
  std::string bytes;
  for (char block[1 << 16]; input.read(block, sizeof block).gcount() > 0;) {
    bytes.append(block, input.gcount());
    if (bytes.size() > kMaxSceneBytes) {
      return InvalidArgument("SCENE_TOO_LARGE", "%s: a scene file may have %d MiB; split it up",
                             file.string(), kMaxSceneBytes >> 20);
    }
  }
  if (!input.eof()) {
    return NotFound("FILE_NOT_FOUND", "%s: cannot read it: %s", file.string(), strerror(errno));
  }
  return ParseScene(bytes, file);
}

std::string NameAfterFile(const std::filesystem::path& file) {
  std::string stem = file.stem().string();
  const auto unsafe = [](char c) { return !absl::ascii_isalnum(c) && !strchr("-_.~", c); };
  std::ranges::replace_if(stem, unsafe, ' ');
  stem.erase(0, stem.find_first_not_of(". "));
  return absl::StrJoin(absl::StrSplit(stem, ' ', absl::SkipEmpty()), "-");
}

}  // namespace orrery
