#include "server/host/pictures/streams/streams.h"

#include <absl/strings/str_cat.h>

#include "server/host/pictures/frames/world_frames.h"
#include "server/host/pictures/queue/render_queue.h"
#include "server/host/pictures/streams/frame_stream.h"
#include "server/host/pictures/streams/video_stream.h"
#include "server/host/worlds/worlds.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

constexpr double kDefaultFps = 20;

// Viewers with equal keys share a stream. The gateway fills in a format and a size limit that a
// gRPC caller leaves out, so the key has the resolved format and no limit.
std::string KeyOf(v1::SnapshotRequest request, const ModelPatterns& models, const PictureSpec& spec,
                  const WorldHost& host) {
  request.clear_max_bytes();
  request.clear_format();
  return absl::StrFormat("%d %s %s\n%s", host.incarnation(),
                         render::ContentTypeOf(spec.file.format), models.Key(),
                         request.SerializeAsString());
}

size_t ViewerCount(const std::weak_ptr<Stream>& weak) {
  const std::shared_ptr<Stream> stream = weak.lock();
  return stream ? stream->viewer_count() : 0;
}

}  // namespace

Streams::Streams(Worlds& worlds, Sessions& sessions, std::shared_ptr<RenderQueue> queue,
                 const Options& options)
    : worlds_(worlds), sessions_(sessions), queue_(std::move(queue)), options_(options) {}

void Streams::Open(const v1::SnapshotRequest& request, const ModelPatterns& models,
                   std::shared_ptr<StreamWriter<v1::Picture>> writer) {
  const absl::StatusOr<PictureSpec> spec = Read(request);
  if (!spec.ok()) return writer->Close(spec.status());
  worlds_.Visit(request.world(),
                [self = shared_from_this(), request, models, spec = *spec,
                 writer = std::move(writer)](const absl::StatusOr<WorldHost*>& host) {
                  const absl::Status joined =
                      host.ok() ? self->Join(**host, request, models, spec, writer) : host.status();
                  if (!joined.ok()) writer->Close(joined);
                });
}

void Streams::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const auto streams = std::exchange(streams_, {});
  lock.unlock();
  for (const auto& [key, weak] : streams) {
    if (const std::shared_ptr<Stream> stream = weak.lock()) stream->End(ShuttingDown());
  }
}

absl::StatusOr<PictureSpec> Streams::Read(const v1::SnapshotRequest& request) const {
  ORRERY_ASSIGN_OR_RETURN(const render::Device device, queue_->device());
  PictureSpec::Defaults defaults = kWorldDefaults;
  defaults.format = render::Format::kJpeg;
  defaults.stream = true;
  if (device.software) defaults.quality = render::Quality::Fast();
  ORRERY_ASSIGN_OR_RETURN(PictureSpec spec, PictureSpec::Read(request, defaults, options_.limits));

  spec.quality.reuses_scenery = true;
  spec.fps = spec.fps.value_or(std::min(kDefaultFps, options_.limits.max_fps));
  if (request.has_pace() && !request.has_at()) {
    return InvalidArgument("CONFLICTING_FIELDS", "pace is for a replay; give at too");
  }
  ORRERY_RETURN_IF_ERROR(CheckReplayPace(request.pace()));
  if (spec.file.frames > 1) {
    return InvalidArgument("INVALID_NUMBER",
                           "frames is %d, but a stream has no contact sheets; ask for a snapshot",
                           spec.file.frames);
  }
  return spec;
}

absl::Status Streams::Join(WorldHost& host, const v1::SnapshotRequest& request,
                           const ModelPatterns& models, const PictureSpec& spec,
                           const std::shared_ptr<StreamWriter<v1::Picture>>& writer) {
  const std::lock_guard lock(mutex_);
  if (stopped_) return ShuttingDown();
  // A stream may lose its last viewer just as this one joins. The next try then starts a new one.
  while (true) {
    ORRERY_ASSIGN_OR_RETURN(const std::shared_ptr<Stream> stream,
                            FindOrStart(host, request, models, spec));
    if (stream->Join(host, writer, spec)) return absl::OkStatus();
  }
}

absl::StatusOr<std::shared_ptr<Stream>> Streams::FindOrStart(WorldHost& host,
                                                             const v1::SnapshotRequest& request,
                                                             const ModelPatterns& models,
                                                             const PictureSpec& spec) {
  std::erase_if(streams_, [](const auto& entry) { return ViewerCount(entry.second) == 0; });
  size_t viewers = 0;
  for (const auto& [key, stream] : streams_) viewers += ViewerCount(stream);
  if (std::cmp_greater_equal(viewers, options_.max_viewers)) {
    return ResourceExhausted("TOO_MANY_VIEWERS",
                             "streams already have %d viewers (--max-stream-viewers)", viewers);
  }

  // Each viewer of a replay starts at its beginning, so none shares it.
  const std::string key =
      request.has_at() ? absl::StrCat("replay ", started_) : KeyOf(request, models, spec, host);
  std::optional<double> pace;
  if (request.has_at()) pace = request.has_pace() ? request.pace() : 1;
  if (const auto found = streams_.find(key); found != streams_.end()) {
    if (std::shared_ptr<Stream> stream = found->second.lock()) return stream;
  }
  if (std::cmp_greater_equal(streams_.size(), options_.max_streams)) {
    return ResourceExhausted("TOO_MANY_STREAMS",
                             "%d different streams are open (--max-streams); viewers that give the "
                             "same parameters share one",
                             streams_.size());
  }
  const auto source =
      std::make_shared<WorldFrames>(worlds_, sessions_, request, models, spec, options_.limits);
  source->ServeStream(pace);
  StreamOptions options = {.spec = spec,
                           .source = source,
                           .of_session = !request.session().empty(),
                           .pace = pace,
                           .lane = absl::StrCat(++started_)};
  std::shared_ptr<Stream> stream;
  if (spec.file.video()) {
    stream = std::make_shared<VideoStream>(host, queue_, std::move(options));
  } else {
    stream = std::make_shared<FrameStream>(host, queue_, std::move(options));
  }
  host.Watch(stream);
  streams_[key] = stream;
  return stream;
}

}  // namespace orrery::server
