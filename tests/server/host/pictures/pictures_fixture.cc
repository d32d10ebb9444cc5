#include "tests/server/host/pictures/pictures_fixture.h"

#include "server/access/model_patterns.h"
#include "tests/fixtures/arm.h"

namespace orrery::server {
namespace {

class GatedRenderer final : public render::Renderer {
 public:
  GatedRenderer(std::unique_ptr<Renderer> real, std::shared_ptr<Watched<Gate>> gate)
      : real_(std::move(real)), gate_(std::move(gate)) {}

  absl::StatusOr<render::Frame> Draw(const render::DrawList& list) override {
    const absl::Status failure = gate_->Use([&](Gate& gate) {
      gate.lists.push_back(list);
      return std::exchange(gate.next_failure, {});
    });
    gate_->Await([](const Gate& gate) { return !gate.shut; });
    ORRERY_RETURN_IF_ERROR(failure);
    return real_->Draw(list);
  }
  const render::Device& device() const override { return real_->device(); }
  Stats stats() const override { return real_->stats(); }

 private:
  std::unique_ptr<Renderer> real_;
  std::shared_ptr<Watched<Gate>> gate_;
};

PictureOptions Gated(PictureOptions options, int threads,
                     const std::shared_ptr<Watched<Gate>>& gate) {
  options.queue.threads = threads;
  options.queue.niceness = 0;  // Other tests run beside this one.
  options.queue.make_renderer = [gate](const render::Renderer::Options& wanted)
      -> absl::StatusOr<std::unique_ptr<render::Renderer>> {
    ORRERY_ASSIGN_OR_RETURN(auto real, render::Renderer::Create(wanted));
    return std::make_unique<GatedRenderer>(std::move(real), gate);
  };
  return options;
}

PictureReply ReplyTo(PicturesFixture::Answer& answer) {
  std::promise<absl::StatusOr<v1::Picture>> promise;
  answer = promise.get_future();
  return [promise = std::move(promise)](absl::StatusOr<v1::Picture> picture) mutable {
    promise.set_value(std::move(picture));
  };
}

v1::SnapshotRequest OfWorld(const std::string& text) {
  auto request = Parse<v1::SnapshotRequest>(text);
  if (request.world().empty()) request.set_world("w");
  return request;
}

}  // namespace

PicturesFixture::PicturesFixture(PictureOptions options, int render_threads)
    : pictures(models, worlds, sessions, Gated(std::move(options), render_threads, gate)) {
  models.AddBuiltin("arm", ArmModel());
  EXPECT_OK(worlds.Create({.name = "w", .options = {.tick_hz = 10}, .clock = {.paused = true}}));
}

PicturesFixture::~PicturesFixture() { Shut(false); }

PicturesFixture::Answer PicturesFixture::AskThumbnail(const std::string& request,
                                                      const Caller& caller) {
  auto parsed = Parse<v1::ThumbnailRequest>(request);
  if (parsed.model().empty()) parsed.set_model("arm");
  Answer answer;
  pictures.Thumbnail(parsed, caller, ReplyTo(answer));
  return answer;
}

absl::StatusOr<v1::Picture> PicturesFixture::Snapshot(const std::string& request) {
  Answer answer;
  pictures.Snapshot(OfWorld(request), ModelPatterns(), {}, ReplyTo(answer));
  return answer.get();
}

std::shared_ptr<StreamReader<v1::Picture>> PicturesFixture::Stream(const std::string& request) {
  auto reader = std::make_shared<StreamReader<v1::Picture>>();
  pictures.Stream(OfWorld(request), ModelPatterns(), reader);
  return reader;
}

void PicturesFixture::Do(const std::function<absl::Status(WorldHost&)>& task) {
  std::promise<absl::Status> promise;
  std::future<absl::Status> done = promise.get_future();
  worlds.Visit(
      "w", [&task, promise = std::move(promise)](const absl::StatusOr<WorldHost*>& host) mutable {
        promise.set_value(host.ok() ? task(**host) : host.status());
      });
  EXPECT_OK(done.get());
}

void PicturesFixture::Apply(const std::vector<Command>& commands) {
  Do([&](WorldHost& host) { return host.Apply(commands).status(); });
}

Box Silhouette(const absl::StatusOr<v1::Picture>& picture) {
  const std::vector<uint64_t> ids = ArrayOf<uint64_t>(picture);
  Box box;
  for (int i = 0; i < std::ssize(ids); ++i) {
    const auto [row, column] = std::div(i, picture->width());
    if (ids[i] != 0) box.Include(Box{{column, row, 0}, {column + 1, row + 1, 0}});
  }
  return box;
}

}  // namespace orrery::server
