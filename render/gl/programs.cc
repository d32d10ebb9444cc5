#include "render/gl/programs.h"

#include <bit>
#include <string>
#include <type_traits>
#include <vector>

#include "render/gl/shaders.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

// Far more than the models of one picture need, and far fewer than there can be.
constexpr size_t kMostVariants = 256;

using Sources = std::initializer_list<const char*>;

// A failure shows when the program is linked, so the compiler's remarks are returned for that time.
std::string Attach(const Object& program, GLenum stage, const std::string& defines, Sources own) {
  std::vector<const char*> sources = {
      "#version 430 core\n",
      stage == GL_VERTEX_SHADER ? "#define VERTEX\n#define VARYING out\n" : "#define VARYING in\n",
      defines.c_str(), shaders::kScene};
  sources.insert(sources.end(), own);
  const GLuint shader = glCreateShader(stage);
  glShaderSource(shader, sources.size(), sources.data(), nullptr);
  glCompileShader(shader);
  std::array<char, 1024> log{};
  glGetShaderInfoLog(shader, log.size(), nullptr, log.data());
  glAttachShader(program.name(), shader);
  glDeleteShader(shader);
  return log.data();
}

absl::StatusOr<Object> Link(const std::string& defines, Sources vertex, Sources fragment) {
  Object program(Object::Kind::kProgram);
  const std::string remarks = Attach(program, GL_VERTEX_SHADER, defines, vertex) +
                              Attach(program, GL_FRAGMENT_SHADER, defines, fragment);
  glLinkProgram(program.name());
  GLint linked = GL_FALSE;
  glGetProgramiv(program.name(), GL_LINK_STATUS, &linked);
  if (linked == GL_TRUE) return program;
  std::array<char, 1024> log{};
  glGetProgramInfoLog(program.name(), log.size(), nullptr, log.data());
  return Internal("SHADER_REFUSED", "the device's driver refused a shader: %s%s", remarks,
                  log.data());
}

absl::StatusOr<Object> Link(const Variant& variant) {
  return Link(variant.Defines(),
              {shaders::kMaterial, shaders::kCarry, shaders::kTone, shaders::kPanorama,
               shaders::kLight, shaders::kShadow, shaders::kPhysical, shaders::kVertexLight,
               shaders::kDeform, shaders::kModelVertex},
              {shaders::kMaterial, shaders::kCarry, shaders::kTone, shaders::kPanorama,
               shaders::kLight, shaders::kShadow, shaders::kPhysical, shaders::kSurface,
               shaders::kGlass, shaders::kVertexLight, shaders::kModelFragment});
}

absl::StatusOr<Object> Link(Effect effect) {
  if (effect == Effect::kText) return Link("", {shaders::kText}, {shaders::kText});
  if (effect == Effect::kQueryBox) return Link("", {shaders::kQueryBox}, {shaders::kQueryBox});
  if (effect == Effect::kResolve) return Link("", {shaders::kResolve}, {shaders::kResolve});
  if (effect == Effect::kFloor) return Link("", {shaders::kFloor}, {shaders::kFloor});
  if (effect == Effect::kBackdrop) {
    return Link("#define PANORAMA 1\n", {shaders::kBackdrop},
                {shaders::kTone, shaders::kPanorama, shaders::kBackdrop});
  }
  const std::string defines = absl::StrFormat(
      "#define COLUMNS %d\n#define ROWS %d\n#define FLATNESS %f\n#define MULTISAMPLED %d\n",
      kSkyColumns, kSkyRows, kBlobFlatness, effect == Effect::kMultisampledBlob);
  const char* source = effect == Effect::kSky      ? shaders::kSky
                       : effect == Effect::kStroke ? shaders::kStroke
                                                   : shaders::kBlob;
  return Link(defines, {source}, {source});
}

template <typename Cache, typename Description>
absl::Status UseCached(Cache& cache, const typename Cache::key_type& key,
                       const Description& description) {
  auto found = cache.find(key);
  if (found == cache.end()) {
    ORRERY_ASSIGN_OR_RETURN(Object program, Link(description));
    if (cache.size() == kMostVariants) cache.clear();
    found = cache.emplace(key, std::move(program)).first;
  }
  glUseProgram(found->second.name());
  return absl::OkStatus();
}

}  // namespace

absl::Status Programs::Use(const Variant& variant) {
  static_assert(std::has_unique_object_representations_v<Variant>);
  return UseCached(variants_, std::bit_cast<std::array<uint8_t, sizeof(Variant)>>(variant),
                   variant);
}

absl::Status Programs::Use(Effect effect) { return UseCached(effects_, effect, effect); }

}  // namespace orrery::render
