// The names of nodes, clips and morph targets.

#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

struct Skeleton;

// Makes names valid UTF-8, unique and not empty. The first holder of a name keeps it, later ones
// get ".1", ".2" and so on, and an empty one becomes `kind` and its index. Returns how many were
// repeats.
int MakeUnique(std::vector<std::string>& names, std::string_view kind);

// A morph target's name is unique only together with that of this node.
int NodeOfMorph(const Skeleton& skeleton, int morph);

// The index among the skeleton's morph weights of one of a node's targets.
std::optional<int> MorphNamed(const Skeleton& skeleton, int node, std::string_view target);

// `text` as a decimal index below `count`.
std::optional<int> ParseIndex(std::string_view text, size_t count);

// For an error: "it has " and the first few of `count` names.
std::string ListNames(size_t count, absl::FunctionRef<std::string(int)> name_at);

}  // namespace orrery
