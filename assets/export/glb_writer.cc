#include "assets/export/glb_writer.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "sim/base/error.h"

namespace orrery::assets::glb {
namespace {

using namespace std::string_view_literals;

constexpr int kUnsignedShort = 5123;
constexpr int kUnsignedInt = 5125;
constexpr int kFloat = 5126;

constexpr size_t kHeaderBytes = 12;
constexpr size_t kChunkHeaderBytes = 8;

std::string TypeName(int width) {
  if (width == 1) return "SCALAR";
  return width == 16 ? "MAT4" : absl::StrCat("VEC", width);
}

void PadToWord(std::string& bytes, char padding) { bytes.append(-bytes.size() % 4, padding); }

void AppendWord(uint32_t word, std::string& file) {
  file.append(reinterpret_cast<const char*>(&word), sizeof word);
}

void AppendChunk(std::string_view type, std::string_view bytes, std::string& file) {
  AppendWord(bytes.size(), file);
  file.append(type).append(bytes);
}

}  // namespace

int Writer::Add(const char* array, Json element) {
  root_[array].push_back(std::move(element));
  return static_cast<int>(root_[array].size()) - 1;
}

void Writer::UseExtension(const char* name) {
  Json& used = root_["extensionsUsed"];
  if (std::find(used.begin(), used.end(), name) == used.end()) used.push_back(name);
}

int Writer::AddView(std::string_view bytes, Target target) {
  Json view = {{"buffer", 0}, {"byteOffset", buffer_.size()}, {"byteLength", bytes.size()}};
  if (target != Target::kOther) view["target"] = static_cast<int>(target);
  buffer_ += bytes;
  PadToWord(buffer_, '\0');
  return Add("bufferViews", std::move(view));
}

template <typename T>
int Writer::AddAccessor(std::span<const T> values, int component_type, int width, Target target) {
  const int view =
      AddView({reinterpret_cast<const char*>(values.data()), values.size_bytes()}, target);
  return Add("accessors", {{"bufferView", view},
                           {"componentType", component_type},
                           {"type", TypeName(width)},
                           {"count", values.size() / width}});
}

int Writer::AddFloats(std::span<const float> values, int width, Target target) {
  return AddAccessor(values, kFloat, width, target);
}

int Writer::AddShorts(std::span<const uint16_t> values, int width, Target target) {
  return AddAccessor(values, kUnsignedShort, width, target);
}

int Writer::AddIndices(std::span<const uint32_t> indices) {
  // The largest value of a type would restart the primitive.
  if (std::ranges::max(indices) >= std::numeric_limits<uint16_t>::max()) {
    return AddAccessor(indices, kUnsignedInt, 1, Target::kIndices);
  }
  return AddShorts(std::vector<uint16_t>(indices.begin(), indices.end()), 1, Target::kIndices);
}

int Writer::AddBoundedFloats(std::span<const float> values, int width, Target target) {
  std::vector<float> min(values.begin(), values.begin() + width);
  std::vector<float> max = min;
  for (size_t i = 0; i < values.size(); ++i) {
    min[i % width] = std::min(min[i % width], values[i]);
    max[i % width] = std::max(max[i % width], values[i]);
  }
  const int index = AddFloats(values, width, target);
  root_["accessors"][index].update({{"min", min}, {"max", max}});
  return index;
}

absl::StatusOr<std::string> Writer::Finish() && {
  if (!buffer_.empty()) Add("buffers", {{"byteLength", buffer_.size()}});
  std::string json = root_.dump(-1, ' ', false, Json::error_handler_t::replace);
  PadToWord(json, ' ');

  const size_t length = kHeaderBytes + kChunkHeaderBytes + json.size() +
                        (buffer_.empty() ? 0 : kChunkHeaderBytes + buffer_.size());
  if (length > std::numeric_limits<uint32_t>::max()) {
    return FailedPrecondition("MODEL_TOO_LARGE", "a GLB holds 4 GiB at most; download the source");
  }
  std::string file = "glTF";
  file.reserve(length);
  AppendWord(2, file);
  AppendWord(length, file);
  AppendChunk("JSON", json, file);
  if (!buffer_.empty()) AppendChunk("BIN\0"sv, buffer_, file);
  return file;
}

}  // namespace orrery::assets::glb
