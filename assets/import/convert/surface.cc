#include "assets/import/convert/surface.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "assets/bundle/paths.h"
#include "assets/import/source/image.h"
#include "sim/base/error.h"

namespace orrery::assets {
namespace {

constexpr int kRed = 0;
constexpr int kGreen = 1;
constexpr int kBlue = 2;
constexpr int kAlpha = 3;

// Older tools write anything, even NaN, in a setting that they do not use.
float Clamped(float value, float fallback) {
  return std::isfinite(value) ? std::clamp(value, 0.0F, 1.0F) : fallback;
}

glm::vec3 Clamped(const glm::vec3& color, float fallback) {
  return {Clamped(color.r, fallback), Clamped(color.g, fallback), Clamped(color.b, fallback)};
}

struct AlphaShares {
  double clear = 0;
  double partial = 0;
};

AlphaShares MeasureAlpha(const Image& image) {
  size_t clear = 0;
  size_t partial = 0;
  for (size_t i = kAlpha; i < image.rgba.size(); i += 4) {
    clear += image.rgba[i] < 16;
    partial += image.rgba[i] >= 16 && image.rgba[i] < 240;
  }
  const double pixels = 1.0 * image.width * image.height;
  return {static_cast<double>(clear) / pixels, static_cast<double>(partial) / pixels};
}

// Bump slots hold both normal maps and grey height maps, which we cannot draw.
bool LooksLikeNormals(const Image& image) {
  int64_t blueness = 0;
  for (size_t i = 0; i < image.rgba.size(); i += 4) {
    blueness += image.rgba[i + kBlue] - image.rgba[i + kRed];
  }
  return blueness > int64_t{32} * image.width * image.height;
}

Image White(int width, int height) {
  return {
      .width = width, .height = height, .rgba = std::vector<uint8_t>(4UL * width * height, 255)};
}

void CopyChannel(const Image& from, int from_channel, Image& to, int to_channel) {
  for (size_t y = 0; y < static_cast<size_t>(to.height); ++y) {
    const size_t row = y * from.height / to.height * from.width;
    for (size_t x = 0; x < static_cast<size_t>(to.width); ++x) {
      to.rgba[4 * (y * to.width + x) + to_channel] =
          from.rgba[4 * (row + x * from.width / to.width) + from_channel];
    }
  }
  to.file.clear();
}

// Models often name a texture that was renamed before it was shipped. If just one is named and just
// one came with the model, they can only be the same.
const Bundle::File* OnlyCandidate(std::span<const Surface> surfaces, const Bundle& bundle) {
  std::set<std::string> names;
  for (const Surface& surface : surfaces) {
    for (const Surface::Map* map :
         {&surface.opacity_map, &surface.emissive_map, &surface.normal_map, &surface.occlusion_map,
          &surface.roughness_map, &surface.metallic_map}) {
      if (!map->name.empty() && map->name != surface.color_map.name) return nullptr;
    }
    if (!surface.color_map.name.empty()) names.insert(surface.color_map.name);
  }
  const auto is_image = [](const Bundle::File& file) { return HasImageExtension(file.path); };
  if (names.size() != 1 || std::ranges::count_if(bundle.files(), is_image) != 1) return nullptr;
  return &*std::ranges::find_if(bundle.files(), is_image);
}

class Converter {
 public:
  Converter(const Bundle& bundle, const Bundle::File* stand_in, Asset& asset)
      : bundle_(bundle), stand_in_(stand_in), textures_(bundle.limits()), asset_(asset) {}

  const absl::Status& refusal() const { return textures_.refusal(); }

  Material Convert(const Surface& surface) {
    Material material = {.name = surface.name, .double_sided = surface.double_sided};
    ConvertColor(surface, material);
    ConvertFinish(surface, material);

    material.emissive_texture = Use(surface.emissive_map, Decode(surface.emissive_map));
    material.emissive = Clamped(surface.emissive, 0);
    if (!surface.emissive_map.name.empty()) {
      material.emissive = glm::vec3(material.emissive_texture.image == kNone ? 0 : 1);
    }
    material.occlusion_texture = Use(surface.occlusion_map, Decode(surface.occlusion_map));
    const Image* normals = Decode(surface.normal_map);
    if (normals && LooksLikeNormals(*normals)) {
      material.normal_texture = Use(surface.normal_map, normals);
    }
    return material;
  }

 private:
  enum class Packing { kAsItIs, kOpacity, kFinish };

  void ConvertColor(const Surface& surface, Material& material) {
    const Image* color = Decode(surface.color_map);
    const Image* opacity = Decode(surface.opacity_map);
    glm::vec3 factor = color ? glm::vec3(1) : Clamped(surface.color, 1);
    // Black beside a texture is a placeholder, and would hide the model's shape.
    if (!surface.color_map.name.empty() && factor == glm::vec3(0)) factor = glm::vec3(0.8F);
    // Tools disagree on which end of the scale is opaque, and nobody means a model to be invisible.
    const bool ignore_opacity = opacity || surface.opacity <= 0;
    material.base_color = {factor, ignore_opacity ? 1 : Clamped(surface.opacity, 1)};

    if (opacity && opacity != color) {
      material.base_color_texture = Use(
          color ? surface.color_map : surface.opacity_map, {Packing::kOpacity, color, opacity},
          [&] {
            Image packed = color ? *color : White(opacity->width, opacity->height);
            const AlphaShares own = MeasureAlpha(*opacity);
            CopyChannel(*opacity, own.clear + own.partial > 0 ? kAlpha : kGreen, packed, kAlpha);
            return packed;
          });
    } else {
      material.base_color_texture = Use(surface.color_map, color);
    }

    // Unless it is declared to be opacity, alpha may hold anything: only a clear cut-out counts.
    const int image = material.base_color_texture.image;
    const AlphaShares alpha = image == kNone ? AlphaShares{} : MeasureAlpha(asset_.images[image]);
    const bool cut_out = alpha.clear > 0 && alpha.clear < 1 && alpha.partial < 0.1;
    if (material.base_color.a < 1 || (opacity && !cut_out && alpha.partial > 0)) {
      material.alpha_mode = AlphaMode::kBlend;
    } else if (cut_out) {
      material.alpha_mode = AlphaMode::kMask;
    }
  }

  void ConvertFinish(const Surface& surface, Material& material) {
    const Image* rough = Decode(surface.roughness_map);
    const Image* metal = Decode(surface.metallic_map);
    // The roughness whose highlight is as wide as Phong's.
    const float of_shininess = std::pow(2 / (surface.shininess + 2), 0.25F);
    material.roughness = rough ? 1 : Clamped(surface.roughness.value_or(of_shininess), 1);
    material.metallic = metal ? 1 : Clamped(surface.metallic, 0);
    if (!rough && !metal) return;

    material.metallic_roughness_texture = Use(rough ? surface.roughness_map : surface.metallic_map,
                                              {Packing::kFinish, rough, metal}, [&] {
                                                const Image& first = rough ? *rough : *metal;
                                                Image packed = White(first.width, first.height);
                                                if (rough)
                                                  CopyChannel(*rough, kGreen, packed, kGreen);
                                                if (metal)
                                                  CopyChannel(*metal, kBlue, packed, kBlue);
                                                return packed;
                                              });
  }

  // What an image of the asset is made from.
  using Recipe = std::tuple<Packing, const Image*, const Image*>;

  Texture Use(const Surface::Map& map, const Recipe& recipe, const auto& make) {
    const auto [used, is_new] = used_.try_emplace(recipe, static_cast<int>(asset_.images.size()));
    if (is_new) asset_.images.push_back(make());
    Texture texture = map.sampling;
    texture.image = used->second;
    return texture;
  }

  Texture Use(const Surface::Map& map, const Image* image) {
    if (!image) return {};
    return Use(map, {Packing::kAsItIs, image, nullptr}, [&] { return *image; });
  }

  const Image* Decode(const Surface::Map& map) {
    if (map.name.empty()) return nullptr;
    const auto [decoded, is_new] = decoded_.try_emplace(map.name);
    if (is_new) decoded->second = Read(map);
    return decoded->second ? &*decoded->second : nullptr;
  }

  std::optional<Image> Read(const Surface::Map& map) {
    const Bundle::File* file = bundle_.Find(map.name);
    if (map.embedded.empty() && !file) {
      file = stand_in_;
      asset_.warnings.push_back(absl::StrFormat(
          "texture %s is missing; %s", Quoted(map.name),
          file ? Quoted(file->path) + " is used instead" : "send it in a zip with the model"));
      if (!file) return std::nullopt;
    }
    absl::StatusOr<Image> image =
        textures_.Decode(Quoted(map.name), map.embedded.empty() ? file->bytes : map.embedded);
    if (image.ok()) return *std::move(image);
    asset_.warnings.push_back(
        absl::StrFormat("texture %s is left out: %s", Quoted(map.name), image.status().message()));
    return std::nullopt;
  }

  const Bundle& bundle_;
  const Bundle::File* stand_in_;
  TextureDecoder textures_;
  Asset& asset_;
  std::map<std::string, std::optional<Image>> decoded_;
  std::map<Recipe, int> used_;
};

}  // namespace

absl::Status AddMaterials(std::span<const Surface> surfaces, const Bundle& bundle, Asset& asset) {
  Converter converter(bundle, OnlyCandidate(surfaces, bundle), asset);
  for (const Surface& surface : surfaces) asset.materials.push_back(converter.Convert(surface));
  return converter.refusal();
}

void FlipVertically(Texture& sampling) {
  // Turn v into 1 - v, place the coordinates, and turn it back. The mirror also reverses the angle,
  // which glTF measures the other way.
  const float angle = sampling.rotation_radians;
  sampling.offset = {sampling.offset.x - std::sin(angle) * sampling.scale.y,
                     1 - sampling.offset.y - std::cos(angle) * sampling.scale.y};
}

}  // namespace orrery::assets
