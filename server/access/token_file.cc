#include "server/access/token_file.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

std::vector<std::string> WordsBeforeComment(absl::string_view line) {
  // These characters come from pasting from a web page, or joining files with byte-order marks.
  const std::string plain =
      absl::StrReplaceAll(line, {{"\u00A0", " "}, {"\u200B", ""}, {"\uFEFF", ""}});
  std::vector<std::string> words =
      absl::StrSplit(plain, absl::ByAnyChar(" \t\f\x1A"), absl::SkipEmpty());
  words.erase(std::ranges::find(words, '#', [](const std::string& word) { return word.front(); }),
              words.end());
  return words;
}

absl::Status AddToken(const std::vector<std::string>& words, std::map<std::string, Role>& roles) {
  const std::optional<Role> role = RoleNamed(words.front());
  if (!role) {
    return InvalidArgument("INVALID_TOKEN_FILE",
                           "it does not start with admin, viewer or player; write ROLE TOKEN");
  }
  if (words.size() != 2) {
    return InvalidArgument("INVALID_TOKEN_FILE", "%s; write ROLE TOKEN, and # before a comment",
                           words.size() < 2 ? "it has no token" : "it has more than two words");
  }
  const std::string& token = words.back();
  if (!std::ranges::all_of(token, absl::ascii_isgraph) || token.find_first_of("\"'") == 0) {
    return InvalidArgument("INVALID_TOKEN_FILE",
                           "the token must be printable ASCII, with no quotes around it");
  }
  if (roles.emplace(token, *role).first->second != *role) {
    return InvalidArgument("INVALID_TOKEN_FILE", "an earlier line gives this token another role");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::map<std::string, Role>> ParseTokenFile(std::string_view text) {
  std::map<std::string, Role> roles;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(ToAbsl(text), '\n')) {
    ++number;
    const std::vector<std::string> words = WordsBeforeComment(line);
    if (words.empty()) continue;
    ORRERY_RETURN_IF_ERROR(Within(absl::StrFormat("line %d", number), AddToken(words, roles)));
  }
  if (roles.empty()) {
    return InvalidArgument("INVALID_TOKEN_FILE", "it has no tokens; write lines of ROLE TOKEN");
  }
  return roles;
}

}  // namespace orrery::server
