#include "render/gl/renderer.h"

#include <algorithm>
#include <optional>

#include "render/gl/context.h"
#include "render/gl/plan_executor.h"
#include "render/plan/planner.h"
#include "render/text/typesetter.h"
#include "sim/base/error.h"

namespace orrery::render {
namespace {

class GlRenderer final : public Renderer {
 public:
  explicit GlRenderer(Options options) : options_(std::move(options)) {}
  ~GlRenderer() override { Close(); }

  absl::Status Open() {
    ORRERY_ASSIGN_OR_RETURN(context_, Context::Open(options_.device));
    device_ = context_->device();
    executor_ = std::make_unique<PlanExecutor>(
        device_, GpuModelCache(options_.max_cache_bytes, cache_window_));
    return absl::OkStatus();
  }

  absl::StatusOr<Frame> Draw(const DrawList& list) override {
    if (!context_) ORRERY_RETURN_IF_ERROR(Open());
    if (!context_->Enter()) return Lose();
    if (std::min(list.width, list.height) < 1 ||
        std::max(list.width, list.height) > executor_->max_size()) {
      return InvalidArgument("PICTURE_SIZE",
                             "width and height are %d and %d; this device draws from 1 to %d",
                             list.width, list.height, executor_->max_size());
    }

    ORRERY_ASSIGN_OR_RETURN(Typesetter* const typesetter, TypesetterFor(list));
    const Plan& plan = planner_.PlanFor(list);
    absl::StatusOr<Frame> frame = executor_->Execute(list, plan, typesetter);
    if (!context_->Enter()) return Lose();
    if (!frame.ok()) {
      // A device that has run out of memory keeps only the latest picture's models over the limit.
      if (absl::IsResourceExhausted(frame.status())) cache_window_ = 1;
      Close();
      return frame;
    }
    frame->triangles = plan.triangles;
    frame->instances_drawn = plan.instances_drawn;
    frame->instances_over_budget = plan.instances_over_budget;
    return frame;
  }

  const Device& device() const override { return device_; }

  Stats stats() const override {
    Stats stats = past_;
    if (executor_) executor_->models().AddTo(stats);
    return stats;
  }

 private:
  // Null if the picture has no text. Fonts are opened when they are first needed, so that other
  // pictures do without them.
  absl::StatusOr<Typesetter*> TypesetterFor(const DrawList& list) {
    if (list.output != Output::kColor || list.text.empty()) return nullptr;
    if (!typesetter_) {
      ORRERY_ASSIGN_OR_RETURN(std::unique_ptr<Fonts> fonts, Fonts::Open(options_.fonts));
      typesetter_.emplace(std::move(fonts));
    }
    return &*typesetter_;
  }

  absl::Status Lose() {
    ++past_.contexts_lost;
    Close();
    return Unavailable("RENDER_CONTEXT_LOST",
                       "the device was reset while drawing; ask for the picture again");
  }

  // With no context current, the executor's objects make no calls to one that may be lost.
  void Close() {
    if (!context_) return;
    past_.model_uploads = stats().model_uploads;
    context_->Leave();
    executor_.reset();
    context_.reset();
  }

  const Options options_;
  Device device_;
  Stats past_;  // The counts of earlier contexts.
  int cache_window_ = GpuModelCache::kUsualWindow;
  Planner planner_;
  std::optional<Typesetter> typesetter_;
  std::unique_ptr<Context> context_;
  std::unique_ptr<PlanExecutor> executor_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Renderer>> Renderer::Create(const Options& options) {
  auto renderer = std::make_unique<GlRenderer>(options);
  ORRERY_RETURN_IF_ERROR(renderer->Open());
  return renderer;
}

}  // namespace orrery::render
