#pragma once

#include <absl/status/statusor.h>
#include <tiny_gltf.h>

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "assets/import/source/bundle.h"

namespace orrery::assets::gltf {

// A parsed glTF file with its data, which may lie in the bundle that it came from.
//
// tinygltf only turns JSON into structs here. It would refuse ordinary files over their buffers and
// images, and reads Draco data without bounds checks, so it is shown none of them. Data that cannot
// be had is an error only for whoever needs it: a mesh fails, and a texture is left out.
struct Document {
  struct View {
    absl::StatusOr<std::string_view> bytes;  // Decompressed.
    size_t stride = 0;                       // 0: tightly packed.
  };

  struct ImageFile {
    std::string label;  // What a warning calls it.
    absl::StatusOr<std::string_view> bytes;
  };

  tinygltf::Model gltf;  // As ParseChecked vouches for it; without buffers, images and cameras.
  std::vector<View> views;
  std::vector<ImageFile> images;
  std::vector<std::string> variants;  // The names that KHR_materials_variants lists.
  std::deque<std::string> decoded;    // Owns the bytes that are not in the bundle.
};

absl::Status OpenDocument(const Bundle& bundle, Document& document);

// A member of an object, or a null Value if there is no such object or member.
const tinygltf::Value& Member(const tinygltf::Value& object, const std::string& name);
const tinygltf::Value& Member(const tinygltf::ExtensionMap& extensions, const std::string& name);

inline double NumberOr(const tinygltf::Value& value, double otherwise) {
  return value.IsNumber() ? value.GetNumberAsDouble() : otherwise;
}

inline int IntegerOr(const tinygltf::Value& value, int otherwise) {
  return value.IsInt() ? value.Get<int>() : otherwise;
}

template <typename Vector>
Vector VectorOr(const tinygltf::Value& value, Vector otherwise) {
  if (value.ArrayLen() != static_cast<size_t>(Vector::length())) return otherwise;
  for (int i = 0; i < Vector::length(); ++i) otherwise[i] = NumberOr(value.Get(i), otherwise[i]);
  return otherwise;
}

}  // namespace orrery::assets::gltf
