#include "sim/model/model.h"

#include <algorithm>
#include <optional>

#include "sim/base/error.h"
#include "sim/base/text.h"
#include "sim/model/naming.h"

namespace orrery {

absl::StatusOr<int> Model::FindVariant(std::string_view name) const {
  const auto found = std::ranges::find(variants, name);
  if (found != variants.end()) return static_cast<int>(found - variants.begin());
  if (const std::optional<int> index = ParseIndex(name, variants.size())) return *index;
  return NotFound("VARIANT_NOT_FOUND", "the model has no variant %s; %s", Quoted(name),
                  ListNames(variants.size(), [&](int i) { return Quoted(variants[i]); }));
}

}  // namespace orrery
