#include "render/gl/plan_executor.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <optional>
#include <utility>

#include "sim/base/error.h"

namespace orrery::render {
namespace {

// llvmpipe shades vertices on the calling thread, and its own threads start on the pixels only at a
// flush. So a pass flushes after this many triangles, and again whenever their number has doubled.
constexpr int64_t kFirstFlushTriangles = 1000;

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

// Which of a batch's triangles a draw call takes, and the faces that it culls.
struct Call {
  Triangles triangles;
  GLenum culled;
};

absl::InlinedVector<Call, 2> CallsFor(const Batch& batch, Pass pass) {
  using enum Triangles;
  const Material& material = *batch.shape->material;
  // A shadow map is not drawn upside down, so in it the faces that the sun sees are back faces.
  if (batch.casting_faces == CastingFaces::kAllButLitGround)
    return {{kOfGround, GL_BACK}, {kOthers, GL_NONE}};
  if (batch.casting_faces == CastingFaces::kSunlit) return {{kAll, GL_FRONT}};
  if (pass == Pass::kShadow || batch.shape->primitive->topology != Topology::kTriangles) {
    return {{kAll, GL_NONE}};
  }
  if (!material.double_sided) return {{kAll, GL_BACK}};
  if (batch.hides_insides) return {{kOfSolids, GL_BACK}, {kOthers, GL_NONE}};
  if (batch.layer == Layer::kBackFaces) return {{kAll, GL_FRONT}};
  if (batch.layer == Layer::kFrontFaces) return {{kAll, GL_BACK}};
  if (batch.layer == Layer::kOpaqueParts || batch.refracts) return {{kAll, GL_NONE}};
  // What is see-through shows its far side through its near one.
  const bool blended =
      batch.faded || material.alpha_mode == AlphaMode::kBlend || material.Transmits();
  if (blended && pass == Pass::kColor) return {{kAll, GL_FRONT}, {kAll, GL_BACK}};
  return {{kAll, GL_NONE}};
}

// Of an output other than colour.
Pass PassFor(Output output) {
  if (output == Output::kNormals) return Pass::kNormals;
  return output == Output::kDepth ? Pass::kDepth : Pass::kIds;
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

PlanExecutor::PlanExecutor(const Device& device, GpuModelCache models)
    : software_(device.software),
      max_size_(
          LeastOf({GL_MAX_TEXTURE_SIZE, GL_MAX_FRAMEBUFFER_WIDTH, GL_MAX_FRAMEBUFFER_HEIGHT})),
      max_samples_(LeastOf({GL_MAX_COLOR_TEXTURE_SAMPLES, GL_MAX_DEPTH_TEXTURE_SAMPLES})),
      models_(std::move(models)) {
  // Each pass leaves these as it found them.
  glDisable(GL_DITHER);
  glEnable(GL_DEPTH_TEST);
  glDepthFunc(GL_LEQUAL);
  glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
}

absl::StatusOr<Frame> PlanExecutor::Execute(const DrawList& list, const Plan& plan,
                                            Typesetter* typesetter) {
  list_ = &list;
  plan_ = &plan;
  models_.BeginPicture();
  Fill<ShapeCopy>(GL_ARRAY_BUFFER, buffers_.copies, plan.copies, GL_STREAM_DRAW);
  glActiveTexture(GL_TEXTURE0 + kPaletteUnit);
  palette_.Assign(plan.palette);

  const SceneBlock scene = SceneBlockOf(list, plan);
  ORRERY_RETURN_IF_ERROR(DrawShadowMaps(scene));
  if (plan.floor) ORRERY_RETURN_IF_ERROR(DrawFloorShadow(scene));
  if (list.panorama) panoramas_.Bind(*list.panorama);

  // An average of depths or ids would be neither.
  const bool color = list.output == Output::kColor;
  const int samples = color ? std::clamp(list.quality.samples, 1, std::max(max_samples_, 1)) : 1;
  const Target& target = targets_.For({list.width, list.height, samples, list.output});
  target.Begin(ClearColorOf(list.environment));
  SetScene(scene);
  ORRERY_RETURN_IF_ERROR(color ? DrawColor(target)
                               : DrawBatches(plan.opaque, PassFor(list.output)));

  Rectangle covered = plan.covered;
  if (typesetter != nullptr) {
    ORRERY_RETURN_IF_ERROR(text_.Draw(list, *typesetter, programs_));
    covered = {0, 0, list.width, list.height};
  }
  Frame frame = target.Read(list, covered);
  models_.EndPicture();
  ORRERY_RETURN_IF_ERROR(CheckErrors());
  return frame;
}

absl::Status PlanExecutor::DrawShadowMaps(const SceneBlock& scene) {
  using enum StillCasters::Split::Action;
  const SunShadows& shadows = plan_->shadows;
  if (shadows.cascades.empty()) return absl::OkStatus();
  shadow_maps_.Prepare(shadows);
  // A new model counts as an upload, so it cannot pass for a dead one that had its address.
  for (const Cascade& cascade : shadows.cascades) {
    for (const Batch& batch : cascade.batches) models_.Use(list_->instances[batch.instance].model);
  }
  const StillCasters::Split split = still_casters_.Sort(*plan_, models_.uploads());
  if (split.action == kRestore) shadow_maps_.Restore();
  if (split.action == kSave) {
    ORRERY_RETURN_IF_ERROR(DrawCasters(scene, split.still, /*clear=*/true));
    shadow_maps_.Save(static_cast<int>(shadows.cascades.size()));
  }
  ORRERY_RETURN_IF_ERROR(DrawCasters(scene, split.moving, /*clear=*/split.action == kNone));
  shadow_maps_.BindToRead();
  return absl::OkStatus();
}

absl::Status PlanExecutor::DrawCasters(SceneBlock scene,
                                       std::span<const std::vector<Batch>> batches, bool clear) {
  glEnable(GL_DEPTH_CLAMP);  // Casters on the sun's side of a cascade land on its near face.
  for (int layer = 0; layer < std::ssize(plan_->shadows.cascades); ++layer) {
    const Cascade& cascade = plan_->shadows.cascades[layer];
    const glm::mat4 shrink = glm::scale(glm::mat4(1), glm::vec3(1 / cascade.radius));
    scene.to_clip = glm::translate(shrink, -cascade.center) * scene.to_sun_space;
    shadow_maps_.BindToDraw(layer);
    if (clear) glClear(GL_DEPTH_BUFFER_BIT);
    SetScene(scene);
    ORRERY_RETURN_IF_ERROR(DrawBatches(batches[layer], Pass::kShadow));
  }
  glDisable(GL_DEPTH_CLAMP);
  return absl::OkStatus();
}

absl::Status PlanExecutor::DrawFloorShadow(SceneBlock scene) {
  scene.to_clip = floor_shadow_.Begin(*plan_->floor);
  SetScene(scene);
  ORRERY_RETURN_IF_ERROR(DrawBatches(plan_->floor->batches, Pass::kShadow));
  floor_shadow_.End();
  return absl::OkStatus();
}

absl::Status PlanExecutor::DrawColor(const Target& target) {
  std::vector<Blob> blobs = plan_->blobs;
  ORRERY_RETURN_IF_ERROR(software_ && plan_->crowded ? DrawCrowd(blobs)
                                                     : DrawBatches(plan_->opaque, Pass::kColor));
  glDepthMask(GL_FALSE);
  if (list_->environment.background == Background::kSky) ORRERY_RETURN_IF_ERROR(DrawSky());

  glEnable(GL_BLEND);
  if (!blobs.empty()) {
    target.BindCopyOfDepth();
    glBlendFuncSeparate(GL_ZERO, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    const bool multisampled = target.format().samples > 1;
    ORRERY_RETURN_IF_ERROR(
        DrawQuads(multisampled ? Effect::kMultisampledBlob : Effect::kBlob, blobs));
    glBlendFunc(GL_ONE, GL_ONE_MINUS_SRC_ALPHA);
  }
  if (plan_->floor) {
    ORRERY_RETURN_IF_ERROR(programs_.Use(Effect::kFloor));
    glBindVertexArray(effect_array_.name());
    floor_shadow_.Draw(*plan_->floor);
  }
  ORRERY_RETURN_IF_ERROR(DrawBlended(target));
  if (!plan_->strokes.empty()) ORRERY_RETURN_IF_ERROR(DrawQuads(Effect::kStroke, plan_->strokes));
  glDisable(GL_BLEND);
  glDepthMask(GL_TRUE);
  return absl::OkStatus();
}

absl::Status PlanExecutor::DrawCrowd(std::vector<Blob>& blobs) {
  const std::vector<Batch> others = culler_.Begin(*list_, *plan_);
  while (const TriangleCuller::Slice* slice = culler_.NextSlice()) {
    Fill<uint32_t>(GL_ARRAY_BUFFER, buffers_.indices, slice->indices, GL_STREAM_DRAW);
    Fill<PartialDraw>(GL_DRAW_INDIRECT_BUFFER, buffers_.draws, slice->draws, GL_STREAM_DRAW);
    ORRERY_RETURN_IF_ERROR(DrawBatches(slice->batches, Pass::kColor));
    glFlush();
  }
  std::erase_if(blobs, [&](const Blob& blob) { return culler_.Hides(blob); });
  return DrawBatches(others, Pass::kColor);
}

// Glass that refracts draws what is behind it itself, so it hides that as an opaque surface does.
absl::Status PlanExecutor::DrawBlended(const Target& target) {
  for (std::span<const Batch> rest = plan_->blended; !rest.empty();) {
    const Batch& first = rest.front();
    if (!first.refracts) {
      const size_t count = std::ranges::find_if(rest, &Batch::refracts) - rest.begin();
      ORRERY_RETURN_IF_ERROR(DrawBatches(rest.first(count), Pass::kColor));
      rest = rest.subspan(count);
      continue;
    }
    if (first.copies_picture) behind_glass_.CopyFrom(target);
    if (!first.faded && first.shape->material->alpha_mode != AlphaMode::kBlend) glDisable(GL_BLEND);
    glDepthMask(first.faded ? GL_FALSE : GL_TRUE);
    ORRERY_RETURN_IF_ERROR(DrawBatches(rest.first(1), Pass::kColor));
    glDepthMask(GL_FALSE);
    glEnable(GL_BLEND);
    rest = rest.subspan(1);
  }
  return absl::OkStatus();
}

absl::Status PlanExecutor::DrawBatches(std::span<const Batch> batches, Pass pass) {
  std::optional<Variant> in_use;
  int64_t triangles = 0;
  int64_t next_flush = kFirstFlushTriangles;
  for (const Batch& batch : batches) {
    if (triangles >= next_flush) {
      glFlush();
      next_flush = 2 * triangles;
    }
    if (batch.first_draw == kNone)
      triangles += batch.copy_count * batch.shape->TrianglesAt(batch.level);

    Variant variant = Variant::For(*list_, *plan_, batch, pass);
    variant.software = software_;
    if (variant != in_use) ORRERY_RETURN_IF_ERROR(programs_.Use(variant));
    in_use = variant;

    // The picture is drawn upside down, which is a mirror of its own.
    glFrontFace(batch.mirrored ? GL_CCW : GL_CW);
    const std::shared_ptr<const Model>& model = list_->instances[batch.instance].model;
    for (const Call& call : CallsFor(batch, pass)) {
      Cull(call.culled);
      models_.Use(model).Draw(*model, batch, call.triangles, variant, buffers_);
    }
  }
  Cull(GL_NONE);
  return absl::OkStatus();
}

absl::Status PlanExecutor::DrawSky() {
  glBindVertexArray(effect_array_.name());
  if (list_->panorama && list_->environment.shows_panorama) {
    ORRERY_RETURN_IF_ERROR(programs_.Use(Effect::kBackdrop));
    glDrawArrays(GL_TRIANGLES, 0, 3);
    return absl::OkStatus();
  }
  ORRERY_RETURN_IF_ERROR(programs_.Use(Effect::kSky));
  glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 2 * (kSkyColumns + 1), kSkyRows);
  return absl::OkStatus();
}

template <typename T>
absl::Status PlanExecutor::DrawQuads(Effect effect, const std::vector<T>& items) {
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
  if (effect == Effect::kStroke) glDisable(GL_DEPTH_TEST);
  glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 4, items.size());
  glEnable(GL_DEPTH_TEST);
  for (int i = 0; i < kAttributes; ++i) glDisableVertexAttribArray(i);
  return absl::OkStatus();
}

void PlanExecutor::SetScene(const SceneBlock& scene) const {
  Fill(GL_UNIFORM_BUFFER, scene_, std::span(&scene, 1), GL_STREAM_DRAW);
  glBindBufferBase(GL_UNIFORM_BUFFER, kSceneBinding, scene_.name());
}

}  // namespace orrery::render
