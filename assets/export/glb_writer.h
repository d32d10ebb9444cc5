#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace orrery::assets::glb {

using Json = nlohmann::json;

// What a buffer view is for, with glTF's own numbers.
enum class Target { kOther = 0, kVertices = 34962, kIndices = 34963 };

// The floats of a list of GLM vectors or matrices.
template <typename T>
std::span<const float> FloatsOf(const std::vector<T>& values) {
  return {reinterpret_cast<const float*>(values.data()), values.size() * sizeof(T) / sizeof(float)};
}

template <typename Vector>
Json ToJson(const Vector& vector) {
  Json array;
  for (int i = 0; i < Vector::length(); ++i) array.push_back(vector[i]);
  return array;
}

// Builds a GLB file's JSON and its one buffer. Each Add returns the index of what it added.
class Writer {
 public:
  Json& root() { return root_; }

  // Appends to a top-level array.
  int Add(const char* array, Json element);
  void UseExtension(const char* name);

  int AddView(std::string_view bytes, Target target = Target::kOther);

  // Accessors, with `width` components an element.
  int AddFloats(std::span<const float> values, int width, Target target = Target::kOther);
  int AddShorts(std::span<const uint16_t> values, int width, Target target);
  int AddIndices(std::span<const uint32_t> indices);
  // One that states its minimum and maximum, as positions and key times must.
  int AddBoundedFloats(std::span<const float> values, int width, Target target = Target::kOther);

  absl::StatusOr<std::string> Finish() &&;

 private:
  template <typename T>
  int AddAccessor(std::span<const T> values, int component_type, int width, Target target);

  Json root_ = Json::object();
  std::string buffer_;
};

}  // namespace orrery::assets::glb
