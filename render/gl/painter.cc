#include "render/gl/painter.h"

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <optional>

#include "sim/base/error.h"

namespace orrery::render {
namespace {

int LeastOf(std::initializer_list<GLenum> limits) {
  GLint least = std::numeric_limits<GLint>::max();
  for (const GLenum limit : limits) {
    GLint value = 0;
    glGetIntegerv(limit, &value);
    least = std::min(least, value);
  }
  return least;
}

absl::Status CheckErrors() {
  const GLenum error = glGetError();
  if (error == GL_NO_ERROR) return absl::OkStatus();
  if (error == GL_OUT_OF_MEMORY) {
    return ResourceExhausted("RENDER_DEVICE_FULL",
                             "the device ran out of memory; ask for a smaller picture, or lower "
                             "--max-gpu-cache-bytes");
  }
  return Internal("RENDER_FAILED", "the device reported OpenGL error 0x%x", error);
}

// The faces to cull, in a draw call each. Glass shows its far side through its near one.
std::span<const GLenum> CullsFor(const Batch& batch, Pass pass) {
  static constexpr std::array<GLenum, 3> kCulls = {GL_NONE, GL_FRONT, GL_BACK};
  const Material& material = *batch.shape->material;
  if (pass == Pass::kShadow || batch.shape->primitive->topology != Topology::kTriangles) {
    return std::span(kCulls).first(1);
  }
  if (!material.double_sided) return std::span(kCulls).last(1);
  const bool blended = batch.faded || material.alpha_mode == AlphaMode::kBlend;
  return blended && pass == Pass::kColor ? std::span(kCulls).last(2) : std::span(kCulls).first(1);
}

void Cull(GLenum faces) {
  if (faces == GL_NONE) {
    glDisable(GL_CULL_FACE);
  } else {
    glEnable(GL_CULL_FACE);
    glCullFace(faces);
  }
}

}  // namespace

Painter::Painter(int64_t max_cache_bytes)
    : max_size_(
          LeastOf({GL_MAX_TEXTURE_SIZE, GL_MAX_FRAMEBUFFER_WIDTH, GL_MAX_FRAMEBUFFER_HEIGHT})),
      max_samples_(LeastOf({GL_MAX_COLOR_TEXTURE_SAMPLES, GL_MAX_DEPTH_TEXTURE_SAMPLES})),
      models_(max_cache_bytes) {
  // Each pass leaves these as it found them.
  glDisable(GL_DITHER);
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LEQUAL);
  glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

absl::StatusOr<Frame> Painter::Paint(const DrawList& list, const Plan& plan) {
  list_ = &list;
  plan_ = &plan;
  models_.BeginPicture();
  Fill<Copy>(GL_ARRAY_BUFFER, copies_, plan.copies, GL_STREAM_DRAW);
  glActiveTexture(GL_TEXTURE0 + kPaletteUnit);
  palette_.Assign(plan.palette);

  const SceneBlock scene = SceneBlockOf(list, plan);
  ORRERY_RETURN_IF_ERROR(PaintShadowMaps(scene));

  // An average of depths or ids would be neither.
  const bool color = list.output == Output::kColor;
  const int samples = color ? std::clamp(list.quality.samples, 1, std::max(max_samples_, 1)) : 1;
  const Target& target = targets_.For({list.width, list.height, samples, list.output});
  target.Begin(ClearColorOf(list.environment));
  SetScene(scene);
  ORRERY_RETURN_IF_ERROR(
      color ? PaintColor(target)
            : PaintBatches(plan.opaque, list.output == Output::kDepth ? Pass::kDepth : Pass::kIds));

  Frame frame = target.Read(list, plan.covered);
  models_.EndPicture();
  ORRERY_RETURN_IF_ERROR(CheckErrors());
  return frame;
}

absl::Status Painter::PaintShadowMaps(SceneBlock scene) {
  const SunShadows& shadows = plan_->shadows;
  if (shadows.cascades.empty()) return absl::OkStatus();
  glEnable(GL_DEPTH_CLAMP);  // Casters on the sun's side of a cascade land on its near face.
  for (int layer = 0; layer < std::ssize(shadows.cascades); ++layer) {
    const Cascade& cascade = shadows.cascades[layer];
    const glm::mat4 shrink = glm::scale(glm::mat4(1), glm::vec3(1 / cascade.radius));
    scene.to_clip = glm::translate(shrink, -cascade.center) * scene.to_sun_space;
    shadow_maps_.Begin(shadows, layer);
    SetScene(scene);
    ORRERY_RETURN_IF_ERROR(PaintBatches(cascade.batches, Pass::kShadow));
  }
  glDisable(GL_DEPTH_CLAMP);
  shadow_maps_.BindToRead();
  return absl::OkStatus();
}

absl::Status Painter::PaintColor(const Target& target) {
  ORRERY_RETURN_IF_ERROR(PaintBatches(plan_->opaque, Pass::kColor));
  glDepthMask(GL_FALSE);
  if (list_->environment.background == Background::kSky) ORRERY_RETURN_IF_ERROR(PaintSky());

  glEnable(GL_BLEND);
  if (!plan_->blobs.empty()) {
    target.BindToReadDepth();
    glBlendFuncSeparate(GL_ZERO, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    const bool multisampled = target.format().samples > 1;
    ORRERY_RETURN_IF_ERROR(
        PaintQuads(multisampled ? Effect::kMultisampledBlob : Effect::kBlob, plan_->blobs));
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
    target.Bind();
  }
  ORRERY_RETURN_IF_ERROR(PaintBatches(plan_->blended, Pass::kColor));
  if (!plan_->strokes.empty()) ORRERY_RETURN_IF_ERROR(PaintQuads(Effect::kStroke, plan_->strokes));
  glDisable(GL_BLEND);
  glDepthMask(GL_TRUE);
  return absl::OkStatus();
}

absl::Status Painter::PaintBatches(std::span<const Batch> batches, Pass pass) {
  std::optional<Variant> in_use;
  for (const Batch& batch : batches) {
    const Variant variant = Variant::For(*list_, *plan_, batch, pass);
    if (variant != in_use) ORRERY_RETURN_IF_ERROR(programs_.Use(variant));
    in_use = variant;

    // The picture is drawn upside down, which is a mirror of its own.
    glFrontFace(batch.mirrored ? GL_CCW : GL_CW);
    const std::shared_ptr<const Model>& model = list_->instances[batch.instance].model;
    for (const GLenum faces : CullsFor(batch, pass)) {
      Cull(faces);
      models_.Use(model).Draw(*model, batch, variant, copies_);
    }
  }
  Cull(GL_NONE);
  return absl::OkStatus();
}

absl::Status Painter::PaintSky() {
  ORRERY_RETURN_IF_ERROR(programs_.Use(Effect::kSky));
  glBindVertexArray(effect_array_.name());
  glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 2 * (kSkyColumns + 1), kSkyRows);
  return absl::OkStatus();
}

template <typename T>
absl::Status Painter::PaintQuads(Effect effect, const std::vector<T>& items) {
  constexpr int kFloats = sizeof(T) / sizeof(float);
  constexpr int kAttributes = (kFloats + 3) / 4;
  ORRERY_RETURN_IF_ERROR(programs_.Use(effect));
  glBindVertexArray(effect_array_.name());
  Fill<T>(GL_ARRAY_BUFFER, quads_, items, GL_STREAM_DRAW);
  for (int i = 0; i < kAttributes; ++i) {
    glEnableVertexAttribArray(i);
    glVertexAttribDivisor(i, 1);
    glVertexAttribPointer(i, std::min(4, kFloats - 4 * i), GL_FLOAT, GL_FALSE, sizeof(T),
                          BufferOffset(i * sizeof(glm::vec4)));
  }
  glDisable(GL_DEPTH_TEST);
  glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, items.size());
  glEnable(GL_DEPTH_TEST);
  for (int i = 0; i < kAttributes; ++i) glDisableVertexAttribArray(i);
  return absl::OkStatus();
}

void Painter::SetScene(const SceneBlock& scene) const {
  Fill(GL_UNIFORM_BUFFER, scene_, std::span(&scene, 1), GL_STREAM_DRAW);
  glBindBufferBase(GL_UNIFORM_BUFFER, kSceneBinding, scene_.name());
}

}  // namespace orrery::render
