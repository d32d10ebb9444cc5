#include "assets/packed/packed_model.h"

#include <utility>
#include <vector>

#include "assets/compiled/compiled.h"
#include "assets/compiled/model_layout.h"
#include "assets/compiled/sections.h"
#include "assets/import/source/image.h"
#include "assets/png/png.h"
#include "sim/base/error.h"
#include "sim/model/compile/compile.h"

namespace orrery::assets {
namespace {

constexpr uint64_t kPackedMagic = 0x50'5952'4552'524F;  // "ORRERYP" and a zero.

struct PackedImage {
  std::string file;  // Image::file.
  std::string png;   // The pixels, unless `file` decodes to them.
};

bool FileHasThePixels(const Image& image) {
  if (image.file.empty()) return false;
  const absl::StatusOr<Image> decoded = DecodeImage(image.file);
  return decoded.ok() && decoded->width == image.width && decoded->rgba == image.rgba;
}

}  // namespace

ORRERY_LAYOUT(PackedImage, v.file, v.png);

absl::StatusOr<std::string> PackModel(const Model& model) {
  std::vector<PackedImage> images;
  for (const Image& image : model.images) {
    PackedImage& packed = images.emplace_back(PackedImage{.file = image.file});
    if (FileHasThePixels(image)) continue;
    ORRERY_ASSIGN_OR_RETURN(packed.png, EncodePng(image.width, image.height, image.rgba));
  }
  LayoutWriter write;
  write(kPackedMagic, VersionOf(model));
  ModelFields(write, model, images);
  WriteSections(write, model);
  return std::move(write).Finish();
}

absl::StatusOr<std::shared_ptr<const Model>> UnpackModel(std::string_view bytes) {
  LayoutReader read(bytes);
  ORRERY_RETURN_IF_ERROR(ReadMagicAndVersion(read, kPackedMagic));
  auto model = std::make_shared<Model>();
  std::vector<PackedImage> images;
  ModelFields(read, *model, images);
  ReadSections(read, *model);
  if (!read.finished()) return DamagedModel("its contents do not fit its size");

  for (PackedImage& packed : images) {
    absl::StatusOr<Image> image = DecodeImage(packed.png.empty() ? packed.file : packed.png);
    if (absl::IsResourceExhausted(image.status())) {
      return ResourceExhausted("OUT_OF_MEMORY", "there is no memory to decode the model's images");
    }
    if (!image.ok()) return DamagedModel("an image cannot be decoded");
    image->file = std::move(packed.file);
    model->images.push_back(*std::move(image));
  }
  if (const absl::Status status = RestoreModel(*model); !status.ok()) {
    return DamagedModel(std::string(status.message()));
  }
  return model;
}

}  // namespace orrery::assets
