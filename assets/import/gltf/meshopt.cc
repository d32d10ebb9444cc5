#include "assets/import/gltf/meshopt.h"

#include <meshoptimizer.h>

#include "assets/import/gltf/invalid.h"

namespace orrery::assets::gltf {
namespace {

// The codecs spend at least two bits on sixteen bytes, so a larger claim is false.
constexpr size_t kMaxRatio = 64;
// The first byte of a vertex stream in the second version of the codec.
constexpr char kNewerVertexCodec = '\xA1';

using Decoder = int (*)(void*, size_t, size_t, const unsigned char*, size_t);
using Filter = void (*)(void*, size_t, size_t);

// The library asserts on strides and counts that it does not take, so these two check them.
absl::StatusOr<Decoder> DecoderFor(const MeshoptView& view) {
  const bool fits_vertices = view.stride > 0 && view.stride <= 256 && view.stride % 4 == 0;
  const bool fits_indices = view.stride == 2 || view.stride == 4;
  if (view.mode == "ATTRIBUTES" && fits_vertices) return Decoder{meshopt_decodeVertexBuffer};
  if (view.mode == "INDICES" && fits_indices) return Decoder{meshopt_decodeIndexSequence};
  if (view.mode == "TRIANGLES" && fits_indices && view.count % 3 == 0) {
    return Decoder{meshopt_decodeIndexBuffer};
  }
  return Invalid("meshopt has no mode %s for %d elements of %d bytes", Quoted(view.mode),
                 view.count, view.stride);
}

absl::StatusOr<Filter> FilterFor(const MeshoptView& view) {
  if (view.filter.empty() || view.filter == "NONE") return Filter{nullptr};
  if (view.filter == "OCTAHEDRAL" && (view.stride == 4 || view.stride == 8)) {
    return meshopt_decodeFilterOct;
  }
  if (view.filter == "QUATERNION" && view.stride == 8) return meshopt_decodeFilterQuat;
  if (view.filter == "EXPONENTIAL" && view.stride % 4 == 0) return meshopt_decodeFilterExp;
  return Invalid("meshopt's filter %s is not supported for elements of %d bytes",
                 Quoted(view.filter), view.stride);
}

}  // namespace

absl::StatusOr<std::string> DecodeMeshopt(const MeshoptView& view) {
  ORRERY_ASSIGN_OR_RETURN(const Decoder decode, DecoderFor(view));
  ORRERY_ASSIGN_OR_RETURN(const Filter filter, FilterFor(view));
  if (view.mode == "ATTRIBUTES" && view.bytes.starts_with(kNewerVertexCodec)) {
    return Invalid(
        "version 1 of meshopt's vertex codec is not supported; compress the model with "
        "EXT_meshopt_compression");
  }
  if (view.count * view.stride > view.bytes.size() * kMaxRatio) {
    return Invalid("%d bytes of meshopt data cannot hold %d elements", view.bytes.size(),
                   view.count);
  }

  std::string decoded(view.count * view.stride, '\0');
  if (decode(decoded.data(), view.count, view.stride,
             reinterpret_cast<const unsigned char*>(view.bytes.data()), view.bytes.size()) != 0) {
    return Invalid("its meshopt data is damaged");
  }
  if (filter != nullptr) filter(decoded.data(), view.count, view.stride);
  return decoded;
}

}  // namespace orrery::assets::gltf
