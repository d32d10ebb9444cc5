#include "sim/world/commands/traits.h"

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <algorithm>

#include "sim/base/error.h"
#include "sim/math/color.h"

namespace orrery {
namespace {

// What a tag or an attribute counts for beside its text, so that tiny ones are bounded too.
constexpr size_t kItemBytes = 8;

absl::Status PatchTags(std::vector<std::string>& tags, const TraitsPatch& patch) {
  if (!patch.tags && patch.add_tags.empty() && patch.remove_tags.empty()) return absl::OkStatus();
  const std::vector<std::string>& base = patch.tags ? *patch.tags : tags;
  absl::btree_set<std::string> sorted(base.begin(), base.end());
  sorted.insert(patch.add_tags.begin(), patch.add_tags.end());
  for (const std::string& tag : patch.remove_tags) sorted.erase(tag);
  if (sorted.contains("")) return InvalidArgument("INVALID_NAME", "tags: a tag may not be empty");
  tags.assign(sorted.begin(), sorted.end());
  return absl::OkStatus();
}

absl::Status PatchAttributes(std::vector<Attribute>& attributes, const TraitsPatch& patch) {
  if (patch.attributes.empty() && patch.remove_attributes.empty()) return absl::OkStatus();
  absl::btree_map<std::string, Attribute::Value> sorted;
  for (const auto& [key, value] : attributes) sorted[key] = value;
  for (const auto& [key, value] : patch.attributes) {
    if (key.empty()) return InvalidArgument("INVALID_NAME", "attributes: a key may not be empty");
    if (const auto* number = std::get_if<double>(&value); number && !std::isfinite(*number)) {
      return InvalidArgument("INVALID_NUMBER", "attributes: %s is not a finite number",
                             Quoted(key));
    }
    sorted[key] = value;
  }
  for (const std::string& key : patch.remove_attributes) sorted.erase(key);
  attributes.clear();
  for (auto& [key, value] : sorted) attributes.push_back({key, std::move(value)});
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> SortedNames(std::string_view field,
                                                     const std::vector<std::string>& names) {
  const absl::btree_set<std::string> sorted(names.begin(), names.end());
  if (sorted.contains("")) {
    return InvalidArgument("INVALID_NAME", "%s: a name may not be empty", field);
  }
  return std::vector<std::string>(sorted.begin(), sorted.end());
}

void PatchHiddenNodes(std::vector<std::string>& hidden, const TraitsPatch& patch) {
  if (patch.show_all_nodes) hidden.clear();
  if (patch.hide_nodes.empty() && patch.show_nodes.empty()) return;
  absl::btree_set<std::string> sorted(hidden.begin(), hidden.end());
  sorted.insert(patch.hide_nodes.begin(), patch.hide_nodes.end());
  for (const std::string& name : patch.show_nodes) sorted.erase(name);
  hidden.assign(sorted.begin(), sorted.end());
}

void PatchShownNodes(std::vector<std::string>& shown, const TraitsPatch& patch) {
  if (patch.hide_nodes.empty() && patch.add_shown_nodes.empty()) return;
  absl::btree_set<std::string> sorted(shown.begin(), shown.end());
  for (const std::string& name : patch.hide_nodes) sorted.erase(name);
  sorted.insert(patch.add_shown_nodes.begin(), patch.add_shown_nodes.end());
  shown.assign(sorted.begin(), sorted.end());
}

absl::StatusOr<CollisionFilter> Sorted(const CollisionFilter& given) {
  CollisionFilter filter{.ignore_ancestors = given.ignore_ancestors};
  ORRERY_ASSIGN_OR_RETURN(filter.groups, SortedNames("collision.groups", given.groups));
  ORRERY_ASSIGN_OR_RETURN(filter.mask, SortedNames("collision.mask", given.mask));
  return filter;
}

size_t BytesOf(const Traits& traits) {
  size_t bytes = traits.variant.size() + traits.label->text.size() + traits.label->attribute.size();
  for (const std::vector<std::string>* names :
       {&traits.tags, &traits.audience, &traits.hidden_nodes, &traits.shown_nodes,
        &traits.collision->groups, &traits.collision->mask}) {
    for (const std::string& name : *names) bytes += kItemBytes + name.size();
  }
  for (const auto& [key, value] : traits.attributes) {
    const auto* text = std::get_if<std::string>(&value);
    bytes += kItemBytes + key.size() + (text != nullptr ? text->size() : 0);
  }
  return bytes;
}

}  // namespace

absl::StatusOr<TraitsPatch> WithModelNames(TraitsPatch patch, const Entity& entity) {
  const auto resolve = [&](std::string& name) -> absl::Status {
    if (!entity.model) {
      return FailedPrecondition("NO_MODEL", "%s has no model whose nodes could be hidden or shown",
                                Quoted(entity.name));
    }
    ORRERY_ASSIGN_OR_RETURN(const int node, entity.model->rig().FindNode(name));
    name = entity.model->rig().skeleton.names[node];
    return absl::OkStatus();
  };
  for (std::string& name : patch.hide_nodes) ORRERY_RETURN_IF_ERROR(resolve(name));
  for (std::string& name : patch.show_nodes) {
    // The name may be left from another model.
    if (std::ranges::binary_search(entity.traits->hidden_nodes, name)) continue;
    ORRERY_RETURN_IF_ERROR(resolve(name));
  }
  if (entity.model && !entity.model->model->hidden_nodes.empty()) {
    for (const std::string& name : patch.show_nodes) {
      const int node = entity.model->rig().FindNode(name).value_or(kNone);
      if (std::ranges::binary_search(entity.model->model->hidden_nodes, node)) {
        patch.add_shown_nodes.push_back(name);
      }
    }
  }
  if (patch.variant && !patch.variant->empty()) {
    if (!entity.model) {
      return FailedPrecondition("NO_MODEL", "%s has no model whose variant could be chosen",
                                Quoted(entity.name));
    }
    ORRERY_ASSIGN_OR_RETURN(const int variant, entity.model->model->FindVariant(*patch.variant));
    patch.variant = entity.model->model->variants[variant];
  }
  return patch;
}

absl::Status Patch(Traits& traits, const TraitsPatch& patch, const WorldLimits& limits) {
  ORRERY_RETURN_IF_ERROR(PatchTags(traits.tags, patch));
  ORRERY_RETURN_IF_ERROR(PatchAttributes(traits.attributes, patch));
  PatchHiddenNodes(traits.hidden_nodes, patch);
  PatchShownNodes(traits.shown_nodes, patch);
  if (patch.variant) traits.variant = *patch.variant;
  if (patch.audience) {
    ORRERY_ASSIGN_OR_RETURN(traits.audience, SortedNames("audience", *patch.audience));
  }
  if (patch.collision) {
    ORRERY_ASSIGN_OR_RETURN(traits.collision, Sorted(**patch.collision));
  }
  if (patch.label) {
    ORRERY_RETURN_IF_ERROR((*patch.label)->Validate());
    traits.label = *patch.label;
  }
  if (const size_t bytes = BytesOf(traits); bytes > limits.max_trait_bytes) {
    return ResourceExhausted("TRAITS_TOO_LARGE",
                             "tags and attributes take %d bytes, over %d; raise --max-trait-bytes",
                             bytes, limits.max_trait_bytes);
  }
  if (patch.tint) {
    ORRERY_RETURN_IF_ERROR(CheckColor("tint", *patch.tint));
    traits.tint = *patch.tint;
  }
  traits.always_visible = patch.always_visible.value_or(traits.always_visible);
  traits.solid = patch.solid.value_or(traits.solid);
  traits.collider = patch.collider.value_or(traits.collider);
  traits.droppable = patch.droppable.value_or(traits.droppable);
  return absl::OkStatus();
}

}  // namespace orrery
