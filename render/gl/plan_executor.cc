#include "render/gl/plan_executor.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <glm/ext/matrix_transform.hpp>
#include <optional>
#include <utility>

#include "render/gl/read_frame.h"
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

  SetScene(scene);
  ORRERY_ASSIGN_OR_RETURN(const std::vector<Rectangle> covered,
                          list.output == Output::kColor ? DrawColor(typesetter) : DrawData());
  Frame frame = ReadFrame(list, covered);
  models_.EndPicture();
  ORRERY_RETURN_IF_ERROR(CheckErrors());
  return frame;
}

absl::StatusOr<std::vector<Rectangle>> PlanExecutor::DrawColor(Typesetter* typesetter) {
  const DrawList& list = *list_;
  const int samples = std::clamp(list.quality.samples, 1, std::max(max_samples_, 1));
  Target& target = targets_.For({list.width, list.height, samples, Output::kColor});
  blobs_ = plan_->blobs;

  std::optional<std::vector<Rectangle>> tiles;
  if (software_ && samples == kResolvedSamples && screen_mesh_.Project(list, *plan_)) {
    tiles = screen_mesh_.CoveredTiles();
  }
  if (tiles && SampleCuller::IsWorthwhile(screen_mesh_, *tiles)) {
    ORRERY_RETURN_IF_ERROR(DrawOpaqueUnhidden(target));
  } else if (software_ && list.quality.reuses_scenery && samples == 1 &&
             plan_->shadows.cascades.empty()) {
    ORRERY_RETURN_IF_ERROR(DrawOpaqueOverScenery(target));
  } else {
    ORRERY_RETURN_IF_ERROR(DrawOpaque(target));
  }
  ORRERY_RETURN_IF_ERROR(DrawSeeThrough(target));

  Rectangle covered = plan_->covered;
  if (typesetter != nullptr) {
    ORRERY_RETURN_IF_ERROR(text_.Draw(list, *typesetter, programs_));
    covered = {0, 0, list.width, list.height};
  } else if (tiles && plan_->models_only) {
    ORRERY_RETURN_IF_ERROR(ResolveTiles(target, *tiles));
    return *std::move(tiles);
  }
  target.Resolve(covered);
  return std::vector{covered};
}

// There is one sample, because an average of depths or ids would be neither.
absl::StatusOr<std::vector<Rectangle>> PlanExecutor::DrawData() {
  targets_.For({list_->width, list_->height, 1, list_->output}).Begin(glm::vec4(0));
  ORRERY_RETURN_IF_ERROR(DrawBatches(plan_->opaque, PassFor(list_->output)));
  return std::vector{plan_->covered};
}

absl::Status PlanExecutor::DrawShadowMaps(const SceneBlock& scene) {
  using enum StillBatches::Split::Action;
  const SunShadows& shadows = plan_->shadows;
  if (shadows.cascades.empty()) return absl::OkStatus();
  shadow_maps_.Prepare(shadows);
  int64_t generation = 0;
  for (const Cascade& cascade : shadows.cascades) generation = GenerationOf(cascade.batches);
  const StillBatches::Split split = still_casters_.SplitCasters(*plan_, generation);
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

absl::Status PlanExecutor::DrawOpaque(Target& target) {
  target.Begin(ClearColorOf(list_->environment));
  ORRERY_RETURN_IF_ERROR(DrawOpaqueBatches(plan_->opaque));
  return DrawSky();
}

absl::Status PlanExecutor::DrawOpaqueOverScenery(Target& target) {
  using enum StillBatches::Split::Action;
  const auto split = still_scenery_.SplitView(*list_, *plan_, GenerationOf(plan_->opaque));
  if (split.action == kNone) return DrawOpaque(target);

  const Rectangle whole = {0, 0, list_->width, list_->height};
  if (split.action == kSave) {
    if (!saved_scenery_ || saved_scenery_->format() != target.format()) {
      saved_scenery_.emplace(target.format());
    }
    saved_scenery_->Begin(ClearColorOf(list_->environment));
    ORRERY_RETURN_IF_ERROR(DrawBatches(split.still[0], Pass::kColor));
    ORRERY_RETURN_IF_ERROR(DrawSky());
  }
  target.CopyFrom(*saved_scenery_, whole);
  target.Bind();
  return DrawOpaqueBatches(split.moving[0]);
}

absl::Status PlanExecutor::DrawOpaqueUnhidden(Target& target) {
  target.Begin(ClearColorOf(list_->environment));
  ORRERY_RETURN_IF_ERROR(DrawCulled(sample_culler_.Cull(screen_mesh_, target.SamplePositions())));
  return DrawSky();
}

absl::Status PlanExecutor::DrawSeeThrough(Target& target) {
  glDepthMask(GL_FALSE);
  glEnable(GL_BLEND);
  if (!blobs_.empty()) {
    target.BindCopyOfDepth();
    glBlendFuncSeparate(GL_ZERO, GL_ONE_MINUS_SRC_ALPHA, GL_ZERO, GL_ONE);
    const bool multisampled = target.format().samples > 1;
    ORRERY_RETURN_IF_ERROR(
        DrawQuads(multisampled ? Effect::kMultisampledBlob : Effect::kBlob, blobs_));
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

absl::Status PlanExecutor::DrawOpaqueBatches(std::span<const Batch> batches) {
  if (!software_ || !plan_->crowded) return DrawBatches(batches, Pass::kColor);
  const std::vector<Batch> others = culler_.Begin(*list_, *plan_, batches);
  while (const CulledBatches* slice = culler_.NextSlice()) {
    ORRERY_RETURN_IF_ERROR(DrawCulled(*slice));
    glFlush();
  }
  std::erase_if(blobs_, [&](const Blob& blob) { return culler_.Hides(blob); });
  return DrawBatches(others, Pass::kColor);
}

absl::Status PlanExecutor::DrawCulled(const CulledBatches& culled) {
  if (culled.indices.empty()) return absl::OkStatus();
  Fill<uint32_t>(GL_ARRAY_BUFFER, buffers_.indices, culled.indices, GL_STREAM_DRAW);
  Fill<PartialDraw>(GL_DRAW_INDIRECT_BUFFER, buffers_.draws, culled.draws, GL_STREAM_DRAW);
  return DrawBatches(culled.batches, Pass::kColor);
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
    const bool is_slice = plan_->crowded && batch.first_draw != kNone;  // Each is flushed anyway.
    if (!is_slice) triangles += batch.copy_count * batch.shape->TrianglesAt(batch.level);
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
  if (list_->environment.background != Background::kSky) return absl::OkStatus();
  const bool backdrop = list_->panorama && list_->environment.shows_panorama;
  ORRERY_RETURN_IF_ERROR(programs_.Use(backdrop ? Effect::kBackdrop : Effect::kSky));
  glBindVertexArray(effect_array_.name());
  glDepthMask(GL_FALSE);
  if (backdrop) {
    glDrawArrays(GL_TRIANGLES, 0, 3);
  } else {
    glDrawArraysInstanced(GL_TRIANGLE_STRIP, 0, 2 * (kSkyColumns + 1), kSkyRows);
  }
  glDepthMask(GL_TRUE);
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

absl::Status PlanExecutor::ResolveTiles(Target& target, std::span<const Rectangle> tiles) {
  std::vector<glm::vec4> quads;
  quads.reserve(tiles.size());
  for (const Rectangle& run : tiles) quads.emplace_back(run.x, run.y, run.width, run.height);
  target.BindToResolve(tiles);
  return quads.empty() ? absl::OkStatus() : DrawQuads(Effect::kResolve, quads);
}

// A new model counts as an upload, so it cannot pass for a dead one that had its address.
int64_t PlanExecutor::GenerationOf(std::span<const Batch> batches) {
  for (const Batch& batch : batches) models_.Use(list_->instances[batch.instance].model);
  return models_.uploads();
}

void PlanExecutor::SetScene(const SceneBlock& scene) const {
  Fill(GL_UNIFORM_BUFFER, scene_, std::span(&scene, 1), GL_STREAM_DRAW);
  glBindBufferBase(GL_UNIFORM_BUFFER, kSceneBinding, scene_.name());
}

}  // namespace orrery::render
