#include "server/http/target.h"

#include <absl/strings/str_split.h>

#include <boost/url/pct_string_view.hpp>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server::http {
namespace {

absl::StatusOr<std::string> Decoded(absl::string_view text, bool plus_is_space) {
  const auto escaped = boost::urls::make_pct_string_view({text.data(), text.size()});
  if (!escaped) {
    return InvalidArgument("BAD_URL", "%s has a %% that starts no escape; write it as %%25",
                           Quoted(ToStd(text)));
  }
  boost::urls::encoding_opts options;
  options.space_as_plus = plus_is_space;
  return ValidUtf8(escaped->decode(options));
}

// A proxy sends the scheme and the host too.
absl::string_view WithoutOrigin(absl::string_view path) {
  const size_t scheme = path.find("://");
  if (path.substr(0, 1) == "/" || scheme == absl::string_view::npos) return path;
  const size_t slash = path.find('/', scheme + 3);
  return slash == absl::string_view::npos ? "/" : path.substr(slash);
}

}  // namespace

absl::StatusOr<Target> ParseTarget(std::string_view target) {
  using Halves = std::pair<absl::string_view, absl::string_view>;
  const Halves halves = absl::StrSplit(ToAbsl(target), absl::MaxSplits('?', 1));
  const absl::string_view path = WithoutOrigin(halves.first);
  if (path.substr(0, 1) != "/") {
    return InvalidArgument("BAD_URL", "the path %s does not start with /", Quoted(ToStd(path)));
  }

  Target parsed;
  for (const absl::string_view segment : absl::StrSplit(path.substr(1), '/')) {
    ORRERY_ASSIGN_OR_RETURN(parsed.segments.emplace_back(), Decoded(segment, false));
  }
  for (const absl::string_view parameter : absl::StrSplit(halves.second, '&', absl::SkipEmpty())) {
    const Halves sides = absl::StrSplit(parameter, absl::MaxSplits('=', 1));
    const bool bare = sides.first.size() == parameter.size();
    ORRERY_ASSIGN_OR_RETURN(const std::string name, Decoded(sides.first, true));
    ORRERY_ASSIGN_OR_RETURN(const std::string value, Decoded(bare ? "true" : sides.second, true));
    ORRERY_RETURN_IF_ERROR(parsed.parameters.Insert(name, fields::Node::Untyped(value)));
  }
  return parsed;
}

}  // namespace orrery::server::http
