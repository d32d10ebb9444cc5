#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace orrery {

template <typename T>
std::string BytesOf(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

// Writes glTF files by hand, valid or not, with nothing in common with the exporter.
//
// It starts as node 0, named "root", with mesh 0: the triangle (0, 0, 0), (1, 0, 0), (0, 1, 0) in
// accessor 0. A place is a JSON pointer, in which "-" is the end of an array.
class GltfFile {
 public:
  static constexpr int kByte = 5120;
  static constexpr int kUnsignedByte = 5121;
  static constexpr int kShort = 5122;
  static constexpr int kUnsignedShort = 5123;
  static constexpr int kFloat = 5126;

  GltfFile();
  GltfFile(GltfFile&&) noexcept;
  ~GltfFile();

  GltfFile& Set(const std::string& place, std::string_view json);
  GltfFile& Set(const std::string& place, int number);
  GltfFile& Erase(const std::string& place);
  // Sets something in the first primitive, such as "attributes/NORMAL".
  GltfFile& SetInPrimitive(const std::string& place, int number);

  // These return the index of the view or accessor. A type is "VEC3", say.
  int AddView(std::string_view bytes);
  int AddAccessor(std::string_view bytes, int component, const std::string& type, size_t count,
                  bool normalized = false);
  int AddFloats(const std::vector<float>& values, const std::string& type);

  // Adds a channel to animation `clip`, which is made if it is the next one.
  GltfFile& Animate(int clip, int node, const std::string& path, const std::vector<float>& times,
                    const std::vector<float>& values, const std::string& interpolation = "LINEAR");

  const std::string& buffer() const { return buffer_; }
  // Indented JSON, with the buffer at `uri`, or else in a data URI.
  std::string Text(const std::string& uri = "") const;
  std::string Glb() const;

 private:
  std::unique_ptr<nlohmann::json> json_;
  std::string buffer_;
};

}  // namespace orrery
