#include "assets/import/assimp/directx_text.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <vector>

namespace orrery::assets::assimp {
namespace {

using Tokens = std::span<const std::string_view>;

constexpr size_t kHeaderBytes = 16;

// Without comments and <identifiers>.
std::vector<std::string_view> Tokenize(std::string_view text) {
  std::vector<std::string_view> tokens;
  const auto through = [&](char last) { return std::min(text.find(last, 1), text.size() - 1) + 1; };
  while (!text.empty()) {
    size_t size = 1;
    if (text.starts_with('#') || text.starts_with("//")) {
      size = through('\n');
    } else if (text.starts_with('<')) {
      size = through('>');
    } else if (!absl::ascii_isspace(text.front())) {
      size = text.starts_with('"')
                 ? through('"')
                 : std::clamp(text.find_first_of(" \t\n{},;\""), size, text.size());
      tokens.push_back(text.substr(0, size));
    }
    text.remove_prefix(size);
  }
  return tokens;
}

// The objects at the top of the file, each up to its closing brace.
std::vector<Tokens> TopObjects(Tokens tokens) {
  std::vector<Tokens> objects;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += (tokens[i] == "{") - (tokens[i] == "}");
    if ((tokens[i] != "}" || depth > 0) && i + 1 < tokens.size()) continue;
    objects.push_back(tokens.subspan(start, i + 1 - start));
    start = i + 1;
  }
  return objects;
}

// The name in "{ name }" at `index`, if that is a reference and not the body of an object.
std::string_view ReferenceAt(Tokens tokens, size_t index) {
  const bool found = index > 0 && index + 2 < tokens.size() && tokens[index] == "{" &&
                     tokens[index + 2] == "}" && tokens[index - 1].find_first_of("{};") == 0;
  return found ? tokens[index + 1] : std::string_view();
}

void Print(std::string_view token, std::string& text) {
  if (token == "," || token == ";") text.pop_back();
  text.append(token).push_back(token == ";" || token == "{" || token == "}" ? '\n' : ' ');
}

}  // namespace

std::string TidyDirectXText(std::string_view text) {
  const std::vector<std::string_view> tokens = Tokenize(text.substr(kHeaderBytes));
  const std::vector<Tokens> objects = TopObjects(tokens);

  std::set<std::string_view> referenced;
  for (const Tokens object : objects) {
    for (size_t i = 0; object[0] == "Frame" && i < object.size(); ++i) {
      referenced.insert(ReferenceAt(object, i));
    }
  }
  const auto is_placed_mesh = [&](Tokens object) {
    return object.size() > 1 && object[0] == "Mesh" && referenced.contains(object[1]);
  };
  std::map<std::string_view, Tokens> meshes;
  for (const Tokens object : objects) {
    if (is_placed_mesh(object)) meshes.emplace(object[1], object);
  }

  std::string tidy = std::string(text.substr(0, kHeaderBytes)) + "\n\n";
  for (const Tokens object : objects) {
    if (is_placed_mesh(object)) continue;
    for (size_t i = 0; i < object.size(); ++i) {
      const auto mesh = object[0] == "Frame" ? meshes.find(ReferenceAt(object, i)) : meshes.end();
      if (mesh == meshes.end()) {
        Print(object[i], tidy);
      } else {
        for (const std::string_view token : mesh->second) Print(token, tidy);
        i += 2;
      }
    }
  }
  return tidy;
}

}  // namespace orrery::assets::assimp
